import { ownerOf } from '../../controllers/subscriptions/rules/provided.js';
import { operatorOf, operatorOfCsv } from '../../controllers/subscriptions/rules/operator-keys.js';
import { releaseOn } from '../../controllers/subscriptions/rules/records.js';
import { subscribedBy } from '../../controllers/subscriptions/rules/operator-keys.js';
import { renderRecordOn } from '../../controllers/subscriptions/rules/records.js';
import { ClusterRole, CustomResourceDefinition, Deployment, hasFinalizer, keyOf, kindOf } from '../../index.js';
import { parseKey, Role, RoleBinding, Secret, type Client, type Kind, type KubeObject } from '../../index.js';
import { certificateLabel, conditionLabel, finalizer, olmMarks } from '../../olm/names.js';
import { identityOf, kindFromId, setIdOf } from '../../slices/identity.js';
import { markOf } from '../../slices/mark.js';
import { setLabel } from '../../slices/names.js';
import { headKeyOf, isPart, recordedKinds } from '../../slices/set.js';
import { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import { ResourceSlice } from '../../types/resource-slice.js';

/** Weir's records of one package in one namespace. */
export interface HeldOperator {
  readonly key: string;
  readonly subscriptions: readonly Subscription[];
  readonly plans: readonly InstallPlan[];
  readonly csvs: readonly ClusterServiceVersion[];
  readonly groups: readonly OperatorGroup[];
  readonly heads: readonly ResourceSlice[];
  readonly parts: readonly KubeObject[];
}

/** The metadata of what Weir has made for an operator. */
export interface OperatorObjects {
  /** What its set owns, its certificates, and the CRDs and user roles that it shares or was provided with. */
  readonly installed: readonly KubeObject[];
  /** The Roles and bindings for its OperatorConditions. */
  readonly conditionRights: readonly KubeObject[];
  /** The ClusterServiceVersions of any namespace that have its version's name: its own, its copies, and other installs'. */
  readonly namesakes: readonly KubeObject[];
}

/** Weir's own Deployments. */
export function readControllers(client: Client): Promise<Deployment[]> {
  return client.list(Deployment, { labelSelector: 'app.kubernetes.io/name=weir' });
}

/** An operator that is wholly OLM's is left out. */
export async function readOperators(client: Client): Promise<HeldOperator[]> {
  const [subscriptions, plans, csvs, groups, slices] = await Promise.all([
    client.list(Subscription),
    client.list(InstallPlan),
    client.list(ClusterServiceVersion, { labelSelector: `!${olmMarks.copiedFrom}` }),
    client.list(OperatorGroup),
    client.list(ResourceSlice, { metadataOnly: true }),
  ]);
  const heads = await readAgain(
    client,
    ResourceSlice,
    slices.filter((slice) => !isPart(slice) && releaseOn(slice)),
  );
  const keys = new Set([
    ...[...heads, ...plans, ...csvs].flatMap((record) => operatorOf(record) ?? []),
    ...subscriptions.filter((each) => hasFinalizer(each, finalizer)).map(subscribedBy),
  ]);
  return [...keys].sort().map((key) => {
    const { namespace } = parseKey(key);
    const own = heads.filter((head) => operatorOf(head) === key);
    // Once Weir's annotation is off, only OLM's label names the package, and that is cut to 63 characters.
    const isInstalled = (csv: KubeObject): boolean =>
      !operatorOf(csv) && own.some((head) => keyOf({ namespace, name: releaseOn(head)!.name }) === keyOf(csv.metadata));
    return {
      key,
      subscriptions: subscriptions.filter((each) => subscribedBy(each) === key),
      plans: plans.filter((plan) => operatorOf(plan) === key),
      csvs: csvs.filter((csv) => operatorOfCsv(csv) === key || isInstalled(csv)),
      groups: groups.filter(({ metadata }) => metadata.namespace === namespace),
      heads: own,
      parts: slices.filter((slice) => isPart(slice) && own.some((head) => keyOf(head.metadata) === headKeyOf(slice))),
    };
  });
}

/** The same records as they are now. It reads them by name, since one namespace may hold hundreds of operators. */
export async function refresh(client: Client, operator: HeldOperator): Promise<HeldOperator> {
  const [subscriptions, plans, csvs, heads, parts] = await Promise.all([
    readAgain(client, Subscription, operator.subscriptions),
    readAgain(client, InstallPlan, operator.plans),
    readAgain(client, ClusterServiceVersion, operator.csvs),
    readAgain(client, ResourceSlice, operator.heads),
    readAgain(client, ResourceSlice, operator.parts),
  ]);
  return { ...operator, subscriptions, plans, csvs, heads, parts };
}

async function readAgain<T extends KubeObject>(
  client: Client,
  kind: Kind<T>,
  objects: readonly KubeObject[],
): Promise<T[]> {
  const found = await Promise.all(objects.map(({ metadata }) => client.get(kind, metadata)));
  return found.filter((object) => object !== undefined);
}

export async function readObjects(client: Client, { key, heads }: HeldOperator): Promise<OperatorObjects> {
  const { namespace = '', name } = parseKey(key);
  const list = async (kind: Kind, selection: Parameters<Client['list']>[1]): Promise<KubeObject[]> =>
    (await client.discover(kind)) ? client.list(kind, { ...selection, metadataOnly: true }) : [];
  const listOwn = async (kind: Kind, labelSelector: string): Promise<KubeObject[]> =>
    (await list(kind, { namespace, labelSelector })).filter((object) => operatorOf(object) === key);
  const all = async (lists: Promise<KubeObject[]>[]): Promise<KubeObject[]> => (await Promise.all(lists)).flat();
  const named = (kind: Kind, name: string): Promise<KubeObject[]> =>
    list(kind, { fieldSelector: `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}` });

  const owned = heads.flatMap((head) =>
    recordedKinds(head).map((id) => list(kindFromId(id), { labelSelector: `${setLabel}=${setIdOf(head.metadata)}` })),
  );
  const shared = heads
    .flatMap((head) => renderRecordOn(head)?.objects ?? [])
    .filter((object) => CustomResourceDefinition.matches(object) || ClusterRole.matches(object))
    .map((object) => named(kindOf(object), object.metadata.name));
  const [ofSet, ofRecord, certificates, conditionRights, namesakes] = await Promise.all([
    all(owned),
    all(shared),
    listOwn(Secret, certificateLabel),
    all([Role, RoleBinding].map((kind) => listOwn(kind, conditionLabel))),
    all(heads.map((head) => named(ClusterServiceVersion, releaseOn(head)!.name))),
  ]);
  // Whoever writes slices can list anything in a head, so the object itself has to name the package.
  const ofPackage = ofRecord.filter((object) => ownerOf(object, { namespace, package: name })?.name === name);
  const installed = [...ofSet.filter(markOf), ...ofPackage, ...certificates];
  return {
    installed: [...new Map(installed.map((object) => [identityOf(object), object])).values()],
    conditionRights,
    namesakes,
  };
}
