import type { KubeObject } from '../types/object.js';
import type { LabelSelector, OperatorGroup } from '../types/olm/index.js';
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
