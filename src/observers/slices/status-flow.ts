import { mergeMap, type OperatorFunction } from 'rxjs';
import { scraped, type Cache, type Manager, type Snapshot, type StatusFold, type Update } from '../../index.js';
import { belongsToEno, isPart } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import { outlineOf, removalFault, type Report, type SetStatus } from '../../slices/status.js';
import type { ResourceSlice } from '../../types/resource-slice.js';

/** Where the fold starts for a head. Entries' errors come from their own states, so only the others are read here. */
export function restoreFrom(slices: Cache<ResourceSlice>): (key: string) => Partial<Snapshot<SetStatus>> | undefined {
  return (key) => {
    const head = slices.get(key);
    const state = head && readState(head);
    if (!state?.current) return undefined;
    const errors = state.errors.flatMap((line) => {
      const at = line.indexOf(`: ${removalFault}`);
      return at < 0 ? [] : [{ stage: 'prune', object: line.slice(0, at), message: line.slice(at + 2) }];
    });
    return { revision: state.observedGeneration!, syncing: state.syncing, errors };
  };
}

export function toUpdate(): OperatorFunction<Report, Update<Report>> {
  return mergeMap((report) => updatesFor(report, true));
}

/** Offers a set's last snapshot again. The writer compares it with what is stored. */
export function toLastUpdate(fold: StatusFold<SetStatus>): OperatorFunction<string, Update<Report>> {
  return mergeMap((key) => updatesFor(fold.snapshots.get(key), false));
}

/** A run that only looks, or tries again, is reported when it ends. */
function updatesFor(report: Report | undefined, isNew: boolean): Update<Report>[] {
  const outline = report && outlineOf(report);
  if (!report || !outline?.slices.length || (report.running && !report.syncing)) return [];
  return [{ target: report.key, slot: 'status', value: report, flush: isNew && outline.urgent && !report.running }];
}

export function measureSets({ registry }: Manager, slices: Cache<ResourceSlice>, fold: StatusFold<SetStatus>): void {
  const errors = { name: 'weir_slice_errors', help: 'Errors in the status of sets.', labelNames: ['stage'] };
  scraped(registry, errors, () => [
    ...['parse', 'apply', 'prune', 'deliver'].map((stage) => [{ stage }, 0] as const),
    ...[...fold.snapshots.values()].flatMap(({ errors }) => errors.map(({ stage }) => [{ stage }, 1] as const)),
  ]);
  const sets = { name: 'weir_sets', help: 'Sets of slices.', labelNames: ['state', 'reason'] };
  scraped(registry, sets, () =>
    (slices.synced ? slices.list() : [])
      .filter((slice) => !isPart(slice) && !belongsToEno(slice))
      .map(readState)
      .map(({ ready, reason }) => [{ state: ready ? 'Ready' : 'NotReady', reason }, 1] as const),
  );
}
