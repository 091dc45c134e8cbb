import { WritableCache } from '../../kube/cache.js';
import type { Health, ObjectHealth } from '../../types/health.js';
import { parseKey, type KubeObject } from '../../types/object.js';
import type { HealthSource } from '../health-source.js';
import { briefMessage, type RunRecord } from './history.js';
import type { Inspector } from './inspector.js';
import { conditionsOf, errorsOf, obstacleAmong, peek, reportsFailure } from './key-status.js';
import { idOf, merged } from './rows.js';

type Verdict = Pick<ObjectHealth, 'health' | 'state' | 'messages'>;

/** The rows of the queues for which no source speaks: one for each object, by its conditions and its last run. */
export function queueHealth(inspector: Inspector, queues: readonly string[], showMessages: boolean): HealthSource {
  const keys = new Map<string, { queue: string; key: string }[]>();
  const rowsOf = (queue: string): ObjectHealth[] => {
    const [behind, store] = [inspector.behind(queue), inspector.storeOf(queue)];
    // A cache has its objects on a standby too, where nothing has run.
    const all = store instanceof WritableCache ? (store.synced ? store.keys() : []) : inspector.recentKeys(queue);
    return all.flatMap((key) => {
      if (inspector.isGone(queue, key)) return [];
      const object = peek(store, key) as Partial<KubeObject> | undefined;
      const errors = errorsOf(behind, key).map(({ object, message }) =>
        briefMessage(object ? `${object}: ${message}` : message),
      );
      const identity = { kind: object?.kind ?? store?.name ?? queue, ...parseKey(key) };
      const id = idOf({ object: identity });
      keys.set(id, [...(keys.get(id) ?? []), { queue, key }]);
      return { ...identity, ...verdictOn(object, errors, inspector.lastRun(queue, key), showMessages), children: [] };
    });
  };
  const rows = merged(queues.map(rowsOf));
  return { queues, objects: () => rows, keysOf: (object) => keys.get(idOf({ object })) ?? [] };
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
    const text = showMessages && message ? `${type}: ${briefMessage(message)}` : `Its condition ${type} is ${status}.`;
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
