import { Subject as RxSubject, Subscription, type OperatorFunction } from 'rxjs';
import type { Context, ContextOptions } from './context.js';
import { alreadyDone, both, failed, type Outcome } from './outcome.js';

/** What an edge needs of the vertices at its ends. */
interface EdgeEnd {
  readonly id: string;
  readonly inputs: Set<unknown>;
  readonly outputs: Set<unknown>;
  blame(outcome: Outcome, context: Context): Outcome;
  launch(options: ContextOptions, work: (context: Context) => Promise<Outcome>): Promise<Outcome>;
}

interface EdgeTarget<End> {
  readonly vertex: End;
  takes?(event: unknown): boolean;
  notify(event: unknown, context?: Context): Promise<Outcome>;
}

/**
 * An edge that pipes events through RxJS operators. What they emit at once keeps the event's context and is
 * acknowledged with it. What they emit later, as `debounceTime` does, is a new event that nobody waits for.
 */
export class PipedEdge<End extends EdgeEnd> extends Subscription {
  readonly to: End;
  events = 0;
  readonly #inputs: (RxSubject<unknown> | undefined)[] = [];
  #current: { context: Context; outcome: Promise<Outcome> } | undefined;

  constructor(
    readonly from: End,
    readonly port: string | undefined,
    readonly sink: EdgeTarget<End>,
    readonly operators: readonly OperatorFunction<unknown, unknown>[],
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
    this.#push(0, event);
    this.#current = outer;
    return current.outcome;
  }

  flush(): void {
    for (const input of this.#inputs) input?.complete();
  }

  #push(stage: number, event: unknown): void {
    if (stage < this.operators.length) (this.#inputs[stage] ?? this.#open(stage)).next(event);
    else this.#account((context) => this.#arrive(event, context));
  }

  /** RxJS ends a stream at its first error. So each operator has a stream of its own, which the next event opens again. */
  #open(stage: number): RxSubject<unknown> {
    const input = (this.#inputs[stage] = new RxSubject<unknown>());
    const subscription = this.operators[stage]!(input).subscribe({
      next: (event) => this.#push(stage + 1, event),
      error: (error) => {
        this.#inputs[stage] = undefined;
        this.#account((context) => Promise.resolve(this.from.blame(failed(error), context)));
      },
    });
    this.add(subscription);
    return input;
  }

  /** Counts work towards the event that is being delivered, if there is one. */
  #account(work: (context: Context) => Promise<Outcome>): void {
    const current = this.#current;
    if (current) current.outcome = both(current.outcome, work(current.context));
    else void this.from.launch({ cause: { source: this.from.id, event: 'delayed' } }, work);
  }

  #arrive(event: unknown, context: Context): Promise<Outcome> {
    if (this.sink.takes?.(event) === false) return alreadyDone;
    this.events++;
    return this.sink.notify(event, context);
  }
}
