import type { AgentStore, HeldStatus, ManifestBundleStatus } from '../../cloudevents/index.js';
import { ApiError, KindNotServedError, kindOf } from '../../index.js';
import type { Cache, Client, KubeObject } from '../../index.js';
import { loadCel } from '../../slices/cel.js';
import { workOf } from './rules/local-slice.js';
import { watchedIn, workStatus } from './rules/work-status.js';
import { headKeyOf, isPart, listedIn } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { knownKinds } from '../fleet/kinds.js';
import { SliceStore } from '../fleet/slice-store.js';

/** An agent's bundles, each kept as a slice in one namespace. The slice graph applies them like any others. */
export class WorkStore extends SliceStore implements AgentStore<ManifestBundleStatus> {
  constructor(
    private readonly client: Client,
    cache: Cache<ResourceSlice>,
  ) {
    super(cache, (slice) => workOf(slice)?.id);
  }

  list(): { id: string; version: number }[] {
    return this.cache.list().flatMap((slice) => workOf(slice) ?? []);
  }

  find(id: string): { version: number } | undefined {
    const slice = this.slice(id);
    return slice && workOf(slice);
  }

  get isEmpty(): boolean {
    return this.cache.size === 0;
  }

  /** The resources whose status depends on a slice: its own, and for a head, its parts'. */
  affectedBy(slice: ResourceSlice): string[] {
    return [slice, ...(isPart(slice) ? [] : this.setAt(headKeyOf(slice)).parts)].flatMap(
      (one) => workOf(one)?.id ?? [],
    );
  }

  /** The resources whose status holds values that are read from their objects. */
  polled(): string[] {
    const works = this.cache.synced ? this.cache.list().map(workOf) : [];
    return works.flatMap((work) => (work?.configs?.length ? work.id : []));
  }

  async read(id: string, signal: AbortSignal): Promise<HeldStatus<ManifestBundleStatus> | undefined> {
    const slice = this.slice(id);
    if (!slice) return undefined;
    const work = workOf(slice)!;
    const head = this.cache.get(headKeyOf(slice));
    const objects = listedIn(slice).flatMap(({ object }) => object ?? []);
    const kinds = await knownKinds({ discover: (kind) => this.client.discover(kind).catch(ignoreUnreadable) }, objects);
    // As the executer, so that feedback shows nothing that it could not read itself.
    const reader = work.user ? this.client.as(work.user) : this.client;
    const live = new Map<number, KubeObject | undefined>();
    for (const { index, object } of watchedIn(slice, work, kinds)) {
      await reader
        .get(kindOf(object!), object!.metadata, { signal })
        .then((found) => live.set(index, found), ignoreUnreadable);
    }
    const compile = work.configs?.some(({ conditionRules }) => conditionRules?.length)
      ? await loadCel('object')
      : undefined;
    const { version, source, metadata } = work;
    return { version, source, metadata, status: workStatus(slice, work, { head, kinds, live, compile }) };
  }
}

/** An object that is forbidden, or whose API is down or absent, has no feedback. The rest of the status still goes. */
function ignoreUnreadable(error: unknown): undefined {
  if (!ApiError.is(error, 403, 503) && !(error instanceof KindNotServedError)) throw error;
}
