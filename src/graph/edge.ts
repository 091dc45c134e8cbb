import { defer, of, Subject as RxSubject, Subscription, takeUntil } from 'rxjs';
import type { Context, ContextOptions } from './context.js';
import { onAbort } from './lazy-abort.js';
import { namesOf, type Operator } from './operators/names.js';
import { repeatLimit, withRepeatLimit } from './operators/repeat-limit.js';
import { plainPipe, restartingPipe } from './operators/restarting-pipe.js';
import { retrySafety, type RetrySafety } from './operators/retry-safety.js';
import { alreadyDone, both, failed, type Outcome } from './outcome.js';
import { acknowledgesOnAcceptance, isRetried, type WiredEdge, type WiredVertex } from './retried-edges.js';

/** What an edge needs of the vertices at its ends. */
interface EdgeEnd extends WiredVertex {
  readonly inputs: Set<WiredEdge>;
  readonly outputs: Set<WiredEdge>;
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
 * acknowledged with it. What they emit later, as `debounceTime` does, is a new event that nobody waits for. Behind a
 * queue that would lose the retry of a failure, so there an event gets a stream of its own, and is acknowledged when
 * that ends.
 */
export class PipedEdge<End extends EdgeEnd> extends Subscription {
  readonly to: End;
  events = 0;
  #input: RxSubject<unknown> | undefined;
  #current: { context: Context; outcome: Promise<Outcome> } | undefined;
  #safety: RetrySafety | undefined;
  #completion: 'unreported' | 'reported' | undefined;

  constructor(
    readonly from: End,
    readonly port: string | undefined,
    readonly sink: EdgeTarget<End>,
    readonly operators: readonly Operator[],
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

  get retrySafety(): RetrySafety {
    return (this.#safety ??= retrySafety(this.operators.map(namesOf)));
  }

  deliver(event: unknown, context: Context): Promise<Outcome> {
    if (this.closed) return alreadyDone;
    if (this.operators.length === 0) return this.#arrive(event, context);
    if (context.retried && this.#separatesRetriedEvents) return this.#deliverAlone(event, context);

    const outer = this.#current;
    const current = (this.#current = { context, outcome: alreadyDone });
    this.#subscribe();
    if (this.#completion === 'unreported') this.#reportCompletion(context);
    this.#input!.next(event);
    this.#current = outer;
    return current.outcome;
  }

  open(): void {
    if (this.operators.length > 0 && !(isRetried(this) && this.#separatesRetriedEvents)) this.#subscribe();
  }

  flush(): void {
    this.#input?.complete();
  }

  #subscribe(): void {
    if (this.#input) return;
    this.#input = new RxSubject<unknown>();
    const report = (error: unknown): void => this.#account((context) => this.#fail(error, context));
    const subscription = restartingPipe(this.#input, this.operators, report).subscribe({
      next: (event) => this.#account((context) => this.#arrive(event, context)),
      complete: () => (this.#completion = 'unreported'),
    });
    this.add(subscription);
  }

  get #description(): string {
    return `The operators from "${this.from.id}" to "${this.to.id}"`;
  }

  /** Into a queue, operators may hold events back: that queue retries what comes out of them. */
  get #separatesRetriedEvents(): boolean {
    const { type } = this.retrySafety;
    return acknowledgesOnAcceptance(this.to) ? type === 'independent' : type !== 'immediate';
  }

  #deliverAlone(event: unknown, context: Context): Promise<Outcome> {
    return new Promise((resolve) => {
      let outcome = alreadyDone;
      const stop = new RxSubject<never>();
      const input = withRepeatLimit(of(event), () =>
        stop.error(
          new Error(`${this.#description} took one event ${repeatLimit} times. Give retry or repeat a lower count.`),
        ),
      );
      const subscription = defer(() => plainPipe(input, this.operators))
        .pipe(takeUntil(stop))
        .subscribe({
          next: (emitted) => void (outcome = both(outcome, this.#arrive(emitted, context))),
          error: (error) => void (outcome = both(outcome, this.#fail(error, context))),
        });
      if (!subscription.closed) subscription.add(onAbort(context.signal, () => stop.error(context.signal.reason)));
      subscription.add(() => resolve(outcome));
    });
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

  #fail(error: unknown, context: Context): Promise<Outcome> {
    return Promise.resolve(this.from.blame(failed(error), context));
  }

  #reportCompletion({ log }: Context): void {
    this.#completion = 'reported';
    log.warn(
      `${this.#description} have completed, as take and catchError make them do. ` +
        'This event and all later ones are dropped there.',
    );
  }
}
