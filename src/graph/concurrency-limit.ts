import PQueue from 'p-queue';
import type { SchedulerLike } from 'rxjs';
import type { Context } from './context.js';
import { withDeadline } from './deadline.js';
import { atLeastOne } from './limits.js';
import type { Outcome } from './outcome.js';
import { Subject } from './subject.js';
import { systemScheduler } from './time.js';

export interface ConcurrencyLimitOptions {
  /** Default `limit`. */
  name?: string;
  /** Milliseconds after which admitted work is aborted. Waiting at the gate does not count. Default none. */
  deadline?: number;
  scheduler?: SchedulerLike;
}

/** A gate that several limits can share. Any `PQueue` is one. */
export function gate(concurrency: number): PQueue {
  return new PQueue({ concurrency: atLeastOne(concurrency, 'concurrency') });
}

/** Lets only so many events be downstream at once. An event keeps its place until all of its observers have settled. */
export class ConcurrencyLimit<T> extends Subject<T> {
  override readonly role = 'limit';
  readonly gate: PQueue;

  constructor(
    limit: number | PQueue,
    private readonly options: ConcurrencyLimitOptions = {},
  ) {
    super(options.name ?? 'limit');
    this.gate = typeof limit === 'number' ? gate(limit) : limit;
  }

  override gauges(): Record<string, number> {
    return { waiting: this.gate.size, running: this.gate.pending };
  }

  protected handle(event: T, context: Context): Promise<Outcome> {
    // Waiting for a gate that this very work holds would never end.
    if (context.gates.includes(this.gate)) return this.#pass(event, context);
    // p-queue gets no signal and no timeout: either would end the wait while the work is still running.
    const holding = context.with({ gates: [...context.gates, this.gate] });
    return this.gate.add(() => this.#pass(event, holding), { priority: context.priority, timeout: undefined });
  }

  #pass(event: T, context: Context): Promise<Outcome> {
    context.throwIfAborted();
    const { deadline, scheduler = systemScheduler } = this.options;
    if (!deadline) return this.emit(event, context);
    const limited = context.fork();
    return withDeadline(deadline, limited, scheduler, () => this.emit(event, limited));
  }
}
