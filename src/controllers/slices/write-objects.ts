import { WriteStages, type Cache } from '../../index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { AppliedObjects } from './applied-objects.js';
import { nextOwnersOf } from './confirm-set.js';
import type { Listings } from './listings.js';
import type { Instant } from './rules/entry-state.js';
import { needsFollowUp } from './rules/write-results.js';
import type { SetRun } from './set-run.js';
import { sameIntent } from './slice-cache.js';

export interface WriteSources {
  readonly slices: Cache<ResourceSlice>;
  readonly objects: Pick<AppliedObjects, 'stoppedAt'>;
  readonly listings: Pick<Listings, 'nextOwners'>;
  readonly clock: () => Instant;
}

/** A run starts no write after this many milliseconds, and leaves the rest to the next. */
const longestRun = 60_000;
/** The same from the start of a shutdown, after which the rest is left to the next leader. */
const longestAtShutdown = 1000;

/** Makes a run's writes for as long as the caches show the reasons for them. */
export function writeObjects({ slices, objects, listings, clock }: WriteSources): WriteStages<SetRun> {
  return new WriteStages<SetRun>('write objects', {
    interrupts: needsFollowUp,
    isWanted: (run, { id, purpose, nextOwner, skippedOwners }) => {
      const endsAt = Math.min(run.now + longestRun, (objects.stoppedAt ?? Infinity) + longestAtShutdown);
      const nextOwners = purpose === 'remove' && !nextOwner ? nextOwnersOf(run, id, listings) : [];
      const hasNewOwner = nextOwners.some(({ set }) => !skippedOwners?.includes(set));
      return clock().now <= endsAt && sameIntent(run.head, slices.get(run.key)) && !hasNewOwner;
    },
  });
}
