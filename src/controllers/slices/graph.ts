import { filter, map } from 'rxjs';
import { CacheLookup, ConcurrencyLimit, observer, RetryQueue, toKey, toKeys } from '../../index.js';
import type { Change, Informer, Manager, Sink, Write } from '../../index.js';
import { headKeyOf } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { ExtensionPoints } from '../extension.js';
import { assembleSet } from './assemble.js';
import { CatchStops } from './catch-stops.js';
import { compareObjects } from './compare.js';
import { ConfirmSet } from './confirm-set.js';
import { FindLeftovers } from './find-leftovers.js';
import { FindPatchDeletions } from './find-patch-deletions.js';
import { setGates, type SetChange } from './gates.js';
import { GatherSet } from './gather-set.js';
import { orderWrites } from './order.js';
import { applyOverrides } from './override.js';
import { planEntries } from './plan-entries.js';
import { pruneLeftovers } from './prune.js';
import { ReadObjects } from './read-objects.js';
import { ReadPods } from './read-pods.js';
import { isOrphanUnrecorded, recordOrphaning } from './record-orphaning.js';
import { RecordResults, type RecordedSet } from './record-results.js';
import { RemoteStatus, type RemoteReport } from './remote-status.js';
import { ReportSet } from './report.js';
import { progressOf, reportOf } from './rules/set-report.js';
import { setFinalizer } from './set-finalizer.js';
import type { SetResult } from './set-results.js';
import type { SetRun } from './set-run.js';
import { sourcesFor, type SliceOptions, type Sources } from './sources.js';
import { wireSetStatus } from './status-graph.js';
import { SweepParts } from './sweep-parts.js';
import { setTransforms, type SetObjects } from './transforms.js';
import { setChanged, toPartKeys } from './triggers.js';
import { WatchKinds } from './watch-kinds.js';
import { writeObjects } from './write-objects.js';

export type { SliceOptions };

export interface Slices extends ExtensionPoints<SetChange, SetObjects, SetResult> {
  slices: Informer<ResourceSlice>;
  /** Takes the state of sets that are applied on other clusters. It joins the graph when it is first read. */
  readonly remoteStatus: Sink<RemoteReport>;
}

/** Applies, repairs and prunes each set of slices, and reports on it. The queue's keys are those of heads. */
export function wireSlices(manager: Manager, options: SliceOptions = {}): Slices {
  const { scheduler, observers } = manager;
  const backoff = { first: 50, max: 30_000 };
  const queue = new RetryQueue('slices', { workers: 32, backoff, deadline: 300_000, scheduler });
  const sources = sourcesFor(manager, queue, options);
  const { informer, remember } = sources;
  const [transforms, gates, report] = [setTransforms(scheduler), setGates(scheduler), new ReportSet()];

  const gather = informer.to(queue, setChanged(), toKeys(headKeyOf)).to(new GatherSet(sources));
  const stops = gather.to(new CatchStops());
  const finalizer = stops
    .to(assembleSet())
    .to(transforms)
    .to(new WatchKinds(sources))
    .to(planEntries())
    .to(setFinalizer(sources));
  const leftovers = finalizer
    .to(new ReadObjects(sources))
    .to(applyOverrides())
    .to(compareObjects())
    .to(new ReadPods(sources.client))
    .to(orderWrites())
    .to(new FindLeftovers(sources));
  finalizer.deleting.to(leftovers);
  const confirm = leftovers
    .to(new FindPatchDeletions(sources.client))
    .to(pruneLeftovers())
    .to(gates)
    .to(new ConfirmSet(sources));
  confirm.to(
    report,
    filter(({ stages }: SetRun) => stages.length > 0),
    map(reportOf),
  );
  const writes = confirm.to(writeObjects(sources));
  const record = writes.to(new RecordResults(sources.clock));

  // Below the client's own limit, so that writes which hang leave room for status and the Lease.
  const limit = writes.writes.to(new ConcurrencyLimit<Write>(48, { name: 'object writes' }));
  for (const verb of ['apply', 'create', 'update', 'patch', 'delete'] as const) limit.to(observers[verb]);
  record.to(observer('remember set', ({ key, memory }: RecordedSet) => remember(key, memory)));
  gather.gone.to(observer('forget set', (key: string) => remember(key, undefined)));

  const { fold, results } = wireSetStatus(manager, informer);
  record.to(report, map(reportOf)).to(fold);
  writes.progress.to(report, map(progressOf));
  stops.stopped.to(report);
  gather.gone.to(
    report,
    map((key: string) => ({ type: 'forget' as const, key })),
  );
  wireUpkeep(manager, sources);

  let remote: RemoteStatus | undefined;
  return {
    slices: informer,
    gate: (subject) => gates.add(subject),
    transform: (subject) => transforms.add(subject),
    results,
    get remoteStatus() {
      if (!remote) (remote = new RemoteStatus()).to(fold);
      return remote;
    },
  };
}

/** What is done for the slices of local and remote sets alike. */
function wireUpkeep({ scheduler, observers }: Manager, { informer, slices, client, orphans }: Sources): void {
  informer
    .to(new RetryQueue('parts', { workers: 4, scheduler }), setChanged(), toPartKeys(slices))
    .to(new SweepParts(slices, client, scheduler))
    .to(observers.delete);
  const orphaned = filter(({ object }: Change<ResourceSlice>) => isOrphanUnrecorded(object, orphans));
  informer
    .to(new RetryQueue('orphaned-heads', { workers: 4, scheduler }), orphaned, toKey())
    .to(new CacheLookup(slices, 'head lookup'))
    .to(recordOrphaning(orphans))
    .to(observers.patch);
}
