import { isDeepStrictEqual } from 'node:util';
import { ApiError, observer, parseKey, type Batch, type Cache, type Manager, type Observer } from '../../index.js';
import { recordAnnotations } from '../../slices/names.js';
import { sizeOf } from '../../slices/pack.js';
import { readState, summaryOf, type Summary } from '../../slices/state.js';
import { outlineOf, resourceStates, summarise, summarisePart, type Outline, type Report } from '../../slices/status.js';
import { ResourceSlice, type SliceStatus } from '../../types/resource-slice.js';

type Target = Outline['slices'][number];

/** etcd takes 1.5 MiB. This leaves room for metadata and conditions. */
const sliceBytes = 1480 * 1024;
const bytesPerState = 64;

/** Stores a snapshot: on the parts, and then on the head, so that a head that is ready has parts that say so. */
export function statusWriter(manager: Manager, slices: Cache<ResourceSlice>): Observer<Batch<Report>> {
  const { client, scheduler } = manager;

  return observer<Batch<Report>>('write slice status', async ({ updates }, { signal }) => {
    for (const report of updates.values()) {
      const { namespace } = parseKey(report.key);
      const targets = outlineOf(report)!.slices;
      const head = targets.at(-1)!;

      /** Works on a slice if it is the one that the report describes. A miss or a conflict is settled by the server. */
      const onSlice = async (target: Target, work: (slice: ResourceSlice) => Promise<unknown>): Promise<boolean> => {
        const name = { namespace, name: target.name };
        const described = (slice: ResourceSlice | undefined): slice is ResourceSlice =>
          slice?.metadata.uid === target.uid && (target !== head || slice.metadata.generation === report.revision);
        const cached = slices.get(name);
        try {
          if (described(cached) && cached.spec) return (await work(cached), true);
        } catch (error) {
          if (!ApiError.is(error, 404, 409)) throw error;
        }
        const live = await client.get(ResourceSlice, name, { signal });
        return described(live) && (await work(live), true);
      };

      const superseded = slices.get(report.key)?.metadata;
      if (superseded?.uid === head.uid && superseded.generation! > report.revision) continue;
      for (const part of targets.slice(0, -1)) await onSlice(part, (slice) => store(report, part, slice, false));
      if (!(await onSlice(head, (slice) => store(report, head, slice, true)))) continue;
      for (const target of targets) {
        if (target.annotations) await onSlice(target, (slice) => annotate(slice, target.annotations!));
      }
    }

    async function store(report: Report, { entries }: Target, slice: ResourceSlice, isHead: boolean): Promise<void> {
      const stored = summaryOf(slice);
      const summary = isHead
        ? summarise(report, stored, scheduler.now())
        : summarisePart(report, entries ?? [], stored, slice.metadata.generation!, scheduler.now());
      // Under Eno's CRD a part has no place for a summary, and needs none.
      const summarised =
        isDeepStrictEqual(stored, summary) || (!isHead && (!entries || stored.observedGeneration === undefined));
      let budget =
        report.errors.length > 0 ? sliceBytes - sizeOf(slice.spec) - bytesPerState * (entries?.length ?? 0) : 0;
      for (;;) {
        const resources = entries ? resourceStates(report, entries, budget) : slice.status?.resources;
        if (summarised && isDeepStrictEqual(resources, slice.status?.resources)) return;
        try {
          const written = await put(slice, { resources, ...summary });
          return isHead ? await annotate(written, summaryAnnotations(written, summary)) : undefined;
        } catch (error) {
          if (!isTooLarge(error) || budget < 1024) throw error;
          budget /= 4;
        }
      }
    }

    /** The whole status in one request. The UID and the version guard against a slice that is stale or made again. */
    function put({ apiVersion, kind, metadata }: ResourceSlice, status: SliceStatus): Promise<ResourceSlice> {
      const { name, namespace, uid, resourceVersion } = metadata;
      const slice = { apiVersion, kind, metadata: { name, namespace, uid, resourceVersion }, spec: undefined, status };
      return client.update<ResourceSlice>(slice, { subresource: 'status', signal });
    }

    async function annotate({ metadata }: ResourceSlice, annotations: Record<string, string | null>): Promise<void> {
      if (Object.entries(annotations).every(([name, value]) => (metadata.annotations?.[name] ?? null) === value))
        return;
      await client.patch(
        ResourceSlice,
        metadata,
        { metadata: { resourceVersion: metadata.resourceVersion, annotations } },
        { signal },
      );
    }
  });
}

/** The reply to a status write shows whether the CRD has kept the summary. If it has, no annotation is needed. */
function summaryAnnotations(written: ResourceSlice, summary: Summary): Record<string, string | null> {
  const pruned = written.status?.observedGeneration === undefined;
  const ready = pruned && readState({ ...written, status: summary }).ready;
  return {
    [recordAnnotations.status]: pruned ? JSON.stringify(summary) : null,
    [recordAnnotations.ready]: ready ? String(summary.observedGeneration) : null,
  };
}

function isTooLarge(error: unknown): boolean {
  return ApiError.is(error, 413) || (ApiError.is(error, 500) && /too large|ResourceExhausted/.test(error.message));
}
