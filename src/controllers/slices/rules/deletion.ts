import { groupKindOf } from '../../../slices/identity.js';
import { isFoundation, mayBeOperator, rankOf } from '../../../slices/kind-order.js';
import { unreadyByKind } from '../../../slices/kstatus.js';
import type { Mark } from '../../../slices/mark.js';
import { groupOf, type KubeObject } from '../../../types/object.js';

/** An object that a set owns and no longer wants. */
export interface Leftover {
  readonly object: KubeObject;
  readonly mark: Mark;
  /** It stays, and loses its marks. */
  readonly kept: boolean;
}

/** An object counts as deleted once it is terminating, unless it asks to be waited for. */
export function isGone({ metadata }: KubeObject, mark: Mark): boolean {
  return Boolean(metadata.deletionTimestamp) && mark.deletionStrategy !== 'foreground';
}

/**
 * Kubernetes' own groups have no dot, or end in k8s.io. So do the groups of a few CRDs, whose objects `needsOperator`
 * knows by their finalizers.
 */
export function isCustom({ apiVersion }: Pick<KubeObject, 'apiVersion'>): boolean {
  const group = groupOf(apiVersion);
  return group.includes('.') && !group.endsWith('.k8s.io');
}

/** Whether it is an account, a role or a binding. */
export function carriesRights(object: KubeObject): boolean {
  return /^ServiceAccount$|\.rbac\.authorization\.k8s\.io$/.test(groupKindOf(object));
}

/** Whether an operator may have to finalize or convert this object as it is deleted. */
export function needsOperator(object: KubeObject): boolean {
  return (
    !mayBeOperator(object) &&
    !carriesRights(object) &&
    (isCustom(object) || Boolean(object.metadata.finalizers?.length))
  );
}

/** The leftovers that may be operators, and are still to be deleted. */
export function operatorsAmong(leftovers: readonly Leftover[]): KubeObject[] {
  return leftovers.flatMap(({ object, kept }) =>
    !kept && mayBeOperator(object) && !object.metadata.deletionTimestamp ? object : [],
  );
}

/** How long a deletion waits for operators of which none is ready. */
const operatorGrace = 10 * 60_000;

/** Whether these operators may yet finalize an object whose deletion began at `since`. */
export function mayStillFinalize(operators: readonly KubeObject[], since: string, date: number): boolean {
  return operators.some((operator) => !unreadyByKind(operator) || date < Date.parse(since) + operatorGrace);
}

/** The leftovers that the set still has to remove, or to wait for. */
export function outstanding(leftovers: readonly Leftover[], date: number): Leftover[] {
  const operators = operatorsAmong(leftovers);
  return leftovers.filter(({ object, mark, kept }) => {
    const since = object.metadata.deletionTimestamp;
    if (!since || kept) return !since;
    return !isGone(object, mark) || (needsOperator(object) && mayStillFinalize(operators, since, date));
  });
}

/** Leftovers that are removed side by side. */
export interface Wave {
  /** A wave with a group starts when every lower group has gone. One without waits for no group, and holds none up. */
  readonly group: number | undefined;
  /** `before`: operators wait until it has gone. `with`: it is an operator, or what one runs on. */
  readonly operators: 'before' | 'with' | undefined;
  readonly leftovers: Leftover[];
}

/** The order of removal: by deletion group where `grouped`, and within one in the opposite order by kind. */
export function wavesOf(leftovers: readonly Leftover[], grouped: boolean): Wave[] {
  const waves = new Map<string, Wave & { rank: number }>();
  for (const leftover of leftovers) {
    const place = placeOf(leftover, grouped ? leftover.mark.deletionGroup : undefined, grouped);
    const key = JSON.stringify(place);
    if (!waves.has(key)) waves.set(key, { ...place, leftovers: [] });
    waves.get(key)!.leftovers.push(leftover);
  }
  const order = ({ group }: Wave): number => group ?? Number.MIN_SAFE_INTEGER;
  return [...waves.values()].sort((a, b) => order(a) - order(b) || b.rank - a.rank);
}

const foundationGroup = 100;

function placeOf(
  { object, kept }: Leftover,
  named: number | undefined,
  grouped: boolean,
): Omit<Wave, 'leftovers'> & { rank: number } {
  const { kind } = object;
  if (!kept && needsOperator(object) && (named ?? 0) < foundationGroup)
    return { group: named, operators: 'before', rank: Math.max(rankOf(kind), rankOf('*')) };
  const supports = isFoundation(kind) || mayBeOperator(object);
  return {
    group: named ?? (grouped && isFoundation(kind) ? foundationGroup : undefined),
    operators: supports && named === undefined ? 'with' : undefined,
    // An account may hold its right to delete through a binding of this very set.
    rank: kind.endsWith('RoleBinding') ? rankOf(kind) - 0.5 : rankOf(kind),
  };
}
