import type { SchedulerLike, Subscription } from 'rxjs';
import { emptySnapshot, foldStatus, type Snapshot, type StatusEvent } from './status.js';
import { Subject } from './subject.js';
import { after, systemScheduler } from './time.js';

export interface StatusFoldOptions<State> {
  /** The stored status of a key that the fold has not seen yet. With it, a restart changes nothing. */
  restore?: (key: string) => Partial<Omit<Snapshot<State>, 'key'>> | undefined;
  /**
   * Milliseconds for which events gather before they are folded; a finish never waits. Each snapshot is a copy, so set
   * this when one key has thousands of objects. Default 0: a snapshot for every event.
   */
  gather?: number;
  /** What the live page shows for an object's state. By default, nothing. */
  noteOn?(state: State): string | undefined;
  scheduler?: SchedulerLike;
}

/** The key's object is gone, or has been replaced by one whose revisions begin again. */
export interface Forget {
  readonly type: 'forget';
  readonly key: string;
}

/** The one writer of status: folds events into an immutable snapshot per key. It acknowledges on acceptance. */
export class StatusFold<State = never> extends Subject<StatusEvent<State> | Forget, Snapshot<State>> {
  override readonly role = 'fold';
  readonly #snapshots = new Map<string, Snapshot<State>>();
  readonly #gathering = new Map<string, { events: StatusEvent<State>[]; timer: Subscription }>();

  constructor(
    name: string,
    private readonly options: StatusFoldOptions<State> = {},
  ) {
    super(name);
  }

  /** The latest snapshot of each key. */
  get snapshots(): ReadonlyMap<string, Snapshot<State>> {
    return this.#snapshots;
  }

  /** @internal For the live page. */
  notesOn(key: string): { object: string; text: string }[] {
    return [...(this.#snapshots.get(key)?.states ?? [])].flatMap(([object, state]) => {
      const text = this.options.noteOn?.(state);
      return text ? { object, text } : [];
    });
  }

  override gauges(): Record<string, number> {
    let errors = 0;
    for (const snapshot of this.#snapshots.values()) errors += snapshot.errors.length;
    return { keys: this.#snapshots.size, errors };
  }

  protected handle(event: StatusEvent<State> | Forget): void {
    const { key } = event;
    const { gather, scheduler = systemScheduler } = this.options;
    const gathering = this.#gathering.get(key);
    if (event.type === 'forget') {
      this.#takeGathered(key);
      this.#snapshots.delete(key);
    } else if (!gather || event.type === 'finish') {
      this.#fold(key, event);
    } else if (gathering) {
      gathering.events.push(event);
    } else {
      // Restored now, so that a failure to restore is this event's outcome and not a timer's exception.
      this.#snapshots.set(key, this.#current(key));
      this.#gathering.set(key, { events: [event], timer: after(gather, scheduler, () => this.#fold(key)) });
    }
  }

  protected override release(): void {
    for (const key of this.#gathering.keys()) this.#fold(key);
  }

  #fold(key: string, ...latest: StatusEvent<State>[]): void {
    const previous = this.#current(key);
    const events = [...this.#takeGathered(key), ...latest];
    if (events.every(({ revision }) => revision < previous.revision)) return;
    const snapshot = foldStatus(previous, events);
    this.#snapshots.set(key, snapshot);
    void this.emitLater(snapshot, key);
  }

  #current(key: string): Snapshot<State> {
    return this.#snapshots.get(key) ?? { ...emptySnapshot(key), ...this.options.restore?.(key) };
  }

  #takeGathered(key: string): StatusEvent<State>[] {
    const gathering = this.#gathering.get(key);
    this.#gathering.delete(key);
    gathering?.timer.unsubscribe();
    return gathering?.events ?? [];
  }
}
