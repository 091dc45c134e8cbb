import { CustomResourceDefinition, kind, KindNotServedError, kindOf, Role, RoleBinding } from '../../../index.js';
import type { Client, Kind, KubeObject, Unstructured } from '../../../index.js';
import { olmMarks } from '../../../olm/names.js';
import { ClusterServiceVersion, InstallPlan } from '../../../types/olm/index.js';
import { alongsideIn } from './marks.js';

/** One package in one namespace, and those of its ClusterServiceVersions that are still OLM's. */
export interface OlmOperator {
  readonly namespace: string;
  readonly package: string;
  /** Two, if OLM stopped in the middle of an upgrade. */
  readonly csvs: readonly ClusterServiceVersion[];
  /** The names of those that are gone or are Weir's, and that OLM's objects may still bear. */
  readonly formerCsvs?: readonly string[];
}

export function csvNamesOf({ csvs, formerCsvs = [] }: Pick<OlmOperator, 'csvs' | 'formerCsvs'>): string[] {
  return [...csvs.map(({ metadata }) => metadata.name), ...formerCsvs];
}

export interface OlmInstall extends OlmOperator {
  /** Whatever OLM may have made for it. `sortObjects` tells which of them it did. */
  readonly objects: readonly Unstructured[];
  /** The namespace's plans. */
  readonly plans: readonly InstallPlan[];
}

/** What OLM generates, and what a bundle may ship besides CRDs. */
const kinds = Object.entries({
  v1: 'ConfigMap Secret Service ServiceAccount',
  'apps/v1': 'Deployment',
  'rbac.authorization.k8s.io/v1': 'Role RoleBinding ClusterRole ClusterRoleBinding',
  'admissionregistration.k8s.io/v1': 'MutatingWebhookConfiguration ValidatingWebhookConfiguration',
  'apiregistration.k8s.io/v1': 'APIService',
  'networking.k8s.io/v1': 'NetworkPolicy',
  'policy/v1': 'PodDisruptionBudget',
  'scheduling.k8s.io/v1': 'PriorityClass',
  'autoscaling.k8s.io/v1': 'VerticalPodAutoscaler',
  'monitoring.coreos.com/v1': 'PodMonitor PrometheusRule ServiceMonitor',
  'console.openshift.io/v1': 'ConsoleCLIDownload ConsoleLink ConsolePlugin ConsoleQuickStart ConsoleYAMLSample',
  'operators.coreos.com/v2': 'OperatorCondition',
}).flatMap(([apiVersion, names]) => names.split(' ').map((name) => kindOf({ apiVersion, kind: name })));

/** These may be large or many, and OLM labels each one that it makes. */
const selected = new Set(['ConfigMap', 'Secret', 'ClusterRole', 'ClusterRoleBinding']);

const OperatorSummary = kind({ group: 'operators.coreos.com', version: 'v1', kind: 'Operator', scope: 'Cluster' });

/** Reads from the server, and writes nothing. */
export async function readOlmInstall(
  client: Pick<Client, 'get' | 'list'>,
  { namespace, package: pkg, csvs: named, formerCsvs = [] }: OlmOperator,
  signal?: AbortSignal,
): Promise<OlmInstall> {
  // A cache may hold only a summary of each.
  const whole = await Promise.all(named.map(({ metadata }) => client.get(ClusterServiceVersion, metadata, { signal })));
  const csvs = whole.flatMap((csv) => csv ?? []);
  const list = (each: Kind, selection: Parameters<Client['list']>[1]): Promise<KubeObject[]> =>
    client.list(each, { ...selection, signal }).catch(noneIfNotServed);
  const get = (each: Kind, name: string): Promise<KubeObject | []> =>
    client.get(each, { name }, { signal }).then((found) => found ?? [], noneIfNotServed);
  const readCrds = async (): Promise<KubeObject[]> => {
    const names = csvNamesOf({ csvs, formerCsvs });
    const own = (await list(CustomResourceDefinition, { metadataOnly: true })).filter((crd) =>
      alongsideIn(namespace, crd).some(({ csv }) => names.includes(csv)),
    );
    return (await Promise.all(own.map(({ metadata }) => get(CustomResourceDefinition, metadata.name)))).flat();
  };

  // Older releases of OLM have no such label.
  const isLabelled = formerCsvs.length === 0 && csvs.every(({ metadata }) => metadata.labels?.[olmMarks.managed]);
  const managed = isLabelled ? olmMarks.managed : undefined;
  const copied = `${olmMarks.copiedFrom}=${namespace}`;
  const [plans, ...found] = await Promise.all([
    client.list(InstallPlan, { namespace, signal }),
    ...kinds.map((each) => list(each, { namespace, labelSelector: selected.has(each.kind) ? managed : undefined })),
    ...[Role, RoleBinding].map((each) => list(each, { labelSelector: copied })),
    list(ClusterServiceVersion, { labelSelector: copied, metadataOnly: true }),
    namespace === 'kube-system' ? [] : list(RoleBinding, { namespace: 'kube-system', labelSelector: managed }),
    get(OperatorSummary, `${pkg}.${namespace}`),
    readCrds(),
  ]);
  const objects = new Map(found.flat().map((object) => [object.metadata.uid, object as Unstructured]));
  return { namespace, package: pkg, csvs, formerCsvs, plans, objects: [...objects.values()] };
}

function noneIfNotServed(error: unknown): [] {
  if (error instanceof KindNotServedError) return [];
  throw error;
}
