import { step, type Subject, type Write } from '../../index.js';
import { clusterOf } from '../../slices/set.js';
import { serviceAccountUser } from '../../types/names.js';
import { clusterOfSecret } from './rules/certificates.js';
import { csvWrites } from './rules/csvs.js';
import { installOf, isDeleted } from './rules/operator.js';
import { planFor, hopPlanWrites, stalePlanDeletions } from './rules/plans.js';
import { renameWrites } from './rules/renames.js';
import { cleanUp, csvsToUninstall, markUninstalled, mayDeleteSet, uninstallDeletions } from './rules/removal.js';
import { goingAhead, isStopped, isUndecided } from './rules/run.js';
import type { ClusterState, OperatorRun, PlannedRun } from './rules/run.js';
import {
  copyPause,
  dependencyPlacement,
  dependencySubscription,
  subscriptionFinalizers,
} from './rules/subscriptions.js';
import { inSequence, setWrites, sideBySide } from './rules/writes.js';

/**
 * Lists the writes that take an operator one step on. Each comes back as a watch event, which starts the next run, so a
 * controller that is cut off after any of them carries on from what is stored. Each cluster's writes are a sequence of
 * their own. A write that names no sequence has to succeed before any later one is sent.
 */
export function planOperatorWrites(defaultServiceAccount?: string): Subject<OperatorRun, PlannedRun> {
  return step('plan writes', (run: OperatorRun): PlannedRun => {
    const { operator, repairs = [], writes = [] } = run;
    const finalizers = subscriptionFinalizers(operator);
    if (finalizers.length > 0) return { ...run, stages: [finalizers], installs: false, uninstalls: false };
    if (operator.inherited) return { ...run, stages: renameWrites(operator), installs: false, uninstalls: false };

    const clusters = everyCluster(run);
    const steps = clusters.map((cluster) => {
      const { action, stages } = stepOn(run, cluster, defaultServiceAccount);
      const isHop = cluster.hop !== undefined && !isStopped(cluster.hop);
      return { action, isHop, stages: inSequence(`cluster ${cluster.name ?? ''}`, stages) };
    });
    const csvDeletions = uninstallDeletions(csvsToUninstall(run));
    const uninstalls = csvDeletions.length > 0 || steps.some(({ action }) => action === 'uninstall');
    // A deleted ClusterServiceVersion is the evidence of an uninstall, so it is released only when the rest is done.
    const csvs = uninstalls && !operator.subscription ? [] : csvWrites(operator, clusters);
    const dependencies = dependencyWrites(run);
    const planned = run.clusters.flatMap(({ hop }) => (hop?.needsPlan && (hop.packed || hop.refusal) ? hop.offer : []));

    // Only a hop waits for its InstallPlan, so a plan that is refused stops no renewal, change of config or uninstall.
    const hops = steps.filter(({ isHop }) => isHop).map(({ stages }) => stages);
    const others = steps.filter(({ isHop }) => !isHop).map(({ stages }) => stages);
    const stages = [
      csvDeletions,
      ...sideBySide([
        inSequence('versions', csvs),
        inSequence('repairs', [repairs]),
        inSequence('bookkeeping', [writes]),
        inSequence('old plans', [oldPlans(run)]),
        ...others,
      ]),
      hopPlanWrites(operator, planned, run.planAnnotations),
      ...sideBySide([inSequence('dependencies', [dependencies]), ...hops]),
    ].filter(({ length }) => length > 0);
    const installs = dependencies.length + repairs.length > 0 || steps.some(({ action }) => action === 'install');
    return { ...run, stages, installs, uninstalls };
  });
}

interface Step {
  readonly action?: 'install' | 'uninstall' | undefined;
  readonly stages: Write[][];
}

/** One cluster's next step. A run takes only one, since each step changes what the next is decided from. */
function stepOn(run: OperatorRun, cluster: ClusterState, defaultServiceAccount: string | undefined): Step {
  const { operator } = run;
  const { name, head, secrets } = cluster;
  const pause = head ? copyPause(operator, head) : [];
  if (pause.length > 0) return { stages: [pause] };

  const { rendered, packed, provisions = [] } = goingAhead(cluster) ?? {};
  // The set follows in the next run, since it has to name the new certificate's authority.
  if (secrets) {
    const account = rendered!.scope.serviceAccount ?? defaultServiceAccount;
    const user = account && serviceAccountUser(operator.namespace, account);
    return { action: 'install', stages: [secrets.map((object) => ({ verb: 'apply', object, user }))] };
  }
  if (packed) return { action: 'install', stages: [[...provisions], ...setWrites(packed.set, head)] };

  if (head && !isDeleted(head) && run.leaving.includes(cluster)) {
    if (!mayDeleteSet(cluster)) return { stages: [] };
    return { action: 'uninstall', stages: [markUninstalled(operator, name, true), uninstallDeletions([head])] };
  }
  const stages = isUndecided(run) ? [] : cleanUp(run, cluster).filter(({ length }) => length > 0);
  return { action: stages.length > 0 && (!head || isDeleted(head)) ? 'uninstall' : undefined, stages };
}

/** The run's clusters, those that a pause keeps it from leaving, and those where a webhook may have left something behind. */
function everyCluster({ operator, clusters, leaving }: OperatorRun): ClusterState[] {
  const all = new Map([...clusters, ...leaving].map((cluster) => [cluster.name, cluster]));
  for (const head of operator.heads) {
    if (!all.has(clusterOf(head))) all.set(clusterOf(head), { ...installOf(head), paused: true });
  }
  for (const name of [undefined, ...operator.certificates.map(clusterOfSecret)]) {
    if (!all.has(name)) all.set(name, { name });
  }
  return [...all.values()];
}

/** A plan is known to be superseded only when every cluster's next hop is known. */
function oldPlans(run: OperatorRun): Write[] {
  const { operator, subscribed, clusters, highest } = run;
  const unknown = clusters.some(({ unresolved, error, queued, paused }) => unresolved ?? error ?? queued ?? paused);
  const wanted = clusters.flatMap(({ hop }) => hop?.offer.record.name ?? []);
  return stalePlanDeletions(operator, highest, subscribed && !unknown && !isUndecided(run) ? wanted : undefined);
}

/**
 * Subscribes to what an approved hop needs, and to what the installed version needs and has lost. Under an OperatorGroup's
 * account that has Weir write the dependency's CRDs, so it takes an approved plan: a set can claim any version.
 */
function dependencyWrites(run: OperatorRun): Write[] {
  const { operator, clusters } = run;
  const isScoped = operator.groups.some(({ spec }) => spec?.serviceAccountName);
  const offers = clusters.flatMap(({ hop, installed, awaitedPlan, lostDependencies = [] }) => {
    const [version, needed] =
      hop?.approved && !awaitedPlan && hop.packed && !hop.refusal
        ? [hop.offer.record, hop.dependencies.missing]
        : [installed?.release, lostDependencies];
    return !isScoped || (version && planFor(operator, version.name)?.spec.approved) ? needed : [];
  });
  const byPackage = new Map(offers.map((offer) => [offer.record.package, offer]));
  return [...byPackage.values()].map((offer) => ({
    verb: 'create',
    object: dependencySubscription(operator, offer, dependencyPlacement(run)),
  }));
}
