import { scraped, type Cache, type Manager } from '../../index.js';
import type { Subscription } from '../../types/olm/index.js';

/** `reason` is that of the worst condition, and empty when all is well. */
export function measureSubscriptions({ registry }: Manager, subscriptions: Cache<Subscription>): void {
  const metric = { name: 'weir_subscriptions', help: 'Subscriptions by state.', labelNames: ['state', 'reason'] };
  scraped(registry, metric, () =>
    (subscriptions.synced ? subscriptions.list() : []).map(({ status }) => {
      const raised = status?.conditions?.filter((condition) => condition.status === 'True' && condition.reason) ?? [];
      const failure = raised.find(({ type }) => /(Failed|Unhealthy)$/.test(type));
      return [
        { state: failure ? 'Failed' : (status?.state ?? 'Unknown'), reason: (failure ?? raised[0])?.reason ?? '' },
        1,
      ];
    }),
  );
}
