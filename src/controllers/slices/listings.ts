import type { Cache, Index, KubeObject } from '../../index.js';
import { readEntry } from '../../slices/entry.js';
import { identityOf, placed } from '../../slices/identity.js';
import { isPatch, targetOf } from '../../slices/patch.js';
import { type Plan } from '../../slices/plan.js';
import type { Rules } from '../../slices/rules.js';
import {
  belongsToEno,
  clusterOf,
  headKeyOf,
  isPart,
  listedIn,
  partNamesOf,
  type ListedObject,
  type SetContent,
} from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { compareShares } from './rules/comparison.js';
import type { SetMemory } from './set-run.js';
import { sameIntent } from './slice-cache.js';
import { addedByTransforms } from './transforms.js';

/** A set that wants an object. */
export interface Listing {
  set: string;
  head: ResourceSlice;
  object: KubeObject;
  /** Undefined if the manifest's annotations are not valid. */
  rules: Rules | undefined;
}

/**
 * Which sets list an object. It reads the slices' cache, so it also knows of sets that have not run yet. For those that
 * have, it knows what the transforms have added and taken out.
 */
export class Listings {
  readonly #index: Index<ResourceSlice>;
  readonly #entries = new WeakMap<ResourceSlice, Map<string, ListedObject>>();
  readonly #planned = new Map<string, SetContent & { plan: Plan }>();
  /** The keys of the sets to which a transform has added an object, by its identity. */
  readonly #added = new Map<string, Set<string>>();
  readonly #ids = new WeakMap<ResourceSlice, string[]>();
  #lastAsked: { version: string; ids: string[] } | undefined;

  constructor(private readonly slices: Cache<ResourceSlice>) {
    this.#index = slices.index((slice) => (slice.spec ? this.#idsIn(slice) : undefined));
  }

  /** Records a set's latest plan. Without `memory`, forgets the set. */
  update(set: string, memory: Pick<SetMemory, 'revision' | 'plan'> | undefined): void {
    const addedIn = (plan: Plan | undefined): string[] => plan?.layout.get(addedByTransforms) ?? [];
    for (const id of addedIn(this.#planned.get(set)?.plan))
      if (this.#added.get(id)?.delete(set) && this.#added.get(id)!.size === 0) this.#added.delete(id);
    for (const id of addedIn(memory?.plan)) this.#added.set(id, (this.#added.get(id) ?? new Set<string>()).add(set));
    if (memory) this.#planned.set(set, { ...memory.revision.content, plan: memory.plan });
    else this.#planned.delete(set);
  }

  /** The keys of the heads that a change to this object may concern. */
  mentioning(object: KubeObject): string[] {
    const id = identityOf(object);
    return [...this.#index.get(id).map(headKeyOf), ...(this.#added.get(id) ?? [])];
  }

  /** The sets other than `except` that want the object with this identity in this cluster. */
  others(id: string, except: string): Listing[] {
    const slices = this.#index.get(id);
    return [...new Set([...slices.map(headKeyOf), ...(this.#added.get(id) ?? [])])].flatMap((set) => {
      const head = set === except ? undefined : this.slices.get(set);
      if (!head || head.metadata.deletionTimestamp || clusterOf(head) || belongsToEno(head)) return [];
      const wanted = this.#wantedBy(set, head, id, slices);
      return wanted && !wanted.rules?.disabled ? [{ set, head, ...wanted }] : [];
    });
  }

  /** The same, in the order in which they take over an object that its owner lets go of. */
  nextOwners(id: string, owner: string): Listing[] {
    return this.others(id, owner).sort((a, b) => compareShares(b.rules?.shared, a.rules?.shared));
  }

  #wantedBy(
    set: string,
    head: ResourceSlice,
    id: string,
    slices: ResourceSlice[],
  ): Pick<Listing, 'object' | 'rules'> | undefined {
    const planned = this.#planned.get(set);
    const entry = planned?.plan.entries.get(id);
    if (entry && this.#added.get(id)?.has(set)) return { object: entry.manifest, rules: entry.rules };
    // With a part missing the plan is not the whole set, and leaving the object out of it means nothing.
    const isWhole = planned?.missing.length === 0 && sameIntent(planned.head, head);
    if (isWhole && !planned.plan.listed.has(id)) return undefined;
    const current = slices.filter(
      (slice) => headKeyOf(slice) === set && (!isPart(slice) || partNamesOf(head).includes(slice.metadata.name)),
    );
    const object = current.map((slice) => this.#wantedIn(slice).get(id)?.object).find(Boolean);
    return object && { object, rules: rulesOf(object, head) };
  }

  #wantedIn(slice: ResourceSlice): Map<string, ListedObject> {
    if (!this.#entries.has(slice))
      this.#entries.set(
        slice,
        new Map(entriesOf(slice).filter(([, { tombstone, object }]) => !tombstone && !isPatch(object!))),
      );
    return this.#entries.get(slice)!;
  }

  /**
   * The index asks about an updated slice twice: old, then new. The old one's answer is kept from when it was
   * new. Most updates are status writes, which leave the generation alone, and then the new one gets that answer too.
   */
  #idsIn(slice: ResourceSlice): string[] {
    const version = `${slice.metadata.uid} ${slice.metadata.generation}`;
    const known = this.#lastAsked?.version === version ? this.#lastAsked.ids : this.#ids.get(slice);
    const ids = known ?? entriesOf(slice).map(([id]) => id);
    this.#ids.set(slice, ids);
    this.#lastAsked = { version, ids };
    return ids;
  }
}

/** Only discovery knows whether a kind is namespaced, so each entry is listed under both identities. A Patch is listed under its target's. */
function entriesOf(slice: ResourceSlice): [string, ListedObject][] {
  return listedIn(slice).flatMap((entry) => {
    const { object } = entry;
    if (!object) return [];
    const namespaces = [object.metadata.namespace || slice.metadata.namespace, undefined];
    return namespaces.map((namespace): [string, ListedObject] => [
      identityOf(placed(targetOf(object), namespace)),
      entry,
    ]);
  });
}

function rulesOf(object: KubeObject, head: ResourceSlice): Rules | undefined {
  try {
    return readEntry(object, head).rules;
  } catch {
    return undefined;
  }
}
