import { Gather, type Context } from '../../index.js';
import { kindIdOf } from '../../slices/identity.js';
import { recordAnnotations } from '../../slices/names.js';
import { targetOf } from '../../slices/patch.js';
import { recordedKinds } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { AppliedObjects } from './applied-objects.js';
import type { AssembledSet, Revision, WatchedSet } from './set-run.js';

export interface KindSources {
  readonly objects: Pick<AppliedObjects, 'watch' | 'stoppedAt'>;
  /** Asks the server for every kind of which a set owns objects. It costs a request for each kind that is served. */
  readonly findOwnedKinds: (head: ResourceSlice, context: Context) => Promise<string[]>;
}

/** Works out the kinds of which a set may own objects, and waits until their caches have filled. */
export class WatchKinds extends Gather<AssembledSet, WatchedSet> {
  constructor(private readonly sources: KindSources) {
    super('watch kinds');
  }

  protected async read(set: AssembledSet, context: Context): Promise<WatchedSet | undefined> {
    const { objects, findOwnedKinds } = this.sources;
    const { key, head, ending, memory, revision } = set;
    const remembered = memory?.kinds.keys() ?? (hasLostItsRecord(head) ? await findOwnedKinds(head, context) : []);
    const used = new Set([...recordedKinds(head), ...remembered]);
    const ids = new Set([...used, ...listedKinds(revision)]);
    for (const id of memory?.emptyKinds ?? []) if (ending || !listedKinds(revision).has(id)) ids.delete(id);

    const kinds = await objects.watch(key, ids);
    const unwatched = [...kinds.keys()].filter((id) => kinds.get(id) instanceof Error);
    // No cache fills during a shutdown, and that is no fault of the set's.
    if (objects.stoppedAt !== undefined && unwatched.length > 0) return undefined;
    // A kind whose objects are all deleted may be unreadable by now, because the operator that converts it has gone.
    for (const id of ending ? unwatched : []) if (!used.has(id)) kinds.delete(id);
    return { ...set, kinds };
  }
}

const kindsByRevision = new WeakMap<Revision, ReadonlySet<string>>();

/** The kinds that the set's entries name. */
export function listedKinds(revision: Revision): ReadonlySet<string> {
  const kinds =
    kindsByRevision.get(revision) ??
    new Set(revision.content.entries.flatMap(({ object }) => (object ? kindIdOf(targetOf(object)) : [])));
  kindsByRevision.set(revision, kinds);
  return kinds;
}

/** `kubectl replace` takes Weir's annotations off a head, and leaves its status and its generation. */
function hasLostItsRecord({ metadata, status }: ResourceSlice): boolean {
  const hasHistory = (metadata.generation ?? 0) > 1 || status !== undefined;
  return hasHistory && metadata.annotations?.[recordAnnotations.kinds] === undefined;
}
