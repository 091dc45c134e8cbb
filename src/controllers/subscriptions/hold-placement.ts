import { step, type Subject } from '../../index.js';
import { keeping } from './place.js';
import { defaultTimeouts, type InstallTimeouts } from './rules/health.js';
import { doubtAbout } from './rules/placement-doubt.js';
import type { OperatorRun } from './rules/run.js';

/** Leaves every cluster as it is while Weir cannot tell which of them the Subscription means. */
export function holdPlacement(timeouts: InstallTimeouts = defaultTimeouts): Subject<OperatorRun> {
  return step('hold placement', (run: OperatorRun): OperatorRun => {
    const doubt = doubtAbout(run.operator);
    if (!doubt) return run;
    if (doubt === 'loading') return { ...run, clusters: run.clusters.map((each) => ({ ...each, unselected: true })) };
    return keeping({ ...run, clusters: [], subscribed: undefined, unresolved: doubt }, run.operator.heads, timeouts);
  });
}
