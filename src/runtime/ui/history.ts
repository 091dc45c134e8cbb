import { shorten } from '../../formats/text.js';
import { holdOf, isFailure, type Cause, type Hold, type Outcome, type RunReport } from '../../graph/index.js';

/** One run as the page shows it. It holds names and messages, and no object. Times are in milliseconds. */
export interface RunRecord {
  id: number;
  cause: Cause | undefined;
  path: string[];
  outcome: Outcome['type'];
  /** Where the failure began, and what it said. */
  failure: { vertex: string | undefined; message: string } | undefined;
  /** What it stopped to wait for. */
  hold: Hold | undefined;
  wrote: RunReport['wrote'];
  attempt: number;
  /** How many runs in a row this record stands for. */
  times: number;
  startedAt: number;
  waited: number;
  took: number;
  nextAt: number | undefined;
}

export interface KeyHistory {
  queue: string;
  key: string;
  /** Newest first, and never empty. */
  runs: RunRecord[];
}

export const limits = { keys: 1000, runs: 10, path: 100, message: 1000 };

export function briefMessage(message: string): string {
  return shorten(message, limits.message);
}

/** The latest runs of recent keys. Unhealthy keys have a limit of their own, so healthy ones never push them out. */
export class History {
  readonly #healthy = new Map<string, KeyHistory>();
  readonly #unhealthy = new Map<string, KeyHistory>();

  add(report: RunReport, unhealthy = isFailure(report.outcome)): void {
    const { queue, key } = report;
    const id = idOf(queue, key);
    const runs = withRun(this.get(queue, key)?.runs ?? [], recordOf(report));
    this.#healthy.delete(id);
    this.#unhealthy.delete(id);
    const keys = unhealthy ? this.#unhealthy : this.#healthy;
    keys.set(id, { queue, key, runs });
    if (keys.size > limits.keys) keys.delete(keys.keys().next().value!);
  }

  get(queue: string, key: string): KeyHistory | undefined {
    const id = idOf(queue, key);
    return this.#unhealthy.get(id) ?? this.#healthy.get(id);
  }

  all(): KeyHistory[] {
    return [...this.#unhealthy.values(), ...this.#healthy.values()];
  }
}

const idOf = (queue: string, key: string): string => JSON.stringify([queue, key]);

/** Timed runs that end alike share one record, so that many retries do not push out the run that began them. */
function withRun(runs: RunRecord[], run: RunRecord): RunRecord[] {
  const [last, ...older] = runs;
  const repeats =
    last &&
    ['retry', 'requeue'].includes(run.cause?.event ?? '') &&
    last.cause?.event === run.cause?.event &&
    last.outcome === run.outcome &&
    last.wrote?.first.join() === run.wrote?.first.join() &&
    last.failure?.message === run.failure?.message;
  return repeats ? [{ ...run, times: last.times + 1 }, ...older] : [run, ...runs].slice(0, limits.runs);
}

function recordOf(report: RunReport): RunRecord {
  const { id, cause, path, outcome, wrote, attempt, startedAt, waited, took, nextIn } = report;
  const hold = holdOf(outcome);
  return {
    id,
    cause,
    path: [...new Set(path)].slice(0, limits.path),
    outcome: outcome.type,
    failure: isFailure(outcome) ? { vertex: outcome.vertex, message: briefMessage(outcome.error.message) } : undefined,
    hold: hold && { reason: hold.reason, message: briefMessage(hold.message) },
    wrote,
    attempt,
    times: 1,
    startedAt,
    waited,
    took,
    nextAt: nextIn === undefined ? undefined : startedAt + took + nextIn,
  };
}
