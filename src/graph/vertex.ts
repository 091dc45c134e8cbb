import { Subscription } from 'rxjs';
import { Context, type ContextOptions } from './context.js';
import type { Edge } from './edge.js';
import { onAbort } from './lazy-abort.js';
import { silent, type Logger } from './logger.js';
import { alreadyDone, isFailure, type Outcome } from './outcome.js';
import { Output } from './output.js';
import { UnderWay } from './under-way.js';

/** Something that has to be filled before it is read, such as a cache. */
export interface Syncable {
  readonly name: string;
  readonly synced: boolean;
  readonly whenSynced: Promise<void>;
  /** What is in the way, if that is known. */
  readonly problem?: string | undefined;
}

/** The two limits on a completion. Without them it takes as long as the work does. */
export interface Shutdown {
  /** Once aborted, queues start no more of their waiting keys, and buffers repeat no failed write. */
  readonly hurry?: AbortSignal;
  /** Once aborted, running work is told to stop, and buffers give up what they hold. */
  readonly abort?: AbortSignal;
}

/** What a vertex knows of the graph that it is in. */
export interface Host {
  readonly log: Logger;
  rewired(): void;
}

export interface Counters {
  received: number;
  emitted: number;
  /** Failures that began here, not those that came back from downstream. */
  errors: number;
  /** From receiving events to acknowledging them, so it includes the time downstream. */
  seconds: number;
}

export abstract class Vertex<Out = unknown> extends Output<Out> {
  /** The name, with a number added if the graph has several vertices of that name. */
  id: string;
  host: Host | undefined;
  /** `source`, `queue`, `observer` and so on. Pictures of the graph show it. */
  abstract readonly role: string;
  readonly inputs = new Set<Edge>();
  readonly outputs = new Set<Edge>();
  readonly counters: Counters = { received: 0, emitted: 0, errors: 0, seconds: 0 };
  /** No queue before or behind this vertex runs until these have synced. */
  readonly reads: readonly Syncable[] = [];
  /** The limits of the completion, from the moment that it begins anywhere in the graph. */
  protected shutdown: Shutdown | undefined;
  readonly #launched = new UnderWay<Context>();
  readonly #drained = new Subscription(() => this.completeOutput());

  constructor(readonly name: string) {
    super();
    this.id = name;
  }

  get vertex(): Vertex {
    return this;
  }

  get log(): Logger {
    return this.host?.log ?? silent;
  }

  /** Numbers that describe the vertex now, such as a queue's depth. */
  gauges(): Record<string, number> {
    return {};
  }

  /** How this vertex dangles, if it does. */
  abstract looseEnd(): string | undefined;

  /** Called once by the graph. `cleared` resolves when the caches around it have synced and this process leads. */
  start?(cleared: Promise<void>): void;

  /** Completion: stop intake, finish running work, flush. The graph calls it on each vertex in edge order. */
  async drain(shutdown: Shutdown = {}): Promise<void> {
    this.windDown(shutdown);
    await this.finish(shutdown);
    await this.#launched.none();
    this.#drained.unsubscribe();
  }

  /** The graph tells every vertex at once, since one may wait long for its turn to drain. */
  windDown(shutdown: Shutdown): void {
    if (this.shutdown) return;
    this.shutdown = shutdown;
    const { abort } = shutdown;
    this.whenDrained(onAbort(abort, () => this.#launched.all.forEach((context) => context.abort(abort?.reason))));
  }

  /** Begins work that nothing upstream waits for. Completion waits for it instead, and aborts it when time is up. */
  launch(options: ContextOptions, work: (context: Context) => Promise<Outcome>): Promise<Outcome> {
    options.log ??= this.log;
    const context = new Context(options);
    if (this.shutdown?.abort?.aborted) context.abort(this.shutdown.abort.reason);
    const outcome = work(context);
    if (outcome === alreadyDone) return outcome;
    this.#launched.all.add(context);
    return outcome.finally(() => this.#launched.end(context));
  }

  /** Emits an event that was acknowledged earlier, or that no event caused, such as from a timer. */
  protected emitLater(event: Out, key?: string): Promise<Outcome> {
    return this.launch({ cause: { source: this.id, event: 'delayed', key } }, (context) => this.emit(event, context));
  }

  whenDrained(teardown: () => void): void {
    this.#drained.add(teardown);
  }

  /** Counts and logs a failure that began here. One that already names its vertex passes through. */
  blame(outcome: Outcome, context: Context): Outcome {
    if (!isFailure(outcome) || outcome.vertex !== undefined) return outcome;
    this.counters.errors++;
    const level = outcome.type === 'terminal' ? 'error' : 'warn';
    context.log[level]({ vertex: this.id, err: outcome.error }, outcome.error.message);
    return { ...outcome, vertex: this.id };
  }

  protected abstract finish(shutdown: Shutdown): Promise<void>;
}
