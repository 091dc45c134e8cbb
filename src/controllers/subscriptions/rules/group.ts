import { headAnnotations } from '../../../slices/names.js';
import type { KubeObject } from '../../../types/object.js';
import type { OperatorGroup } from '../../../types/olm/index.js';
import { listOf, Refusal } from '../../../olm/refusal.js';
import { targetsOf } from '../../../olm/operator-group.js';
import type { ClusterInstall } from './operator.js';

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
 * The targets and account of the group that an operator was installed under, for when the namespace has none any more. Falling back
 * on the defaults would widen its rights.
 */
export function formerScope(clusters: readonly ClusterInstall[]): Scope {
  const { head, installed } = clusters.find(({ installed }) => installed?.rendered.operatorGroup) ?? {};
  if (!installed) return {};
  const { operatorGroup, targets } = installed.rendered;
  return { operatorGroup, targets, serviceAccount: head?.metadata.annotations?.[headAnnotations.serviceAccount] };
}
