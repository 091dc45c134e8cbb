import type { KubeObject, Write } from '../../../index.js';
import type { OperatorGroup } from '../../../types/olm/index.js';
import type { GatheredTargets, GroupWrites } from './group.js';

const prefix = 'olm.operatorgroup.uid/';

/** The UIDs of the groups whose label a Namespace has. */
export function groupsMarkedOn({ metadata }: KubeObject): string[] {
  return Object.keys(metadata.labels ?? {}).flatMap((key) => (key.startsWith(prefix) ? key.slice(prefix.length) : []));
}

/** Puts a group's label on its targets, and takes it off every other Namespace. */
export function labelWrites({ uid, group, targets, labelled }: GatheredTargets): GroupWrites {
  const wanted = new Set(group && !selectsByGroupLabel(group) ? targets : []);
  const present = new Set(labelled);
  // Each label has one writer, so the patch has no precondition, which would make groups that share a target conflict.
  const set = ({ apiVersion, kind, metadata: { name } }: KubeObject, value: '' | null): Write => ({
    verb: 'patch',
    object: { apiVersion, kind, metadata: { name } },
    patch: { metadata: { labels: { [prefix + uid]: value } } },
  });
  const writes = [
    ...[...wanted].filter((namespace) => !present.has(namespace)).map((namespace) => set(namespace, '')),
    ...labelled.filter((namespace) => !wanted.has(namespace)).map((namespace) => set(namespace, null)),
  ];
  return { stages: [writes], withdraws: !group && writes.length > 0, ...(!group && { gone: { uid } }) };
}

/** Labelling the targets of such a group could change its targets, without end. */
function selectsByGroupLabel({ spec }: OperatorGroup): boolean {
  const { matchLabels = {}, matchExpressions = [] } = spec?.selector ?? {};
  return [...Object.keys(matchLabels), ...matchExpressions.map(({ key }) => key)].some((key) => key.startsWith(prefix));
}
