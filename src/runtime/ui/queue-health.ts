import { WritableCache } from '../../kube/cache.js';
import { healthOf, type Health, type ObjectHealth } from '../../types/health.js';
import { parseKey, type KubeObject } from '../../types/object.js';
import type { HealthSource } from '../health-source.js';
import { shorten, type RunRecord } from './history.js';
import type { Inspector } from './inspector.js';
import { conditionsOf, errorsOf, obstacleAmong, peek, reportsFailure, storeAmong } from './key-status.js';

type Verdict = Pick<ObjectHealth, 'health' | 'state' | 'messages'>;

/** The rows of the queues for which no source speaks: one for each object, by its conditions and its last run. */
export function queueHealth(inspector: Inspector, queues: readonly string[], showMessages: boolean): HealthSource {
  const keys = new WeakMap<ObjectHealth, { queue: string; key: string }[]>();
  const rows = new Map<string, ObjectHealth>();
  for (const queue of queues) {
    const behind = inspector.behind(queue);
    const store = storeAmong(behind);
    // A cache has its objects on a standby too, where nothing has run.
    const all = store instanceof WritableCache ? (store.synced ? store.keys() : []) : inspector.recentKeys(queue);
    for (const key of all) {
      const object = peek(store, key) as Partial<KubeObject> | undefined;
      if (!object && store?.peek) continue;
      const errors = errorsOf(behind, key).map(({ object, message }) =>
        shorten(object ? `${object}: ${message}` : message),
      );
      const kind = object?.kind ?? store?.name ?? queue;
      const own = {
        kind,
        ...parseKey(key),
        ...verdictOn(object, errors, inspector.lastRun(queue, key), showMessages),
        children: [],
      };
      // Two controllers may be for one object.
      const other = rows.get(`${kind} ${key}`);
      const row = other && healthOf([other, own]) === other.health ? other : own;
      keys.set(row, [...((other && keys.get(other)) ?? []), { queue, key }]);
      rows.set(`${kind} ${key}`, row);
    }
  }
  return { queues, objects: () => [...rows.values()], keysOf: (object) => keys.get(object) ?? [] };
}

function verdictOn(
  object: Partial<KubeObject> | undefined,
  errors: string[],
  last: RunRecord | undefined,
  showMessages: boolean,
): Verdict {
  const verdict = (health: Health, state: string, ...messages: string[]): Verdict => ({ health, state, messages });
  if (last?.failure) return verdict('Failed', 'RunFailed', last.failure.message, ...errors);
  if (errors.length > 0) return verdict('Failed', 'Failed', ...errors);
  if (object?.metadata?.deletionTimestamp)
    return verdict(
      'Progressing',
      'Deleting',
      `It waits for the finalizers ${object.metadata.finalizers?.join(', ') ?? ''}.`,
    );

  const conditions = conditionsOf(object);
  const obstacle = obstacleAmong(conditions);
  if (obstacle) {
    const { type, status, reason, message } = obstacle;
    const text = showMessages && message ? `${type}: ${shorten(message)}` : `Its condition ${type} is ${status}.`;
    return verdict(
      reportsFailure(obstacle) ? 'Failed' : 'Progressing',
      reason ?? (type === 'Ready' ? 'NotReady' : type),
      text,
    );
  }
  if (last?.hold) return verdict('Progressing', last.hold.reason, last.hold.message);
  const ready = conditions.find(({ type }) => type === 'Ready');
  if (!ready)
    return last
      ? verdict('Unknown', 'Reconciled', 'Its last run succeeded. It has no Ready condition to say more.')
      : verdict('Unknown', 'Unknown', 'It has no Ready condition, and no run is on record here.');
  const isOutdated = (ready.observedGeneration ?? Infinity) < (object?.metadata?.generation ?? 0);
  return isOutdated
    ? verdict('Progressing', 'Pending', 'Its status describes an earlier generation.')
    : verdict('Ready', 'Ready');
}
