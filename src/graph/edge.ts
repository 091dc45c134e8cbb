import { Subject as RxSubject, Subscription, type Observable, type OperatorFunction } from 'rxjs';
import { Context } from './context.js';
import { alreadyDone, both, failed, type Outcome } from './outcome.js';
import type { Vertex } from './vertex.js';

/** The receiving end of an edge: a subject or an observer. */
export interface Sink<in T> {
  readonly vertex: Vertex;
  /** False for an event that is not meant for it. Such an event is done, and is not counted as having arrived. */
  takes?(event: unknown): boolean;
  /** Settles when everything downstream has finished, and never rejects. */
  readonly notify: (event: T, context?: Context) => Promise<Outcome>;
}

type Operators = readonly OperatorFunction<unknown, unknown>[];

/**
 * One connection, removed by `unsubscribe`. What its operators emit at once keeps the event's context and is
 * acknowledged with it. What they emit later, as `debounceTime` does, is a new event that nobody waits for.
 */
export class Edge extends Subscription {
  readonly to: Vertex;
  /** Events that have reached the far end. */
  events = 0;
  #input: RxSubject<unknown> | undefined;
  #current: { context: Context; outcome: Promise<Outcome> } | undefined;

  constructor(
    readonly from: Vertex,
    readonly port: string | undefined,
    readonly sink: Sink<unknown>,
    readonly operators: Operators,
  ) {
    super();
    this.to = sink.vertex;
    from.outputs.add(this);
    this.to.inputs.add(this);
    this.add(() => {
      from.outputs.delete(this);
      this.to.inputs.delete(this);
    });
  }

  deliver(event: unknown, context: Context): Promise<Outcome> {
    if (this.closed) return alreadyDone;
    if (this.operators.length === 0) return this.#arrive(event, context);
    const outer = this.#current;
    const current = (this.#current = { context, outcome: alreadyDone });
    (this.#input ?? this.#open()).next(event);
    this.#current = outer;
    return current.outcome;
  }

  /** Lets operators such as `debounceTime` and `bufferTime` hand over what they hold. */
  flush(): void {
    this.#input?.complete();
  }

  #arrive(event: unknown, context: Context): Promise<Outcome> {
    if (this.sink.takes?.(event) === false) return alreadyDone;
    this.events++;
    return this.sink.notify(event, context);
  }

  #open(): RxSubject<unknown> {
    const input = (this.#input = new RxSubject<unknown>());
    const output = this.operators.reduce<Observable<unknown>>((stream, operator) => operator(stream), input);
    const handle = (work: (context: Context) => Promise<Outcome>): void => {
      const current = this.#current;
      const cause = current ? undefined : { source: this.from.id, event: 'delayed' };
      const outcome = work(current?.context ?? new Context({ log: this.from.log, cause }));
      if (current) current.outcome = both(current.outcome, outcome);
    };
    this.add(
      output.subscribe({
        next: (event) => handle((context) => this.#arrive(event, context)),
        // RxJS ends a stream at its first error. This fails one event, and the next event subscribes afresh.
        error: (error) => {
          this.#input = undefined;
          handle((context) => Promise.resolve(this.from.blame(failed(error), context)));
        },
      }),
    );
    return input;
  }
}
