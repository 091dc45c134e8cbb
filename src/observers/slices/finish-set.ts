import { hasFinalizer, removeFinalizer } from '../../index.js';
import { finalizer, recordAnnotations } from '../../slices/names.js';
import { clusterOf, isPaused } from '../../slices/set.js';
import type { Outline } from '../../slices/status.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { isSliceCrdGoing } from './authority.js';
import { Removal } from './remove-objects.js';
import type { SetRun } from './set-run.js';

/** What a run leaves to be said about its set. */
export interface Ending {
  hold?: Outline['hold'];
  /** What is still to be removed. Undefined if the run did not get to look. */
  remaining?: ReadonlyMap<string, unknown>;
}

export const paused = { reason: 'Paused', message: 'The annotation weir.dev/paused stops applies, repair and pruning' };

/** Two sets that hand an object over are applied one after the other. This gives the second time to arrive. */
const pruneDelay = 1000;

/** Puts the finalizer and the kinds in use on the head. This comes before any apply, so that no object is ever lost. */
export async function recordKinds(run: SetRun, kindIds: Iterable<string> = run.on.memory.kinds): Promise<void> {
  const head = run.current();
  const { resourceVersion, annotations, finalizers = [] } = head.metadata;
  const kinds = [...kindIds].sort().join();
  if (hasFinalizer(head, finalizer) && annotations?.[recordAnnotations.kinds] === kinds) return;
  const metadata = {
    resourceVersion,
    finalizers: [...new Set([...finalizers, finalizer])],
    annotations: { [recordAnnotations.kinds]: kinds },
  };
  await run.client.patch(ResourceSlice, head.metadata, { metadata });
}

/** Removes what has left the set, and then drops the kinds that it no longer uses. */
export async function prune(run: SetRun): Promise<Ending> {
  const { key, memory, listedKinds, seenAt = -Infinity, objects, watches } = run.on;
  const removal = new Removal(run, false);
  const cached = removal.cached();
  if (cached.length > 0 && run.now() < seenAt + pruneDelay) {
    run.unfinished = true;
    run.wake(seenAt + pruneDelay);
    return {};
  }
  await removal.remove(cached);

  const unused = [...memory.kinds].filter((id) => !listedKinds.has(id));
  if (unused.length > 0 && removal.remaining.size === 0) await removal.remove(await removal.live(unused));
  if (unused.length > 0 && removal.remaining.size === 0) {
    await recordKinds(run, listedKinds);
    memory.kinds = new Set(listedKinds);
    objects.release(
      key,
      [...listedKinds].map((id) => watches.get(id)),
    );
  }
  const awaited = [...removal.remaining].find(([, error]) => !error)?.[0];
  return {
    remaining: removal.remaining,
    ...(awaited && { hold: { reason: 'Progressing', message: `Waiting for ${awaited} to be deleted` } }),
  };
}

/** Removes all that a set owns here, because its head is being deleted or has gone to another cluster. Undefined when that is done. */
export async function dismantle(run: SetRun): Promise<Ending | undefined> {
  const { client } = run;
  const { head, parts, memory, plan } = run.on;
  if (!(await isSliceCrdGoing(client))) {
    if (isPaused(head)) return { hold: paused };
    const removal = new Removal(run, true);
    await removal.remove(removal.cached());
    if (removal.remaining.size === 0) await removal.remove(await removal.live(memory.kinds));
    const { remaining } = removal;
    if (remaining.size > 0) {
      for (const id of plan.entries.keys()) {
        memory.reporter.state(id, remaining.has(id) ? {} : { reconciled: true, deleted: true });
        memory.reporter.error(id, 'prune', remaining.get(id));
      }
      return {
        remaining,
        hold: { reason: 'Deleting', message: `Waiting for ${[...remaining.keys()][0]} to be deleted` },
      };
    }
    if (!clusterOf(head)) {
      await run.confirm();
      await Promise.all(parts.map(({ metadata }) => client.delete(ResourceSlice, metadata, { uid: metadata.uid })));
    }
  }
  await removeFinalizer(client, run.current(), finalizer);
  return undefined;
}
