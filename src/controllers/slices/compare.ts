import { step, type Subject } from '../../index.js';
import { CelBudget } from '../../slices/cel.js';
import type { ObservedSet } from './read-objects.js';
import { compareEntry } from './rules/compare-entry.js';
import type { SetRun } from './set-run.js';

/** Compares each entry with its object, and leaves in its state how ready it is, or what it needs written. */
export function compareObjects(): Subject<ObservedSet, SetRun> {
  return step('compare', ({ observations, ...run }: ObservedSet): SetRun => {
    const entries = new Map(run.entries);
    const budget = new CelBudget();
    for (const [id, seen] of observations) entries.set(id, compareEntry(entries.get(id)!, seen, run, budget));
    return { ...run, entries };
  });
}
