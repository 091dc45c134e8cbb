import { Gather, hasFinalizer, stale, type Context, type Watched } from '../../index.js';
import { kindIdOf } from '../../slices/identity.js';
import { deletionRules } from '../../slices/mark.js';
import { finalizer } from '../../slices/names.js';
import { recordedKinds } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { UnnamedAccountError } from './authority.js';
import type { Listing, Listings } from './listings.js';
import type { Reader } from './reader.js';
import type { Instant, ObjectWrite } from './rules/entry-state.js';
import { markWrite } from './rules/writes.js';
import type { SetRun } from './set-run.js';
import { sameIntent } from './slice-cache.js';

export interface ConfirmSources {
  readonly informer: Watched;
  readonly listings: Pick<Listings, 'nextOwners'>;
  readonly client: Reader;
  readonly userOf: (head: ResourceSlice) => Promise<string | undefined>;
  readonly clock: () => Instant;
}

/** A next owner that cannot run, as when its transform fails, holds up no other set for longer than this. */
const longestWaitForOwner = 10_000;

/**
 * The last read before the writes. No delete rests on a cache alone: the server has to show the same head, and an object
 * that another set lists passes to that set instead. Each write also gets the account that it is made as.
 */
export class ConfirmSet extends Gather<SetRun> {
  constructor(private readonly sources: ConfirmSources) {
    super('confirm set');
  }

  /**
   * A removal needs a current cache: a stale one may show that an object has left this set, and not yet that it has
   * joined another.
   */
  protected override consistent(run: SetRun): Watched[] {
    return hasRemovals(run) ? [this.sources.informer] : [];
  }

  protected async read(run: SetRun, context: Context): Promise<SetRun | typeof stale> {
    const { clock, userOf } = this.sources;
    const { user } = run;
    if (run.stages.length === 0) return run;

    const nextOwners: Listing[] = [];
    const users = new Map<string, Promise<string | undefined>>();
    const withOwnerAndUser = async (write: ObjectWrite): Promise<ObjectWrite> => {
      if (write.purpose === 'delete part') return write;
      if (user instanceof Error) throw user;
      for (const listing of write.purpose === 'remove' ? nextOwnersOf(run, write.id, this.sources.listings) : []) {
        const { set, head, rules } = listing;
        if (!users.has(set)) users.set(set, userOf(head));
        // The next owner writes its own mark, so no set can keep an object alive that its account may not write.
        const nextOwner = { mark: { set, id: write.id, ...deletionRules(rules) }, kept: write.verb === 'patch' };
        try {
          const handover = {
            ...markWrite(write.object, nextOwner.mark, 'remove'),
            nextOwner,
            user: await users.get(set),
          };
          nextOwners.push(listing);
          return handover;
        } catch (error) {
          if (!(error instanceof UnnamedAccountError)) throw error;
          write = { ...write, skippedOwners: [...(write.skippedOwners ?? []), set] };
        }
      }
      return { ...write, user };
    };
    const stages = await Promise.all(run.stages.map((stage) => Promise.all(stage.map(withOwnerAndUser))));
    if (hasRemovals(run) && !(await this.#isConfirmed(run, nextOwners, context))) return stale;
    return { ...run, stages, ...clock() };
  }

  /** Whether the server has this head, and those of the next owners, as the cache shows them. */
  async #isConfirmed(run: SetRun, nextOwners: Listing[], { signal }: Context): Promise<boolean> {
    const { client } = this.sources;
    const mayWait = run.now < (run.revision.seenAt ?? -Infinity) + longestWaitForOwner;
    if (mayWait && !nextOwners.every(hasRecordedKind)) return false;
    for (const head of new Set([run.head, ...nextOwners.map(({ head }) => head)]))
      if (!sameIntent(head, await client.get(ResourceSlice, head.metadata, { signal }))) return false;
    return true;
  }
}

/** The sets that may take over an object, best first. */
export function nextOwnersOf({ key, memory }: SetRun, id: string, listings: Pick<Listings, 'nextOwners'>): Listing[] {
  return listings.nextOwners(id, key).filter(({ set }) => !memory?.removals.get(id)?.refusedOwners?.includes(set));
}

/** A set that is deleted before it has its finalizer and its record of kinds would leave the object behind. */
function hasRecordedKind({ head, object }: Listing): boolean {
  return hasFinalizer(head, finalizer) && recordedKinds(head).includes(kindIdOf(object));
}

function hasRemovals({ stages }: SetRun): boolean {
  return stages.some((stage) => stage.some(({ verb, purpose }) => verb === 'delete' || purpose === 'remove'));
}
