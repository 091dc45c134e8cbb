import { timestamp } from '../types/object.js';
import { canonicalJson } from './digest.js';
import type { Applied, Difference } from './drift.js';
import { fightEndsAt, nextRepairAt, nextSetback, repaired, undone, type Repairs, type Setback } from './pacing.js';
import type { Entry } from './plan.js';
import { readinessOf } from './readiness.js';
import type { EntryStatus } from './status.js';

/** What is remembered about one entry between runs. Losing it costs a request at most. */
export class Track {
  status: EntryStatus = {};
  /** Stays until another result takes its place, so it never blinks off during a retry. */
  error: string | undefined;
  /** The cached version, or '' for none, at which the status was found. It stands while that does, until `dueAt`. */
  version: string | undefined;
  dueAt = 0;
  /** This manifest has been applied, so a write is a repair and waits for no readiness group. */
  applied = false;
  /** The differences that were left in the server's reply to the last write. */
  settled: ReadonlySet<string> | undefined;
  setback: Setback | undefined;
  /** The object that was there at the last look. */
  #uid: string | undefined;
  #recheckAt: number | undefined;
  #repairs: Repairs | undefined;
  #fight = '';

  private constructor(
    public entry: Entry,
    private readonly now: () => number,
  ) {}

  /** Goes on from `last` if the entry asks for the same as before, and else from its stored state if that is `trusted`. */
  static of(entry: Entry, last: Track | undefined, trusted: boolean, now: () => number): Track {
    if (last?.entry.tombstone === entry.tombstone && canonicalJson(last.entry.mark) === canonicalJson(entry.mark)) {
      return Object.assign(last, {
        entry,
        version: undefined,
        setback: last.setback && { ...last.setback, retryAt: 0 },
      });
    }
    const { reconciliationError, ...status } = trusted ? entry.stored : {};
    const error = last?.error ?? (reconciliationError || undefined);
    return Object.assign(new Track(entry, now), {
      status,
      error,
      applied: Boolean(status.reconciled && !status.deleted),
    });
  }

  isDue(cached: Applied | undefined): boolean {
    return this.dueAt <= this.now() || this.version !== (cached?.metadata.resourceVersion ?? '');
  }

  /** Begins a look at the object. One that has been deleted or made again is worth a new try at once. */
  look(cached: Applied | undefined): void {
    const { uid, resourceVersion = '' } = cached?.metadata ?? {};
    if (this.setback && uid !== this.#uid) this.setback.retryAt = 0;
    [this.#uid, this.version, this.dueAt] = [uid, resourceVersion, Infinity];
  }

  /** Whether the entry's reconcile interval has passed. If so, the next one begins. */
  intervalPassed(): boolean {
    const { interval } = this.entry.rules;
    if (!interval) return false;
    const passed = this.now() >= (this.#recheckAt ?? Infinity);
    if (passed || !this.#recheckAt) this.#recheckAt = this.now() + interval * (1 + Math.random() / 10);
    this.#dueBy(this.#recheckAt);
    return passed;
  }

  backingOff(): boolean {
    if (!this.setback || this.setback.retryAt <= this.now()) return false;
    this.#dueBy(this.setback.retryAt);
    return true;
  }

  setBack(message: string, lasting = false): void {
    if (!this.backingOff()) this.setback = nextSetback(this.setback, message, lasting, this.now());
    this.#dueBy(this.setback!.retryAt);
  }

  /** Takes note of drift, and says whether to repair it now. In a fight it is put off, and the entry has an error. */
  mayRepair(live: Applied | undefined, drift: readonly Difference[] | undefined): boolean {
    const rival = live?.metadata.rival ? JSON.stringify(live.metadata.rival) : 'something else';
    const paths = drift?.slice(0, 3).map(({ path }) => path);
    if (!this.error)
      this.#fight = `${rival} keeps ${live ? `changing ${paths?.join(', ') ?? 'it'}` : 'deleting it or its label'}`;
    this.#repairs = undone(this.#repairs, this.now());
    return !this.#fightsUntil(nextRepairAt(this.#repairs));
  }

  /** The object is as the entry wants it. */
  holds(live: Applied): void {
    this.applied = true;
    if (this.#repairs?.undoneAt !== undefined) this.#repairs = repaired(this.#repairs, this.now());
    if (this.#repairs && this.#fightsUntil(fightEndsAt(this.#repairs))) return;
    const readiness = readinessOf(live, this.entry.checks);
    if (!readiness.ready && readiness.failed && this.entry.checks.length > 0) {
      this.setBack(readiness.why);
      return this.fails(readiness.why);
    }
    this.setback = undefined;
    this.#is(readiness.ready ? this.#ready(readiness.since) : { reconciled: true, waiting: readiness.why });
  }

  /** The entry wants no object, or leaves it alone. */
  rests(): void {
    this.#is({ ...this.#ready(), deleted: true });
  }

  waits(waiting: string): void {
    this.#is({ waiting });
  }

  fails(message: string): void {
    const { rules, checks, tombstone } = this.entry;
    const open = rules.failOpen && !(tombstone && rules.deletionStrategy === 'foreground');
    if (open) this.#is(checks.length > 0 ? { reconciled: true, waiting: message } : this.#ready());
    else [this.status, this.error] = [{}, message];
  }

  #fightsUntil(end: number): boolean {
    if (end <= this.now()) return false;
    this.#dueBy(end);
    this.fails(`${this.#fight}, so repairs are being slowed down`);
    return true;
  }

  #ready(since = this.status.ready ?? timestamp(this.now())): EntryStatus {
    return { reconciled: true, ready: since };
  }

  #is(status: EntryStatus): void {
    [this.status, this.error] = [status, undefined];
  }

  #dueBy(time: number): void {
    this.dueAt = Math.min(this.dueAt, time);
  }
}
