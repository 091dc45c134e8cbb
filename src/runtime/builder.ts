import { filter, type OperatorFunction, type SchedulerLike } from 'rxjs';
import { CacheLookup } from '../graph/cache-lookup.js';
import { observer, type Handler } from '../graph/observer.js';
import type { Output } from '../graph/vertex.js';
import { RetryQueue, type RetryQueueOptions } from '../graph/retry-queue.js';
import type { Client } from '../kube/client.js';
import { hasFinalizer } from '../kube/finalizers.js';
import type { Informer, InformerOptions } from '../kube/informer.js';
import type { Change } from '../kube/mirror.js';
import { intentChanged, toKey, toKeys, toOwnerKey, type Predicate } from '../kube/predicates.js';
import type { Kind } from '../types/kind.js';
import type { KubeObject, MetadataOf } from '../types/object.js';
import { Finalizer } from './finalizer.js';
import type { Permissions, Verb } from './install/rbac.js';

export type ControllerOptions = Omit<RetryQueueOptions, 'scheduler'>;

export interface WatchOptions<T> extends InformerOptions<T> {
  /** Which changes start a run. For the controller's own kind the default is `intentChanged()`; for others, all. */
  when?: Predicate<T>;
}

export type KeysOf<T> = (value: T) => string | readonly string[] | undefined;

/** What the builder needs of a manager. */
interface BuilderHost {
  readonly client: Client;
  readonly scheduler: SchedulerLike;
  readonly permissions: Permissions;
  informer<T extends KubeObject>(kind: Kind<T>, options?: InformerOptions<T>): Informer<T>;
  permit(kind: Kind, verbs: readonly Verb[], subresource?: string): void;
}

export class ControllerBuilder {
  /** @internal */
  constructor(
    private readonly manager: BuilderHost,
    private readonly name: string,
    private readonly options: ControllerOptions,
    private readonly selector: string | undefined,
  ) {}

  /** The kind to reconcile. */
  for<T extends KubeObject>(
    kind: Kind<T>,
    options: WatchOptions<MetadataOf<T>> & { metadataOnly: true },
  ): Controller<MetadataOf<T>>;
  for<T extends KubeObject>(kind: Kind<T>, options?: WatchOptions<T>): Controller<T>;
  for<T extends KubeObject>(
    kind: Kind<T>,
    { when = intentChanged<T>(), ...selection }: WatchOptions<T> = {},
  ): Controller<T> {
    const { manager } = this;
    const labelSelector = [selection.labelSelector, this.selector].filter(Boolean).join();
    const informer = manager.informer(kind, { ...selection, labelSelector });
    const queue = informer.to(
      new RetryQueue(this.name, { ...this.options, scheduler: manager.scheduler }),
      when,
      toKey<T>(),
    );
    manager.permissions.reconcilesClusterScoped ||= kind.scope === 'Cluster';
    manager.permit(kind, ['patch', 'update']);
    manager.permit(kind, ['patch', 'update'], 'status');
    return new Controller(manager, informer, queue, queue.to(new CacheLookup(informer.cache, `${this.name} lookup`)));
  }
}

/** A controller that is being wired. It is an ordinary graph, so `informer`, `queue` and `lookup` take further edges. */
export class Controller<T extends KubeObject> {
  #objects: Output<T>;

  /** @internal */
  constructor(
    private readonly manager: BuilderHost,
    readonly informer: Informer<T>,
    readonly queue: RetryQueue,
    readonly lookup: CacheLookup<T>,
  ) {
    this.#objects = lookup;
  }

  /** A change to an object of this kind runs its controlling owner. */
  owns<Owned extends KubeObject>(
    kind: Kind<Owned>,
    options: WatchOptions<MetadataOf<Owned>> & { metadataOnly: true },
  ): this;
  owns<Owned extends KubeObject>(kind: Kind<Owned>, options?: WatchOptions<Owned>): this;
  owns<Owned extends KubeObject>(kind: Kind<Owned>, options: WatchOptions<Owned> = {}): this {
    // Some clusters ask this of whoever sets `blockOwnerDeletion`.
    this.manager.permit(this.informer.kind, ['update'], 'finalizers');
    this.manager.permit(kind, ['create', 'update', 'patch', 'delete']);
    return this.#follow(kind, options, toOwnerKey(this.informer.kind));
  }

  /** A change to an object of this kind runs the keys that `keysOf` gives for it. */
  watches<Other extends KubeObject>(
    kind: Kind<Other>,
    keysOf: KeysOf<MetadataOf<Other>>,
    options: WatchOptions<MetadataOf<Other>> & { metadataOnly: true },
  ): this;
  watches<Other extends KubeObject>(kind: Kind<Other>, keysOf: KeysOf<Other>, options?: WatchOptions<Other>): this;
  /** Each key from this source runs. */
  watches(keys: Output<string>): this;
  watches<Other extends KubeObject>(what: Kind<Other> | Output<string>, keysOf?: KeysOf<Other>, options = {}): this {
    if ('apiVersion' in what) return this.#follow(what, options, toKeys(keysOf!));
    what.to(this.queue);
    return this;
  }

  /** Puts this finalizer on each object before it is reconciled. A deletion calls `cleanUp` instead, until that is done. */
  finalizer(name: string, cleanUp: Handler<T>): this {
    if (this.#objects !== this.lookup) throw new Error(`The controller ${this.queue.name} has a finalizer already.`);
    const itself = { objectOf: (object: T) => object, withObject: (_: T, object: KubeObject) => object as T };
    const finalizer = this.#objects.to(new Finalizer<T>(this.manager.client, name, itself));
    finalizer.deleting.to(observer(`${this.queue.name} clean-up`, cleanUp));
    this.#objects = finalizer;
    // Someone else's update can strip the finalizer, and the default predicate ignores changes to finalizers.
    const stripped = (change: Change<T>): boolean =>
      change.type === 'updated' && hasFinalizer(change.old, name) && !hasFinalizer(change.object, name);
    this.informer.to(this.queue, filter(stripped), toKey<T>());
    return this;
  }

  /** Called with the key of an object that no longer exists. Unlike a finalizer, it misses deletions during downtime. */
  gone(handler: Handler<string>): this {
    this.lookup.missing.to(observer(`${this.queue.name} gone`, handler));
    return this;
  }

  /** Ends the wiring. The handler gets the object as it is when the run starts. */
  reconcile(handler: Handler<T>): Pick<this, 'informer' | 'queue' | 'lookup'> {
    this.#objects.to(observer(`${this.queue.name} reconciler`, handler));
    return this;
  }

  #follow<Other extends KubeObject>(
    kind: Kind<Other>,
    { when, ...selection }: WatchOptions<Other>,
    keys: OperatorFunction<Change<Other>, string>,
  ): this {
    const informer = this.manager.informer(kind, selection);
    if (when) informer.to(this.queue, when, keys);
    else informer.to(this.queue, keys);
    return this;
  }
}
