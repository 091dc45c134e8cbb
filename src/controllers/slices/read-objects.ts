import { ApiError, gate, Gather, parseKey, type Cache, type Context } from '../../index.js';
import { redact } from '../../observers/redaction.js';
import { identityOf, kindIdOf } from '../../slices/identity.js';
import { markOf } from '../../slices/mark.js';
import { targetOf } from '../../slices/patch.js';
import { partNamesOf } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { isServed, type AppliedObjects } from './applied-objects.js';
import type { ImpersonatingReader } from './reader.js';
import type { Listings } from './listings.js';
import type { Observation } from './rules/observation.js';
import { awaitsCreation, isBackingOff, type EntryState } from './rules/entry-state.js';
import { condense, type Applied } from './rules/managed-fields.js';
import type { ServedKind, SetRun } from './set-run.js';

export interface ObservedSet extends SetRun {
  /** By identity, for the entries that have to be compared. */
  readonly observations: ReadonlyMap<string, Observation>;
}

export interface ObjectSources {
  readonly slices: Cache<ResourceSlice>;
  readonly objects: Pick<AppliedObjects, 'get' | 'deletedJobs'>;
  readonly listings: Pick<Listings, 'others'>;
  readonly client: ImpersonatingReader;
}

type DeletedJobs = ReturnType<AppliedObjects['deletedJobs']>;

/**
 * A run compares at most this many entries that have no write or retry pending, so that it does not hog the event loop.
 * The rest are left to the next run.
 */
const mostNewEntries = 2000;

/** Finds the object of each entry that may need something: in the cache, or where that will not do, on the server. */
export class ReadObjects extends Gather<SetRun, ObservedSet> {
  constructor(private readonly sources: ObjectSources) {
    super('read objects');
  }

  protected async read(run: SetRun, context: Context): Promise<ObservedSet> {
    if (run.user instanceof Error) throw run.user;
    const deletedJobs = this.sources.objects.deletedJobs(run.key, run.plan.listed);
    const { due, comparedStages } = this.#dueEntries(run, deletedJobs);
    const reads = new Reads(this.sources, run, deletedJobs, context);
    const observed = due.map(async ([state, cached]) => [state.entry.id, await reads.observe(state, cached)] as const);
    return { ...run, comparedStages, observations: new Map(await Promise.all(observed)) };
  }

  #dueEntries(
    { plan, entries, kinds, now }: SetRun,
    deletedJobs: DeletedJobs,
  ): { due: [EntryState, Applied | undefined][]; comparedStages?: number } {
    const due: [EntryState, Applied | undefined][] = [];
    let fresh = 0;
    for (const [index, stage] of plan.stages.entries()) {
      for (const { id, kindId, manifest } of stage.entries) {
        const [state, served] = [entries.get(id)!, kinds.get(kindId)];
        const cached = isServed(served) ? this.sources.objects.get(served, manifest.metadata) : undefined;
        const isUnchanged = state.dueAt > now && state.version === (cached?.metadata.resourceVersion ?? '');
        // A Job that came and went between two runs may have finished.
        const isCreatable = (): boolean => isServed(served) && kindIdOf(served.kind) === kindId && !deletedJobs.has(id);
        if (isUnchanged && (!state.pending || (awaitsCreation(state) && isCreatable()))) continue;
        if (!state.pending && !state.retry && ++fresh > mostNewEntries) return { due, comparedStages: index + 1 };
        due.push([state, cached]);
      }
    }
    return { due };
  }
}

/** The reads of one run. */
class Reads {
  readonly #requests = gate(16);
  readonly #owners = new Map<string, Promise<unknown>>();

  constructor(
    private readonly sources: ObjectSources,
    private readonly run: SetRun,
    private readonly deletedJobs: DeletedJobs,
    private readonly context: Context,
  ) {}

  async observe(state: EntryState, cached: Applied | undefined): Promise<Observation> {
    const { id, kindId, manifest, tombstone, patch, overrides, rules } = state.entry;
    const { kinds, plan, now, key } = this.run;
    const served = kinds.get(kindId);
    const { uid, resourceVersion: version = '' } = cached?.metadata ?? {};
    const at = { uid, version };
    if (served instanceof Error) return { ...at, unknown: served };
    // Any version will do to find an object that is only to be removed.
    if (!served || (!tombstone && !rules.disabled && kindIdOf(served.kind) !== kindId))
      return { ...at, unknown: 'unserved' };

    if (patch && !state.hasTurn && !state.status.reconciled) return { ...at, unknown: 'not looked for' };

    const needsServer = (!rules.disabled || overrides !== undefined) && this.#needsServer(state, cached);
    if (needsServer && isBackingOff(state, now)) return { ...at, unknown: 'backoff' };
    const deletedJob = this.deletedJobs.get(id);
    try {
      const known = version === state.version ? (state.live ?? cached) : cached;
      const live = needsServer ? await this.#get(served, state) : known;
      const target = patch ? identityOf(patch.target) : id;
      const listings = tombstone || patch || rules.shared ? this.sources.listings.others(target, key) : undefined;
      const isListed = plan.listed.has(target);
      const isFree = rules.shared && !tombstone && !patch && this.#hasOwnerLetGo(live, listings!);
      return { ...at, live, deletedJob, listings, isListed, ownerGone: isFree || (await this.#isOwnerGone(live)) };
    } catch (error) {
      this.context.signal.throwIfAborted();
      if (error instanceof ApiError) error.message = redact(error.message, targetOf(manifest));
      return { ...at, unknown: error as Error };
    }
  }

  #needsServer(
    { entry, status, live, pending, hasTurn, conflicts, rereadAt = Infinity }: EntryState,
    cached: Applied | undefined,
  ): boolean {
    const { key, user, now } = this.run;
    if (entry.tombstone && !cached) return hasTurn === true && !status.deleted && !live;
    // Neither a Patch nor overrides can be decided without the object, and the cache has only those with marks.
    if (entry.patch || (entry.overrides && !cached && typeof pending !== 'object')) return true;
    if ((conflicts > 0 && !live) || rereadAt <= now) return true;
    // The cache is filled with Weir's rights, so it may hold what the set's account must not see.
    const mark = user && cached && markOf(cached);
    return user !== undefined && cached !== undefined && !(mark && mark.set === key && mark.hash);
  }

  async #get({ kind }: ServedKind, { entry }: EntryState): Promise<Applied | undefined> {
    const { client } = this.sources;
    const account = typeof this.run.user === 'string' ? client.as(this.run.user) : client;
    const live = await this.#requests.add(() =>
      account.get(kind, entry.manifest.metadata, { signal: this.context.signal }),
    );
    return live && condense(live);
  }

  /**
   * Whether a shared object's owner has stopped listing it, so that it is free to take. A set prunes only once it is
   * wholly applied, so two that swap shared objects would otherwise wait for each other.
   */
  #hasOwnerLetGo(live: Applied | undefined, listings: readonly { set: string }[]): boolean {
    const { slices } = this.sources;
    const mark = live && markOf(live);
    const head = mark?.shared && mark.set !== this.run.key ? slices.get(mark.set) : undefined;
    if (!head || head.metadata.deletionTimestamp || listings.some(({ set }) => set === mark!.set)) return false;
    return partNamesOf(head).every((name) => slices.get({ namespace: head.metadata.namespace, name }));
  }

  /** An owner that is not in the cache may belong to another shard of Weir, so the server is asked. */
  async #isOwnerGone(live: Applied | undefined): Promise<boolean> {
    const { slices, client } = this.sources;
    const owner = live && markOf(live)?.set;
    if (!owner || slices.get(owner)) return false;
    const { signal } = this.context;
    if (!this.#owners.has(owner)) this.#owners.set(owner, client.get(ResourceSlice, parseKey(owner), { signal }));
    return (await this.#owners.get(owner)) === undefined;
  }
}
