import { scopeOf, type Scope } from '../../controllers/subscriptions/rules/group.js';
import { activeSubscription } from '../../controllers/subscriptions/rules/operator.js';
import {
  csvsNamedBy,
  operatorOf,
  operatorOfCsv,
  subscribedBy,
} from '../../controllers/subscriptions/rules/operator-keys.js';
import { isLeftByOlm } from '../../controllers/subscriptions/takeover/marks.js';
import { readOlmInstall, type OlmInstall } from '../../controllers/subscriptions/takeover/read.js';
import { ClusterRole, ClusterRoleBinding, keyOf, KindNotServedError, Namespace, parseKey } from '../../index.js';
import type { Client, Kind, KubeObject } from '../../index.js';
import { olmMarks } from '../../olm/names.js';
import type { Refusal } from '../../olm/refusal.js';
import { APIService } from '../../types/api-service.js';
import { CatalogSource, ClusterServiceVersion, OperatorGroup, Subscription } from '../../types/olm/index.js';
import { PackageManifest } from '../../types/olm/package-manifest.js';

/** What a cluster that OLM has served holds, as far as a takeover depends on it. */
export interface Survey {
  readonly operators: readonly SurveyedOperator[];
  /** The ClusterServiceVersions that name no package, such as those applied by hand. */
  readonly unpackaged: readonly ClusterServiceVersion[];
  /** The ClusterRoles and bindings that only a version which has gone shipped. OLM never removes those. */
  readonly abandoned: readonly KubeObject[];
  readonly catalogs: readonly CatalogSource[];
  readonly groups: readonly OperatorGroup[];
  /** Whether PackageManifests come from OLM's package server. */
  readonly hasPackageServer: boolean;
}

/** One package in one namespace that Weir has not taken over. */
export interface SurveyedOperator {
  readonly key: string;
  /** It has no ClusterServiceVersion if OLM has not installed it yet. */
  readonly install: OlmInstall;
  readonly subscription: Subscription | undefined;
  /** Every Subscription of its namespace, its own among them. */
  readonly neighbours: readonly Subscription[];
  readonly scope: Scope | Refusal;
}

/** Only gets and lists. */
export async function surveyOlm(client: Client, namespace: string | undefined): Promise<Survey> {
  const [subscriptions, csvs, groups, catalogs, namespaces, packageApi] = await Promise.all([
    client.list(Subscription, { namespace }),
    client.list(ClusterServiceVersion, { namespace, labelSelector: `!${olmMarks.copiedFrom}` }),
    client.list(OperatorGroup, { namespace }),
    client.list(CatalogSource),
    client.list(Namespace, { metadataOnly: true }),
    client.get(APIService, { name: `${PackageManifest.version}.${PackageManifest.group}` }),
  ]).catch((error: unknown) => {
    if (!(error instanceof KindNotServedError)) throw error;
    throw new Error(`OLM is not installed in this cluster: ${error.message}`);
  });
  if (namespace && !namespaces.some(({ metadata }) => metadata.name === namespace))
    throw new Error(`There is no namespace ${namespace}.`);

  const operatorKeys = new Map(csvs.map((csv) => [csv, operatorOfCsv(csv) ?? subscriberOf(csv, subscriptions)]));
  const keys = new Set([...subscriptions.map(subscribedBy), ...csvs.flatMap((csv) => operatorKeys.get(csv) ?? [])]);
  const reader = listingOnce(client);
  const operators: SurveyedOperator[] = [];
  for (const key of [...keys].sort()) {
    const { namespace = '', name } = parseKey(key);
    const isHere = ({ metadata }: KubeObject): boolean => metadata.namespace === namespace;
    const own = csvs.filter((csv) => operatorKeys.get(csv) === key);
    if (own.length > 0 && !own.some(isLeftByOlm)) continue;
    const install = await readOlmInstall(reader, { namespace, package: name, csvs: own.filter(isLeftByOlm) });
    const isPlannedByWeir = install.plans.some((plan) => operatorOf(plan) === key);
    if (own.length === 0 && isPlannedByWeir) continue;
    operators.push({
      key,
      install,
      subscription: activeSubscription(subscriptions.filter((each) => subscribedBy(each) === key)),
      neighbours: subscriptions.filter(isHere),
      scope: scopeOf(groups.filter(isHere), () => namespaces),
    });
  }
  const isUsed = ({ metadata }: CatalogSource): boolean =>
    subscriptions.some(({ spec }) => spec.source === metadata.name && spec.sourceNamespace === metadata.namespace);
  return {
    operators,
    unpackaged: csvs.filter((csv) => !operatorKeys.get(csv)),
    abandoned: namespace ? [] : await abandonedBesides(client, csvs),
    catalogs: namespace ? catalogs.filter(isUsed) : catalogs,
    groups,
    hasPackageServer: packageApi?.spec?.service !== undefined,
  };
}

/** One with no properties, and a label that is cut short, is tied to its package only by a Subscription's status. */
function subscriberOf(csv: KubeObject, subscriptions: readonly Subscription[]): string | undefined {
  const subscription = subscriptions.find((each) => csvsNamedBy(each).includes(keyOf(csv.metadata)));
  return subscription && subscribedBy(subscription);
}

/** Every operator needs the same lists of the cluster, and of its namespace. */
function listingOnce(client: Client): Pick<Client, 'get' | 'list'> {
  const lists = new Map<string, Promise<KubeObject[]>>();
  return {
    get: client.get.bind(client),
    list<T extends KubeObject>(kind: Kind<T>, selection?: Parameters<Client['list']>[1]): Promise<T[]> {
      const key = JSON.stringify([kind.name, selection]);
      if (!lists.has(key)) lists.set(key, client.list(kind, selection));
      return lists.get(key) as Promise<T[]>;
    },
  };
}

/** On what a bundle ships, OLM names the owner and leaves out its namespace. */
async function abandonedBesides(client: Client, csvs: readonly KubeObject[]): Promise<KubeObject[]> {
  const selection = { labelSelector: `${olmMarks.owner},!${olmMarks.ownerNamespace}`, metadataOnly: true };
  const lists = await Promise.all(
    [ClusterRole, ClusterRoleBinding].map((kind) => client.list<KubeObject>(kind, selection)),
  );
  const names = new Set(csvs.map(({ metadata }) => metadata.name));
  return lists.flat().filter(({ metadata }) => !names.has(metadata.labels![olmMarks.owner]!));
}
