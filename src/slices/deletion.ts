import type { KubeObject } from '../types/object.js';
import { groupKindOf } from './identity.js';
import { isFoundation, rankOf } from './kind-order.js';
import type { Mark } from './mark.js';

const keptKinds = new Set(['CustomResourceDefinition.apiextensions.k8s.io', 'Namespace', 'PersistentVolumeClaim']);

/** Deleting one of these takes users' data with it, so only a tombstone does. */
export function isKept(object: Pick<KubeObject, 'apiVersion' | 'kind'>): boolean {
  return keptKinds.has(groupKindOf(object));
}

/** An object that a set owns and no longer wants. */
export interface Leftover<T extends KubeObject = KubeObject> {
  object: T;
  mark: Mark;
  /** It stays, and loses its mark. */
  kept: boolean;
}

/** An object counts as deleted once it is terminating, unless it asks to be waited for. */
export function isGone({ object, mark }: Pick<Leftover, 'object' | 'mark'>): boolean {
  return Boolean(object.metadata.deletionTimestamp) && mark.deletionStrategy !== 'foreground';
}

export interface Wave<T extends Leftover> {
  /** A wave with a group starts when every lower group has gone. One without waits for nothing, and holds nothing up. */
  group: number | undefined;
  leftovers: T[];
}

/** The order of removal: by deletion group where `grouped`, and within one in the opposite order by kind. */
export function wavesOf<T extends Leftover>(leftovers: readonly T[], grouped: boolean): Wave<T>[] {
  const waves = new Map<string, Wave<T> & { rank: number }>();
  for (const leftover of leftovers) {
    const { kind } = leftover.object;
    const group = grouped ? (leftover.mark.deletionGroup ?? (isFoundation(kind) ? 100 : undefined)) : undefined;
    // An account may hold its right to delete through a binding of this very set.
    const rank = kind.endsWith('RoleBinding') ? rankOf(kind) - 0.5 : rankOf(kind);
    const key = `${group} ${rank}`;
    if (!waves.has(key)) waves.set(key, { group, rank, leftovers: [] });
    waves.get(key)!.leftovers.push(leftover);
  }
  const order = ({ group }: Wave<T>): number => group ?? Number.MIN_SAFE_INTEGER;
  return [...waves.values()].sort((a, b) => order(a) - order(b) || b.rank - a.rank);
}
