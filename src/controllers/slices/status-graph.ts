import { StatusFold } from '../../index.js';
import type { Informer, Manager, Output, Snapshot } from '../../index.js';
import { readState } from '../../slices/state.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { describeSetStatus } from './describe-status.js';
import { measureSets } from './metrics.js';
import { removalError, type SetStatus } from './rules/status.js';
import { setEvents, setResults, type SetResult } from './set-results.js';
import { throttleStatus } from './throttle-status.js';

/** From the status fold, which local and remote sets share, to each slice's status and Events. */
export function wireSetStatus(
  manager: Manager,
  slices: Informer<ResourceSlice>,
): { fold: StatusFold<SetStatus>; results: Output<SetResult> } {
  const { scheduler, observers } = manager;
  const restore = (key: string): Partial<Snapshot<SetStatus>> | undefined => storedSnapshot(slices.cache.get(key));
  const fold = new StatusFold<SetStatus>('slice status', { restore, gather: 100, scheduler });
  throttleStatus(fold, slices, scheduler)
    .to(describeSetStatus(slices.cache, () => manager.date()))
    .to(observers.status);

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
