import { Subject as RxSubject, Subscription, type OperatorFunction as Op } from 'rxjs';
import { Context, type ContextOptions } from './context.js';
import { PipedEdge } from './edge.js';
import { onAbort } from './lazy-abort.js';
import { silent, type Logger } from './logger.js';
import type { RetrySafety } from './operators/retry-safety.js';
import { alreadyDone, both, isFailure, type Outcome } from './outcome.js';
import { retryFault } from './retried-edges.js';
import { Tappable } from './tappable.js';
import { assertEdge, type WiringAdvice } from './wiring-advice.js';
import { InFlight } from './in-flight.js';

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

/** The receiving end of an edge: a subject or an observer. */
export interface Sink<in T> {
  readonly vertex: Vertex;
  /** False for an event that is not meant for it. Such an event is done, and is not counted as having arrived. */
  takes?(event: unknown): boolean;
  /** Settles when everything downstream has finished, and never rejects. */
  readonly notify: (event: T, context?: Context) => Promise<Outcome>;
}

/** One connection between two vertices, removed by `unsubscribe`. */
export interface Edge extends Subscription {
  readonly from: Vertex;
  readonly to: Vertex;
  /** The name of the output at which it begins, unless that is the main one. */
  readonly port: string | undefined;
  readonly sink: Sink<unknown>;
  readonly operators: readonly Op<unknown, unknown>[];
  /** Events that have reached the far end. */
  events: number;
  /** @internal */
  readonly retrySafety: RetrySafety;
  deliver(event: unknown, context: Context): Promise<Outcome>;
  /** @internal Subscribes to the operators, unless each event gets a stream of its own. `startWith` emits then. */
  open(): void;
  /** Lets operators such as `debounceTime` and `bufferTime` hand over what they hold. */
  flush(): void;
}

/** A sink that picks its own events from a wider stream, as an observer of one kind does. */
export interface TypedSink<in T> extends Sink<T> {
  takes(event: unknown): boolean;
}

export type EventOf<S> = S extends Sink<infer Event> ? Event : never;

/** Declared with methods, which keeps an `Output<Widget>` usable as an `Output<unknown>`. */
interface Taps<T> {
  readonly observed: boolean;
  next(event: T): void;
  complete(): void;
}

/** Where edges begin. `to` adds an acknowledged edge; `subscribe` and `pipe` only observe. */
export abstract class Output<T> extends Tappable<T> {
  abstract readonly vertex: Vertex;
  readonly #port: string | undefined;
  readonly #taps: Taps<T>;
  /** Replaced, never edited, so that an edge may come or go while an event is on its way. */
  #edges: readonly Edge[] = [];
  #outlet: Output<T> | undefined;

  constructor(port?: string) {
    const taps = new RxSubject<T>();
    super((error) => this.tapFailed(error), taps);
    this.#port = port;
    this.#taps = taps;
  }

  /**
   * Adds an edge, through RxJS operators, and returns its target so that the next edge can follow.
   * Throws for an operator that could lose a retry of a queue before it.
   */
  // `| Sink<T>` adds no target. It lets TypeScript infer the event type of one that is made inside the call.
  to<S extends Sink<T>>(target: S | Sink<T>): S;
  to<Part extends T, S = TypedSink<Part>>(target: S & TypedSink<Part>): S;
  to<S extends Sink<never>>(target: S, a: Op<T, EventOf<S>>): S;
  to<S extends Sink<never>, A>(target: S, a: Op<T, A>, b: Op<A, EventOf<S>>): S;
  to<S extends Sink<never>, A, B>(target: S, a: Op<T, A>, b: Op<A, B>, c: Op<B, EventOf<S>>): S;
  to<S extends Sink<never>, A, B, C>(target: S, a: Op<T, A>, b: Op<A, B>, c: Op<B, C>, d: Op<C, EventOf<S>>): S;
  // No call fits these three. They have the compiler name the fix: of four overloads that fail, it quotes only the last.
  to<S>(target: S, a: WiringAdvice<T, S, never>): never;
  to(target: never): never;
  to<S>(target: WiringAdvice<T, S, Sink<T>>): never;
  to(target: unknown, ...operators: unknown[]): unknown {
    assertEdge(this.vertex, target, operators);
    (this.#outlet ?? this).#connect(target as Sink<unknown>, operators as Op<unknown, unknown>[]);
    return target;
  }

  /** Removes every edge from here to the target. Work that is under way finishes. */
  disconnect(target: { readonly vertex: Vertex }): void {
    for (const edge of (this.#outlet ?? this).#edges) if (edge.to === target.vertex) edge.unsubscribe();
  }

  /** Makes this output another name for `outlet`, as a chain is for its last vertex. */
  protected forward(outlet: Output<T>): void {
    this.#outlet = outlet.#outlet ?? outlet;
    outlet.subscribe(this.#taps);
  }

  /** Sends an event down every edge, side by side, and merges their outcomes. */
  protected emit(event: T, context: Context): Promise<Outcome> {
    if (!context) throw new TypeError('emit takes the event and then the context that handle was given.');
    this.vertex.counters.emitted++;
    if (this.#taps.observed) this.#taps.next(event);
    let outcome = alreadyDone;
    for (const edge of this.#edges) outcome = both(outcome, edge.deliver(event, context));
    context.emitted = both(context.emitted, outcome);
    return outcome;
  }

  protected tapFailed(err: unknown): void {
    this.vertex.log.error({ err, vertex: this.vertex.id }, 'A tap failed');
  }

  /** Called for each new edge, so that a source with a memory can bring it up to date. */
  protected connected?(edge: Edge): void;

  #connect(target: Sink<unknown>, operators: readonly Op<unknown, unknown>[]): void {
    const same = (edge: Edge): boolean =>
      edge.sink === target &&
      edge.operators.length === operators.length &&
      edge.operators.every((operator, index) => operator === operators[index]);
    if (this.#edges.some(same)) return;

    const edge = new PipedEdge<Vertex>(this.vertex, this.#port, target, operators);
    const fault = retryFault(edge);
    if (fault) {
      edge.unsubscribe();
      throw new Error(fault);
    }
    this.#edges = [...this.#edges, edge];
    edge.add(() => (this.#edges = this.#edges.filter((other) => other !== edge)));
    (this.vertex.host ?? target.vertex.host)?.rewired();
    this.connected?.(edge);
  }

  protected completeOutput(): void {
    for (const edge of this.#edges) edge.flush();
    if (!this.#outlet) this.#taps.complete();
  }
}

// A vertex is an output, and every output belongs to a vertex. So the two classes share a file.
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
  readonly #launched = new InFlight<Context>();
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

  /** What is missing from this vertex's wiring, such as `has no input`, if anything is. */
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
    this.#launched.begin(context);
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
