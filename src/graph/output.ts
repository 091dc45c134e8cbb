import { Subject as RxSubject, type OperatorFunction as Op } from 'rxjs';
import type { Context } from './context.js';
import { Edge, type Sink } from './edge.js';
import type { TypedObserver } from './observer.js';
import { alreadyDone, both, type Outcome } from './outcome.js';
import { Tappable } from './tappable.js';
import type { Vertex } from './vertex.js';

type EventOf<S> = S extends Sink<infer Event> ? Event : never;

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

  /** Adds an edge, through any RxJS operators, and returns its target so that the next edge can follow. */
  // `| Sink<T>` adds no target. It lets TypeScript infer the event type of one that is made inside the call.
  to<S extends Sink<T>>(target: S | Sink<T>): S;
  to<Part extends T>(target: TypedObserver<Part>): TypedObserver<Part>;
  to<S extends Sink<never>>(target: S, a: Op<T, EventOf<S>>): S;
  to<S extends Sink<never>, A>(target: S, a: Op<T, A>, b: Op<A, EventOf<S>>): S;
  to<S extends Sink<never>, A, B>(target: S, a: Op<T, A>, b: Op<A, B>, c: Op<B, EventOf<S>>): S;
  to<S extends Sink<never>, A, B, C>(target: S, a: Op<T, A>, b: Op<A, B>, c: Op<B, C>, d: Op<C, EventOf<S>>): S;
  to(target: Sink<never>, ...operators: Op<never, unknown>[]): Sink<never> {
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

    const edge = new Edge(this.vertex, this.#port, target, operators);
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

/** A vertex's second output, such as a lookup's misses. It may be left unconnected. */
export class Port<T> extends Output<T> {
  constructor(
    readonly vertex: Vertex,
    name: string,
  ) {
    super(name);
    vertex.whenDrained(() => this.completeOutput());
  }

  override emit(event: T, context: Context): Promise<Outcome> {
    return super.emit(event, context);
  }
}
