import { isDeepStrictEqual } from 'node:util';
import { hasFinalizer, step, type Subject } from '../../index.js';
import { loadCel } from '../../slices/cel.js';
import { finalizer } from '../../slices/names.js';
import { compositionOf } from '../../slices/overrides.js';
import { needsCel, planSet, type Plan } from '../../slices/plan.js';
import { readState } from '../../slices/state.js';
import { initialState } from './rules/entry-state.js';
import { jobKeyOf, recordedJobs } from './rules/jobs.js';
import type { SetRun, WatchedSet } from './set-run.js';
import { listedKinds } from './watch-kinds.js';

/** Gives each manifest its identity, rules and stage, and carries what is known of it over from the last plan. */
export function planEntries(): Subject<WatchedSet, SetRun> {
  return step('plan entries', async (set: WatchedSet): Promise<SetRun> => {
    const { head, revision, memory, kinds } = set;
    const isAsBefore = (id: string): boolean => set.ending || scopeIn(kinds, id) === scopeIn(memory!.kinds, id);
    if (memory?.revision === revision && [...listedKinds(revision)].every(isAsBefore) && isMadeFor(memory.plan, head))
      return { ...set, plan: memory.plan, entries: memory.entries, stages: [] };

    const compile = needsCel(revision.content) ? await loadCel() : undefined;
    const plan = planSet({ ...revision.content, head }, { namespaced: (id) => scopeIn(kinds, id), compile });
    // Without the finalizer, the stored states are those of another cluster.
    const isStored = !memory && readState(head).current && hasFinalizer(head, finalizer);
    const jobs = recordedJobs(head);
    const states = [...plan.entries].map(([id, entry]) => {
      const state = initialState(entry, memory?.entries.get(id), isStored ? entry.stored : undefined);
      return [id, jobs.size > 0 ? { ...state, job: state.job ?? jobs.get(jobKeyOf(entry)) } : state] as const;
    });
    return { ...set, plan, entries: new Map(states), stages: [] };
  });
}

/** Overrides can read the head's labels and annotations, of which most make no new revision. */
function isMadeFor({ entries }: Plan, head: WatchedSet['head']): boolean {
  for (const { overrides } of entries.values())
    if (overrides) return isDeepStrictEqual(compositionOf(overrides.head), compositionOf(head));
  return true;
}

/** Whether a kind is namespaced, if that is known. */
function scopeIn(kinds: WatchedSet['kinds'], id: string): boolean | undefined {
  const served = kinds.get(id);
  return served instanceof Error ? undefined : served?.namespaced;
}
