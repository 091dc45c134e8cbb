import { step, type Subject } from '../../index.js';
import { CelBudget } from '../../slices/cel.js';
import type { ObservedSet } from './read-objects.js';
import { overridden } from './rules/overridden.js';

/** Gives each entry that has `eno.azure.io/overrides` the manifest and the rules that they make for its object. */
export function applyOverrides(): Subject<ObservedSet> {
  return step('override', (run: ObservedSet): ObservedSet => {
    const due = [...run.observations].filter(([id, { unknown }]) => run.plan.entries.get(id)!.overrides && !unknown);
    if (due.length === 0) return run;
    const [entries, observations, budget] = [new Map(run.entries), new Map(run.observations), new CelBudget()];
    for (const [id, seen] of due) {
      const entry = overridden(run.plan.entries.get(id)!, seen.live, budget);
      if (entry instanceof Error) observations.set(id, { ...seen, unknown: entry });
      else if (entry) entries.set(id, { ...entries.get(id)!, entry });
      else observations.set(id, { ...seen, unknown: 'deferred' });
    }
    return { ...run, entries, observations };
  });
}
