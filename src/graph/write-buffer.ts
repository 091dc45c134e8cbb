import type { SchedulerLike, Subscription } from 'rxjs';
import { onAbort } from './lazy-abort.js';
import { atLeastOne } from './limits.js';
import type { Outcome } from './outcome.js';
import { Subject } from './subject.js';
import { after, delayAt, systemScheduler, type Backoff } from './time.js';
import { InFlight } from './in-flight.js';
import type { Shutdown } from './vertex.js';

export interface Update<Value, Slot = string> {
  readonly target: string;
  readonly slot: Slot;
  readonly value: Value;
  /** Write now, without waiting for the throttle. */
  readonly flush?: boolean;
}

export interface Batch<Value, Slot = string> {
  readonly target: string;
  readonly updates: ReadonlyMap<Slot, Value>;
}

export interface WriteBufferOptions {
  /** The wait before a write. It doubles while updates keep coming. Default 100 ms to 8 s. */
  throttle?: Backoff;
  /** The wait after a failed write. Default 50 ms, doubling to 30 s. */
  backoff?: Backoff;
  /** The most slots in one batch. Default no limit. */
  maxBatch?: number;
  scheduler?: SchedulerLike;
}

/** A target is either being written (`writing`) or on a timer. It is forgotten when a timer finds nothing to write. */
interface Target<Value, Slot> {
  readonly name: string;
  pending: Map<Slot, Value>;
  /** Where the next batch begins. A new iterator would first step over the gaps that earlier batches have left. */
  cursor?: Iterator<[Slot, Value], undefined> | undefined;
  timer: Subscription | undefined;
  writing: boolean;
  urgent: boolean;
  /** Writes since the last quiet interval. */
  writes: number;
  /** Writes in a row that have to be repeated. */
  retries: number;
}

/**
 * Collects updates per target, where the last write to a slot wins, and emits them in batches: one at a time for a
 * target, and side by side for different ones. A batch that ends in an error or a requeue is merged back under newer
 * updates. Only a terminal error drops one. It acknowledges on acceptance.
 */
export class WriteBuffer<Value, Slot = string> extends Subject<Update<Value, Slot>, Batch<Value, Slot>> {
  override readonly role = 'buffer';
  readonly #options: Required<WriteBufferOptions>;
  readonly #targets = new Map<string, Target<Value, Slot>>();
  /** For each flush or completion under way, the targets that it still waits for. */
  readonly #waiters = new Set<InFlight<Target<Value, Slot>>>();
  #completing = false;

  constructor(name: string, options: WriteBufferOptions = {}) {
    super(name);
    this.#options = {
      throttle: options.throttle ?? { first: 100, max: 8000 },
      backoff: options.backoff ?? { first: 50, max: 30_000 },
      maxBatch: atLeastOne(options.maxBatch ?? Infinity, 'maxBatch'),
      scheduler: options.scheduler ?? systemScheduler,
    };
  }

  /** Writes what is pending for one target, or for all, and resolves when nothing is left to write there. */
  async flush(target?: string): Promise<void> {
    const chosen = target === undefined ? [...this.#targets.values()] : [this.#targets.get(target) ?? []].flat();
    for (const each of chosen) this.#skipThrottle(each);
    await this.#untilClean(chosen);
  }

  override gauges(): Record<string, number> {
    const targets = [...this.#targets.values()];
    return {
      waiting: targets.reduce((sum, { pending }) => sum + pending.size, 0),
      running: targets.filter(({ writing }) => writing).length,
    };
  }

  protected handle({ target: name, slot, value, flush }: Update<Value, Slot>): void {
    let target = this.#targets.get(name);
    if (!target) {
      target = {
        name,
        pending: new Map(),
        timer: undefined,
        writing: false,
        urgent: false,
        writes: 0,
        retries: 0,
      };
      this.#targets.set(name, target);
      this.#writeIn(this.#options.throttle.first, target);
    }
    target.pending.set(slot, value);
    if (flush) this.#skipThrottle(target);
  }

  protected override async release({ abort }: Shutdown): Promise<void> {
    this.#completing = true;
    const targets = [...this.#targets.values()];
    for (const target of targets) {
      target.retries = 0;
      if (!target.writing) this.#writeIn(0, target);
    }
    const stopListening = onAbort(abort, () => targets.forEach((target) => this.#abandon(target)));
    await this.#untilClean(targets);
    stopListening();
  }

  /** A flush skips the throttle. It does not skip the backoff, or flushing a broken target would spin. */
  #skipThrottle(target: Target<Value, Slot>): void {
    if (target.pending.size === 0) return;
    target.urgent = true;
    if (!target.writing && target.retries === 0) this.#writeIn(0, target);
  }

  #writeIn(delay: number, target: Target<Value, Slot>): void {
    target.timer?.unsubscribe();
    if (delay > 0) {
      target.timer = after(delay, this.#options.scheduler, () => void this.#write(target));
      return;
    }
    // Marked as writing at once but begun a microtask later, so that updates sent together are written together.
    target.writing = true;
    queueMicrotask(() => void this.#write(target));
  }

  async #write(target: Target<Value, Slot>): Promise<void> {
    if (target.pending.size === 0) return this.#forget(target);
    const updates = this.#takeBatch(target);
    const overflow = target.pending.size > 0;
    target.urgent &&= overflow;
    const key = target.name;
    const origin = { cause: { source: this.id, event: 'write', key }, log: this.log.child({ key }), retried: true };
    target.writing = true;
    const outcome = await this.launch(origin, (context) => this.emit({ target: key, updates }, context));
    target.writing = false;
    if (this.#targets.get(target.name) !== target) return;

    const repeat = outcome.type === 'error' || outcome.type === 'requeue';
    if (repeat) [target.pending, target.cursor] = [new Map([...updates, ...target.pending]), undefined];
    if (repeat && this.#completing && this.shutdown?.hurry?.aborted) return this.#abandon(target);
    target.retries = repeat ? target.retries + 1 : 0;
    if (!repeat) target.writes++;
    this.#tellWaiters(target);
    this.#writeIn(this.#delayAfter(outcome, target, overflow), target);
  }

  #delayAfter(outcome: Outcome, target: Target<Value, Slot>, overflow: boolean): number {
    if (outcome.type === 'requeue') return Math.max(1, outcome.after);
    if (outcome.type === 'error') return Math.max(1, delayAt(this.#options.backoff, target.retries));
    return overflow || target.urgent || this.#completing ? 0 : delayAt(this.#options.throttle, target.writes + 1);
  }

  #takeBatch(target: Target<Value, Slot>): Map<Slot, Value> {
    const batch = new Map<Slot, Value>();
    const cursor = (target.cursor ??= target.pending.entries());
    while (target.pending.size > 0 && batch.size < this.#options.maxBatch) {
      const [slot, value] = cursor.next().value!;
      batch.set(slot, value);
      target.pending.delete(slot);
    }
    return batch;
  }

  #abandon(target: Target<Value, Slot>): void {
    if (target.pending.size > 0) {
      this.log.error({ vertex: this.id, key: target.name, slots: target.pending.size }, 'Updates were not written');
    }
    target.pending.clear();
    this.#forget(target);
  }

  #forget(target: Target<Value, Slot>): void {
    target.timer?.unsubscribe();
    target.writing = false;
    this.#targets.delete(target.name);
    this.#tellWaiters(target);
  }

  #tellWaiters(target: Target<Value, Slot>): void {
    if (isClean(target)) for (const waiter of this.#waiters) waiter.end(target);
  }

  /** Resolves once each of these has had nothing left to write, even if more has come for it since. */
  async #untilClean(targets: Target<Value, Slot>[]): Promise<void> {
    const waiter = new InFlight<Target<Value, Slot>>();
    for (const target of targets) if (!isClean(target)) waiter.begin(target);
    this.#waiters.add(waiter);
    await waiter.none();
    this.#waiters.delete(waiter);
  }
}

function isClean({ pending, writing }: Target<unknown, unknown>): boolean {
  return pending.size === 0 && !writing;
}
