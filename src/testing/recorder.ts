import type { SchedulerLike } from 'rxjs';
import type { Context } from '../graph/context.js';
import { Observer, type Handler } from '../graph/observer.js';
import { failed, type Outcome } from '../graph/outcome.js';
import type { Handled } from '../graph/subject.js';

/** An outcome to return, an error to throw, or a function to call. */
export type Scripted<T> = Outcome | Error | Handler<T>;

/** An observer that remembers what it received. It answers from its script, in order, and then with done. */
export class Recorder<T> extends Observer<T> {
  readonly events: T[] = [];
  /** When each event came, if there is a scheduler to ask. */
  readonly times: number[] = [];
  readonly #script: Scripted<T>[];
  readonly #scheduler: SchedulerLike | undefined;

  constructor(options: { script?: readonly Scripted<T>[]; scheduler?: SchedulerLike; name?: string } = {}) {
    super(options.name ?? 'recorder');
    this.#script = [...(options.script ?? [])];
    this.#scheduler = options.scheduler;
  }

  protected handle(event: T, context: Context): Handled {
    this.events.push(event);
    if (this.#scheduler) this.times.push(this.#scheduler.now());
    const next = this.#script.shift();
    if (typeof next === 'function') return next(event, context);
    return next instanceof Error ? failed(next) : next;
  }
}
