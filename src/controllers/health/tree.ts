import { belongsToEno, isPart } from '../../slices/set.js';
import { findCondition } from '../../types/conditions.js';
import { healthOf, type Health, type ObjectHealth } from '../../types/health.js';
import { keyOf, type KubeObject } from '../../types/object.js';
import type { CatalogSource, ClusterServiceVersion, InstallPlan, Subscription } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { changesOn, describeChanges } from '../subscriptions/rules/cluster-changes.js';
import { operatorOf, subscribedBy } from '../subscriptions/rules/operator-keys.js';
import { isLeftByOlm } from '../subscriptions/takeover/marks.js';
import { activeSubscription } from '../subscriptions/rules/operator.js';
import { needsPerson, raisedOn } from './conditions.js';
import { kindAndNameOf, setNode } from './set.js';

export interface Inventory {
  readonly subscriptions: readonly Subscription[];
  readonly plans: readonly InstallPlan[];
  readonly csvs: readonly ClusterServiceVersion[];
  readonly catalogs: readonly CatalogSource[];
  readonly slices: readonly ResourceSlice[];
}

/** Each Subscription with what it has led to, and then each set that belongs to none. */
export function overviewOf(inventory: Inventory, describeSet = setNode): ObjectHealth[] {
  const slices = byKey(inventory.slices);
  const heads = sortedByKey(inventory.slices).filter((slice) => !isPart(slice) && !belongsToEno(slice));
  const sets = new Map<string | undefined, ObjectHealth[]>();
  for (const head of heads) {
    const operator = operatorOf(head);
    if (!sets.has(operator)) sets.set(operator, []);
    sets.get(operator)!.push(describeSet(head, slices));
  }
  const known = { plans: byKey(inventory.plans), csvs: byKey(inventory.csvs), catalogs: byKey(inventory.catalogs) };
  const rivals = new Map<string, Subscription[]>();
  for (const each of inventory.subscriptions)
    rivals.set(subscribedBy(each), [...(rivals.get(subscribedBy(each)) ?? []), each]);
  const subscriptions = sortedByKey(inventory.subscriptions).map((subscription) => {
    // A second Subscription to a package has led to nothing.
    const isSecond = isSecondSubscription(subscription, rivals.get(subscribedBy(subscription))!);
    return subscriptionNode(subscription, known, (!isSecond && sets.get(subscribedBy(subscription))) || []);
  });
  for (const operator of rivals.keys()) sets.delete(operator);
  return [...subscriptions, ...[...sets.values()].flat()];
}

/** Whether another of the Subscriptions to the same package is the one that Weir serves. */
export function isSecondSubscription(subscription: Subscription, rivals: readonly Subscription[]): boolean {
  return (activeSubscription(rivals) ?? subscription) !== subscription;
}

interface Known {
  plans: ReadonlyMap<string, InstallPlan>;
  csvs: ReadonlyMap<string, ClusterServiceVersion>;
  catalogs: ReadonlyMap<string, CatalogSource>;
}

function subscriptionNode(subscription: Subscription, known: Known, sets: readonly ObjectHealth[]): ObjectHealth {
  const { metadata, spec, status } = subscription;
  const beside = (name = '') => keyOf({ namespace: metadata.namespace, name });
  const plan = known.plans.get(beside(status?.installPlanRef?.name));
  const csv = known.csvs.get(beside(status?.installedCSV));
  const catalog = known.catalogs.get(keyOf({ namespace: spec.sourceNamespace, name: spec.source }));
  const raised = raisedOn(subscription);

  // As for Argo CD, a working operator is no less ready because an upgrade is on offer.
  const atRest = status?.state === 'AtLatestKnown' || (plan !== undefined && awaitsApproval(plan));
  // A change of config that waits for its wave shows in no state, plan or set.
  const isDone = atRest && !findCondition(raised, 'RolloutHeld');
  const installed = csv ? [csvNode(csv)] : [];
  const failed = raised.some(needsPerson);
  const own: Health = failed ? 'Failed' : isDone && csv && !metadata.deletionTimestamp ? 'Ready' : 'Progressing';
  return {
    ...kindAndNameOf(subscription),
    health: healthOf([{ health: own }, ...installed, ...sets]),
    state: status?.state ?? 'Pending',
    messages: status
      ? raised.flatMap(({ type, message }) => (message ? `${type}: ${message}` : []))
      : ['It has no status yet. If that lasts, check that Weir is running.'],
    children: [...(catalog ? [catalogNode(catalog)] : []), ...(plan ? [planNode(plan)] : []), ...installed, ...sets],
  };
}

export function catalogNode(catalog: CatalogSource): ObjectHealth {
  const state = catalog.status?.connectionState?.lastObservedState ?? 'CONNECTING';
  return leaf(catalog, state, catalog.status?.message, { READY: 'Ready', TRANSIENT_FAILURE: 'Failed' });
}

const awaitsApproval = ({ spec, status }: InstallPlan) => status?.phase === 'RequiresApproval' && !spec.approved;

function planNode(plan: InstallPlan): ObjectHealth {
  const { name, namespace } = plan.metadata;
  const approve = `kubectl patch installplan ${name} -n ${namespace} --type merge -p '{"spec":{"approved":true}}'`;
  const changes = changesOn(plan);
  const advice =
    changes.length > 0
      ? `${describeChanges(changes)} To approve that: ${approve}`
      : `To install ${plan.spec.clusterServiceVersionNames.join(', ')}: ${approve}`;
  const failure = plan.status?.phase === 'Failed' ? plan.status.message?.split('\n')[0] : undefined;
  const message = awaitsApproval(plan) ? advice : failure;
  return leaf(plan, plan.status?.phase ?? 'Planning', message, { Complete: 'Ready', Failed: 'Failed' });
}

const notTakenOver = "It is still OLM's. Weir takes it over once Weir is running and OLM is not.";

function csvNode(csv: ClusterServiceVersion): ObjectHealth {
  const { phase = 'Pending', message } = csv.status ?? {};
  // Its status may be the last that OLM wrote, with nobody looking after the operator since.
  if (phase === 'Succeeded' && isLeftByOlm(csv)) return leaf(csv, phase, notTakenOver, {});
  return leaf(csv, phase, phase === 'Succeeded' ? undefined : message, { Succeeded: 'Ready', Failed: 'Failed' });
}

function leaf(
  object: KubeObject,
  state: string,
  message: string | undefined,
  healths: Record<string, Health>,
): ObjectHealth {
  const health = Object.hasOwn(healths, state) ? healths[state]! : 'Progressing';
  return { ...kindAndNameOf(object), health, state, messages: message ? [message] : [], children: [] };
}

const byKey = <T extends KubeObject>(objects: readonly T[]) =>
  new Map(objects.map((one) => [keyOf(one.metadata), one]));

export function sortedByKey<T extends KubeObject>(objects: readonly T[]): T[] {
  const keyed = byKey(objects);
  return [...keyed.keys()].sort().map((key) => keyed.get(key)!);
}
