import type { Cache, Index, KubeObject } from '../../index.js';
import { readEntry } from '../../slices/entry.js';
import { identityOf } from '../../slices/identity.js';
import { placed } from '../../slices/plan.js';
import type { Rules } from '../../slices/rules.js';
import {
  belongsToEno,
  clusterOf,
  headKeyOf,
  isPart,
  listedIn,
  partNamesOf,
  type ListedObject,
} from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';

/** A set that wants an object. */
export interface Listing {
  set: string;
  head: ResourceSlice;
  object: KubeObject;
  /** Undefined if they cannot be read. */
  rules: Rules | undefined;
}

/** Which sets list an object. It reads the slices' cache, so it also knows of sets that have not run yet. */
export class Listings {
  readonly #index: Index<ResourceSlice>;
  readonly #entries = new WeakMap<ResourceSlice, Map<string, ListedObject>>();
  #lastRead: { version: string; ids: string[] } | undefined;

  constructor(private readonly slices: Cache<ResourceSlice>) {
    this.#index = slices.index((slice) => (slice.spec ? this.#idsIn(slice) : undefined));
  }

  /** The keys of the heads that a change to this object may concern. */
  mentioning(object: KubeObject): string[] {
    return this.#index.get(identityOf(object)).map(headKeyOf);
  }

  /** The sets that want the object with this identity in this cluster, but for one. */
  others(id: string, except: string): Listing[] {
    return this.#index.get(id).flatMap((slice) => {
      const set = headKeyOf(slice);
      const head = set === except ? undefined : this.slices.get(set);
      if (!head || head.metadata.deletionTimestamp || clusterOf(head) || belongsToEno(head)) return [];
      if (isPart(slice) && !partNamesOf(head).includes(slice.metadata.name)) return [];
      if (!this.#entries.has(slice))
        this.#entries.set(slice, new Map(entriesOf(slice).filter(([, { tombstone }]) => !tombstone)));
      const object = this.#entries.get(slice)!.get(id)?.object;
      const rules = object && rulesOf(object, head);
      return object && !rules?.disabled ? [{ set, head, object, rules }] : [];
    });
  }

  /** An update is indexed as it was and then as it is. Most are status writes, which leave the manifests as they were. */
  #idsIn(slice: ResourceSlice): string[] {
    const version = `${slice.metadata.uid} ${slice.metadata.generation}`;
    if (this.#lastRead?.version !== version) this.#lastRead = { version, ids: entriesOf(slice).map(([id]) => id) };
    return this.#lastRead.ids;
  }
}

/** Only discovery knows whether a kind is namespaced, so each entry is listed under both identities. */
function entriesOf(slice: ResourceSlice): [string, ListedObject][] {
  return listedIn(slice).flatMap((entry) => {
    const { object } = entry;
    if (!object) return [];
    const namespaces = [object.metadata.namespace || slice.metadata.namespace, undefined];
    return namespaces.map((namespace): [string, ListedObject] => [identityOf(placed(object, namespace)), entry]);
  });
}

function rulesOf(object: KubeObject, head: ResourceSlice): Rules | undefined {
  try {
    return readEntry(object, head).rules;
  } catch {
    return undefined;
  }
}
