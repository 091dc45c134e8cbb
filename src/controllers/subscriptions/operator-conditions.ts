import { firstValueFrom, from, mergeMap, race, timer } from 'rxjs';
import { RetryQueue, step, toKey } from '../../index.js';
import type { Change, Informer, KubeObject, Manager, ObjectName, Output, StatusUpdate, Subject } from '../../index.js';
import { findCondition, setCondition } from '../../types/conditions.js';
import { OperatorCondition } from '../../types/olm/index.js';
import type { OlmPresence } from '../olm-presence.js';
import { OptionalInformer } from './optional-informer.js';
import type { OperatorWatches } from './watches.js';

/** Without this wait, a restart would ask the server for each operator's condition. */
const longestWait = 5000;

export interface ConditionWatch {
  readonly changes: Output<Change<KubeObject>>;
  /** Waits a moment for the cache to fill, and finds nothing if it does not. */
  readonly get: (name: ObjectName) => Promise<OperatorCondition | undefined>;
}

/** Watches OperatorConditions while their CRD exists, and keeps the status of each up with its spec. */
export function wireOperatorConditions(
  manager: Manager,
  { crds, shard: { namespace } }: OperatorWatches,
  olm: OlmPresence,
): ConditionWatch {
  const conditions = new OptionalInformer(manager, OperatorCondition, { namespace });
  const changes = manager.source(
    'OperatorCondition changes',
    conditions.follow(crds, (informer) => informer),
  );
  const cache = (): Informer<OperatorCondition>['cache'] | undefined =>
    conditions.current?.cache.synced ? conditions.current.cache : undefined;

  const { scheduler, observers } = manager;
  const queue = new RetryQueue('operator-conditions', { backoff: { first: 250, max: 60_000 }, scheduler });
  changes.to(queue, toKey());
  olm.changes.to(
    queue,
    mergeMap(() => cache()?.keys() ?? []),
  );
  const find = (key: string): OperatorCondition | undefined => (olm.isRunning() ? undefined : cache()?.get(key));
  queue.to(mirrorConditions(find, () => manager.date())).to(observers.status);

  const get: ConditionWatch['get'] = async (name) => {
    const informer = conditions.current;
    if (informer && !cache()) await firstValueFrom(race(from(informer.settled), timer(longestWait, scheduler)));
    return cache()?.get(name);
  };
  return { changes, get };
}

/** As under OLM, `observedGeneration` in the status tells an operator that its condition has been seen. */
export function mirrorConditions(
  find: (key: string) => OperatorCondition | undefined,
  date: () => number,
): Subject<string, StatusUpdate<OperatorCondition>[]> {
  const status = ({ metadata, spec, status }: OperatorCondition): OperatorCondition['status'] => {
    const stated = (spec?.conditions ?? []).filter((each) => findCondition(spec?.conditions, each.type) === each);
    let conditions = status?.conditions;
    for (const { lastTransitionTime: since, ...condition } of stated) {
      const observed = { ...condition, observedGeneration: metadata.generation };
      conditions = setCondition(conditions, observed, Date.parse(since ?? '') || date());
    }
    return conditions ? { conditions } : status;
  };
  return step('mirror conditions', (key: string) => {
    const object = find(key);
    return object && [{ object, cached: object, status }];
  });
}
