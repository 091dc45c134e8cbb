import { filter, Subject, takeUntil, fromEvent, NEVER, type SchedulerLike } from 'rxjs';
import { sleep, systemScheduler } from '../graph/time.js';
import { Client, type CallOptions, type DeleteOptions, type WriteOptions } from '../kube/client.js';
import type { Request } from '../kube/exchange.js';
import type { Resource } from '../kube/discovery.js';
import type { Listed, Selection, WatchEvent, WatchOptions } from '../kube/list-watch.js';
import { selects } from '../kube/selectors.js';
import type { ClientWrite } from '../kube/write-request.js';
import * as builtin from '../types/builtin.js';
import type { Kind } from '../types/kind.js';
import { keyOf, type KubeObject, type ObjectName } from '../types/object.js';

export interface RecordedWrite {
  readonly verb: 'create' | 'update' | 'patch' | 'apply' | 'setStatus' | 'delete';
  /** Such as `Deployment`. */
  readonly kind: string;
  /** `namespace/name`. For a creation with `generateName`, the name is that prefix. */
  readonly key: string;
  /** The object, the patch or the status, as JSON. */
  readonly body?: unknown;
  readonly subresource?: string;
  readonly dryRun?: boolean;
  /** Whom it impersonated. */
  readonly user?: string;
}

export interface RecordingOptions {
  scheduler?: SchedulerLike;
  /** Milliseconds that each write takes. Default 0. */
  latency?: number;
  /** Called for each write once it is recorded. What it throws or returns is the write's failure. */
  refuse?: (write: RecordedWrite) => Error | undefined;
}

const asJson = <T>(value: T): T => JSON.parse(JSON.stringify(value)) as T;
const idOf = ({ apiVersion, kind }: Pick<KubeObject, 'apiVersion' | 'kind'>, name: ObjectName): string =>
  `${apiVersion} ${kind} ${keyOf(name)}`;

/**
 * A client for tests with no cluster. It answers reads, and a manager's informers, from the objects that it is given,
 * and records writes. It does not imitate the API server: a write changes no object, and nothing is defaulted or checked.
 */
export class RecordingClient extends Client {
  readonly recorded: RecordedWrite[] = [];
  /** When each of those was made, on the scheduler. */
  readonly times: number[] = [];
  readonly #objects = new Map<string, KubeObject>();
  readonly #changes = new Subject<WatchEvent<KubeObject>>();
  #version = 0;
  /** The client that this one was derived from, which holds the objects and the record. */
  #root: RecordingClient = this;
  #user: string | undefined;
  #guard: (() => void) | undefined;

  constructor(
    objects: readonly KubeObject[] = [],
    private readonly options: RecordingOptions = {},
  ) {
    super();
    for (const object of objects) this.set(object);
  }

  /** Adds or replaces an object, and tells the informers. It gets a UID if it has none, so that it can be an owner. */
  set<T extends KubeObject>(given: T): T {
    const [root, id] = [this.#root, idOf(given, given.metadata)];
    const old = root.#objects.get(id);
    const resourceVersion = String(++root.#version);
    const object = asJson({
      ...given,
      metadata: { uid: old?.metadata.uid ?? `uid-${resourceVersion}`, ...given.metadata, resourceVersion },
    });
    root.#objects.set(id, object);
    root.#changes.next({ type: old ? 'MODIFIED' : 'ADDED', object });
    return asJson(object);
  }

  /** Takes an object away, and tells the informers. */
  remove(given: KubeObject): void {
    const [root, id] = [this.#root, idOf(given, given.metadata)];
    const old = root.#objects.get(id);
    if (!old) throw new Error(`The client was not given ${id}.`);
    root.#objects.delete(id);
    root.#changes.next({
      type: 'DELETED',
      object: { ...old, metadata: { ...old.metadata, resourceVersion: String(++root.#version) } },
    });
  }

  override as(user: string): Client {
    return this.#derive(user, this.#guard);
  }

  /** @internal */
  override guarded(guard: () => void): Client {
    return this.#derive(this.#user, guard);
  }

  override defaultNamespace(): Promise<string> {
    return Promise.resolve('default');
  }

  /** Every kind is served. One has no namespaces if it is declared so, is such a built-in, or has such an object here. */
  override discover(kind: Kind): Promise<Resource> {
    const isClusterScoped =
      [kind, ...Object.values(builtin)].some(({ name, scope }) => name === kind.name && scope === 'Cluster') ||
      [...this.#root.#objects.values()].some((object) => kind.matches(object) && !object.metadata.namespace);
    const verbs = ['create', 'delete', 'get', 'list', 'patch', 'update', 'watch'];
    return Promise.resolve({ plural: kind.plural, namespaced: !isClusterScoped, verbs });
  }

  override request<T>({ method = 'GET', path }: Request): Promise<T> {
    return Promise.reject(
      new Error(`A RecordingClient cannot answer ${method} ${path}. Test that against a ControlPlane.`),
    );
  }

  override get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): Promise<T | undefined> {
    return Promise.resolve(this.#find(kind, name));
  }

  /** @internal */
  override listAt<T extends KubeObject, Kept>(
    kind: Kind<T>,
    selection: Selection,
    keep: (object: T) => Kept,
  ): Promise<Listed<Kept>> {
    const selected = [...this.#root.#objects.values()].filter(kind.matches).filter(selects(selection));
    const items = selected.map((object) => keep(partOf(object, selection)));
    return Promise.resolve({ items, resourceVersion: String(this.#root.#version) });
  }

  /** @internal */
  override async watch<T extends KubeObject>(
    kind: Kind<T>,
    options: WatchOptions,
    receive: (event: WatchEvent<T>) => void,
  ): Promise<void> {
    const isSelected = selects(options);
    const shown = new Set(
      [...this.#root.#objects.values()]
        .filter(kind.matches)
        .filter(isSelected)
        .map(({ metadata }) => keyOf(metadata)),
    );
    const stopped = options.signal ? fromEvent(options.signal, 'abort') : NEVER;
    await this.#root.#changes
      .pipe(
        filter(({ object }) => kind.matches(object)),
        takeUntil(stopped),
      )
      .forEach(({ type, object }) => {
        const [key, isIn] = [keyOf(object.metadata), type !== 'DELETED' && isSelected(object)];
        // To a watch, an object that leaves its selection is deleted.
        if (isIn ? shown.add(key) : shown.delete(key))
          receive({ type: isIn ? type : 'DELETED', object: partOf(object as T, options) });
      });
  }

  override async delete<T extends KubeObject>(
    kind: Kind<T>,
    name: ObjectName,
    options: DeleteOptions = {},
  ): Promise<undefined> {
    await this.#record({ verb: 'delete', kind: kind.kind, key: keyOf(name) }, options);
  }

  /** @internal The reply is what was sent, or for a patch the object as it was given. */
  protected override async send<T extends KubeObject>(
    { verb, kind, name, body }: ClientWrite,
    options: WriteOptions,
  ): Promise<T> {
    const named = { namespace: name.namespace, name: name.name ?? (body as KubeObject).metadata.generateName };
    await this.#record({ verb, kind: kind.kind, key: keyOf(named), body }, options);
    const given = this.#find(kind, named) ?? { apiVersion: kind.apiVersion, kind: kind.kind, metadata: named };
    if (verb === 'patch' || verb === 'setStatus')
      return asJson({ ...given, ...(verb === 'setStatus' && { status: body }) }) as T;
    const { uid = `uid-of-${keyOf(named)}` } = given.metadata as KubeObject['metadata'];
    return asJson({ ...body, metadata: { uid, ...(body as KubeObject).metadata, ...named } }) as T;
  }

  #find<T extends KubeObject>(kind: Kind<T>, name: ObjectName): T | undefined {
    const object =
      this.#root.#objects.get(idOf(kind, name)) ?? this.#root.#objects.get(idOf(kind, { name: name.name }));
    return object && (asJson(object) as T);
  }

  async #record(write: RecordedWrite, { subresource, dryRun, signal }: WriteOptions & CallOptions): Promise<void> {
    const { scheduler = systemScheduler, latency = 0, refuse } = this.options;
    this.#guard?.();
    signal?.throwIfAborted();
    const recorded = asJson({
      ...write,
      subresource: write.verb === 'setStatus' ? undefined : subresource,
      dryRun,
      user: this.#user,
    });
    this.#root.recorded.push(recorded);
    this.#root.times.push(scheduler.now());
    if (latency > 0) await sleep(latency, signal ?? new AbortController().signal, scheduler);
    signal?.throwIfAborted();
    const refusal = refuse?.(recorded);
    if (refusal) throw refusal;
  }

  #derive(user: string | undefined, guard: (() => void) | undefined): Client {
    const client = new RecordingClient([], this.options);
    [client.#root, client.#user, client.#guard] = [this.#root, user, guard];
    return client;
  }
}

function partOf<T extends KubeObject>(object: T, { metadataOnly }: Selection): T {
  const { apiVersion, kind, metadata } = object;
  return asJson(metadataOnly ? ({ apiVersion, kind, metadata } as T) : object);
}
