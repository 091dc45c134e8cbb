import type { Change } from '../../cloudevents/index.js';
import { done, mergeOutcomes, requeueAfter, Subject, type Context, type Outcome, type Written } from '../../index.js';
import { isClusterName } from '../../types/cluster-name.js';
import { outcomeOfWrites } from '../write-outcome.js';
import { afterWrites, type ComparedRemoteSet } from './events.js';
import { statusesIn } from './rules/agent-status.js';
import { sendable, slicesOf } from './rules/deliveries.js';
import { deliveryOf, receiptOf } from './rules/records.js';

/** OperatorGroups are not watched, so a set whose account was refused looks again after this long. */
const accountRetry = 15_000;

/** Names the bundles to send and to withdraw. It goes by what is recorded, so a patch that failed sends nothing. */
export class PublishBundles extends Subject<Written<ComparedRemoteSet>, Change> {
  constructor() {
    super('publish bundles');
  }

  protected async handle(recorded: Written<ComparedRemoteSet>, context: Context): Promise<Outcome> {
    const set = afterWrites(recorded);
    const changed = set.attempts.filter(({ write, result }) => write.resend && result.type === 'written');
    const sends = sendable(set)
      .filter((slice) => !receiptOf(slice))
      .map((slice) => ({
        cluster: deliveryOf(slice).to!,
        id: slice.metadata.uid!,
        again:
          changed.some(({ write }) => write.object.metadata.uid === slice.metadata.uid) ||
          statusesIn('outdated', slice, set.statuses).length > 0,
      }));
    const withdrawals = slicesOf(set).flatMap((slice) =>
      (deliveryOf(slice).from ?? []).map((cluster) => ({ cluster, id: slice.metadata.uid! })),
    );
    const changes = [...sends, ...withdrawals].filter(({ cluster }) => isClusterName(cluster));
    return mergeOutcomes([
      ...(await Promise.all(changes.map((change) => this.emit(change, context)))),
      outcomeOfWrites(set.attempts),
      set.executor.refusal ? requeueAfter(accountRetry) : done,
    ]);
  }
}
