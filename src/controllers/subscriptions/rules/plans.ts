import compare from 'semver/functions/compare.js';
import { digest } from '../../../formats/digest.js';
import type { Write } from '../../../index.js';
import { InstallPlan, Subscription } from '../../../types/olm/index.js';
import { annotations } from '../../../olm/names.js';
import type { Version } from '../../../olm/resolve/channel.js';
import type { Offer } from '../../../olm/resolve/offers.js';
import { releaseOf } from '../../../olm/resolve/requirements.js';
import type { Operator } from './operator.js';
import { olmLabel } from './operator-keys.js';
import { releaseOn } from './records.js';
import { deletions } from './writes.js';

export const plansKept = 5;
/** Begins the name of a plan that installs on clusters or uninstalls from them, and changes no version. */
export const clusterPlanPrefix = 'clusters-';

/** The same hop always has the same name, so that a run that was cut off makes no second plan. */
export function planName({ package: pkg }: Operator, csv: string): string {
  return `install-${digest(`${pkg}/${csv}`).slice(0, 10)}`;
}

/** The present Subscription's plans, oldest first. A Subscription that is made again inherits no approval. */
function ownPlans({ plans, subscription }: Pick<Operator, 'plans' | 'subscription'>): InstallPlan[] {
  return plans
    .filter(({ metadata }) => metadata.ownerReferences?.some(({ uid }) => uid === subscription?.metadata.uid))
    .sort((a, b) => (a.spec.generation ?? 0) - (b.spec.generation ?? 0));
}

/** Its plans for versions. */
export function plansOf(operator: Pick<Operator, 'plans' | 'subscription'>): InstallPlan[] {
  return ownPlans(operator).filter(({ metadata }) => !metadata.name.startsWith(clusterPlanPrefix));
}

/** The Subscription whose plans for clusters count: the present one, or else a Manual one whose deletion asks for an uninstall. */
export function approverOf({ subscription, subscriptions }: Operator): Subscription | undefined {
  const asks = ({ metadata, spec }: Subscription): boolean =>
    spec.installPlanApproval === 'Manual' && metadata.annotations?.[annotations.uninstallOnDelete] === 'true';
  return subscription ?? subscriptions.find(asks);
}

export function clusterPlansOf(operator: Operator): InstallPlan[] {
  return ownPlans({ ...operator, subscription: approverOf(operator) }).filter(({ metadata }) =>
    metadata.name.startsWith(clusterPlanPrefix),
  );
}

export function nextGeneration(operator: Operator): number {
  return (ownPlans(operator).at(-1)?.spec.generation ?? 0) + 1;
}

export function planFor(operator: Operator, csv: string): InstallPlan | undefined {
  return plansOf(operator).find(({ metadata }) => metadata.name === planName(operator, csv));
}

export function isApproved(operator: Operator, csv: string): boolean {
  return !isManual(operator) || planFor(operator, csv)?.spec.approved === true;
}

export function isManual({ subscription }: Operator): boolean {
  return subscription?.spec.installPlanApproval === 'Manual';
}

/** Makes a plan for each hop that has none. A waiting plan is approved once its Subscription turns Automatic. */
export function hopPlanWrites(
  operator: Operator,
  offers: readonly Offer[],
  notes: Readonly<Record<string, string>> = {},
): Write[] {
  let generation = nextGeneration(operator);
  return [...new Map(offers.map((offer) => [offer.record.name, offer])).values()].flatMap((offer): Write[] => {
    const plan = planFor(operator, offer.record.name);
    if (!plan) return [{ verb: 'create', object: buildHopPlan(operator, offer, generation++, notes) }];
    if (plan.spec.approved || isManual(operator)) return [];
    return [{ verb: 'patch', object: plan, patch: { spec: { approval: 'Automatic', approved: true } } }];
  });
}

/**
 * Deletes the plans of a Subscription that is gone, old ones, and, when `wanted` is known, those for a version that
 * is no longer the next.
 */
export function stalePlanDeletions(
  operator: Operator,
  installed: Version | undefined,
  wanted: readonly string[] | undefined,
): Write[] {
  const own = plansOf(operator);
  const superseded = (plan: InstallPlan): boolean => {
    const release = releaseOn(plan);
    if (!wanted || !release || wanted.includes(release.name) || release.name === installed?.name) return false;
    return !plan.spec.approved || !installed || compare(release.version, installed.version) > 0;
  };
  const kept = [...own.filter((plan) => !superseded(plan)).slice(-plansKept), ...clusterPlansOf(operator)];
  const needed = (plan: InstallPlan): boolean =>
    own.includes(plan) && wanted?.includes(releaseOn(plan)?.name ?? '') === true;
  return deletions(operator.plans.filter((plan) => !kept.includes(plan) && !needed(plan)));
}

function buildHopPlan(
  operator: Operator,
  { record }: Offer,
  generation: number,
  notes: Record<string, string>,
): InstallPlan {
  const release = { [annotations.release]: JSON.stringify(releaseOf(record)) };
  const name = planName(operator, record.name);
  return buildPlan(operator, { name, csvs: [record.name], generation, notes: { ...notes, ...release } });
}

export function buildPlan(
  operator: Operator,
  content: { name: string; csvs: string[]; generation: number; notes: Record<string, string> },
): InstallPlan {
  const { namespace, key, subscription } = operator;
  const { name, uid = '' } = subscription!.metadata;
  const manual = isManual(operator);
  return {
    apiVersion: InstallPlan.apiVersion,
    kind: InstallPlan.kind,
    metadata: {
      name: content.name,
      namespace,
      labels: olmLabel(namespace, operator.package),
      annotations: { [annotations.operator]: key, ...content.notes },
      ownerReferences: [
        {
          apiVersion: Subscription.apiVersion,
          kind: Subscription.kind,
          name,
          uid,
          controller: false,
          blockOwnerDeletion: false,
        },
      ],
    },
    spec: {
      clusterServiceVersionNames: content.csvs,
      approval: manual ? 'Manual' : 'Automatic',
      approved: !manual,
      generation: content.generation,
    },
  };
}
