import type { SchedulerLike } from 'rxjs';
import type { Context, Visited } from './context.js';
import { DeadlineError } from './deadline.js';
import { observer } from './observer.js';
import { done, failed, holdOf, isFailure, mergeOutcomes, type Failure, type Hold, type Outcome } from './outcome.js';
import { Port } from './port.js';
import type { Output } from './vertex.js';
import { Subject } from './subject.js';
import { after, systemScheduler } from './time.js';

/** What the added subjects made of one item. An error's message names the subject. */
export type Verdict<Item> =
  | { readonly type: 'passed'; readonly item: Item }
  | { readonly type: 'held'; readonly hold: Hold }
  | { readonly type: 'failed'; readonly error: Error };

export interface ExtensionPointOptions<Event, Item> {
  /** What the added subjects get to see. Each item goes through them by itself, side by side with the others. */
  itemsOf(event: Event): readonly Item[];
  /** The event to emit, given a verdict for each item, in their order. Undefined emits nothing. */
  withVerdicts(event: Event, verdicts: readonly Verdict<Item>[]): Event | undefined;
  /** Throws for an item that the added subjects should not have passed on. The last of them is then blamed. */
  check?(item: Item): void;
  /** Milliseconds after which an item is aborted and has failed, even if its subject never returns. Default 10 s. */
  deadline?: number;
  scheduler?: SchedulerLike;
}

/**
 * A place in a graph where subjects can be added, such as gates or transforms. It sends the items of each event through
 * them in the order in which they were added, and then emits the event with the verdicts, so that a hold or an error
 * can still be reported. With no subjects, events pass untouched.
 */
export class ExtensionPoint<Event, Item> extends Subject<Event> {
  readonly #items = new Port<Item>(this, 'each');
  readonly #added: Subject<Item>[] = [];
  readonly #end;

  constructor(
    name: string,
    private readonly options: ExtensionPointOptions<Event, Item>,
  ) {
    super(name);
    this.#end = observer<Item>(`passed ${name}`, (item, context) => context.reply({ item }));
  }

  add(subject: Subject<Item>): void {
    if (typeof subject?.notify !== 'function' || subject.role === 'observer')
      throw new TypeError(`The ${this.name} take an instance of a Subject, such as \`new MySubject()\`.`);
    if (subject.inputs.size > 0) throw new Error(`${subject.name} is in a graph already. Make a new one for each use.`);
    const last: Output<Item> = this.#added.at(-1) ?? this.#items;
    last.disconnect(this.#end);
    last.to(subject).to(this.#end);
    this.#added.push(subject);
  }

  protected async handle(event: Event, context: Context): Promise<Outcome> {
    if (this.#added.length === 0) return this.emit(event, context);
    const answers = await Promise.all(this.options.itemsOf(event).map((item) => this.#ask(item, context)));
    const verdicts = answers.map(({ verdict }) => verdict);
    const next = this.options.withVerdicts(event, verdicts);
    const outcome = next === undefined ? done : await this.emit(next, context);
    return mergeOutcomes([...answers.map((answer) => answer.outcome), outcome]);
  }

  async #ask(item: Item, context: Context): Promise<{ verdict: Verdict<Item>; outcome: Outcome }> {
    const passed: Item[] = [];
    const visited: Visited = [];
    const own = context.fork().with({ visited, onReply: (reply) => passed.push((reply as { item: Item }).item) });
    const ended = await this.#withinDeadline(this.#items.emit(item, own), own, visited);
    const last = this.#added.findLast((subject) => visited.includes(subject)) ?? this;
    const outcome = last.blame(isFailure(ended) ? ended : (this.#faultIn(passed) ?? ended), context);

    if (isFailure(outcome)) {
      const error = new Error(`${outcome.vertex} failed: ${outcome.error.message}`, { cause: outcome.error });
      return { verdict: { type: 'failed', error }, outcome: { ...outcome, error } };
    }
    const hold = holdOf(outcome);
    if (passed.length > 0 && !hold) return { verdict: { type: 'passed', item: passed[0]! }, outcome };
    const held = hold ?? { reason: 'Held', message: `${last.id} did not pass it on, and gave no reason.` };
    return { verdict: { type: 'held', hold: held }, outcome: { ...outcome, hold: held } };
  }

  #faultIn(passed: readonly Item[]): Failure | undefined {
    if (passed.length > 1) return failed(`It passed on ${passed.length} events for one.`);
    // An emitted hold would count as a passed item, and so open the gate that it was meant to close.
    if (passed.some(isHold)) return failed('It emitted a hold. Return that from the handle method of a Subject.');
    try {
      for (const item of passed) this.options.check?.(item);
    } catch (error) {
      return failed(error);
    }
  }

  /**
   * A queue waits for aborted work, so that two runs of a key never overlap. Here the work is left behind instead, since
   * all that it can still do to the graph is to pass on an item that nobody waits for.
   */
  #withinDeadline(work: Promise<Outcome>, context: Context, visited: Visited): Promise<Outcome> {
    const { deadline = 10_000, scheduler = systemScheduler } = this.options;
    return new Promise((resolve) => {
      const timer = after(deadline, scheduler, () => {
        const late = new DeadlineError(`Not finished within ${deadline} ms.`);
        // Each subject waits for those after it, so the last one that is still busy is the one that hangs.
        const busy = (visited as Subject<unknown>[]).filter((subject) => subject.abandon(visited));
        resolve((busy.at(-1) ?? this).blame(failed(late), context));
        context.abort(late);
      });
      void work.then(resolve).then(() => timer.unsubscribe());
    });
  }
}

function isHold(value: unknown): boolean {
  const { type, hold } = (value ?? {}) as { type?: unknown; hold?: unknown };
  return (type === 'done' || type === 'requeue') && hold !== undefined;
}
