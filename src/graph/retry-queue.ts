import { Subject as RxSubject, type Observable, type SchedulerLike, type Subscription } from 'rxjs';
import type { Context, Cause, Run } from './context.js';
import { withDeadline } from './deadline.js';
import { GroupedLanes } from './grouped-lanes.js';
import { atLeastOne } from './limits.js';
import type { Outcome } from './outcome.js';
import { Port } from './port.js';
import { Subject } from './subject.js';
import { Tappable } from './tappable.js';
import { after, delayAt, systemScheduler, type Backoff } from './time.js';
import type { TokenBucket } from './token-bucket.js';
import type { Output, Syncable } from './vertex.js';
import { notAKey } from './wiring-advice.js';

export interface RetryQueueOptions {
  /** How many keys run at once. Default 1. */
  workers?: number;
  /** Gives the keys of one group, such as a tenant, at most this many workers. Its runs then cannot hold up the others. */
  groups?: { of(key: string): string | undefined; workers: number };
  /** The delay after a key's errors. Default 5 ms, doubling to 1000 s. */
  backoff?: Backoff;
  /** Also spaces retries out across keys. Fresh events never wait for it. */
  bucket?: TokenBucket;
  /** Milliseconds after which a run is aborted. Default none. */
  deadline?: number;
  /** After this many errors in a row the key goes to `deadLetters`. By default it is retried for ever. */
  maxAttempts?: number;
  /** Caches that runs read, besides those of the vertices before and behind this queue. */
  reads?: readonly Syncable[];
  scheduler?: SchedulerLike;
}

/** One finished run. Times are in milliseconds, on the queue's scheduler. */
export interface RunReport extends Run {
  readonly cause: Cause | undefined;
  readonly outcome: Outcome;
  readonly startedAt: number;
  readonly waited: number;
  readonly took: number;
  /** When the key runs again if no event comes first. */
  readonly nextIn: number | undefined;
}

export interface DeadLetter<Key> {
  readonly key: Key;
  readonly attempts: number;
  readonly error: Error;
}

/** A key is in one of three states: waiting (`request` alone), delayed (`timer`), or running (perhaps with a `request`). */
interface Entry<Key> {
  readonly key: Key;
  request: { priority: number; cause: Cause | undefined; at: number } | undefined;
  timer: Subscription | undefined;
  failures: number;
}

/** Runs that need no I/O never leave the microtask queue. After this many milliseconds, timers and sockets get a turn. */
const longestTurn = 50;

let lastRunId = 0;

/** Merges events by key, runs each key at most once at a time, and retries. It acknowledges on acceptance. */
export class RetryQueue<Key extends string = string> extends Subject<Key> {
  override readonly role = 'queue';
  override readonly reads: readonly Syncable[];
  readonly workers: number;
  readonly scheduler: SchedulerLike;
  readonly #deadLetters = new Port<DeadLetter<Key>>(this, 'dead letters');
  readonly deadLetters: Output<DeadLetter<Key>> = this.#deadLetters;
  readonly #runs = new RxSubject<RunReport>();
  readonly runs: Observable<RunReport> = new Tappable((error) => this.tapFailed(error), this.#runs);
  /** @internal Times that a key became due, and times that one was put on a timer. */
  readonly totals = { adds: 0, retries: 0 };

  readonly #options: RetryQueueOptions;
  readonly #entries = new Map<Key, Entry<Key>>();
  readonly #waiting: GroupedLanes<Entry<Key>>;
  /** With the time at which each began. */
  readonly #running = new Map<Entry<Key>, number>();
  #busyWorkers = 0;
  #held = false;
  #turnBegan = 0;
  /** Set when completion begins here, and called when the last worker has left. */
  #completed: (() => void) | undefined;

  constructor(name: string, options: RetryQueueOptions = {}) {
    super(name);
    this.#options = options;
    this.workers = atLeastOne(options.workers ?? 1, 'workers');
    this.scheduler = options.scheduler ?? systemScheduler;
    this.reads = options.reads ?? [];
    this.#waiting = new GroupedLanes(
      atLeastOne(options.groups?.workers ?? this.workers, 'groups.workers'),
      ({ key }) => this.#groupOf(key),
      ({ request }) => request!.priority,
    );
  }

  override start(cleared: Promise<void>): void {
    this.#held = true;
    void cleared.then(() => {
      this.#held = this.#completed !== undefined;
      for (let due = Math.min(this.#waiting.size, this.workers); due > 0; due--) this.#startWorker();
    });
  }

  override gauges(): Record<string, number> {
    const [waiting, running] = [this.#waiting.size, this.#running.size];
    return { waiting, running, delayed: this.#entries.size - waiting - running };
  }

  /** @internal How many keys wait, by priority. */
  depths(): Map<number, number> {
    return this.#waiting.sizes();
  }

  /** The runs under way, and for how many milliseconds each has run. */
  active(): { key: Key; elapsed: number }[] {
    const now = this.scheduler.now();
    return [...this.#running].map(([{ key }, since]) => ({ key, elapsed: now - since }));
  }

  protected handle(key: Key, { priority, cause }: Context): void {
    if (typeof key === 'object') throw new TypeError(notAKey(this.id, key));
    let entry = this.#entries.get(key);
    if (!entry) this.#entries.set(key, (entry = { key, request: undefined, timer: undefined, failures: 0 }));
    this.#request(entry, priority, cause);
  }

  /** Keys that are due still run. Those on a timer do not: after a restart, the first list brings them back. */
  protected override async release(): Promise<void> {
    const finished = new Promise<void>((resolve) => (this.#completed = resolve));
    for (const entry of this.#entries.values()) entry.timer?.unsubscribe();
    if (this.#busyWorkers > 0) await finished;
    this.#runs.complete();
  }

  #request(entry: Entry<Key>, priority: number, cause: Cause | undefined): void {
    entry.timer?.unsubscribe();
    entry.timer = undefined;
    const earlier = entry.request;
    if (earlier && earlier.priority >= priority) return;
    if (!earlier) this.totals.adds++;
    entry.request = { priority, cause, at: earlier?.at ?? this.scheduler.now() };
    if (this.#running.has(entry)) return;
    if (earlier) this.#waiting.delete(entry, earlier.priority);
    this.#waiting.add(entry, priority);
    this.#startWorker();
  }

  /** A key whose group cannot be told runs in none. It would come back after a restart, so it must not end the process. */
  #groupOf(key: Key): string | undefined {
    try {
      return this.#options.groups?.of(key);
    } catch (err) {
      this.log.error({ err, queue: this.id, key }, 'groups.of threw, so this key runs in no group');
      return undefined;
    }
  }

  #startWorker(): void {
    if (this.#held || this.#busyWorkers >= this.workers) return;
    if (this.#busyWorkers++ === 0) this.#turnBegan = performance.now();
    void this.#work();
  }

  async #work(): Promise<void> {
    // The burst that is arriving merges first, and the sender is acknowledged before its key runs.
    await Promise.resolve();
    for (let entry = this.#take(); entry; entry = this.#take()) {
      await this.#run(entry);
      if (performance.now() - this.#turnBegan < longestTurn) continue;
      await new Promise(setImmediate);
      this.#turnBegan = performance.now();
    }
    if (--this.#busyWorkers === 0) this.#completed?.();
  }

  #take(): Entry<Key> | undefined {
    const { shutdown } = this;
    return this.#held || shutdown?.hurry?.aborted || shutdown?.abort?.aborted ? undefined : this.#waiting.take();
  }

  async #run(entry: Entry<Key>): Promise<void> {
    const { key } = entry;
    const { priority, cause, at } = entry.request!;
    const run: Run = { id: ++lastRunId, queue: this.id, key, attempt: entry.failures + 1, path: [] };
    const since = this.scheduler.now();
    entry.request = undefined;
    this.#running.set(entry, since);

    const { maxAttempts = Infinity } = this.#options;
    const outcome = await this.launch({ run, priority, cause, log: this.log, retried: true }, (context) =>
      this.#emitRun(key, context),
    );
    entry.failures = outcome.type === 'error' ? run.attempt : 0;
    if (outcome.type === 'error' && run.attempt >= maxAttempts) {
      entry.failures = 0;
      const letter = { key, attempts: run.attempt, error: outcome.error };
      await this.launch({ run, cause }, (context) => this.#deadLetters.emit(letter, context));
    }

    this.#running.delete(entry);
    this.#waiting.release(entry);
    const nextIn = this.#planNext(entry, outcome, priority);
    if (!this.#runs.observed) return;
    const { id, queue, attempt, path, wrote } = run;
    const [waited, took] = [since - at, this.scheduler.now() - since];
    const report = { id, queue, key, attempt, path, cause, outcome, startedAt: since, waited, took, nextIn };
    this.#runs.next(wrote ? { ...report, wrote } : report);
  }

  #emitRun(key: Key, context: Context): Promise<Outcome> {
    const { deadline } = this.#options;
    if (!deadline) return this.emit(key, context);
    const late = (outcome: Outcome): Outcome => this.blame(outcome, context);
    return withDeadline(deadline, context, this.scheduler, () => this.emit(key, context)).then(late);
  }

  /** Returns how soon the key runs again, if it does. */
  #planNext(entry: Entry<Key>, outcome: Outcome, priority: number): number | undefined {
    if (entry.request) {
      this.#waiting.add(entry, entry.request.priority);
      return 0;
    }
    const delay = this.#completed ? undefined : this.#delayAfter(outcome, entry.failures);
    if (delay === undefined) {
      this.#entries.delete(entry.key);
    } else {
      const cause = { source: this.id, event: outcome.type === 'error' ? 'retry' : 'requeue' };
      this.totals.retries++;
      entry.timer = after(delay, this.scheduler, () => this.#request(entry, priority, cause));
    }
    return delay;
  }

  #delayAfter(outcome: Outcome, failures: number): number | undefined {
    if (outcome.type === 'requeue') return outcome.after;
    if (failures === 0) return undefined;
    const { backoff = { first: 5, max: 1_000_000 }, bucket } = this.#options;
    return Math.max(delayAt(backoff, failures), bucket?.reserve() ?? 0);
  }
}
