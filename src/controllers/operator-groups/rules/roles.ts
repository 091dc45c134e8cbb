import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import { ClusterRole, keyOf, type KubeObject, type Write } from '../../../index.js';
import { olmMarks } from '../../../olm/names.js';
import { accessLevels, aggregationLabel, type AccessLevel } from '../../../olm/operator-group.js';
import type { GatheredGroup, GroupWrites } from './group.js';

export const groupRoles = `${olmMarks.ownerKind}=OperatorGroup`;
/** Stands in for the label `olm.owner` when a group's name is too long for a label. */
const longOwner = 'weir.dev/operator-group';

/** The key of the group that a role belongs to. */
export function groupOfRole({ metadata: { labels = {}, annotations = {} } }: KubeObject): string | undefined {
  const [namespace, name] = [labels[olmMarks.ownerNamespace], labels[olmMarks.owner] ?? annotations[longOwner]];
  return namespace && name ? keyOf({ namespace, name }) : undefined;
}

/** A role of another name, such as an older OLM made, may be bound to someone. It stays as long as its group does. */
export function roleWrites(gathered: GatheredGroup): GroupWrites {
  const { name, group, roles } = gathered;
  if (!group) {
    const deletions = roles.map((object): Write => ({ verb: 'delete', object }));
    return { stages: [deletions], withdraws: roles.length > 0, gone: name };
  }
  const pairs = accessLevels
    .map((level) => roleOf(gathered, level))
    .map((wanted) => [wanted, roles.find(({ metadata }) => metadata.name === wanted.metadata.name)] as const);
  return {
    stages: [pairs.flatMap(([wanted, present]) => writesTowards(wanted, present))],
    withdraws: pairs.some(([wanted, present]) => selectorCount(wanted) < selectorCount(present)),
  };
}

const selectorCount = (role: ClusterRole | undefined): number =>
  role?.aggregationRule?.clusterRoleSelectors?.length ?? 0;

function writesTowards(wanted: ClusterRole, present: ClusterRole | undefined): Write[] {
  if (!present) return [{ verb: 'apply', object: wanted }];
  const { aggregationRule } = wanted;
  if (isDeepStrictEqual(aggregationRule, present.aggregationRule) && (aggregationRule || !present.rules?.length))
    return [];
  // Kubernetes leaves the rules that it has gathered in a role that no longer aggregates.
  const patch = aggregationRule ? { aggregationRule } : { aggregationRule: null, rules: null };
  return [{ verb: 'patch', object: present, patch }];
}

/**
 * It has no rule of its own, is bound to no one, and no other role gathers it, so making a group grants nothing. OLM
 * sees only the roles that have `olm.managed`.
 */
function roleOf({ name: { namespace = '', name }, apis }: GatheredGroup, level: AccessLevel): ClusterRole {
  const suffix = `.${level}-${base62(createHash('sha224').update(`${namespace}/${name}/${level}`).digest('hex'))}`;
  const labels = {
    [olmMarks.managed]: 'true',
    [olmMarks.ownerKind]: 'OperatorGroup',
    [olmMarks.ownerNamespace]: namespace,
  };
  const clusterRoleSelectors = apis
    .map((api) => aggregationLabel(api, level))
    .sort()
    .map((label) => ({ matchLabels: { [label]: 'true' } }));
  return {
    apiVersion: ClusterRole.apiVersion,
    kind: 'ClusterRole',
    metadata: {
      name: `olm.og.${name}`.slice(0, 253 - suffix.length) + suffix,
      ...(name.length > 63
        ? { labels, annotations: { [longOwner]: name } }
        : { labels: { ...labels, [olmMarks.owner]: name } }),
    },
    ...(apis.length > 0 && { aggregationRule: { clusterRoleSelectors } }),
  };
}

const digits = '0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ';

function base62(hex: string): string {
  let text = '';
  for (let rest = BigInt(`0x${hex}`); rest > 0n; rest /= 62n) text = digits[Number(rest % 62n)]! + text;
  return text;
}
