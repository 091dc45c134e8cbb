import type { Observer as RxObserver } from 'rxjs';
import { Context, type Visited } from './context.js';
import { alreadyDone, asOutcome, done, failed, type Outcome } from './outcome.js';
import { InFlight } from './in-flight.js';
import { Vertex, type Shutdown, type Sink } from './vertex.js';

/** What a handler returns. Nothing means the outcome of all that it emitted, or done. A throw means an error. */
export type Handled = Outcome | void | Promise<Outcome | void>;

/** A vertex that receives and emits. A subclass writes `handle`, which calls `emit` any number of times. */
export abstract class Subject<In, Out = In> extends Vertex<Out> implements Sink<In>, RxObserver<In> {
  readonly role: string = 'subject';
  readonly #handling = new InFlight<Context>();
  #drained: Promise<unknown> | undefined;

  /** The name defaults to that of the class. */
  constructor(name?: string) {
    super(name ?? (new.target.name || 'unnamed subject'));
  }

  protected abstract handle(event: In, context: Context): Handled;

  /** The acknowledged face: settles when everything downstream has finished, and never rejects. */
  notify(event: In, given?: Context): Promise<Outcome> {
    if (!given) return this.launch({}, (context) => this.notify(event, context));
    const context = given.with();
    const began = performance.now();
    this.counters.received++;
    context.run?.path.push(this.id);
    context.visited?.push(this);
    let result: Handled;
    try {
      if (this.#drained) throw new Error(`${this.id} has completed, and takes no more events.`);
      result = this.handle(event, context) ?? context.emitted;
    } catch (error) {
      result = failed(error);
    }
    if (result !== alreadyDone && isThenable(result)) return this.#await(result, context, began);
    const outcome = this.#acknowledge(result, context, began);
    return outcome === done ? alreadyDone : Promise.resolve(outcome);
  }

  /** The RxJS face: nobody waits for the outcome. */
  next(event: In): void {
    void this.notify(event);
  }

  /** One input's error closes only that input. */
  error(error: unknown): void {
    this.blame(failed(error), new Context({ log: this.log }));
  }

  /** One input's end closes only that input. `drain` completes the vertex. */
  complete(): void {}

  looseEnd(): string | undefined {
    if (this.inputs.size === 0) return 'has no input';
    return this.outputs.size === 0 ? 'leads nowhere' : undefined;
  }

  /** @internal Shutdown stops waiting for the event with this list. Returns whether it was still being handled here. */
  abandon(visited: Visited): boolean {
    const unfinished = [...this.#handling.all].filter((context) => context.visited === visited);
    for (const context of unfinished) this.#handling.end(context);
    return unfinished.length > 0;
  }

  /** A subject that holds work of its own overrides this to finish it. Intake has stopped by then. */
  protected release?(shutdown: Shutdown): unknown;

  protected async finish(shutdown: Shutdown): Promise<void> {
    await (this.#drained ??= this.#handling.none().then(() => this.release?.(shutdown)));
  }

  async #await(pending: PromiseLike<unknown>, context: Context, began: number): Promise<Outcome> {
    this.#handling.begin(context);
    let result: unknown;
    try {
      result = (await pending) ?? (await context.emitted);
    } catch (error) {
      result = failed(error);
    }
    this.#handling.end(context);
    return this.#acknowledge(result, context, began);
  }

  #acknowledge(result: unknown, context: Context, began: number): Outcome {
    this.counters.seconds += (performance.now() - began) / 1000;
    return this.blame(asOutcome(result), context);
  }
}

function isThenable(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | undefined)?.then === 'function';
}
