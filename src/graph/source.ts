import { from, type ObservableInput, type Subscription } from 'rxjs';
import { Context } from './context.js';
import { failed, type Outcome } from './outcome.js';
import { Vertex } from './vertex.js';

/** How a source describes one of its events. */
export interface Origin {
  /** Defaults to `event`. */
  readonly event?: string;
  readonly key?: string;
  readonly priority?: number;
}

/** A vertex that only emits. A subclass begins in `start`, calls `announce`, and ends in `finish`. */
export abstract class Source<T> extends Vertex<T> {
  readonly role: string = 'source';

  looseEnd(): string | undefined {
    return this.outputs.size === 0 && this.reads.length === 0 ? 'leads nowhere' : undefined;
  }

  protected announce(event: T, origin?: Origin): Promise<Outcome> {
    return this.emit(event, this.contextFor(origin));
  }

  protected contextFor({ event = 'event', key, priority = 0 }: Origin = {}): Context {
    return new Context({ log: this.log, priority, cause: { source: this.id, event, key } });
  }
}

class ObservableSource<T> extends Source<T> {
  #subscription: Subscription | undefined;

  constructor(
    name: string,
    private readonly input: ObservableInput<T>,
  ) {
    super(name);
  }

  override start(): void {
    this.#subscription = from(this.input).subscribe({
      next: (event) => void this.announce(event),
      error: (error) => this.blame(failed(error), this.contextFor()),
    });
  }

  protected finish(): Promise<void> {
    this.#subscription?.unsubscribe();
    return Promise.resolve();
  }
}

/** Makes a source of any RxJS Observable, promise or iterable. It is subscribed to when its graph starts. */
export function source<T>(name: string, input: ObservableInput<T>): Source<T> {
  return new ObservableSource(name, input);
}
