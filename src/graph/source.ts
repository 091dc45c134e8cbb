import { from, type ObservableInput, type Subscription } from 'rxjs';
import { Context } from './context.js';
import { failed, type Outcome } from './outcome.js';
import { Vertex, type Edge } from './vertex.js';

/** The cause and priority that a source gives one of its events. */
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

  /** Emits an event, down one edge or else down all, and resolves with its outcome. */
  protected announce(value: T, { event = 'event', key, priority }: Origin = {}, only?: Edge): Promise<Outcome> {
    return this.launch({ priority, cause: { source: this.id, event, key }, log: this.log }, (context) =>
      only ? only.deliver(value, context) : this.emit(value, context),
    );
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
      error: (error) => this.blame(failed(error), new Context({ log: this.log })),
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
