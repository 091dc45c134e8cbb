import { step, type Subject } from '../../index.js';
import { withSetsKept } from './place.js';
import { defaultTimeouts, type InstallTimeouts } from './rules/health.js';
import { placementProblem } from './rules/placement-problem.js';
import type { OperatorRun } from './rules/run.js';

/** Leaves every cluster as it is while Weir cannot tell which of them the Subscription means. */
export function holdPlacement(timeouts: InstallTimeouts = defaultTimeouts): Subject<OperatorRun> {
  return step('hold placement', (run: OperatorRun): OperatorRun => {
    const problem = placementProblem(run.operator);
    if (!problem) return run;
    if (problem === 'loading') return { ...run, clusters: run.clusters.map((each) => ({ ...each, unselected: true })) };
    return withSetsKept(
      { ...run, clusters: [], subscribed: undefined, unresolved: problem },
      run.operator.heads,
      timeouts,
    );
  });
}
