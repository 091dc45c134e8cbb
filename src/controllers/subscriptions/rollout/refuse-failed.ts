import { step, type Subject } from '../../../index.js';
import { Refusal } from '../../../olm/refusal.js';
import { configFor } from '../rules/render-inputs.js';
import { forEachCandidate, type OperatorRun } from '../rules/run.js';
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
      const failure = failureOf({ release, content, config: configFor(run.operator, cluster, release.name) }, failures);
      if (!failure) return {};
      return {
        refusal: new Refusal('FailedBefore', `${release.name} has failed before. ${failure.message} ${retryAdvice}`),
      };
    });
  });
}
