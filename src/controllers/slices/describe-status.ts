import { isDeepStrictEqual } from 'node:util';
import { parseKey, step, type Batch, type Cache, type StatusUpdate, type Subject } from '../../index.js';
import { recordAnnotations } from '../../slices/names.js';
import { sizeOf } from '../../slices/pack.js';
import { readState, summaryOf, type Summary } from '../../slices/state.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { outlineOf, resourceStates, summarize, summarizePart } from './rules/status.js';
import type { OutlinedSlice, SetSnapshot } from './rules/status.js';

type SliceUpdate = StatusUpdate<ResourceSlice>;

/** etcd takes 1.5 MiB. This leaves room for metadata and conditions. */
const sliceBytes = 1480 * 1024;
const bytesPerState = 64;

/** Turns a set's latest snapshot into the statuses of its slices. */
export function describeSetStatus(
  slices: Pick<Cache<ResourceSlice>, 'get'>,
  date: () => number,
): Subject<Batch<SetSnapshot>, readonly StatusUpdate[]> {
  return step('describe set status', ({ updates }: Batch<SetSnapshot>) =>
    [...updates.values()].flatMap((snapshot) => updatesFor(snapshot, slices, date())),
  );
}

function updatesFor(snapshot: SetSnapshot, cache: Pick<Cache<ResourceSlice>, 'get'>, date: number): SliceUpdate[] {
  const { slices } = outlineOf(snapshot)!;
  const head = slices.at(-1)!;
  const { uid, generation = 0 } = cache.get(snapshot.key)?.metadata ?? {};
  if (uid === head.uid && generation > snapshot.revision) return [];

  const targetOf = ({ name, uid, generation }: OutlinedSlice): SliceUpdate => {
    const metadata = { ...parseKey(snapshot.key), name, uid, generation };
    const cached = cache.get(metadata);
    // The cache holds too little of a remote slice to compare with.
    return {
      object: { apiVersion: ResourceSlice.apiVersion, kind: ResourceSlice.kind, metadata },
      cached: cached?.spec && cached,
    };
  };
  const summaryFor = (slice: OutlinedSlice, stored: ResourceSlice): Summary =>
    slice === head
      ? summarize(snapshot, summaryOf(stored), date)
      : summarizePart(snapshot, slice.entries, summaryOf(stored), slice.generation!, date);

  const statuses = slices.map((slice): SliceUpdate => ({
    ...targetOf(slice),
    // The head comes last, so that a head that is ready has parts that say so.
    afterSuccess: slice === head,
    status(stored, refusals) {
      const [before, summary] = [summaryOf(stored), summaryFor(slice, stored)];
      const room =
        snapshot.errors.length > 0 ? sliceBytes - sizeOf(stored.spec) - bytesPerState * slice.entries.length : 0;
      // Each time that the server finds the status too large, the errors get a quarter of the room.
      const resources = resourceStates(snapshot, slice.entries, room / 4 ** refusals);
      // Under Eno's CRD a part has no place for a summary, and needs none.
      const isSummarized =
        isDeepStrictEqual(before, summary) || (slice !== head && before.observedGeneration === undefined);
      return isSummarized && isDeepStrictEqual(resources, stored.status?.resources)
        ? stored.status
        : { resources, ...summary };
    },
    annotations: (written) => (slice === head ? summaryAnnotations(written, summaryFor(slice, written)) : {}),
  }));
  const receipts = slices.flatMap((slice): SliceUpdate[] =>
    slice.annotations ? [{ ...targetOf(slice), afterSuccess: true, annotations: () => slice.annotations! }] : [],
  );
  return [...statuses, ...receipts];
}

/** The reply to a status write shows whether the CRD has kept the summary. If it has, no annotation is needed. */
function summaryAnnotations(written: ResourceSlice, summary: Summary): Record<string, string | null> {
  const pruned = written.status?.observedGeneration === undefined;
  const ready = pruned && readState({ ...written, status: summary }).ready;
  const isStored = isDeepStrictEqual(summaryOf(written), summary);
  const text = isStored ? written.metadata.annotations?.[recordAnnotations.status] : JSON.stringify(summary);
  return {
    [recordAnnotations.status]: pruned ? text! : null,
    [recordAnnotations.ready]: ready ? String(summary.observedGeneration) : null,
  };
}
