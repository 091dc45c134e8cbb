import { isFailure, Manager, parseKey, type Client } from '../../index.js';
import { Subscription } from '../../types/olm/index.js';
import { readObjects, readOperators, type HeldOperator } from './read.js';
import { nextWrites } from './writes.js';

/** One for each step, and the rest for objects that change between a read and a write. */
const mostRounds = 20;

/** Reads, decides and writes until nothing of the operator is Weir's. */
export async function handBack(client: Client, key: string): Promise<void> {
  const { observers } = new Manager({ client, log: 'silent' });
  for (let round = 0; round < mostRounds; round++) {
    const operator = (await readOperators(client, parseKey(key).namespace)).find((each) => each.key === key);
    if (!operator) return;
    if (round === 0) await forgetPlans(client, operator);
    for (const write of nextWrites(operator, await readObjects(client, operator))) {
      const outcome = await observers[write.verb].notify(write);
      if (isFailure(outcome))
        throw new Error(
          `${key} is only partly returned; mend this, and run the command again: ${outcome.error.message}`,
        );
    }
  }
  throw new Error(
    `Something keeps changing ${key}, or a finalizer holds its set; stop Weir, and run the command again.`,
  );
}

/** OLM takes a Subscription whose InstallPlan has gone for stuck, and makes it no other. */
async function forgetPlans(client: Client, { subscriptions }: HeldOperator): Promise<void> {
  for (const { metadata, status } of subscriptions.filter((each) => each.status)) {
    const { installedCSV: currentCSV = null } = status!;
    const state = currentCSV && 'AtLatestKnown';
    const settled = { currentCSV, state, installPlanRef: null, installplan: null, conditions: null };
    await client.patch(Subscription, metadata, { status: settled }, { subresource: 'status' });
  }
}
