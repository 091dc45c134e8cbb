import { StatusFold, type StatusError, type Store, type Vertex } from '../../graph/index.js';
import { WritableCache } from '../../kube/cache.js';
import type { Condition } from '../../types/conditions.js';

/** How `/state` rates a queue's keys, worst first. `waiting` is an object that says it is not ready, though nothing has failed. */
export const keyHealths = ['failing', 'waiting', 'ok'] as const;
export type KeyHealth = (typeof keyHealths)[number];

/** Only a condition's fixed words, since its message may quote the object. */
type ShortCondition = Pick<Condition, 'type' | 'status' | 'reason'>;

export interface StatusNote {
  object: string;
  text: string;
}

/** What is known of a key besides its runs. */
export interface KeyStatus {
  /** The errors that status folds have for it. */
  errors: StatusError[];
  conditions: ShortCondition[];
  /** The condition that best says why it is not ready. */
  obstacle: ShortCondition | undefined;
}

const mostConditions = 20;
const isWord = (value: unknown): value is string => typeof value === 'string' && /^[\w./-]{1,100}$/.test(value);
export const reportsFailure = ({ type, status }: ShortCondition): boolean =>
  status === 'True' && /(Failed|Unhealthy|Degraded|Stalled)$/.test(type);
const reportsWait = ({ type, status }: ShortCondition): boolean =>
  type === 'Ready' ? status !== 'True' : status === 'True' && type.endsWith('Pending');

/** Reads the folds and the first lookup among the vertices behind a queue. */
export function keyStatusOf(vertices: Vertex[], key: string): KeyStatus {
  const conditions = conditionsOf(peek(storeAmong(vertices), key)).map(({ type, status, reason }) => ({
    type,
    status,
    reason,
  }));
  return { errors: errorsOf(vertices, key), conditions, obstacle: obstacleAmong(conditions) };
}

function storeAmong(vertices: Vertex[]): Store<unknown> | undefined {
  return vertices.find((vertex) => vertex.role === 'lookup')?.reads[0] as Store<unknown> | undefined;
}

export function errorsOf(vertices: Vertex[], key: string): StatusError[] {
  return vertices.flatMap((fold) => (fold instanceof StatusFold && fold.snapshots.get(key)?.errors) || []);
}

/** An object of any kind may have anything in its status. */
export function conditionsOf(object: unknown): Condition[] {
  const stored = (object as { status?: { conditions?: unknown } } | undefined)?.status?.conditions;
  return (Array.isArray(stored) ? (stored as (Condition | null)[]) : [])
    .filter((condition): condition is Condition => isWord(condition?.type) && isWord(condition.status))
    .slice(0, mostConditions)
    .map(({ reason, message, ...rest }) => ({
      ...rest,
      reason: isWord(reason) ? reason : undefined,
      message: typeof message === 'string' ? message : undefined,
    }));
}

export function obstacleAmong<C extends ShortCondition>(conditions: readonly C[]): C | undefined {
  return conditions.find(reportsFailure) ?? conditions.find(reportsWait);
}

/** What the folds have to tell of a key besides its errors, such as what a waiting upgrade would change. */
export function notesOn(vertices: Vertex[], key: string): StatusNote[] {
  return vertices.flatMap((fold) => (fold instanceof StatusFold ? fold.notesOn(key) : []));
}

export function keyHealthOf(lastRunFailed: boolean, { errors, obstacle }: KeyStatus): KeyHealth {
  if (lastRunFailed || errors.length > 0 || (obstacle && reportsFailure(obstacle))) return 'failing';
  return obstacle ? 'waiting' : 'ok';
}

/** The `get` of a store that is not an informer's may have side effects, and looking at the page must have none. */
export function peek(store: unknown, key: string): unknown {
  if (store instanceof WritableCache) return store.synced ? store.get(key) : undefined;
  return (store as Store<unknown> | undefined)?.peek?.(key);
}
