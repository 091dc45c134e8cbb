import { step, type Subject } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { listOf, Refusal } from '../../olm/refusal.js';
import { clusterOf } from '../../slices/set.js';
import { isClusterName } from '../../types/cluster-name.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { withSetsKept } from './place.js';
import { defaultTimeouts, type InstallTimeouts } from './rules/health.js';
import { isDeleted } from './rules/operator.js';
import { placementProblem } from './rules/placement-problem.js';
import { selectedBy, selectorOf, theHub } from './rules/placement.js';
import { profileRecordOn } from './rules/profile-record.js';
import { withConditions, type ClusterState, type OperatorRun } from './rules/run.js';
import { raised } from './rules/status/conditions.js';
import type { UndatedCondition } from './rules/status/report.js';
import { uninstallsOnDelete } from './rules/subscriptions.js';

/** Keeps an operator on the clusters that its selector no longer picks, and says what the selector has left out. */
export function keepUnselected(timeouts: InstallTimeouts = defaultTimeouts): Subject<OperatorRun> {
  return step('keep unselected', (run: OperatorRun): OperatorRun => {
    const { subscription, inventory, heads, inherited } = run.operator;
    const selector = selectorOf(subscription);
    if (selector === undefined || inherited || placementProblem(run.operator)) return run;

    const selected = new Set(run.clusters.map(({ name }) => name));
    const kept = heads.filter((head) => !selected.has(clusterOf(head)) && !isDeleted(head) && !mayLeave(run, head));
    const next = withSetsKept(run, kept, timeouts);
    const misnamed = selectedBy(selector, inventory).filter((name) => !isClusterName(name));
    const none = `${annotations.clusterSelector} is "${selector}", which picks no ClusterProfile of ${inventory!.namespace}; change it, or label a profile.`;
    return withConditions(
      selected.size > 0 ? next : { ...next, unresolved: run.unresolved ?? new Refusal('NoClustersSelected', none) },
      [...unselectedCondition(next.clusters.filter(({ unselected }) => unselected)), ...misnamedCondition(misnamed)],
    );
  });
}

function mayLeave({ operator: { subscription, inventory }, clusters }: OperatorRun, head: ResourceSlice): boolean {
  const [name, record] = [clusterOf(head), profileRecordOn(head)];
  // An edit after which the selector picks nothing is taken for a typing mistake.
  if (clusters.length === 0 && record?.selector !== selectorOf(subscription)) return false;
  if (name === undefined) return true;
  // A profile that an inventory has never held was lost with an earlier one, and nobody deleted it.
  const isDeliberate = inventory!.profiles!.has(name) || record?.inventory === inventory!.id;
  return uninstallsOnDelete(subscription!) && isDeliberate;
}

function unselectedCondition(kept: readonly ClusterState[]): UndatedCondition[] {
  const named = kept.map(({ name = theHub, installed }) => (installed ? `${name} (${installed.release.name})` : name));
  const message = `No longer selected, and kept with no upgrades or new config: ${listOf(named.sort(), 20)}. To uninstall one, delete its ResourceSlice.`;
  return raised('ClustersUnselected', kept.length > 0 && { reason: 'ClustersUnselected', message });
}

function misnamedCondition(names: readonly string[]): UndatedCondition[] {
  const message = `These ClusterProfiles match, and are passed over: ${listOf(names)}. Name each for its cluster, with at most 63 lower-case letters, digits and dashes.`;
  return raised('ClusterProfilesIgnored', names.length > 0 && { reason: 'InvalidClusterName', message });
}
