import { mergeMap, type SchedulerLike } from 'rxjs';
import { toKeys, WriteBuffer } from '../../index.js';
import type { Batch, Change, KubeObject, Output, StatusFold, Update } from '../../index.js';
import { headKeyOf } from '../../slices/set.js';
import { outlineOf, type SetSnapshot, type SetStatus } from './rules/status.js';

type Updates = Update<SetSnapshot>[];

/** Decides when each set's snapshot is written. A slice may be large, and each write of its status stores it whole. */
export function throttleStatus(
  fold: StatusFold<SetStatus>,
  slices: Output<Change<KubeObject>>,
  scheduler: SchedulerLike,
): Output<Batch<SetSnapshot>> {
  const buffer = (name: string, first: number): WriteBuffer<SetSnapshot> =>
    new WriteBuffer(name, { throttle: { first, max: 8000 }, scheduler });
  // Progress passes through both buffers, so a sync that takes under 2 s costs one write.
  const [progress, writes] = [buffer('slice progress', 1500), buffer('slice status writes', 500)];
  const latest = (key: string): SetSnapshot | undefined => fold.snapshots.get(key);

  fold.to(progress, mergeMap(progressIn));
  fold.to(
    writes,
    mergeMap((snapshot: SetSnapshot) => resultIn(snapshot, outlineOf(snapshot)?.urgent)),
  );
  // The sync may have ended meanwhile, and its progress must not replace its result.
  progress.to(
    writes,
    mergeMap(({ target }: Batch<SetSnapshot>) => progressIn(latest(target))),
  );
  // A status that someone else has changed, such as the last leader, is put right without a run.
  slices.to(
    progress,
    toKeys(headKeyOf),
    mergeMap((key: string) => progressIn(latest(key))),
  );
  slices.to(
    writes,
    toKeys(headKeyOf),
    mergeMap((key: string) => resultIn(latest(key))),
  );
  return writes;
}

/** A run that only looks, or tries again, has no progress to show. */
function progressIn(snapshot: SetSnapshot | undefined): Updates {
  return snapshot?.running && snapshot.syncing ? updatesFor(snapshot, false) : [];
}

function resultIn(snapshot: SetSnapshot | undefined, flush = false): Updates {
  return snapshot && !snapshot.running ? updatesFor(snapshot, flush) : [];
}

function updatesFor(snapshot: SetSnapshot, flush: boolean): Updates {
  return outlineOf(snapshot)?.slices.length ? [{ target: snapshot.key, slot: 'status', value: snapshot, flush }] : [];
}
