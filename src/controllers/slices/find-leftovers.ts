import { CustomResourceDefinition, Gather, keyOf, kind as declareKind } from '../../index.js';
import type { Cache, Context, KubeObject } from '../../index.js';
import { CelBudget, celLimits } from '../../slices/cel.js';
import { identityOf, kindFromId, setIdOf } from '../../slices/identity.js';
import { isKept } from '../../slices/kept.js';
import { markOf } from '../../slices/mark.js';
import { setLabel } from '../../slices/names.js';
import { type Entry } from '../../slices/plan.js';
import { enoPrefix, orphansByDefault } from '../../slices/rules.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { isServed, type AppliedObjects } from './applied-objects.js';
import { UnnamedAccountError } from './authority.js';
import type { Listings } from './listings.js';
import { isNamespaceDeleted, isSliceCrdDeleted, type Reader } from './reader.js';
import { isCustom, operatorsAmong, outstanding, type Leftover } from './rules/deletion.js';
import { isApplied } from './rules/entry-state.js';
import { condense } from './rules/managed-fields.js';
import { overridden } from './rules/overridden.js';
import type { SetRun } from './set-run.js';
import { listedKinds } from './watch-kinds.js';

export interface PrunableSet extends SetRun {
  /** What the set owns and does not want. Undefined while it is too early to prune. */
  readonly leftovers?: readonly Leftover[];
  /** Why some kinds cannot be searched, by id. Each may hide a leftover. */
  readonly unlistable?: ReadonlyMap<string, string>;
  /** Instances of the set's CRDs that are being deleted or that other sets own, with when their deletion began. */
  readonly dependents?: readonly { readonly object: KubeObject; readonly since: string | undefined }[];
}

export interface LeftoverSources {
  readonly slices: Cache<ResourceSlice>;
  readonly objects: Pick<AppliedObjects, 'labelled'>;
  readonly listings: Pick<Listings, 'others'>;
  readonly client: Reader;
}

/**
 * Finds the objects that a set owns and no longer lists, once all of its entries are applied. For a set that is ending,
 * it finds all that it owns.
 */
export class FindLeftovers extends Gather<SetRun, PrunableSet> {
  constructor(private readonly sources: LeftoverSources) {
    super('find leftovers');
  }

  protected async read(run: SetRun, context: Context): Promise<PrunableSet | undefined> {
    const { client, objects } = this.sources;
    const { ending, kinds, revision, head, date } = run;
    if (!ending && !isWhollyApplied(run)) return run;
    // The finalizer comes off, and every object stays.
    if (ending && (await isSliceCrdDeleted(client))) return undefined;

    const setId = setIdOf(head.metadata);
    const isAbandoned = await this.#abandoned(run);
    const byKind = new Map<string, Leftover[]>();
    const recordOwned = (id: string, owned: readonly KubeObject[]): unknown =>
      byKind.set(
        id,
        leftoversAmong(owned, run).filter((leftover) => !isAbandoned(leftover)),
      );
    const allLeftovers = (): Leftover[] => distinct([...this.#failedHandovers(run), ...[...byKind.values()].flat()]);
    const emptyAmong = (ids: string[]): string[] => {
      const open = new Set(outstanding(allLeftovers(), date).map(({ mark }) => mark.id));
      return ids.filter((id) => !byKind.get(id)?.some(({ mark }) => open.has(mark.id)));
    };
    for (const [id, served] of kinds) if (isServed(served)) recordOwned(id, objects.labelled(served, setId));

    // Only the server can prove that nothing of a kind is left. A custom kind is listed as soon as its
    // cache is empty, because the list may need a conversion webhook that is about to be deleted.
    const unused = [...kinds.keys()].filter((id) => ending || !listedKinds(revision).has(id));
    const isAllEmpty = outstanding(allLeftovers(), date).length === 0;
    const toList = emptyAmong(unused).filter((id) => isAllEmpty || isCustom(kindFromId(id)));
    const unlistable = new Map<string, string>();
    const selection = { labelSelector: `${setLabel}=${setId}`, signal: context.signal };
    const list = async (id: string, served = kinds.get(id)): Promise<void> => {
      if (served instanceof Error) throw served;
      if (served && toList.includes(id)) recordOwned(id, await client.list(served.kind, selection));
    };
    await Promise.all(unused.map((id) => list(id).catch((error: Error) => unlistable.set(id, error.message))));

    const leftovers = allLeftovers();
    const emptyKinds = emptyAmong(toList).filter((id) => !unlistable.has(id));
    return { ...run, leftovers, unlistable, emptyKinds, dependents: await this.#dependents(leftovers, context) };
  }

  /**
   * Tells which leftovers to give up on. A namespace that is being deleted loses its service accounts' rights, and
   * would otherwise wait for this set's finalizer for ever.
   */
  async #abandoned({ ending, head, user, memory }: SetRun): Promise<(leftover: Leftover) => boolean> {
    const hasNoAccount = user instanceof UnnamedAccountError;
    const isDenied = hasNoAccount || [...(memory?.removals.values() ?? [])].some(({ denied }) => denied);
    if (ending && isDenied && (await isNamespaceDeleted(this.sources.client, head)))
      return ({ mark }) => hasNoAccount || memory?.removals.get(mark.id)?.denied === true;
    return () => false;
  }

  /** Objects that were handed to a set which no longer wants them. That set may have finished its own clean-up already. */
  #failedHandovers({ key, memory }: SetRun): Leftover[] {
    const passed = [...(memory?.removals.values() ?? [])].flatMap(({ handedOver }) => handedOver ?? []);
    return passed.filter(({ mark }) => !this.sources.listings.others(mark.id, key).some(({ set }) => set === mark.set));
  }

  /**
   * The custom resources that an operator among the leftovers may still have to finalize. A kind that cannot be listed
   * is skipped, since its operator is not working anyway.
   */
  async #dependents(leftovers: readonly Leftover[], { signal }: Context): Promise<PrunableSet['dependents']> {
    const { client, slices } = this.sources;
    const crds = operatorsAmong(leftovers).length > 0 ? leftovers.map(({ object }) => object) : [];
    const lists = crds.filter(CustomResourceDefinition.matches).map(async ({ spec }) => {
      const version = spec?.versions.find(({ served }) => served)?.name;
      if (!spec || !version) return [];
      const kind = declareKind({ group: spec.group, version, kind: spec.names.kind });
      return client.list(kind, { metadataOnly: true, signal }).catch(() => []);
    });
    // Read before the lists are awaited, since a set that is quickly deleted may have gone by the time that they
    // arrive.
    const heads = lists.length > 0 ? slices.list().filter(({ metadata }) => metadata.deletionTimestamp) : [];
    const deletedAt = new Map(heads.map(({ metadata }) => [keyOf(metadata), metadata.deletionTimestamp]));
    const own = new Set(leftovers.map(({ mark }) => mark.id));
    return (await Promise.all(lists)).flat().flatMap((object) => {
      const owner = markOf(object)?.set;
      const since = object.metadata.deletionTimestamp ?? deletedAt.get(owner ?? '');
      return (since ?? owner) && !own.has(identityOf(object)) ? { object, since } : [];
    });
  }
}

/** An entry that cannot be read, or a part that is missing, may stand for any object. */
function isWhollyApplied({ plan, revision, entries, unfinished, stages }: SetRun): boolean {
  if (unfinished || stages.length > 0 || plan.faults.size > 0 || revision.content.missing.length > 0) return false;
  return [...entries.values()].every((state) => isApplied(state) || state.entry.tombstone);
}

function leftoversAmong(
  objects: readonly KubeObject[],
  { key, head, plan, revision, ending, orphaning }: SetRun,
): Leftover[] {
  const headOrphans = orphansByDefault(head.metadata.annotations);
  const budget = new CelBudget(10 * celLimits.cost);
  return objects.flatMap((object) => {
    const id = identityOf(object);
    const stored = ending || !plan.listed.has(id) ? markOf(object) : undefined;
    if (stored?.set !== key) return [];
    // The entry may be newer than the mark.
    const planned = plan.entries.get(id);
    const entry = planned && mayOverrideRules(planned) ? overridden(planned, condense(object), budget) : planned;
    // Overrides that give no answer might have kept the object.
    if (entry instanceof Error || (planned && !entry)) return { object, mark: stored, kept: true };
    if (!planned && plan.patched.has(id)) return { object, mark: stored, kept: true };
    const mark = entry && revision.untransformed ? { ...entry.mark, ...stored } : (entry?.mark ?? stored);
    const orphan = ending && (orphaning || mark.deletionStrategy === 'orphan' || (headOrphans && !entry));
    return { object, mark, kept: isKept(object) || mark.keep === true || orphan || entry?.rules.disabled === true };
  });
}

function mayOverrideRules({ rules }: Entry): boolean {
  const isRule = (name: unknown): boolean => typeof name !== 'string' || name.startsWith(enoPrefix);
  return rules.overrides.some(
    ({ path: [top, field = 'annotations', name] }) => top === 'metadata' && field === 'annotations' && isRule(name),
  );
}

/** Two versions of a kind may show the same object. */
function distinct(leftovers: readonly Leftover[]): Leftover[] {
  return [...new Map(leftovers.map((leftover) => [leftover.mark.id, leftover])).values()];
}
