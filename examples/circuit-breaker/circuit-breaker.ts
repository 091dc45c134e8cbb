import { requeueAfter, Subject, type Context, type Outcome } from 'kube-weir';
import { asyncScheduler, type SchedulerLike } from 'rxjs';

/** After `limit` errors in a row, leaves what is downstream alone for `pause` milliseconds. Keys wait in their queue. */
export class CircuitBreaker<T> extends Subject<T> {
  #errors = 0;
  #openUntil = -Infinity;

  constructor(
    private readonly limit: number,
    private readonly pause: number,
    private readonly scheduler: SchedulerLike = asyncScheduler,
  ) {
    super();
  }

  protected async handle(event: T, context: Context): Promise<Outcome> {
    const wait = this.#openUntil - this.scheduler.now();
    if (wait > 0) return requeueAfter(wait);
    const outcome = await this.emit(event, context);
    this.#errors = outcome.type === 'error' ? this.#errors + 1 : 0;
    if (this.#errors >= this.limit) this.#openUntil = this.scheduler.now() + this.pause;
    return outcome;
  }
}
