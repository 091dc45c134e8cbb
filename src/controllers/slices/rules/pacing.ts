import { delayAt } from '../../../index.js';
import type { Difference } from './drift.js';
import { isKubectl, lastOtherManager, type Applied } from './managed-fields.js';

/** When to try an object again. Times are in milliseconds. */
export interface Retry {
  /** In a row. */
  readonly failures: number;
  readonly at: number;
}

/** An invalid manifest is unlikely to be accepted later. A missing right or namespace often appears. */
export function nextRetry(last: Retry | undefined, invalid: boolean, now: number): Retry {
  const failures = (last?.failures ?? 0) + 1;
  const backoff = invalid ? { first: 2000, max: 300_000 } : { first: 250, max: 30_000 };
  return { failures, at: now + delayAt(backoff, failures) };
}

/** A streak of repairs, each of which somebody undid. A long one is a fight. */
export interface Repairs {
  readonly count: number;
  readonly lastAt: number;
  /** Whether the last one has been found undone. */
  readonly undone: boolean;
  /** How long the one before it lasted. */
  readonly lasted: number;
  /** Who undoes them, and how. */
  readonly cause: string;
  readonly byAutoscaler: boolean;
}

/** A repair that lasts this long ends the streak, whoever undoes it. */
const fightWindow = 10_000;
/** The same for one controller that makes the same change each time. An autoscaler waits 5 minutes to scale down. */
const controllerFightWindow = 6 * 60_000;
const autoscalerWait = 10 * 60_000;

const tolerated = ({ byAutoscaler }: Repairs): number => (byAutoscaler ? 1 : 5);

/**
 * What undid a repair: drift in these fields, or the entry's own overrides. Undefined if no field is known, as when the
 * object has gone.
 */
export type Undoing = readonly Difference[] | 'overrides' | undefined;

/** The streak of repairs, updated for an object that has been found drifted or gone. */
export function foundUndone(last: Repairs | undefined, live: Applied | undefined, how: Undoing, now: number): Repairs {
  const [drift, manager] = how === 'overrides' ? [] : [how, live && lastOtherManager(live)];
  const isController = manager !== undefined && !isKubectl(manager);
  const paths =
    drift
      ?.slice(0, 3)
      .map(({ path }) => path)
      .join(', ') ?? 'it';
  const who = manager?.manager ? JSON.stringify(manager.manager) : 'something else';
  const what = live ? `changing ${paths}` : 'deleting it or its label';
  const cause = how === 'overrides' ? 'its overrides keep changing it' : `${who} keeps ${what}`;
  const byAutoscaler = isController && manager.subresource === 'scale' && paths === '.spec.replicas';
  const fresh = { count: 0, lastAt: now, undone: true, lasted: 0, cause, byAutoscaler };

  if (!last || last.byAutoscaler !== byAutoscaler) return fresh;
  if (last.undone) return last;
  const lasted = now - last.lastAt;
  const window = isController && cause === last.cause ? controllerFightWindow : fightWindow;
  // The words of a fight stay as they are, so that its error is written once.
  return lasted < window ? { ...last, undone: true, lasted, cause: isFight(last) ? last.cause : cause } : fresh;
}

export function repaired(repairs: Repairs, now: number): Repairs {
  return repairs.undone ? { ...repairs, count: repairs.count + 1, lastAt: now, undone: false } : repairs;
}

/** Each repair of an autoscaler's count harms the workload, so those are far apart from the start. */
export function nextRepairAt(repairs: Repairs): number {
  const excess = repairs.count - tolerated(repairs);
  if (excess < 0) return repairs.lastAt;
  return repairs.lastAt + (repairs.byAutoscaler ? autoscalerWait : delayAt({ first: 1000, max: 60_000 }, excess + 1));
}

function isFight(repairs: Repairs): boolean {
  return repairs.count + Number(repairs.undone) > tolerated(repairs);
}

/** When the fight is over if the last repair stands. In the past if there is none. */
export function fightEndsAt(repairs: Repairs): number {
  return isFight(repairs) ? repairs.lastAt + Math.max(fightWindow, 2 * repairs.lasted) : 0;
}

export function describeFight({ cause, byAutoscaler }: Repairs): string {
  const advice = byAutoscaler ? '; take replicas out of the manifest to leave it to the autoscaler' : '';
  return `${cause}, so repairs are being slowed down${advice}`;
}
