import { filter, interval, Subscription, type SchedulerLike } from 'rxjs';
import { lowPriority } from '../graph/context.js';
import { Source } from '../graph/source.js';
import { longestTimer, sleep, systemScheduler, type Backoff } from '../graph/time.js';
import type { Edge } from '../graph/vertex.js';
import { messageOf } from '../types/errors.js';
import { copyOf } from '../types/json.js';
import type { Kind } from '../types/kind.js';
import { namespacesIn } from '../types/namespace-list.js';
import { keyOf, parseKey, type KubeObject, type ObjectMeta } from '../types/object.js';
import { WritableCache, type Cache } from './cache.js';
import type { Client } from './client.js';
import { scopeOf } from './discovery.js';
import { ApiError } from './errors.js';
import type { Selection, WatchEvent } from './list-watch.js';
import { Mirror, type Change } from './mirror.js';
import { isTransient, reflect } from './reflector.js';
import { selects } from './selectors.js';
import { silenceFoundWithin } from './watch-duration.js';

export interface InformerOptions<T> extends Selection {
  /** Shrinks each object before it is cached. The name, namespace, UID and resource version always stay. */
  transform?: ((object: T) => T) | undefined;
  /** Keep `metadata.managedFields`, which is often half of an object. Default false. */
  managedFields?: boolean | undefined;
}

export interface InformerSettings {
  /** The wait after a failure, before up to 100% of jitter. Default 800 ms, doubling to 30 s. */
  backoff?: Backoff;
  scheduler?: SchedulerLike;
  /** Nothing is emitted until this resolves. A manager uses it to fill all of its caches first. */
  after?: Promise<void>;
}

/** One list and watch: of one namespace, or of all. */
interface Watch<T extends KubeObject> {
  readonly namespace: string | undefined;
  readonly mirror: Mirror<T>;
  readonly selects: (object: KubeObject) => boolean;
  readonly stop: AbortController;
  listed?: boolean;
  problem?: string | undefined;
  /** The last time at which it is known to have worked. */
  confirmedAt?: number;
}

/** After this many failures, other informers no longer wait for this one. */
const toleratedFailures = 3;

/** Mirrors the objects of one kind into a cache, and emits each change. It outlives every failure of the connection. */
export class Informer<T extends KubeObject> extends Source<Change<T>> {
  override readonly role = 'informer';
  override readonly reads: readonly Cache<T>[];
  readonly cache: Cache<T>;
  #settle!: () => void;
  /** Resolves when the cache has synced, the server has refused it or keeps failing, or the informer stops. */
  readonly settled = new Promise<void>((resolve) => (this.#settle = resolve));
  readonly #cache: WritableCache<T>;
  #watches: readonly Watch<T>[];
  readonly #scheduler: SchedulerLike;
  readonly #stop = new AbortController();
  readonly #subscriptions = new Subscription();
  #emitting = false;

  /** @internal */
  constructor(
    private readonly client: Client,
    readonly kind: Kind<T>,
    private readonly options: InformerOptions<T> = {},
    private readonly settings: InformerSettings = {},
  ) {
    super(nameOf(kind, options));
    this.cache = this.#cache = new WritableCache(this.name, (err, key) => this.#warn('An index failed', err, key));
    this.reads = [this.cache];
    this.#scheduler = settings.scheduler ?? systemScheduler;
    const namespaces = namespacesIn(options.namespace);
    this.#watches = namespaces.map((namespace) => {
      // An object with no namespace belongs to the first watch.
      const covers = (key: string): boolean => (parseKey(key).namespace ?? namespaces[0]) === namespace;
      const mirror = new Mirror(this.#cache, namespaces.length > 1 ? covers : undefined);
      return { namespace, mirror, selects: selects({ ...options, namespace }), stop: new AbortController() };
    });
  }

  override start(): void {
    const { backoff = { first: 800, max: 30_000 }, after } = this.settings;
    const ours = this.client.writes.pipe(filter(({ object }) => this.kind.matches(object)));
    this.#subscriptions.add(ours.subscribe(({ object, gone }) => this.#wrote(object as T, gone)));
    void Promise.all([this.cache.whenSynced, after]).then(() => this.#open());
    for (const watch of this.#watches) {
      const { namespace, mirror, stop } = watch;
      void reflect(
        this.client,
        this.kind,
        { ...this.options, namespace, backoff, scheduler: this.#scheduler, signal: stop.signal },
        {
          version: () => mirror.version,
          keep: (object) => this.#keep(object),
          listing: () => mirror.listing(),
          listed: ({ items, resourceVersion }) => this.#listed(watch, items, resourceVersion),
          event: (event) => this.#observe(mirror, event),
          problem: (error) => this.#reportProblem(watch, error),
        },
      );
    }
  }

  /** Emits every cached object again at this interval, as an update of low priority. It makes no request. */
  resyncEvery(milliseconds: number): this {
    const ticks = interval(Math.min(Math.max(1000, milliseconds), longestTimer), this.#scheduler);
    const resync = (): void => {
      for (const [key, object] of this.#emitting ? this.#cache.objects : []) {
        void this.announce({ type: 'updated', object, old: object }, { event: 'resync', key, priority: lowPriority });
      }
    };
    this.#subscriptions.add(ticks.subscribe(resync));
    return this;
  }

  /**
   * The cache shows this process's writes at once, so it may be ahead of the watch for some objects and not for others.
   * Resolves to true once the watch has delivered every write so far, or to false if that takes more than a second.
   */
  async caughtUp(): Promise<boolean> {
    const tests = this.#watches.map(({ mirror }) => mirror.trackOwnWrites());
    const isDelivered = (): boolean => tests.every((test) => test());
    for (let wait = 1; wait < 1000 && !isDelivered(); wait *= 2) await sleep(wait, this.#stop.signal, this.#scheduler);
    return isDelivered();
  }

  /** @internal For how many milliseconds the cache may have missed changes, while it has a `problem`. */
  unconfirmedFor(): number {
    const now = this.#scheduler.now();
    return Math.max(0, ...this.#watches.map(({ problem, confirmedAt = now }) => (problem ? now - confirmedAt : 0)));
  }

  override gauges(): Record<string, number> {
    return { objects: this.cache.size };
  }

  /** An edge that comes late gets the first list too, once the statement that wires it has ended. */
  protected override connected(edge: Edge): void {
    if (!this.#emitting) return;
    queueMicrotask(() => this.#replay(edge));
  }

  protected finish(): Promise<void> {
    this.#emitting = false;
    for (const stop of [this.#stop, ...this.#watches.map((watch) => watch.stop)]) stop.abort();
    this.#subscriptions.unsubscribe();
    this.#settle();
    return Promise.resolve();
  }

  #open(): void {
    this.#emitting = !this.#stop.signal.aborted;
    this.#replay();
  }

  #replay(only?: Edge): void {
    if (!this.#emitting) return;
    for (const [key, object] of this.#watches.flatMap(({ mirror }) => [...mirror.reported()])) {
      void this.announce({ type: 'added', object }, { event: 'listed', key, priority: lowPriority }, only);
    }
  }

  #listed(watch: Watch<T>, objects: T[], version: string): void {
    // Only discovery knows for sure that a kind has no namespaces, and it has answered by now.
    if (scopeOf(this.kind) === 'Cluster') {
      for (const { stop } of this.#watches.slice(1)) stop.abort();
      this.#watches = this.#watches.slice(0, 1);
    }
    for (const change of watch.mirror.replace(objects, version)) this.#report(keyOf(change.object.metadata), change);
    watch.listed = true;
    if (!this.#watches.every(({ listed }) => listed)) return;
    this.#cache.markSynced();
    this.#settle();
  }

  #observe(mirror: Mirror<T>, { type, object }: WatchEvent<T>): void {
    if (type === 'BOOKMARK') {
      return mirror.bookmark(object.metadata.resourceVersion);
    }
    const key = keyOf(object.metadata);
    for (const change of mirror.observe(key, this.#keep(object), type === 'DELETED')) this.#report(key, change);
  }

  #report(key: string, change: Change<T>): void {
    if (this.#emitting) void this.announce(change, { event: change.type, key });
  }

  #wrote(object: T, gone: boolean): void {
    const { apiVersion, kind, metadata } = object;
    const { mirror, selects } =
      this.#watches.find(({ namespace }) => namespace === metadata.namespace) ?? this.#watches[0]!;
    if (gone) return mirror.deleted(metadata);
    if (!selects(object)) return mirror.wrote(metadata, undefined);
    // A copy, since the writer holds the reply and may edit it.
    const copy = copyOf(this.options.metadataOnly ? ({ apiVersion, kind, metadata } as T) : object);
    mirror.wrote(metadata, this.#keep(copy));
  }

  /** An object that the transform cannot read is cached whole. */
  #keep(object: T): T {
    const { managedFields, transform } = this.options;
    if (!managedFields) object.metadata = withoutManagedFields(object.metadata);
    try {
      return transform ? keepingIdentity(object, transform) : object;
    } catch (error) {
      this.#warn('A transform failed', error, keyOf(object.metadata));
      return object;
    }
  }

  #reportProblem(watch: Watch<T>, error: unknown): void {
    // An expired version is routine, and the next list mends it.
    if (ApiError.is(error, 410)) return;
    const problem = error === undefined ? undefined : messageOf(error);
    const now = this.#scheduler.now();
    if (!problem) watch.confirmedAt = now;
    // A watch that has just failed was working until at most `silenceFoundWithin` ago, however long it has lasted.
    else if (!watch.problem) watch.confirmedAt = Math.max(watch.confirmedAt ?? now, now - silenceFoundWithin);
    if (problem && (++this.counters.errors >= toleratedFailures || !isTransient(error))) this.#settle();
    if (problem === watch.problem) return;
    watch.problem = problem;
    this.#cache.problem = this.#watches.find((each) => each.problem)?.problem;
    // A server that has just begun to serve a kind answers its first watch with 429.
    const level = ApiError.is(error, 429) ? 'debug' : 'warn';
    if (problem) this.log[level]({ vertex: this.id }, `Cannot watch ${this.name}, and will try again: ${problem}`);
    else this.log.debug({ vertex: this.id }, `Watching ${this.name} again`);
  }

  #warn(what: string, err: unknown, key: string): void {
    this.counters.errors++;
    this.log.warn({ vertex: this.id, key, err }, `${what}: ${messageOf(err)}`);
  }
}

/** A copy, because `delete` would turn the object into a hash table of several times the size. */
function withoutManagedFields({ managedFields, ...rest }: ObjectMeta): ObjectMeta {
  return rest;
}

/** A transform must not drop the name, UID or version: they tell an update from a repeat or a recreation. */
function keepingIdentity<T extends KubeObject>(object: T, transform: (object: T) => T): T {
  const { name, namespace, uid, resourceVersion } = object.metadata;
  const kept = transform(object);
  const left = kept.metadata as Partial<ObjectMeta> | undefined;
  const whole =
    left?.name === name && left.namespace === namespace && left.uid === uid && left.resourceVersion === resourceVersion;
  return whole ? kept : { ...kept, metadata: { ...left, name, namespace, uid, resourceVersion } };
}

function nameOf({ name }: Kind, { namespace, labelSelector, fieldSelector }: Selection): string {
  const filters = [namespace && `in ${namespace}`, labelSelector, fieldSelector].filter(Boolean);
  return filters.length > 0 ? `${name} (${filters.join(', ')})` : name;
}
