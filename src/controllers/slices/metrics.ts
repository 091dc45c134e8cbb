import { scraped, type Cache, type Manager, type StatusFold } from '../../index.js';
import { belongsToEno, isPart } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { SetStatus } from './rules/status.js';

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
