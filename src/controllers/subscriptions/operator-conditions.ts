import {
  distinctUntilChanged,
  EMPTY,
  filter,
  firstValueFrom,
  from,
  map,
  mergeMap,
  race,
  switchMap,
  timer,
  using,
} from 'rxjs';
import { RetryQueue, step, toKey } from '../../index.js';
import type { Change, Informer, KubeObject, Manager, ObjectName, Output, StatusUpdate, Subject } from '../../index.js';
import { findCondition, setCondition } from '../../types/conditions.js';
import { OperatorCondition } from '../../types/olm/index.js';
import type { OlmPresence } from '../olm-presence.js';
import type { OperatorWatches } from './watches.js';

/** Without this wait, a restart would ask the server for each operator's condition. */
const longestWait = 5000;

export interface ConditionWatch {
  readonly changes: Output<Change<KubeObject>>;
  /** Waits a moment for the cache to fill, and finds nothing if it does not. */
  readonly get: (name: ObjectName) => Promise<OperatorCondition | undefined>;
}

/**
 * Watches OperatorConditions, and keeps the status of each up with its spec. They are watched only while their CRD
 * exists, and no queue waits for that watch, so Weir works on a cluster that lacks it.
 */
export function wireOperatorConditions(
  manager: Manager,
  { crds, shard: { namespace } }: OperatorWatches,
  olm: OlmPresence,
): ConditionWatch {
  let informer: Informer<OperatorCondition> | undefined;
  const acquire = (): { unsubscribe(): void } => {
    const acquired = (informer = manager.informer(OperatorCondition, { namespace }));
    return {
      unsubscribe() {
        informer = undefined;
        void manager.release(acquired);
      },
    };
  };
  const changes = manager.source(
    'OperatorCondition changes',
    crds.pipe(
      filter(({ object }) => object.metadata.name === `${OperatorCondition.plural}.${OperatorCondition.group}`),
      map(({ type }) => type !== 'deleted'),
      distinctUntilChanged(),
      switchMap((isServed) => (isServed ? using(acquire, () => informer) : EMPTY)),
    ),
  );
  const cache = (): Informer<OperatorCondition>['cache'] | undefined =>
    informer?.cache.synced ? informer.cache : undefined;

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
