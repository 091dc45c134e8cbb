import { Gather, hasFinalizer, Port, type Cache, type Context, type Output } from '../../index.js';
import { finalizer } from '../../slices/names.js';
import { belongsToEno, clusterOf, hasOrphanAnnotation, isPart, partNamesOf } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import type { OrphanRequests } from '../orphan-requests.js';
import type { Reader } from './reader.js';
import type { Instant } from './rules/entry-state.js';
import type { GatheredSet, SetMemory } from './set-run.js';

export interface SetSources {
  readonly slices: Cache<ResourceSlice>;
  readonly client: Reader;
  readonly memories: ReadonlyMap<string, SetMemory>;
  readonly orphans: Pick<OrphanRequests, 'has'>;
  /** The user that a set acts as, if not Weir. */
  readonly userOf: (head: ResourceSlice) => Promise<string | undefined>;
  readonly clock: () => Instant;
}

/** Turns a key into its set: the head, the parts, and what the last run left. */
export class GatherSet extends Gather<string, GatheredSet> {
  readonly #gone = new Port<string>(this, 'gone');
  /** The keys that name no set with anything to do in this cluster. */
  readonly gone: Output<string> = this.#gone;

  constructor(private readonly sources: SetSources) {
    super('gather set', [sources.slices]);
  }

  protected async read(key: string, context: Context): Promise<GatheredSet | undefined> {
    const { slices, memories, orphans, userOf, clock } = this.sources;
    const head = slices.get(key);
    const ending = head !== undefined && Boolean(head.metadata.deletionTimestamp ?? clusterOf(head));
    if (!head || isPart(head) || belongsToEno(head) || (ending && !hasFinalizer(head, finalizer)))
      return void (await this.#gone.emit(key, context));

    const last = memories.get(key);
    const memory = last && isSameSet(last.revision.content.head, head) ? last : undefined;
    const orphaning = orphans.has(head) || hasOrphanAnnotation(head);
    const parts = clusterOf(head) ? [] : await this.#partsOf(head, context);
    const user = await userOf(head).catch((error: Error) => error);
    return { key, head, parts, ending, orphaning, user, memory, ...clock() };
  }

  /** The cache leaves out the manifests of a part that was last sent to another cluster. */
  async #partsOf(head: ResourceSlice, context: Context): Promise<ResourceSlice[]> {
    const { slices, client } = this.sources;
    const cached = partNamesOf(head).flatMap((name) => slices.get({ namespace: head.metadata.namespace, name }) ?? []);
    const inFull = async (part: ResourceSlice): Promise<ResourceSlice | undefined> =>
      part.spec ? part : client.get(ResourceSlice, part.metadata, { signal: context.signal });
    return (await Promise.all(cached.map(inFull))).filter((part) => part !== undefined);
  }
}

/** Nothing is carried over to a head that is made again, or that moves to or from another cluster. */
export function isSameSet(a: ResourceSlice, b: ResourceSlice): boolean {
  return a.metadata.uid === b.metadata.uid && Boolean(clusterOf(a)) === Boolean(clusterOf(b));
}
