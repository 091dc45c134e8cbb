import {
  done,
  failed,
  requeueAfter,
  Subject,
  type Context,
  type Outcome,
  type StatusChange,
  type StatusEvent,
  type Written,
} from '../../index.js';
import { restoreAt } from './rules/csvs.js';
import { longestWait } from './rules/recheck.js';
import { writeErrorOf, type OperatorRun, type PlannedRun } from './rules/run.js';
import { clusterPlanReports } from './rules/status/cluster-plan-status.js';
import { csvReports } from './rules/status/csv-status.js';
import { planReports } from './rules/status/plan-status.js';
import { reportId, type StatusReport } from './rules/status/report.js';
import { subscriptionReports } from './rules/status/subscription-status.js';
import { preferringSelected, withoutUnselected } from './rules/status/unselected.js';

/** How soon a refused hop is checked again, since a cluster's version changes with no event to say so. */
const refusalLife = 10 * 60_000;
const failureTypes = ['ResolutionFailed', 'InstallPlanFailed', 'PodFailed', 'UninstallFailed'];

/**
 * Tells the status fold where an operator stands, and the queue when to run it again. A run whose writes all went
 * through reports nothing, since they have made its view out of date and will start the next run.
 */
export class ReportOperator extends Subject<Written<PlannedRun>, StatusEvent<StatusReport>> {
  constructor() {
    super('report operator');
  }

  protected handle(run: Written<PlannedRun>, context: Context): Outcome {
    const refusedWrite = writeErrorOf(run);
    if (refusedWrite || run.attempts.length === 0) {
      // Runs of one key never overlap, so all have the same revision.
      for (const change of changesOf(run, refusedWrite))
        void this.emit({ ...change, key: run.operator.key, revision: 0 }, context);
    }
    const error = refusedWrite ?? [...run.clusters, ...run.leaving].find((cluster) => cluster.error)?.error;
    if (error) return failed(error);
    const wait = recheckAt(run) - run.operator.now;
    return wait === Infinity ? done : requeueAfter(Math.min(Math.max(0, wait), longestWait));
  }
}

function* changesOf(run: OperatorRun, refusedWrite: Error | undefined): Generator<StatusChange<StatusReport>> {
  const selected = withoutUnselected(run);
  const states = [
    ...planReports(selected),
    ...clusterPlanReports(run.operator),
    ...subscriptionReports(selected, refusedWrite),
    ...csvReports(preferringSelected(run)),
  ];
  for (const state of states) {
    const object = reportId(state.object);
    yield { type: 'state', object, state };
    if (state.kind !== 'Subscription') continue;
    for (const stage of failureTypes) {
      const message = state.conditions.find(({ type }) => type === stage)?.message;
      yield message ? { type: 'error', stage, object, message } : { type: 'clear', stage, object };
    }
  }
  const { plans, subscriptions, csvs } = run.operator;
  yield { type: 'finish', objects: [...plans, ...subscriptions, ...csvs].map(reportId) };
}

/** The date at which time alone may change the result. */
function recheckAt({ operator: { csvs, now }, clusters }: OperatorRun): number {
  return Math.min(
    ...clusters.flatMap(({ health, renewAt, hop, recheckAt }) => [
      recheckAt ?? Infinity,
      health?.recheckAt ?? Infinity,
      renewAt ?? Infinity,
      hop?.refusal ? now + refusalLife : Infinity,
    ]),
    ...csvs.map(restoreAt).filter((time) => time > now),
  );
}
