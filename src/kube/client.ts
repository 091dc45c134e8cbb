import { Subject, type Observable } from 'rxjs';
import { noteWrite } from '../graph/run-writes.js';
import { Tappable } from '../graph/tappable.js';
import { kindOf, type Kind } from '../types/kind.js';
import type { FieldsOf, Manifest, Patch, UnnamedObject } from '../types/manifest.js';
import { namespacesIn } from '../types/namespace-list.js';
import { keyOf, type KubeObject, type MetadataOf, type ObjectName } from '../types/object.js';
import type { RequestReport } from './attempt.js';
import { Connection, warnOfFailedTap, type ConnectionOptions } from './connection.js';
import { collectionPath, Discovery, objectPath, requireNamespace, type Resource } from './discovery.js';
import { ApiError, KindNotServedError, type Status } from './errors.js';
import type { Request } from './exchange.js';
import {
  listPages,
  watchEvents,
  type Listed,
  type Selection,
  type WatchEvent,
  type WatchOptions,
} from './list-watch.js';
import { requestFor, type ClientWrite } from './write-request.js';
import { assertControllable, ownedBy, type OwnerOptions } from './owners.js';

export interface ClientOptions extends ConnectionOptions {
  /** Who owns the fields that this client writes. Default `weir`. */
  fieldManager?: string;
}

export interface CallOptions {
  signal?: AbortSignal | undefined;
  /** Milliseconds for each attempt. Defaults to the client's. */
  timeout?: number;
  /** Goes ahead of the requests that wait for a connection, as a Lease's must. */
  urgent?: boolean;
}

export interface WriteOptions extends CallOptions {
  /** Such as `status` or `scale`. */
  subresource?: string;
  dryRun?: boolean;
  fieldManager?: string;
  /** Whether a field that the server does not know is an error. Default true, except on a subresource. An apply always refuses such a field. */
  strict?: boolean;
}

export interface DeleteOptions extends CallOptions {
  /** Preconditions: the server answers 409 if the object's differ. */
  uid?: string | undefined;
  resourceVersion?: string | undefined;
  dryRun?: boolean;
  /** Default `Background`. */
  propagation?: 'Background' | 'Foreground' | 'Orphan';
}

/** A write that the server has confirmed. With `gone`, the object was removed and only its metadata is reliable. */
export interface ConfirmedWrite {
  readonly object: KubeObject;
  readonly gone: boolean;
}

interface Shared {
  connection: Connection;
  discovery: Discovery;
  writes: Subject<ConfirmedWrite>;
  fieldManager: string;
}

/** The option by which a derived client gets what it shares with its parent. */
const parent = Symbol('parent');
type DerivedOptions = ClientOptions & { [parent]?: Shared };

function connect({ fieldManager = 'weir', ...options }: ClientOptions): Shared {
  const connection = new Connection({ userAgent: fieldManager, ...options });
  return { connection, discovery: new Discovery(connection), writes: new Subject(), fieldManager };
}

/** Reads and writes objects as plain JSON, so no field is dropped or respelled on the way. */
export class Client {
  readonly #shared: Shared;
  #user: string | undefined;
  #guard: (() => void) | undefined;

  constructor(options: ClientOptions = {}) {
    this.#shared = (options as DerivedOptions)[parent] ?? connect(options);
  }

  /** @internal */
  get requests(): Observable<RequestReport> {
    return this.#shared.connection.requests;
  }

  /** @internal What requests are waiting on, for the message of a timeout: the API server, or an exec plugin. */
  get waitingOn(): string {
    return this.#shared.connection.waitingOn;
  }

  /** @internal The writes of this client and of those derived from it. Informers use them to keep their caches ahead. */
  get writes(): Observable<ConfirmedWrite> {
    return new Tappable(warnOfFailedTap, this.#shared.writes);
  }

  /** A client on the same connections that impersonates a user, such as `system:serviceaccount:NAMESPACE:NAME`. */
  as(user: string): Client {
    if (!user) throw new Error('Cannot impersonate a user with no name.');
    return this.#derive(user, this.#guard);
  }

  /** @internal A client on the same connections that calls `guard` just before each write, which it can stop by throwing. */
  guarded(guard: () => void): Client {
    return this.#derive(this.#user, guard);
  }

  /** The namespace of the kubeconfig's context, or of the pod. It throws if there is no usable kubeconfig. */
  async defaultNamespace(): Promise<string> {
    return (await this.#shared.connection.target()).namespace;
  }

  /** How the server serves a kind, or undefined if it does not. A miss is never cached. */
  discover(kind: Kind): Promise<Resource | undefined> {
    return this.#shared.discovery.find(kind);
  }

  /** Any request that answers with JSON, such as `{ path: '/version' }`. */
  request<T>(request: Request): Promise<T> {
    const guard = (request.method ?? 'GET') === 'GET' ? undefined : this.#guard;
    return this.#shared.connection.json({ ...request, user: this.#user, guard });
  }

  /** Reads from the server, not from a cache. Undefined if there is no such object. */
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName, options: CallOptions = {}): Promise<T | undefined> {
    return unlessAbsent(
      this.#withResource(kind, (served) => this.request<T>({ ...options, path: objectPath(kind, served, name) })),
    );
  }

  /** A consistent list, read in pages. */
  list<T extends KubeObject>(
    kind: Kind<T>,
    selection: Selection & CallOptions & { metadataOnly: true },
  ): Promise<MetadataOf<T>[]>;
  list<T extends KubeObject>(kind: Kind<T>, selection?: Selection & CallOptions): Promise<T[]>;
  async list<T extends KubeObject>(kind: Kind<T>, selection: Selection & CallOptions = {}): Promise<T[]> {
    const [first, ...others] = namespacesIn(selection.namespace);
    const isSpread = others.length > 0 && (await this.#resourceOf(kind)).namespaced;
    const lists = [first, ...(isSpread ? others : [])].map((namespace) =>
      this.listAt(kind, { ...selection, namespace }, (object) => object),
    );
    return (await Promise.all(lists)).flatMap(({ items }) => items);
  }

  /** @internal As `list`, with the version to watch from. `keep` sees each page's objects before the next page is read. */
  listAt<T extends KubeObject, Kept>(
    kind: Kind<T>,
    selection: Selection & CallOptions & { firstOnly?: boolean },
    keep: (object: T) => Kept,
  ): Promise<Listed<Kept>> {
    return this.#withResource(kind, (served) => {
      const { namespace, signal, timeout } = selection;
      const path = collectionPath(kind, served, namespace);
      return listPages(kind, selection, keep, (page) => this.request({ ...page, path, signal, timeout }));
    });
  }

  /** @internal One watch request. It resolves when the server ends it, and rejects on an ERROR event. An informer keeps one going. */
  watch<T extends KubeObject>(
    kind: Kind<T>,
    options: WatchOptions,
    receive: (event: WatchEvent<T>) => void,
  ): Promise<void> {
    return this.#withResource(kind, (served) => {
      const path = collectionPath(kind, served, options.namespace);
      const { connection } = this.#shared;
      return watchEvents(kind, options, receive, (watch, chunk) =>
        connection.stream({ ...watch, path, user: this.#user }, chunk),
      );
    });
  }

  /** With `generateName` in place of a name, the server chooses one. */
  create<
    T extends UnnamedObject,
    Version extends string = string,
    Name extends string = string,
    ByVersion = object,
    ByName = object,
  >(
    object: UnnamedObject & Manifest<T, Version, Name, ByVersion, ByName>,
    options?: WriteOptions & OwnerOptions,
  ): Promise<T & KubeObject>;
  create<
    T extends KubeObject,
    Version extends string = string,
    Name extends string = string,
    ByVersion = object,
    ByName = object,
  >(
    object: KubeObject & Manifest<T, Version, Name, ByVersion, ByName>,
    options?: WriteOptions & OwnerOptions,
  ): Promise<T>;
  async create(object: KubeObject | UnnamedObject, options: WriteOptions & OwnerOptions = {}): Promise<KubeObject> {
    const body = await this.#owned(object as KubeObject, options);
    return this.send({ verb: 'create', kind: kindOf(body), name: body.metadata, body }, options);
  }

  /** Replaces the object. With a `resourceVersion` in it, the server answers 409 if it has changed since. */
  update<
    T extends KubeObject,
    Version extends string = string,
    Name extends string = string,
    ByVersion = object,
    ByName = object,
  >(object: KubeObject & Manifest<T, Version, Name, ByVersion, ByName>, options: WriteOptions = {}): Promise<T> {
    return this.send({ verb: 'update', kind: kindOf(object), name: object.metadata, body: object }, options);
  }

  /** An array is a JSON patch, and anything else a merge patch. */
  patch<T extends KubeObject, Fields = KubeObject, const Given = object, Subresource extends string = 'status'>(
    kind: Kind<T> & { matches(value: unknown): value is KubeObject & FieldsOf<Fields> },
    name: ObjectName,
    patch: object & Patch<Given, Fields, Subresource>,
    options: WriteOptions & { subresource?: Subresource } = {},
  ): Promise<T> {
    return this.send({ verb: 'patch', kind, name, body: patch }, options);
  }

  /** Server-side apply, forced by default. With an `owner`, it refuses an object that another owner controls. */
  async apply<
    T extends KubeObject,
    Version extends string = string,
    Name extends string = string,
    ByVersion = object,
    ByName = object,
  >(
    object: KubeObject & Manifest<T, Version, Name, ByVersion, ByName>,
    options: WriteOptions & OwnerOptions & { force?: boolean } = {},
  ): Promise<T> {
    const { metadata, ...fields } = await this.#owned(object, options);
    const kind = kindOf(fields);
    if (options.owner) assertControllable(await this.#getIfAllowed(kind, metadata, options), options.owner);
    // An object that was read has these, and the server refuses an apply with them.
    const { managedFields, ...name } = metadata;
    return this.send({ verb: 'apply', kind, name, body: { ...fields, metadata: name } }, options);
  }

  /** Replaces the whole status, so a field that is left out is cleared. It fails if the object was deleted and made again. */
  setStatus<T extends KubeObject & { status?: unknown }>(
    object: T,
    status: NoInfer<NonNullable<T['status']>>,
    options: Omit<WriteOptions, 'subresource'> = {},
  ): Promise<T> {
    const write = { verb: 'setStatus', kind: kindOf(object), name: object.metadata, body: status as object } as const;
    return this.send(write, { strict: true, ...options, subresource: 'status' });
  }

  /** Returns the object if it is still there, held by a finalizer or a grace period. One that is absent is no error. */
  async delete<T extends KubeObject>(
    kind: Kind<T>,
    name: ObjectName,
    options: DeleteOptions = {},
  ): Promise<T | undefined> {
    const { uid, resourceVersion, dryRun, propagation = 'Background', ...call } = options;
    const body = {
      propagationPolicy: propagation,
      preconditions: { uid, resourceVersion },
      dryRun: dryRun ? ['All'] : undefined,
    };
    const reply = await unlessAbsent(
      this.#withResource(kind, async (served) => {
        const reply = await this.request<T | Status>({
          ...call,
          method: 'DELETE',
          path: objectPath(kind, served, name),
          body,
        });
        if (kind.matches(reply)) return reply;
        const metadata = {
          name: name.name,
          namespace: served.namespaced ? name.namespace : undefined,
          uid: reply.details?.uid,
        };
        return { apiVersion: kind.apiVersion, kind: kind.kind, metadata } as T;
      }),
    );
    if (!reply) return undefined;
    const gone = !reply.metadata.deletionTimestamp || isFinalized(reply);
    if (!dryRun) this.#shared.writes.next({ object: reply, gone });
    if (!dryRun) noteWrite(call.signal, `delete ${kind.kind} ${keyOf(reply.metadata)}`);
    return gone ? undefined : reply;
  }

  /** Fails the requests in flight, closes the connections and stops a running exec plugin, also for derived clients. Idle connections never keep the process alive. */
  close(): Promise<void> {
    return this.#shared.connection.close();
  }

  /** @internal Every write but a deletion ends here. */
  protected async send<T extends KubeObject>(
    write: ClientWrite,
    options: WriteOptions & { force?: boolean },
  ): Promise<T> {
    const { verb, kind, name } = write;
    const {
      subresource,
      dryRun,
      signal,
      timeout,
      urgent,
      force = true,
      strict = !subresource,
      fieldManager = this.#shared.fieldManager,
    } = options;
    const query = {
      force: verb === 'apply' ? force : undefined,
      fieldManager,
      // An apply refuses unknown fields anyway. `Strict` would only make the server parse its YAML a second time.
      fieldValidation: strict && verb !== 'apply' ? 'Strict' : 'Ignore',
      dryRun: dryRun ? 'All' : undefined,
    };
    const object = await this.#withResource(kind, (served) => {
      const creates = verb === 'create' && !subresource;
      const path = creates ? collectionPath(kind, served, name.namespace) : objectPath(kind, served, name, subresource);
      if (creates) requireNamespace(kind, served, name);
      return this.request<T>({ ...requestFor(write), path, query, signal, timeout, urgent });
    });
    if (dryRun) return object;
    if (kind.matches(object)) this.#shared.writes.next({ object, gone: isFinalized(object) });
    const what = `${kind.kind} ${keyOf(kind.matches(object) ? object.metadata : name)}`;
    noteWrite(signal, `${verb === 'setStatus' ? 'set' : verb} ${subresource ? `the ${subresource} of ` : ''}${what}`);
    return object;
  }

  async #owned(object: KubeObject, { owner, blockOwnerDeletion }: OwnerOptions): Promise<KubeObject> {
    if (!owner) return object;
    const { namespaced } = await this.#resourceOf(kindOf(object));
    return ownedBy(object, owner, { namespaced, blockOwnerDeletion });
  }

  /** An apply needs no right to read, so a 403 counts as no object. */
  #getIfAllowed(kind: Kind, name: ObjectName, { signal, timeout }: CallOptions): Promise<KubeObject | undefined> {
    return this.get(kind, name, { signal, timeout }).catch((error: unknown) => {
      if (ApiError.is(error, 403)) return undefined;
      throw error;
    });
  }

  async #resourceOf(kind: Kind): Promise<Resource> {
    const resource = await this.discover(kind);
    if (!resource) throw new KindNotServedError(kind);
    return resource;
  }

  /** A 404 that names no object means that the kind itself has gone since discovery. */
  async #withResource<R>(kind: Kind, call: (resource: Resource) => Promise<R>): Promise<R> {
    try {
      return await call(await this.#resourceOf(kind));
    } catch (error) {
      if (!ApiError.is(error, 404) || error.details.name) throw error;
      this.#shared.discovery.forget(kind);
      await this.#resourceOf(kind);
      throw error;
    }
  }

  #derive(user: string | undefined, guard: (() => void) | undefined): Client {
    const options: DerivedOptions = { [parent]: this.#shared };
    const client = new Client(options);
    client.#user = user;
    client.#guard = guard;
    return client;
  }
}

/** The server removes such an object as it answers. */
function isFinalized({ metadata }: KubeObject): boolean {
  return metadata.deletionGracePeriodSeconds === 0 && !metadata.finalizers?.length;
}

function unlessAbsent<T>(call: Promise<T>): Promise<T | undefined> {
  return call.catch((error: unknown) => {
    if (ApiError.is(error, 404)) return undefined;
    throw error;
  });
}
