import { filter, firstValueFrom, interval, race, ReplaySubject } from 'rxjs';
import {
  ApiError,
  Job,
  keyOf,
  kind as declareKind,
  type Change,
  type Index,
  type Informer,
  type Kind,
  type KubeObject,
  type Manager,
  type ObjectName,
} from '../../index.js';
import { jobPhaseOf } from './rules/jobs.js';
import { condense, type Applied } from './rules/managed-fields.js';
import type { ServedKind, WatchedKind } from './set-run.js';
import { identityOf, kindFromId, kindIdOf } from '../../slices/identity.js';
import { markOf } from '../../slices/mark.js';
import { setLabel } from '../../slices/names.js';
import { recordedKinds } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';

interface Watch {
  readonly informer: Informer<Applied>;
  /** By the id of the set in their label. */
  readonly bySet: Index<Applied>;
  /** The keys of the sets that use it. */
  readonly sets: Set<string>;
}

export function isServed(kind: WatchedKind): kind is ServedKind {
  return kind !== undefined && !(kind instanceof Error);
}

/** One informer for each kind that some set uses, on the objects that carry a set's label. */
export class AppliedObjects {
  readonly #watched = new Map<string, Watch>();
  /** By set and identity: the last state of each Job that has gone, since that tells whether it had finished. */
  readonly #deletedJobs = new Map<string, Map<string, Applied>>();
  /** When the manager stopped its informers. From then on the caches stand still, and no new one fills. */
  stoppedAt: number | undefined;
  readonly #stopped = new ReplaySubject<void>();

  constructor(
    private readonly manager: Manager,
    private readonly slices: Informer<ResourceSlice>,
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

  /** Watches exactly these kinds for a set. Resolves when each has synced or has failed to. */
  async watch(set: string, kindIds: Iterable<string>): Promise<Map<string, WatchedKind>> {
    const watching = [...kindIds].map(
      async (id) => [id, await this.#watch(set, id).catch((error: Error) => error)] as const,
    );
    const kinds = new Map<string, WatchedKind>(await Promise.all(watching));
    const inUse = [...kinds.values()].flatMap((served) => (isServed(served) ? kindIdOf(served.kind) : []));
    this.#releaseKinds(set, inUse);
    return kinds;
  }

  release(set: string): void {
    this.#releaseKinds(set, []);
    this.#deletedJobs.delete(set);
  }

  get({ kind }: ServedKind, name: ObjectName): Applied | undefined {
    return this.#watched.get(kindIdOf(kind))?.informer.cache.get(name);
  }

  /** The objects that carry a set's label. */
  labelled({ kind }: ServedKind, setId: string): Applied[] {
    return this.#watched.get(kindIdOf(kind))?.bySet.get(setId) ?? [];
  }

  /** Also forgets the set's deleted Jobs that it no longer lists. */
  deletedJobs(set: string, listed: ReadonlySet<string>): ReadonlyMap<string, KubeObject> {
    const jobs = this.#deletedJobs.get(set) ?? new Map<string, Applied>();
    for (const id of jobs.keys()) if (!listed.has(id)) jobs.delete(id);
    return jobs;
  }

  #releaseKinds(set: string, except: readonly string[]): void {
    for (const [id, { sets, informer }] of this.#watched) {
      if (except.includes(id) || !sets.delete(set) || sets.size > 0) continue;
      this.#watched.delete(id);
      void this.manager.release(informer);
    }
  }

  async #watch(set: string, kindId: string): Promise<WatchedKind> {
    const served = await this.#discover(kindFromId(kindId));
    if (!served) return undefined;
    const id = kindIdOf(served.kind);
    const watched = this.#watched.get(id) ?? this.#start(served.kind as Kind<Applied>);
    this.#watched.set(id, watched);
    watched.sets.add(set);

    const { cache, settled } = watched.informer;
    // An informer does not settle on a transient failure, such as throttling, so the wait ends if one lasts a few
    // seconds.
    const failing = interval(5000, this.manager.scheduler).pipe(filter(() => cache.problem !== undefined));
    if (!cache.synced) await firstValueFrom(race(settled, this.#stopped, failing));
    return cache.synced ? served : new Error(`Weir cannot watch ${served.kind.name}: ${cache.problem}`);
  }

  /** No run starts on a standby, so this fills the caches that its first runs will read. */
  #keepWarm({ type, object }: Change<ResourceSlice>): void {
    if (this.manager.leading) return;
    const key = keyOf(object.metadata);
    if (type === 'deleted') return this.release(key);
    // The head may be deleted while its kinds are being discovered.
    void this.watch(key, recordedKinds(object)).then(() => {
      if (!this.slices.cache.get(key)) this.release(key);
    });
  }

  #start(kind: Kind<Applied>): Watch {
    // A set's objects may be in any namespace, whichever one its slices are read from.
    const informer = this.manager.informer(kind, {
      namespace: '',
      labelSelector: setLabel,
      managedFields: true,
      transform: condense,
    });
    if (kind.name === Job.name) informer.subscribe((change) => this.#noteJob(change));
    this.connect(informer);
    return { informer, bySet: informer.cache.index(({ metadata }) => metadata.labels?.[setLabel]), sets: new Set() };
  }

  /** Remembers a deleted Job's last state. If the watch missed the deletion, that state is stale and is not kept. */
  #noteJob(change: Change<Applied>): void {
    const set = jobPhaseOf(change.object) && markOf(change.object)?.set;
    if (!set) return;
    const jobs = this.#deletedJobs.get(set) ?? new Map<string, Applied>();
    if (change.type !== 'deleted' || change.stale) jobs.delete(identityOf(change.object));
    else this.#deletedJobs.set(set, jobs.set(identityOf(change.object), change.object));
  }

  /** An object outlives the version that it was written in, so any other version will do to find it. */
  async #discover(wanted: Kind): Promise<ServedKind | undefined> {
    const { client } = this.manager;
    const exact = await client.discover(wanted);
    if (exact) return { kind: wanted, namespaced: exact.namespaced };
    for (const version of await this.#versionsOf(wanted.group)) {
      const kind = declareKind({ ...wanted, version });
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
