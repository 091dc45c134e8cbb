import { Observable, Subscriber, type Observer, type Operator, type Subscription } from 'rxjs';

/** An Observable whose subscribers cannot kill the process. RxJS rethrows a subscriber's error from a timer. */
export class Tappable<T> extends Observable<T> {
  readonly #report: (error: unknown) => void;

  constructor(report: (error: unknown) => void, values?: Observable<T>) {
    super(values && ((subscriber) => values.subscribe(subscriber)));
    this.#report = report;
  }

  /** RxJS 7 builds the result of every operator here, so what `pipe` returns is guarded too. */
  override lift<R>(operator?: Operator<T, R>): Observable<R> {
    return Object.assign(new Tappable<R>(this.#report), { source: this, operator });
  }

  override subscribe(
    first?: Partial<Observer<T>> | ((value: T) => void) | null,
    error?: ((error: unknown) => void) | null,
    complete?: (() => void) | null,
  ): Subscription {
    if (first instanceof Subscriber) return super.subscribe(first);
    const tap = first && typeof first === 'object' ? first : { next: first, error, complete };
    const guarded = (call: () => unknown): void => {
      try {
        const result = call();
        if (result instanceof Promise) result.catch(this.#report);
      } catch (thrown) {
        this.#report(thrown);
      }
    };
    return super.subscribe({
      next: (value) => guarded(() => tap.next?.(value)),
      error: (thrown) => guarded(() => (tap.error ? tap.error(thrown) : this.#report(thrown))),
      complete: () => guarded(() => tap.complete?.()),
    });
  }
}
