import { isDeepStrictEqual } from 'node:util';
import { ApiError, observer, parseKey, type Batch, type Cache, type Manager, type Observer } from '../../index.js';
import { recordAnnotations } from '../../slices/names.js';
import { sizeOf } from '../../slices/pack.js';
import { readState, summaryOf, type Summary } from '../../slices/state.js';
import { outlineOf, resourceStates, summarise, summarisePart, type Outline, type Report } from '../../slices/status.js';
import { ResourceSlice, type SliceStatus } from '../../types/resource-slice.js';

type Target = Outline['slices'][number];
type Annotations = Record<string, string | null>;

/** etcd takes 1.5 MiB. This leaves room for metadata and conditions. */
const sliceBytes = 1480 * 1024;
const bytesPerState = 64;

export function statusWriter(manager: Manager, slices: Cache<ResourceSlice>): Observer<Batch<Report>> {
  return observer<Batch<Report>>('write slice status', async ({ updates }, { signal }) => {
    for (const report of updates.values()) await new StatusWrite(manager, slices, report, signal).perform();
  });
}

/** Stores one snapshot, wherever it differs from what is stored. */
class StatusWrite {
  readonly #targets: readonly Target[];
  readonly #head: Target;

  constructor(
    private readonly manager: Manager,
    private readonly slices: Cache<ResourceSlice>,
    private readonly report: Report,
    private readonly signal: AbortSignal,
  ) {
    this.#targets = outlineOf(report)!.slices;
    this.#head = this.#targets.at(-1)!;
  }

  /** The head comes last, so that a head that is ready has parts that say so. */
  async perform(): Promise<void> {
    const { uid, generation = 0 } = this.slices.get(this.report.key)?.metadata ?? {};
    if (uid === this.#head.uid && generation > this.report.revision) return;
    for (const target of this.#targets) {
      const found = await this.#on(target, (slice) => this.#store(target, slice));
      if (!found && target === this.#head) return;
    }
    for (const target of this.#targets) {
      const { annotations } = target;
      if (annotations) await this.#on(target, (slice) => this.#annotate(slice, annotations));
    }
  }

  /** Works on a slice, if it is still the one that the snapshot describes. The server settles a miss or a conflict. */
  async #on(target: Target, work: (slice: ResourceSlice) => Promise<void>): Promise<boolean> {
    const name = { ...parseKey(this.report.key), name: target.name };
    const isDescribed = (slice: ResourceSlice | undefined): slice is ResourceSlice =>
      slice?.metadata.uid === target.uid &&
      (target !== this.#head || slice.metadata.generation === this.report.revision);

    const cached = this.slices.get(name);
    if (isDescribed(cached) && cached.spec) {
      try {
        await work(cached);
        return true;
      } catch (error) {
        if (!ApiError.is(error, 404, 409)) throw error;
      }
    }
    const live = await this.manager.client.get(ResourceSlice, name, { signal: this.signal });
    if (isDescribed(live)) await work(live);
    return isDescribed(live);
  }

  async #store(target: Target, slice: ResourceSlice): Promise<void> {
    const { report } = this;
    const { entries } = target;
    const isHead = target === this.#head;
    const now = this.manager.scheduler.now();
    const stored = summaryOf(slice);
    const summary = isHead
      ? summarise(report, stored, now)
      : summarisePart(report, entries, stored, slice.metadata.generation!, now);
    // Under Eno's CRD a part has no place for a summary, and needs none.
    const summarised = isDeepStrictEqual(stored, summary) || (!isHead && stored.observedGeneration === undefined);

    const room = report.errors.length > 0 ? sliceBytes - sizeOf(slice.spec) - bytesPerState * entries.length : 0;
    for (let budget = room; ; budget /= 4) {
      const resources = resourceStates(report, entries, budget);
      if (summarised && isDeepStrictEqual(resources, slice.status?.resources)) return;
      try {
        const written = await this.#put(slice, { resources, ...summary });
        return isHead ? await this.#annotate(written, summaryAnnotations(written, summary)) : undefined;
      } catch (error) {
        if (!isTooLarge(error) || budget < 1024) throw error;
      }
    }
  }

  /**
   * The whole status in one request. The UID and the version guard against a slice that is stale or made again. The
   * server takes any label or annotation that is left out away from its field manager, who can then no longer remove it.
   */
  #put({ apiVersion, kind, metadata }: ResourceSlice, status: SliceStatus): Promise<ResourceSlice> {
    const slice = { apiVersion, kind, metadata, spec: undefined, status };
    return this.manager.client.update<ResourceSlice>(slice, { subresource: 'status', signal: this.signal });
  }

  async #annotate({ metadata }: ResourceSlice, annotations: Annotations): Promise<void> {
    if (Object.entries(annotations).every(([name, value]) => (metadata.annotations?.[name] ?? null) === value)) return;
    const patch = { metadata: { resourceVersion: metadata.resourceVersion, annotations } };
    await this.manager.client.patch(ResourceSlice, metadata, patch, { signal: this.signal });
  }
}

/** The reply to a status write shows whether the CRD has kept the summary. If it has, no annotation is needed. */
function summaryAnnotations(written: ResourceSlice, summary: Summary): Annotations {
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
