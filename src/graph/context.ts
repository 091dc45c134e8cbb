import { LazyAbort } from './lazy-abort.js';
import { silent, type Logger } from './logger.js';
import { alreadyDone, type Outcome } from './outcome.js';
import { linkSignalToRun } from './run-writes.js';

/** Why an event exists. It names an object, and never holds one. */
export interface Cause {
  /** The vertex where it began. */
  readonly source: string;
  /** `added`, `updated`, `retry` and so on. */
  readonly event: string;
  readonly key?: string;
}

/** One pass of one key, from a queue to the observers behind it. */
export interface Run {
  readonly id: number;
  readonly queue: string;
  readonly key: string;
  /** 1 at first, and one more after each error in a row. */
  readonly attempt: number;
  /** The vertices that it has entered so far. */
  readonly path: string[];
  /** The writes that a client has made with its signal: how many, and the first few in words. Absent if there are none. */
  wrote?: { count: number; first: string[] };
}

/** @internal The vertices that one event has entered, in order. */
export type Visited = { readonly role: string }[];

export interface ContextOptions {
  cause?: Cause | undefined;
  priority?: number | undefined;
  run?: Run | undefined;
  log?: Logger;
  gates?: readonly object[];
  /** @internal */
  retried?: boolean;
  /** @internal */
  onReply?: (value: unknown) => void;
  /** @internal */
  visited?: Visited;
}

/** The priority of first-list and resync items. Real changes have 0, and higher runs first. */
export const lowPriority = -100;

const noGates: readonly object[] = [];

/** What travels with an event. */
export class Context {
  readonly cause: Cause | undefined;
  readonly priority: number;
  readonly run: Run | undefined;
  /** @internal The concurrency gates that this work already holds. */
  readonly gates: readonly object[];
  /** @internal The merged outcome of all that was emitted with this context. Each vertex gets a context of its own. */
  emitted: Promise<Outcome> = alreadyDone;
  readonly #options: ContextOptions;
  #abort: LazyAbort | undefined;
  #log: Logger | undefined;

  constructor(options: ContextOptions = {}) {
    this.cause = options.cause;
    this.priority = options.priority ?? 0;
    this.run = options.run;
    this.gates = options.gates ?? noGates;
    this.#options = options;
  }

  /** Aborts at a deadline, and when a shutdown runs out of time. */
  get signal(): AbortSignal {
    return linkSignalToRun(this.#aborter.signal, this.run);
  }

  /** Names the queue, the key and the run on each line. */
  get log(): Logger {
    const { log = silent, run } = this.#options;
    return (this.#log ??= run ? log.child({ controller: run.queue, key: run.key, run: run.id }) : log);
  }

  abort(reason?: unknown): void {
    this.#aborter.abort(reason);
  }

  /** @internal Whether the sender repeats this event if it fails, as a queue and a buffer do. */
  get retried(): boolean {
    return this.#options.retried ?? false;
  }

  /** @internal Set by a sender that needs to know how far its event came. */
  get visited(): Visited | undefined {
    return this.#options.visited;
  }

  /** @internal Hands a value back to the vertex that sent this event and asked for one. */
  reply(value: unknown): void {
    this.#options.onReply?.(value);
  }

  /** @internal As `signal.throwIfAborted()`, without the cost of making the signal. */
  throwIfAborted(): void {
    if (this.#abort?.aborted) this.signal.throwIfAborted();
  }

  /** @internal The same work, with the same signal. */
  with(changes?: ContextOptions): Context {
    const context = new Context(changes ? { ...this.#options, ...changes } : this.#options);
    context.#abort = this.#aborter;
    return context;
  }

  /** @internal The same work, with a signal that follows this one and can also be aborted alone. */
  fork(): Context {
    const context = new Context(this.#options);
    context.#abort = new LazyAbort(this.#aborter);
    return context;
  }

  get #aborter(): LazyAbort {
    return (this.#abort ??= new LazyAbort());
  }
}
