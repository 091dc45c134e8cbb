/** An error belongs to a pair of stage and object, such as (`apply`, `Deployment app/web`). */
export interface StatusError {
  readonly stage: string;
  readonly object: string;
  readonly message: string;
}

export type StatusChange<State = never> =
  /** A run begins. It counts as syncing only for a new revision or a repair. */
  | { readonly type: 'start'; readonly repair?: boolean }
  /** A run ends. If it lists its objects, the errors and states of all others go. */
  | { readonly type: 'finish'; readonly objects?: Iterable<string> }
  | ({ readonly type: 'error' } & StatusError)
  /** This pair has succeeded. */
  | { readonly type: 'clear'; readonly stage: string; readonly object: string }
  /** Anything else worth reporting about an object, such as its readiness. The last one wins. */
  | { readonly type: 'state'; readonly object: string; readonly state: State };

/** A change to the status of one key, as seen at one revision (for a Kubernetes object, its generation). */
export type StatusEvent<State = never> = StatusChange<State> & { readonly key: string; readonly revision: number };

export interface Snapshot<State = never> {
  readonly key: string;
  readonly revision: number;
  /** From the start of a new revision or a repair until that run finishes. */
  readonly syncing: boolean;
  /** From any start until its finish. */
  readonly running: boolean;
  /** In the order in which they first appeared. */
  readonly errors: readonly StatusError[];
  readonly states: ReadonlyMap<string, State>;
}

const noStates = new Map<string, never>();

/** Comes before every real revision. */
export function emptySnapshot(key: string): Snapshot {
  return { key, revision: -Infinity, syncing: false, running: false, errors: [], states: noStates };
}

const pairOf = ({ stage, object }: { stage: string; object: string }): string => JSON.stringify([stage, object]);

/** The snapshot after these events. Events of an older revision are ignored. */
export function foldStatus<State>(previous: Snapshot<State>, events: Iterable<StatusEvent<State>>): Snapshot<State> {
  let { revision, syncing, running } = previous;
  const errors = new Map(previous.errors.map((error) => [pairOf(error), error]));
  const states = new Map(previous.states);

  for (const event of events) {
    if (event.revision < revision) continue;
    syncing ||= event.revision > revision;
    revision = event.revision;
    switch (event.type) {
      case 'start':
        running = true;
        syncing ||= event.repair === true;
        break;
      case 'error':
        errors.set(pairOf(event), { stage: event.stage, object: event.object, message: event.message });
        break;
      case 'clear':
        errors.delete(pairOf(event));
        break;
      case 'state':
        states.set(event.object, event.state);
        break;
      case 'finish': {
        running = syncing = false;
        if (!event.objects) break;
        const kept = new Set(event.objects);
        for (const [pair, { object }] of errors) if (!kept.has(object)) errors.delete(pair);
        for (const object of states.keys()) if (!kept.has(object)) states.delete(object);
      }
    }
  }
  const { key } = previous;
  return { key, revision, syncing, running, errors: [...errors.values()], states: states.size ? states : noStates };
}
