import { filter, firstValueFrom, interval, race, ReplaySubject } from 'rxjs';
import {
  ApiError,
  keyOf,
  kind as declareKind,
  type Change,
  type Index,
  type Informer,
  type Kind,
  type KubeObject,
  type Manager,
} from '../../index.js';
import { condense, type Applied } from '../../slices/drift.js';
import { setLabel } from '../../slices/names.js';
import { kindFromId, kindIdOf } from '../../slices/plan.js';
import { recordedKinds } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';

/** A kind that is being watched. */
export interface Watched {
  /** In another version than the one asked for, if only that is served. */
  kind: Kind<Applied>;
  namespaced: boolean;
  informer: Informer<Applied>;
  /** By the id of the set in their label. */
  bySet: Index<Applied>;
}

/** Undefined for a kind that is served in no version, which therefore has no objects. An error leaves that open. */
export type Watch = Watched | Error | undefined;

/** One informer for each kind that some set uses, on the objects that carry a set's label. */
export class AppliedObjects {
  readonly #watched = new Map<string, Watched & { sets: Set<string> }>();
  /** When the manager stopped its informers. From then on the caches stand still, and no new one fills. */
  stoppedAt: number | undefined;
  readonly #stopped = new ReplaySubject<void>();

  constructor(
    private readonly manager: Manager,
    slices: Informer<ResourceSlice>,
    private readonly connect: (informer: Informer<Applied>) => void,
  ) {
    slices.subscribe({
      next: (change) => this.#keepWarm(change),
      complete: () => {
        this.stoppedAt = manager.scheduler.now();
        this.#stopped.next();
      },
    });
  }

  /** Has these kinds, and no others, watched for a set. Resolves when each has synced or has failed to. */
  async watch(set: string, kindIds: Iterable<string>): Promise<Map<string, Watch>> {
    const watching = [...kindIds].map(
      async (id) => [id, await this.#watch(set, id).catch((error: Error) => error)] as const,
    );
    const watches = new Map<string, Watch>(await Promise.all(watching));
    this.release(set, [...watches.values()]);
    return watches;
  }

  release(set: string, except: readonly Watch[] = []): void {
    for (const [id, watched] of this.#watched) {
      if (except.includes(watched) || !watched.sets.delete(set) || watched.sets.size > 0) continue;
      this.#watched.delete(id);
      void this.manager.release(watched.informer);
    }
  }

  /** The live state of an object that some set has applied, if its kind is being watched. */
  get(object: KubeObject): Applied | undefined {
    const watched = this.#watched.get(kindIdOf(object));
    if (!watched?.informer.cache.synced) return undefined;
    return watched.informer.cache.get(watched.namespaced ? object.metadata : object.metadata.name);
  }

  async #watch(set: string, kindId: string): Promise<Watch> {
    const served = await this.#discover(kindFromId(kindId) as Kind<Applied>);
    if (!served) return undefined;
    const id = kindIdOf(served.kind);
    const watched = this.#watched.get(id) ?? { ...served, ...this.#start(served.kind), sets: new Set<string>() };
    this.#watched.set(id, watched);
    watched.sets.add(set);

    const { cache, settled } = watched.informer;
    // A failure that may pass, such as throttling, does not settle an informer. It gets a few seconds to pass.
    const troubled = interval(5000, this.manager.scheduler).pipe(filter(() => cache.problem !== undefined));
    if (!cache.synced) await firstValueFrom(race(settled, this.#stopped, troubled));
    return cache.synced ? watched : new Error(`Weir cannot watch ${served.kind.name}: ${cache.problem}`);
  }

  /** No run starts on a standby, so this fills the caches that its first runs will read. */
  #keepWarm({ type, object }: Change<ResourceSlice>): void {
    if (this.manager.leading) return;
    if (type === 'deleted') this.release(keyOf(object.metadata));
    else void this.watch(keyOf(object.metadata), recordedKinds(object));
  }

  #start(kind: Kind<Applied>): Pick<Watched, 'informer' | 'bySet'> {
    // A set's objects may be in any namespace, whichever one its slices are read from.
    const informer = this.manager.informer(kind, {
      namespace: '',
      labelSelector: setLabel,
      managedFields: true,
      transform: condense,
    });
    this.connect(informer);
    return { informer, bySet: informer.cache.index(({ metadata }) => metadata.labels?.[setLabel]) };
  }

  /** An object outlives the version that it was written in, so any other version will do to find it. */
  async #discover(wanted: Kind<Applied>): Promise<Pick<Watched, 'kind' | 'namespaced'> | undefined> {
    const { client } = this.manager;
    const exact = await client.discover(wanted);
    if (exact) return { kind: wanted, namespaced: exact.namespaced };
    for (const version of await this.#versionsOf(wanted.group)) {
      const kind = declareKind<Applied>({ ...wanted, version });
      const resource = version === wanted.version ? undefined : await client.discover(kind);
      if (resource) return { kind, namespaced: resource.namespaced };
    }
    return undefined;
  }

  async #versionsOf(group: string): Promise<string[]> {
    if (!group) return ['v1'];
    try {
      const path = `/apis/${encodeURIComponent(group)}`;
      const { versions } = await this.manager.client.request<{ versions: { version: string }[] }>({ path });
      return versions.map(({ version }) => version);
    } catch (error) {
      if (ApiError.is(error, 404)) return [];
      throw error;
    }
  }
}
