import { olmMarks } from './names.js';
import type { GroupVersionKind } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';
import type { ClusterServiceVersion, LabelSelector, OperatorGroup } from '../types/olm/index.js';
import { allNamespaces } from './render/placement.js';

/** The namespaces that a group's operators watch, in order. */
export function targetsOf(group: OperatorGroup, namespaces: () => Iterable<KubeObject>): string[] {
  const { targetNamespaces = [], selector = {} } = group.spec ?? {};
  if (targetNamespaces.includes(allNamespaces)) return [allNamespaces];
  if (targetNamespaces.length > 0) return [...new Set(targetNamespaces)].sort();
  if (!selectsNamespaces(group)) return [allNamespaces];
  return [...namespaces()]
    .filter(({ metadata }) => !metadata.deletionTimestamp && selects(selector, metadata.labels))
    .map(({ metadata }) => metadata.name)
    .sort();
}

export function selectsNamespaces({ spec }: OperatorGroup): boolean {
  const { matchLabels = {}, matchExpressions = [] } = spec?.selector ?? {};
  return !spec?.targetNamespaces?.length && Object.keys(matchLabels).length + matchExpressions.length > 0;
}

function selects(
  { matchLabels = {}, matchExpressions = [] }: LabelSelector,
  labels: Record<string, string> = {},
): boolean {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({ key, operator: 'In', values: [value] }));
  return [...equalities, ...matchExpressions].every(({ key, operator, values = [] }) => {
    const exists = Object.hasOwn(labels, key);
    const among = exists && values.includes(labels[key]!);
    return { In: among, NotIn: !among, Exists: exists, DoesNotExist: !exists }[operator];
  });
}

export const accessLevels = ['admin', 'edit', 'view'] as const;
export type AccessLevel = (typeof accessLevels)[number];

/** An API as the annotation `olm.providedAPIs` spells it. */
export const providedApiName = ({ group, version, kind }: GroupVersionKind): string => `${kind}.${version}.${group}`;

/** The APIs that these ClusterServiceVersions own, each once and in order. OLM's copies from other namespaces own none. */
export function providedApis(csvs: readonly ClusterServiceVersion[]): GroupVersionKind[] {
  const apis = csvs
    .filter(({ metadata }) => metadata.labels?.[olmMarks.copiedFrom] === undefined)
    .flatMap(({ spec }) => spec.customresourcedefinitions?.owned ?? [])
    .map(({ name, version, kind }) => ({ group: name.slice(name.indexOf('.') + 1), version, kind }));
  const byName = new Map(apis.map((api) => [providedApiName(api), api]));
  return [...byName.keys()].sort().map((name) => byName.get(name)!);
}

/** The label, with the value `"true"`, by which a group's role gathers the role for one API. `crdview` counts as `view`. */
export function aggregationLabel(api: GroupVersionKind, level: AccessLevel): string {
  return `olm.opgroup.permissions/aggregate-to-${fnv1a64(providedApiName(api)).toString(16)}-${level}`;
}

function fnv1a64(text: string): bigint {
  const mix = (state: bigint, byte: number): bigint => BigInt.asUintN(64, (state ^ BigInt(byte)) * 0x100000001b3n);
  return Buffer.from(text).reduce(mix, 0xcbf29ce484222325n);
}
