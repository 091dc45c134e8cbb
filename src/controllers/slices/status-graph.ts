import { mergeMap } from 'rxjs';
import { StatusFold, toKeys, WriteBuffer } from '../../index.js';
import type { Informer, Manager, Output, Snapshot, Update } from '../../index.js';
import { headKeyOf } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { describeSetStatus } from './describe-status.js';
import { measureSets } from './metrics.js';
import { outlineOf, removalError, type SetSnapshot, type SetStatus } from './rules/status.js';
import { setEvents, setResults, type SetResult } from './set-results.js';

/** From the status fold, which local and remote sets share, to each slice's status and Events. */
export function wireSetStatus(
  manager: Manager,
  slices: Informer<ResourceSlice>,
): { fold: StatusFold<SetStatus>; results: Output<SetResult> } {
  const { scheduler, observers } = manager;
  const restore = (key: string): Partial<Snapshot<SetStatus>> | undefined => storedSnapshot(slices.cache.get(key));
  const fold = new StatusFold<SetStatus>('slice status', { restore, gather: 100, scheduler });
  // The end of a sync skips the throttle, so a short one costs one write.
  const buffer = new WriteBuffer<SetSnapshot>('slice status writes', {
    throttle: { first: 500, max: 8000 },
    scheduler,
  });
  fold
    .to(
      buffer,
      mergeMap((snapshot: SetSnapshot) => updatesFor(snapshot, true)),
    )
    .to(describeSetStatus(slices.cache, () => manager.date()))
    .to(observers.status);
  // A status that someone else has changed, such as the last leader, is put right without a run.
  slices.to(
    buffer,
    toKeys(headKeyOf),
    mergeMap((key: string) => updatesFor(fold.snapshots.get(key), false)),
  );

  const results = slices.to(setResults(() => manager.leading));
  results.to(setEvents()).to(observers.event);
  measureSets(manager, slices.cache, fold);
  return { fold, results };
}

/** Where the fold starts for a head. Entries' errors come from their own states, so only the others are read here. */
function storedSnapshot(head: ResourceSlice | undefined): Partial<Snapshot<SetStatus>> | undefined {
  const state = head && readState(head);
  if (!state?.current) return undefined;
  const errors = state.errors.flatMap((line) => {
    const at = line.indexOf(`: ${removalError}`);
    return at < 0 ? [] : [{ stage: 'prune', object: line.slice(0, at), message: line.slice(at + 2) }];
  });
  return { revision: state.observedGeneration!, syncing: state.syncing, errors };
}

/** A run that only looks, or tries again, is reported when it ends. */
function updatesFor(snapshot: SetSnapshot | undefined, isNew: boolean): Update<SetSnapshot>[] {
  const outline = snapshot && outlineOf(snapshot);
  if (!snapshot || !outline?.slices.length || (snapshot.running && !snapshot.syncing)) return [];
  return [
    { target: snapshot.key, slot: 'status', value: snapshot, flush: isNew && outline.urgent && !snapshot.running },
  ];
}
