import type { SchedulerLike } from 'rxjs';
import { ExtensionPoint, hold, Subject, type Context, type Handled, type Write } from '../../index.js';
import { isPaused } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { EntryState } from './rules/entry-state.js';
import type { SetRun } from './set-run.js';

/** What a gate on sets gets: the writes that one run is about to make. It is shared, so never change it. */
export interface SetChange {
  readonly head: ResourceSlice;
  readonly writes: readonly Pick<Write, 'verb' | 'object'>[];
  /** The names of the parts that the head lists, and that are absent or have been edited. */
  readonly missingParts: readonly string[];
}

export class SetPauseGate extends Subject<SetChange> {
  constructor() {
    super('set paused');
  }

  protected handle(change: SetChange, context: Context): Handled {
    if (!isPaused(change.head)) return this.emit(change, context);
    return hold('Paused', 'The annotation weir.dev/paused stops applies, repair and pruning');
  }
}

export class MissingPartsGate extends Subject<SetChange> {
  constructor() {
    super('parts missing');
  }

  protected handle(change: SetChange, context: Context): Handled {
    const [missing] = change.missingParts;
    if (!missing) return this.emit(change, context);
    return hold('MissingParts', `Waiting for the part ${missing}, which is missing or has been edited`);
  }
}

/** Asks the gates before a run writes. A held run writes nothing, and goes on so that readiness is still reported. */
export function setGates(scheduler: SchedulerLike): ExtensionPoint<SetRun, SetChange> {
  const gates = new ExtensionPoint<SetRun, SetChange>('set gates', {
    scheduler,
    // A hold makes a set unready, so the gates are not asked about one that has nothing to write, unless Weir's own apply.
    itemsOf: ({ head, ending, revision, stages }) => {
      const change = { head, writes: stages.flat(), missingParts: ending ? [] : revision.content.missing };
      const isStopped = change.missingParts.length > 0 || (isPaused(head) && !ending);
      return isStopped || change.writes.length > 0 ? [change] : [];
    },
    withVerdicts: (run, [verdict]) => {
      if (verdict?.type !== 'held') return verdict?.type === 'failed' ? undefined : run;
      const held = (state: EntryState): EntryState =>
        state.pending && !state.error ? { ...state, status: {} } : state;
      const entries = new Map([...run.entries].map(([id, state]) => [id, held(state)]));
      return { ...run, entries, stages: [], hold: verdict.hold, unfinished: false };
    },
  });
  gates.add(new SetPauseGate());
  gates.add(new MissingPartsGate());
  return gates;
}
