import { operatorOf, operatorOfCsv, releaseOn } from '../../controllers/subscriptions/rules/records.js';
import { renderRecordOn, subscribedBy } from '../../controllers/subscriptions/rules/records.js';
import { olmMarks } from '../../controllers/subscriptions/takeover/marks.js';
import { Deployment, hasFinalizer, KindNotServedError, kindOf, parseKey } from '../../index.js';
import { Role, RoleBinding, Secret, type Client, type KubeObject } from '../../index.js';
import { certificateLabel, conditionLabel, finalizer } from '../../olm/names.js';
import { identityOf, setIdOf } from '../../slices/identity.js';
import { markOf } from '../../slices/mark.js';
import { setLabel } from '../../slices/names.js';
import { headKeyOf, isPart, recordedKinds } from '../../slices/set.js';
import { keyOf } from '../../types/object.js';
import { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import { ResourceSlice } from '../../types/resource-slice.js';

/** Weir's records of one package in one namespace. */
export interface HeldOperator {
  readonly key: string;
  readonly subscriptions: readonly Subscription[];
  readonly plans: readonly InstallPlan[];
  readonly csvs: readonly ClusterServiceVersion[];
  readonly groups: readonly OperatorGroup[];
  readonly heads: readonly KubeObject[];
  readonly parts: readonly KubeObject[];
}

export interface Holdings {
  readonly operators: readonly HeldOperator[];
  /** Weir's own Deployments. */
  readonly controllers: readonly Deployment[];
}

/** The metadata of what Weir has made for an operator. */
export interface OperatorObjects {
  /** What its set owns, its certificates, and the cluster-scoped objects that its set lists. */
  readonly installed: readonly KubeObject[];
  /** The Roles and bindings for its OperatorConditions. */
  readonly conditionRights: readonly KubeObject[];
  /** The copies of its ClusterServiceVersions in other namespaces. */
  readonly copies: readonly KubeObject[];
}

export async function readHoldings(client: Client): Promise<Holdings> {
  const [operators, controllers] = await Promise.all([
    readOperators(client, undefined),
    client.list(Deployment, { labelSelector: 'app.kubernetes.io/name=weir' }),
  ]);
  return { operators, controllers };
}

/** An operator that is wholly OLM's is left out. */
export async function readOperators(client: Client, namespace: string | undefined): Promise<HeldOperator[]> {
  const [subscriptions, plans, csvs, groups, slices] = await Promise.all([
    client.list(Subscription, { namespace }),
    client.list(InstallPlan, { namespace }),
    client.list(ClusterServiceVersion, { namespace, labelSelector: `!${olmMarks.copiedFrom}` }),
    client.list(OperatorGroup, { namespace }),
    client.list(ResourceSlice, { namespace, metadataOnly: true }),
  ]);
  const heads = slices.filter((slice) => !isPart(slice) && releaseOn(slice));
  const keys = new Set([
    ...[...heads, ...plans, ...csvs].flatMap((record) => operatorOf(record) ?? []),
    ...subscriptions.filter((each) => hasFinalizer(each, finalizer)).map(subscribedBy),
  ]);
  return [...keys].sort().map((key) => {
    const own = heads.filter((head) => operatorOf(head) === key);
    return {
      key,
      subscriptions: subscriptions.filter((each) => subscribedBy(each) === key),
      plans: plans.filter((plan) => operatorOf(plan) === key),
      csvs: csvs.filter((csv) => operatorOfCsv(csv) === key),
      groups: groups.filter(({ metadata }) => metadata.namespace === parseKey(key).namespace),
      heads: own,
      parts: slices.filter((slice) => isPart(slice) && own.some((head) => keyOf(head.metadata) === headKeyOf(slice))),
    };
  });
}

export async function readObjects(client: Client, { key, heads }: HeldOperator): Promise<OperatorObjects> {
  const { namespace } = parseKey(key);
  const list = (
    kind: Parameters<Client['list']>[0],
    labelSelector: string,
    namespace?: string,
  ): Promise<KubeObject[]> =>
    client.list(kind, { namespace, labelSelector, metadataOnly: true }).catch(noneIfNotServed);
  const ofOperator = (objects: KubeObject[]): KubeObject[] => objects.filter((object) => operatorOf(object) === key);

  const owned = heads.flatMap((head) =>
    recordedKinds(head).map(async (id) => {
      const at = id.lastIndexOf('/');
      const kind = kindOf({ apiVersion: id.slice(0, at), kind: id.slice(at + 1) });
      return (await list(kind, `${setLabel}=${setIdOf(head.metadata)}`)).filter(markOf);
    }),
  );
  // Another namespace's set may own one of these, or none may.
  const shared = heads
    .flatMap((head) => renderRecordOn(head)?.objects ?? [])
    .filter(({ metadata }) => !metadata.namespace)
    .map((object) => client.get(kindOf(object), object.metadata).then((found) => found ?? [], noneIfNotServed));
  const [installed, certificates, conditionRights, copies] = await Promise.all([
    Promise.all([...owned, ...shared]),
    list(Secret, certificateLabel, namespace),
    Promise.all([Role, RoleBinding].map((kind) => list(kind, conditionLabel, namespace))),
    list(ClusterServiceVersion, `${olmMarks.copiedFrom}=${namespace}`),
  ]);
  const all = [...installed.flat(), ...ofOperator(certificates)];
  return {
    installed: [...new Map(all.map((object) => [identityOf(object), object])).values()],
    conditionRights: ofOperator(conditionRights.flat()),
    copies,
  };
}

function noneIfNotServed(error: unknown): [] {
  if (error instanceof KindNotServedError) return [];
  throw error;
}
