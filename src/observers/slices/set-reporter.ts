import { isDeepStrictEqual } from 'node:util';
import type { Forget, StatusChange, StatusEvent } from '../../index.js';
import { wholeSet, type EntryStatus, type Outline, type SetStatus } from '../../slices/status.js';

export type SetEvent = StatusEvent<SetStatus> | Forget;
export type Stage = 'parse' | 'apply' | 'prune';

/** Tells the status fold what has changed about one set. A run that changes nothing tells it nothing. */
export class SetReporter {
  readonly #states = new Map<string, EntryStatus>();
  readonly #errors = new Map<string, { stage: Stage; message: string }>();
  #outline: Omit<Outline, 'urgent'> | undefined;
  #revision = -1;
  #running = false;
  #urgent = false;
  #wasReady = false;

  constructor(
    private readonly key: string,
    private readonly send: (event: SetEvent) => void,
  ) {}

  begin(revision: number, outline: Omit<Outline, 'urgent'>): void {
    if (revision !== this.#revision) [this.#revision, this.#outline, this.#running] = [revision, undefined, false];
    if (isDeepStrictEqual(outline.slices, this.#outline?.slices)) return;
    this.#outline = outline;
    this.#urgent = true;
    this.#change({ type: 'state', object: wholeSet, state: { ...outline, urgent: false } });
  }

  /** The run is changing the cluster, and not just trying again. */
  syncing(): void {
    this.#urgent = true;
    this.#change({ type: 'start', repair: true });
  }

  state(object: string, state: EntryStatus): void {
    if (isDeepStrictEqual(this.#states.get(object), state)) return;
    this.#states.set(object, state);
    this.#change({ type: 'state', object, state });
  }

  /** An object has one error at most. Without a message, it has none. */
  error(object: string, stage: Stage, message: string | undefined): void {
    const old = this.#errors.get(object);
    if (old?.message === message) return;
    if (old) this.#change({ type: 'clear', stage: old.stage, object });
    if (message === undefined) return void this.#errors.delete(object);
    this.#errors.set(object, { stage, message });
    this.#change({ type: 'error', stage, object, message });
  }

  /** With `objects`, what was said about any other is dropped. */
  finish(hold: Outline['hold'], objects?: ReadonlySet<string>): void {
    if (!this.#outline) return;
    let changed = this.#running;
    for (const known of objects ? [this.#states, this.#errors] : []) {
      for (const object of known.keys())
        if (object !== wholeSet && !objects!.has(object)) changed = known.delete(object);
    }
    const sameHold = isDeepStrictEqual(hold, this.#outline.hold);
    if (!changed && sameHold) return;

    const ready = !hold && this.#errors.size === 0 && [...this.#states.values()].every((state) => state.ready);
    // Objects that become ready one by one are a steady stream, and are throttled until the set's own answer changes.
    const urgent = this.#urgent || !sameHold || ready !== this.#wasReady;
    this.#outline = { ...this.#outline, hold };
    this.#change({ type: 'state', object: wholeSet, state: { ...this.#outline, urgent } });
    this.#change({ type: 'finish', ...(objects && { objects: [wholeSet, ...objects] }) });
    [this.#running, this.#urgent, this.#wasReady] = [false, false, ready];
  }

  #change(change: StatusChange<SetStatus>): void {
    const at = { key: this.key, revision: this.#revision };
    if (!this.#running) this.send({ type: 'start', ...at });
    this.#running = true;
    this.send({ ...change, ...at });
  }
}
