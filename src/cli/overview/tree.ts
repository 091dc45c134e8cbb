import { belongsToEno, clusterOf, isPart, readSet, type ListedObject } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import { findCondition } from '../../types/conditions.js';
import { keyOf, type KubeObject } from '../../types/object.js';
import type { CatalogSource, ClusterServiceVersion, InstallPlan, Subscription } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { changesOn, describeChanges } from '../../controllers/subscriptions/rules/cluster-changes.js';
import { operatorKey, operatorOf, releaseOn } from '../../controllers/subscriptions/rules/records.js';
import { isLeftByOlm } from '../../controllers/subscriptions/takeover/marks.js';

export type Health = 'Ready' | 'Progressing' | 'Paused' | 'Failed';

/** One line of the overview. `weir status -o json` prints these, so fields may be added but never changed. */
export interface Node {
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string | undefined;
  /** For a set that is delivered to the fleet. */
  readonly cluster?: string | undefined;
  /** For an operator on a cluster of the fleet: the one that its set holds, which runs there once the set is ready. */
  readonly version?: string | undefined;
  /** For a cluster: when the hub last had an event from it. */
  readonly lastHeard?: string | undefined;
  readonly health: Health;
  /** The object's own word for its state. */
  readonly state: string;
  readonly messages: readonly string[];
  readonly children: readonly Node[];
}

export interface Inventory {
  readonly subscriptions: readonly Subscription[];
  readonly plans: readonly InstallPlan[];
  readonly csvs: readonly ClusterServiceVersion[];
  readonly catalogs: readonly CatalogSource[];
  readonly slices: readonly ResourceSlice[];
}

/** After a rollback the operator works, but is not what was asked for. */
const failures = [
  'ResolutionFailed',
  'InstallPlanFailed',
  'BundleUnpackFailed',
  'PodFailed',
  'RolledBack',
  'RollbackFailed',
  'InvalidAnnotation',
];

/** Each Subscription with what it has led to, and then each set that belongs to none. */
export function overviewOf(inventory: Inventory): Node[] {
  const slices = byKey(inventory.slices);
  const heads = sorted(inventory.slices).filter((slice) => !isPart(slice) && !belongsToEno(slice));
  const sets = new Map<string | undefined, Node[]>();
  for (const head of heads) {
    const operator = operatorOf(head);
    if (!sets.has(operator)) sets.set(operator, []);
    sets.get(operator)!.push(setNode(head, slices));
  }
  const known = { plans: byKey(inventory.plans), csvs: byKey(inventory.csvs), catalogs: byKey(inventory.catalogs) };
  const operatorFor = ({ metadata, spec }: Subscription) => operatorKey(metadata.namespace, spec.name);
  const subscriptions = sorted(inventory.subscriptions).map((subscription) => {
    return subscriptionNode(subscription, known, sets.get(operatorFor(subscription)) ?? []);
  });
  for (const subscription of inventory.subscriptions) sets.delete(operatorFor(subscription));
  return [...subscriptions, ...[...sets.values()].flat()];
}

export function healthOf(nodes: readonly Pick<Node, 'health'>[]): Health {
  const worstFirst = ['Failed', 'Paused', 'Progressing'] as const;
  return worstFirst.find((health) => nodes.some((node) => node.health === health)) ?? 'Ready';
}

interface Known {
  plans: ReadonlyMap<string, InstallPlan>;
  csvs: ReadonlyMap<string, ClusterServiceVersion>;
  catalogs: ReadonlyMap<string, CatalogSource>;
}

function subscriptionNode(subscription: Subscription, known: Known, sets: readonly Node[]): Node {
  const { metadata, spec, status } = subscription;
  const beside = (name = '') => keyOf({ namespace: metadata.namespace, name });
  const plan = known.plans.get(beside(status?.installPlanRef?.name));
  const csv = known.csvs.get(beside(status?.installedCSV));
  const catalog = known.catalogs.get(keyOf({ namespace: spec.sourceNamespace, name: spec.source }));
  const raised = (status?.conditions ?? []).filter(({ type, status }) => status === 'True' && type !== 'Deprecated');

  // As for Argo CD, a working operator is no less ready because an upgrade is on offer.
  const atRest = status?.state === 'AtLatestKnown' || (plan !== undefined && awaitsApproval(plan));
  // A change of config that waits for its wave shows in no state, plan or set.
  const isDone = atRest && !findCondition(raised, 'RolloutHeld');
  const installed = csv ? [csvNode(csv)] : [];
  const failed = failures.some((type) => findCondition(raised, type));
  const own: Health = failed ? 'Failed' : isDone && csv && !metadata.deletionTimestamp ? 'Ready' : 'Progressing';
  return {
    ...identityOf(subscription),
    health: healthOf([{ health: own }, ...installed, ...sets]),
    state: status?.state ?? 'Pending',
    messages: status
      ? raised.flatMap(({ type, message }) => (message ? `${type}: ${message}` : []))
      : ['It has no status yet. If that lasts, check that Weir is running.'],
    children: [...(catalog ? [catalogNode(catalog)] : []), ...(plan ? [planNode(plan)] : []), ...installed, ...sets],
  };
}

function catalogNode(catalog: CatalogSource): Node {
  const state = catalog.status?.connectionState?.lastObservedState ?? 'CONNECTING';
  return leaf(catalog, state, catalog.status?.message, { READY: 'Ready', TRANSIENT_FAILURE: 'Failed' });
}

const awaitsApproval = ({ spec, status }: InstallPlan) => status?.phase === 'RequiresApproval' && !spec.approved;

function planNode(plan: InstallPlan): Node {
  const { name, namespace } = plan.metadata;
  const approve = `kubectl patch installplan ${name} -n ${namespace} --type merge -p '{"spec":{"approved":true}}'`;
  const changes = changesOn(plan);
  const advice =
    changes.length > 0
      ? `${describeChanges(changes)} To approve that: ${approve}`
      : `To install ${plan.spec.clusterServiceVersionNames.join(', ')}: ${approve}`;
  const message = awaitsApproval(plan) ? advice : undefined;
  return leaf(plan, plan.status?.phase ?? 'Planning', message, { Complete: 'Ready', Failed: 'Failed' });
}

const notTakenOver = "It is still OLM's. Weir takes it over once Weir is running and OLM is not.";

function csvNode(csv: ClusterServiceVersion): Node {
  const { phase = 'Pending', message } = csv.status ?? {};
  // Its status may be the last that OLM wrote, with nobody looking after the operator since.
  if (phase === 'Succeeded' && isLeftByOlm(csv)) return leaf(csv, phase, notTakenOver, {});
  return leaf(csv, phase, phase === 'Succeeded' ? undefined : message, { Succeeded: 'Ready', Failed: 'Failed' });
}

export function setNode(head: ResourceSlice, slices: ReadonlyMap<string, ResourceSlice>): Node {
  const { ready, current, reason, message, errors } = readState(head);
  const { entries } = readSet(head, (key) => slices.get(key));
  // Until Weir has reported on this generation, the stored states describe other entries.
  const children = current ? entries.flatMap((entry) => unreadyNode(entry) ?? []) : [];
  const shown = children.flatMap(({ messages }) => messages);
  const unshown = errors.filter((error) => !shown.some((text) => error.endsWith(text)));
  const cluster = clusterOf(head);
  const failed = reason === 'Failed' || reason === 'ClusterSilent';
  return {
    ...identityOf(head),
    cluster,
    // A fleet's clusters may have different versions, so its one ClusterServiceVersion does not say which each has.
    version: cluster && operatorOf(head) !== undefined ? releaseOn(head)?.version : undefined,
    health: ready ? 'Ready' : failed ? 'Failed' : reason === 'Paused' ? 'Paused' : 'Progressing',
    state: reason,
    messages: ready ? [] : [message.split('\n')[0]!, ...unshown].filter(Boolean),
    children,
  };
}

function unreadyNode({ slice, index, object, tombstone, state, ...entry }: ListedObject): Node | undefined {
  const error = state.reconciliationError ?? entry.error;
  if (error === undefined && (state.ready || state.deleted)) return undefined;
  return {
    ...(object ? identityOf(object) : { kind: 'Entry', name: `${slice}[${index}]` }),
    health: error === undefined ? 'Progressing' : 'Failed',
    state: error !== undefined ? 'Failed' : tombstone ? 'Deleting' : state.reconciled ? 'NotReady' : 'NotApplied',
    messages: error === undefined ? [] : [error],
    children: [],
  };
}

function leaf(object: KubeObject, state: string, message: string | undefined, healths: Record<string, Health>): Node {
  const health = Object.hasOwn(healths, state) ? healths[state]! : 'Progressing';
  return { ...identityOf(object), health, state, messages: message ? [message] : [], children: [] };
}

const identityOf = ({ kind, metadata: { name, namespace } }: KubeObject) => ({ kind, name, namespace });

const byKey = <T extends KubeObject>(objects: readonly T[]) =>
  new Map(objects.map((one) => [keyOf(one.metadata), one]));

export const sorted = <T extends KubeObject>(objects: readonly T[]): T[] =>
  objects.toSorted((a, b) => (keyOf(a.metadata) < keyOf(b.metadata) ? -1 : 1));
