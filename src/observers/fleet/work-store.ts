import type { AgentStore, HeldStatus, ManifestBundleStatus } from '../../cloudevents/index.js';
import { ApiError, keyOf, KindNotServedError, kindOf } from '../../index.js';
import type { Cache, Client, Index, KubeObject, ObjectName } from '../../index.js';
import { loadCel } from '../../slices/cel.js';
import { workOf } from '../../slices/fleet/local-slice.js';
import { watchedIn, workStatus } from '../../slices/fleet/work-status.js';
import { headKeyOf, isPart, listedIn } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { pluralsOf } from './known-kinds.js';

/** An agent's bundles, each kept as a slice in one namespace. The slice graph applies them like any others. */
export class WorkStore implements AgentStore<ManifestBundleStatus> {
  readonly #byId: Index<ResourceSlice>;
  readonly #partsByHead: Index<ResourceSlice>;

  constructor(
    private readonly client: Client,
    private readonly cache: Cache<ResourceSlice>,
  ) {
    this.#byId = cache.index((slice) => workOf(slice)?.id);
    this.#partsByHead = cache.index((slice) => (isPart(slice) ? headKeyOf(slice) : undefined));
  }

  get name(): string {
    return this.cache.name;
  }

  get synced(): boolean {
    return this.cache.synced;
  }

  get whenSynced(): Promise<void> {
    return this.cache.whenSynced;
  }

  list(): { id: string; version: number }[] {
    return this.cache.list().flatMap((slice) => workOf(slice) ?? []);
  }

  find(id: string): { version: number } | undefined {
    const slice = this.slice(id);
    return slice && workOf(slice);
  }

  slice(id: string): ResourceSlice | undefined {
    return this.#byId.get(id)[0];
  }

  partsOf(head: ObjectName): ResourceSlice[] {
    return this.#partsByHead.get(keyOf(head)).filter(({ metadata }) => !metadata.deletionTimestamp);
  }

  isTerminating(name: ObjectName): boolean {
    return this.cache.get(name)?.metadata.deletionTimestamp !== undefined;
  }

  /** The resources whose status depends on a slice: its own, and for a head, its parts'. */
  affectedBy(slice: ResourceSlice): string[] {
    return [slice, ...(isPart(slice) ? [] : this.#partsByHead.get(headKeyOf(slice)))].flatMap(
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
    const pluralOf = await pluralsOf(
      this.client,
      listedIn(slice).map(({ object }) => object),
    );
    // As the executer, so that feedback shows nothing that it could not read itself.
    const reader = work.user ? this.client.as(work.user) : this.client;
    const live = new Map<number, KubeObject | undefined>();
    for (const { index, object } of watchedIn(slice, work, pluralOf)) {
      await reader
        .get(kindOf(object!), object!.metadata, { signal })
        .then((found) => live.set(index, found), ignoreRefusal);
    }
    const compile = work.configs?.some(({ conditionRules }) => conditionRules?.length)
      ? await loadCel('object')
      : undefined;
    const { version, source, metadata } = work;
    return { version, source, metadata, status: workStatus(slice, work, { head, pluralOf, live, compile }) };
  }
}

/** An object that cannot be read has no feedback, and the rest of the status still goes. */
function ignoreRefusal(error: unknown): void {
  if (!ApiError.is(error, 403) && !(error instanceof KindNotServedError)) throw error;
}
