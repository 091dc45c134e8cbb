import {
  done,
  isFailure,
  requeueAfter,
  Subject,
  type Context,
  type Outcome,
  type Output,
  Port,
  type Update,
} from '../../index.js';
import type { Change } from '../../olm/operator/changes.js';
import { decide, type Decision } from '../../olm/operator/decide.js';
import type { Clock } from '../../olm/operator/health.js';
import type { Operator } from '../../olm/operator/operator.js';
import type { Readers } from '../../olm/operator/readers.js';
import { csvReports } from '../../olm/status/csv-status.js';
import { planReports } from '../../olm/status/plan-status.js';
import type { Report } from '../../olm/status/report.js';
import { subscriptionReports } from '../../olm/status/subscription-status.js';

/** A certificate's renewal is further off than a timer can reach. */
const longestWait = 3600_000;

/**
 * Decides an operator's next step and emits its changes in order. Each of those comes back as a watch event, which
 * starts the next run. A run with nothing left to change, or one that could not change it, reports where things stand.
 */
export class Planner extends Subject<Operator, Change> {
  readonly #reports = new Port<Update<Report>>(this, 'statuses');
  readonly reports: Output<Update<Report>> = this.#reports;

  constructor(
    private readonly readersFor: (context: Context) => Readers,
    private readonly clock: () => Clock,
  ) {
    super('planner');
  }

  protected async handle(operator: Operator, context: Context): Promise<Outcome> {
    const decision = await decide(operator, this.readersFor(context), this.clock());
    for (const change of decision.changes) {
      const outcome = await this.emit(change, context);
      if (isFailure(outcome)) await this.#report(decision, outcome.error, context);
      if (outcome.type !== 'done') return outcome;
    }
    if (decision.changes.length === 0) await this.#report(decision, undefined, context);

    const fault = decision.sites.find((site) => site.fault)?.fault;
    if (fault) throw fault;
    const wait = decision.recheckAt - this.clock().now;
    return wait === Infinity ? done : requeueAfter(Math.min(Math.max(0, wait), longestWait));
  }

  async #report(decision: Decision, refusedWrite: Error | undefined, context: Context): Promise<void> {
    const reports: Report[] = [
      ...planReports(decision),
      ...subscriptionReports(decision, refusedWrite),
      ...csvReports(decision),
    ];
    const flush = reports.some(({ final }) => final);
    await Promise.all(
      reports.map((value) => {
        const slot = `${value.object.kind} ${value.object.metadata.name}`;
        return this.#reports.emit({ target: decision.operator.key, slot, value, flush }, context);
      }),
    );
  }
}
