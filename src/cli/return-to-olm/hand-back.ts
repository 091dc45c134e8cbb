import { activeSubscription } from '../../controllers/subscriptions/rules/operator.js';
import { releaseOn } from '../../controllers/subscriptions/rules/records.js';
import { isFailure, Manager, type Client } from '../../index.js';
import { Subscription } from '../../types/olm/index.js';
import { readObjects, refresh, type HeldOperator } from './read.js';
import { nextWrites } from './writes.js';

/** One for each step, and the rest for objects that change between a read and a write. */
const mostRounds = 20;

/** Reads, decides and writes until nothing of the operator is Weir's. */
export async function handBack(client: Client, found: HeldOperator): Promise<void> {
  const { observers } = new Manager({ client, log: 'silent' });
  await forgetPlans(client, found);
  for (let round = 0; round < mostRounds; round++) {
    const operator = await refresh(client, found);
    const writes = nextWrites(operator, await readObjects(client, operator));
    if (writes.length === 0) return;
    for (const write of writes) {
      const outcome = await observers[write.verb].notify(write);
      if (isFailure(outcome)) throw outcome.error;
    }
  }
  throw new Error('something keeps changing it, as a Weir that still runs would');
}

/**
 * OLM takes a Subscription whose InstallPlan has gone for stuck, and makes it no other. It goes on from the version in
 * the status, which may lag behind the set.
 */
async function forgetPlans(client: Client, { subscriptions, heads }: HeldOperator): Promise<void> {
  const active = activeSubscription(subscriptions);
  for (const subscription of subscriptions) {
    const inSet = subscription === active ? heads[0] && releaseOn(heads[0])?.name : undefined;
    const name = inSet ?? subscription.status?.installedCSV ?? null;
    const status = {
      installedCSV: name,
      currentCSV: name,
      state: name && 'AtLatestKnown',
      installPlanRef: null,
      installplan: null,
      conditions: null,
      lastUpdated: new Date().toISOString(),
    };
    await client.patch(Subscription, subscription.metadata, { status }, { subresource: 'status' });
  }
}
