import { digest } from '../../../formats/digest.js';
import type { Write } from '../../../index.js';
import { annotations } from '../../../olm/names.js';
import { clusterOf } from '../../../slices/set.js';
import type { InstallPlan } from '../../../types/olm/index.js';
import { changesOn, encodeChanges, nameOfChange, openChangesOn, type ClusterChange } from './cluster-changes.js';
import { isDeleted, type Operator } from './operator.js';
import { theHub } from './placement.js';
import { clusterPlanPrefix, clusterPlansOf, buildPlan, nextGeneration, plansKept, plansOf } from './plans.js';
import { annotateAnyVersion, deletions, patchMetadata } from './writes.js';

/** The plans of either sort that have been approved. */
function approvedPlans(operator: Operator): InstallPlan[] {
  return [...plansOf(operator), ...clusterPlansOf(operator)].filter(({ spec }) => spec.approved);
}

export function withoutApproved(operator: Operator, changes: readonly ClusterChange[]): ClusterChange[] {
  const approved = new Set(approvedPlans(operator).flatMap(openChangesOn).map(nameOfChange));
  return changes.filter((change) => !approved.has(nameOfChange(change)));
}

/**
 * Uses up the approval of each change that has been made, or that is no longer among those `wanted`, if they are known.
 * The same change, asked for again, then needs an approval of its own.
 */
export function closeChanges(operator: Operator, wanted: readonly ClusterChange[] | undefined): Write[] {
  const present = new Set(operator.heads.filter((head) => !isDeleted(head)).map((head) => clusterOf(head) ?? theHub));
  const stillWanted = wanted && new Set(wanted.map(nameOfChange));
  const isOver = (change: ClusterChange): boolean =>
    present.has(change.cluster) === (change.verb === 'install') || stillWanted?.has(nameOfChange(change)) === false;
  return approvedPlans(operator).flatMap((plan) => {
    const open = openChangesOn(plan);
    if (!open.some(isOver)) return [];
    const remaining = new Set(open.filter((change) => !isOver(change)).map(nameOfChange));
    const closed = changesOn(plan).filter((change) => !remaining.has(nameOfChange(change)));
    return annotateAnyVersion(plan, { [annotations.closedChanges]: encodeChanges(closed) });
  });
}

/** The plan that asks for just these changes, stored or new. A plan is never edited, so its name stands for its changes. */
export function clusterPlanFor(operator: Operator, changes: readonly ClusterChange[], csvs: string[]): InstallPlan {
  const text = encodeChanges(changes);
  const stored = clusterPlansOf(operator).find(
    (plan) => !plan.spec.approved && encodeChanges(openChangesOn(plan)) === text,
  );
  if (stored) return stored;
  const generation = nextGeneration(operator);
  const name =
    clusterPlanPrefix + digest([operator.subscription!.metadata.uid, generation, text].join('/')).slice(0, 10);
  return buildPlan(operator, { name, csvs, generation, notes: { [annotations.clusterChanges]: text } });
}

/** Makes the plan that is awaited, and deletes any other that waits, and the oldest of those that are used up. */
export function clusterPlanWrites(operator: Operator, awaited: InstallPlan | undefined): Write[] {
  const plans = clusterPlansOf(operator);
  const withdrawn = plans.filter((plan) => !plan.spec.approved && plan !== awaited);
  const old = plans.filter((plan) => plan.spec.approved && openChangesOn(plan).length === 0).slice(0, -plansKept);
  const creations: Write[] = awaited && !plans.includes(awaited) ? [{ verb: 'create', object: awaited }] : [];
  return [...creations, ...deletions([...withdrawn, ...old])];
}

/** Keeps the clusters on a first install's plan up to date while it waits. An approval that comes first fails the patch. */
export function relistClusters(operator: Operator, text: string | undefined): Write[] {
  return plansOf(operator)
    .filter(({ spec, metadata }) => !spec.approved && metadata.annotations?.[annotations.clusterChanges] !== text)
    .map((plan) => patchMetadata(plan, { annotations: { [annotations.clusterChanges]: text ?? null } }));
}
