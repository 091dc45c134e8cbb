import { step, type Subject } from '../../../index.js';
import { Refusal } from '../../../olm/refusal.js';
import { configFor } from '../rules/render-inputs.js';
import { forEachCandidate, type ClusterState, type OperatorRun } from '../rules/run.js';
import { failureOf, recordedFailures } from './history.js';
import { retryAdvice } from './roll-back.js';
import { remembersFailures } from './settings.js';

/** Refuses a bundle that has failed before, with this content and this config. `choose hop` then looks for a later one. */
export function refuseFailed(): Subject<OperatorRun> {
  return step('refuse what has failed', (run: OperatorRun) => {
    const failures = remembersFailures(run.operator.subscription) ? recordedFailures(run) : [];
    if (failures.length === 0) return run;
    return forEachCandidate(run, ({ purpose, bundle }, cluster) => {
      if (purpose !== 'hop' && purpose !== 'republished') return {};
      const { release, content } = bundle!;
      const failure =
        failureOf({ release, content, config: configFor(run.operator, cluster, release.name) }, failures) ??
        failures.find((each) => each.content === content && !each.bundleWorked && isLeftBehind(cluster, each.name));
      if (!failure) return {};
      return {
        refusal: new Refusal('FailedBefore', `${release.name} has failed before. ${failure.message} ${retryAdvice}`),
      };
    });
  });
}

/** Whether the earlier waves have gone past a version, and so will never try it with another config. */
function isLeftBehind({ wave }: ClusterState, name: string): boolean {
  return wave !== undefined && wave.versions.length > 0 && wave.versions.every((each) => each.name !== name);
}
