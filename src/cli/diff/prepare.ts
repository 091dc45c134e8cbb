import * as vertices from '../../controllers/subscriptions/index.js';
import { OperatorIndex } from '../../controllers/subscriptions/operator-index.js';
import { prepareHops } from '../../controllers/subscriptions/prepare-hops.js';
import { subscribedBy } from '../../controllers/subscriptions/rules/operator-keys.js';
import { isUndecided, type OperatorRun } from '../../controllers/subscriptions/rules/run.js';
import { isFailure } from '../../graph/index.js';
import { observer, step, type Client } from '../../index.js';
import { findSource } from '../../olm/resolve/offers.js';
import { headAnnotations } from '../../slices/names.js';
import type { Subscription } from '../../types/olm/index.js';
import type { CatalogsOnDemand } from './catalogs.js';
import type { Transforms } from './extensions.js';
import type { Snapshot } from './snapshot.js';

/** A diff tells what will change, and not when. So it has no waves, and looks past a pause and an install that is still under way. */
function withoutWaiting(run: OperatorRun): OperatorRun {
  const clusters = run.clusters.map(({ health, ...cluster }) => ({
    ...cluster,
    paused: false,
    health: health && { ...health, settled: true },
  }));
  return { ...run, clusters };
}

/** Both only say when something starts. The controller deletes a spent plan before a downgrade, and a diff cannot. */
function withoutPlansOrPause(operator: vertices.Operator): vertices.Operator {
  const subscription = operator.subscription && structuredClone(operator.subscription);
  delete subscription?.metadata.annotations?.[headAnnotations.paused];
  return { ...operator, subscription, plans: [] };
}

/** Wires the half of the controller's graph that writes nothing, and returns a function that runs it for a Subscription. */
export function wirePreparation(
  client: Client,
  { watched }: Snapshot,
  catalogs: CatalogsOnDemand,
  { ofOperators: transforms, hasOperatorTransforms }: Transforms,
  defaultServiceAccount: string | undefined,
): (subscription: Subscription) => Promise<OperatorRun> {
  const operators = new OperatorIndex(watched, catalogs);
  const hints = new Map<string, vertices.Hints>();
  const gather = new vertices.GatherOperator({
    operators,
    hints,
    hasTransforms: () => hasOperatorTransforms,
    date: Date.now,
  });
  const gathered = gather
    .to(step('leave plans and pause out', withoutPlansOrPause))
    .to(new vertices.FindRunningVersion(client));
  const pacing = step('look past waits', withoutWaiting);
  const runs: OperatorRun[] = [];
  const { others } = operators;
  prepareHops(gathered, { client, others, catalogs, transforms, hints, defaultServiceAccount, pacing })
    .to(vertices.checkAnnotations())
    .to(observer('collect runs', (run: OperatorRun) => void runs.push(run)));

  const runOnce = async (key: string, attemptsLeft = 20): Promise<OperatorRun> => {
    const outcome = await gather.notify(key);
    const run = runs.pop();
    if (run) return run;
    if (isFailure(outcome)) throw outcome.error;
    // `choose hop` asks for another run, to look past a bundle that cannot be installed.
    if (outcome.type === 'requeue' && attemptsLeft > 0) return runOnce(key, attemptsLeft - 1);
    throw new Error('The cluster changed while it was being read; try again.');
  };

  return async (subscription) => {
    const key = subscribedBy(subscription);
    const unread = (): ReturnType<typeof catalogs.visibleFrom> =>
      catalogs.visibleFrom(subscription.metadata.namespace!).filter(({ settled }) => !settled);
    const own = findSource(subscription, unread());
    if (own) await catalogs.load(own);
    const run = await runOnce(key);
    if (!isUndecided(run)) return run;
    // Other catalogs may take minutes to pull, so they are read only when they could change the answer.
    await Promise.all(unread().map((view) => catalogs.load(view)));
    hints.delete(key);
    return runOnce(key);
  };
}
