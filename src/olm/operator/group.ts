import { headAnnotations } from '../../slices/names.js';
import type { KubeObject } from '../../types/object.js';
import type { LabelSelector, OperatorGroup } from '../../types/olm/index.js';
import { listOf, Refusal } from '../refusal.js';
import { allNamespaces } from '../render/placement.js';
import type { Site } from './operator.js';

/** What a namespace's OperatorGroup asks of its operators. With no group, every field is absent. */
export interface Scope {
  readonly operatorGroup?: string;
  readonly targets?: readonly string[];
  readonly serviceAccount?: string | undefined;
}

export function scopeOf(groups: readonly OperatorGroup[], namespaces: () => Iterable<KubeObject>): Scope | Refusal {
  const [group] = groups;
  if (!group) return {};
  if (groups.length > 1) {
    const names = listOf(groups.map(({ metadata }) => metadata.name).sort());
    return new Refusal(
      'TooManyOperatorGroups',
      `This namespace has ${groups.length} OperatorGroups (${names}); delete all but one.`,
    );
  }
  const { name } = group.metadata;
  const targets = targetsOf(group, namespaces);
  if (targets.length > 0)
    return { operatorGroup: name, targets, serviceAccount: group.spec?.serviceAccountName || undefined };
  return new Refusal(
    'NoTargetNamespaces',
    `The selector of OperatorGroup ${name} matches no namespace; label one, or change the selector.`,
  );
}

/**
 * The terms of the group that an operator was installed under, for when the namespace has none any more. To fall back
 * on the defaults would lift its limits, just as somebody is clearing up.
 */
export function formerScope(sites: readonly Site[]): Scope {
  const { head, installed } = sites.find((site) => site.installed?.recipe.operatorGroup) ?? {};
  if (!installed) return {};
  const { operatorGroup, targets } = installed.recipe;
  return { operatorGroup, targets, serviceAccount: head?.metadata.annotations?.[headAnnotations.serviceAccount] };
}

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
