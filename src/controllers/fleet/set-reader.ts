import { ApiError, ConnectionError, keyOf, type Client, type KubeObject } from '../../index.js';
import { loadCel } from '../../slices/cel.js';
import { identityOf } from '../../slices/identity.js';
import { needsCel } from '../../slices/plan.js';
import { listedIn, partNamesOf, readSet, type ListedObject, type SetContent } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { userFor } from '../slices/authority.js';
import { isSliceCrdDeleted } from '../slices/reader.js';
import type { SetBundles } from './events.js';
import { knownKinds } from './kinds.js';
import { bundlesOf } from './rules/bundle.js';
import { oldPartsToOrphan, policyOf, type Executor, type RemoteSet } from './rules/deliveries.js';

/** Reads from the server what the cache of remote slices leaves out, and keeps none of it. */
export class SetReader {
  readonly #reading = new Map<string, Promise<SetBundles | undefined>>();

  constructor(
    private readonly client: Client,
    private readonly defaultAccount: string | undefined,
  ) {}

  /** A set acts as the same account on its cluster as it would here. */
  async executorOf(head: ResourceSlice): Promise<Executor> {
    try {
      const [, , namespace, name] = (await userFor(this.client, head, this.defaultAccount))?.split(':') ?? [];
      return namespace && name ? { account: { namespace, name } } : {};
    } catch (error) {
      if (error instanceof ApiError || error instanceof ConnectionError) throw error;
      return { refusal: (error as Error).message };
    }
  }

  isCrdDeleted(): Promise<boolean> {
    return isSliceCrdDeleted(this.client);
  }

  /** Undefined if this head has gone. */
  async read(set: RemoteSet, signal: AbortSignal): Promise<SetBundles | undefined> {
    const content = await this.#content(set.head!, signal);
    if (!content) return undefined;
    const { head, missing } = content;
    // Each is planned by itself, since the new revision may list the same objects.
    const old = (await this.#parts(head, oldPartsToOrphan(set).map(nameOf), signal)).map((part): SetContent => ({
      head,
      parts: [part],
      missing: [],
      entries: listedIn(part),
    }));
    const objects = [...old, content].flatMap(({ entries }) => entries.flatMap(({ object }) => object ?? []));
    const compile = [...old, content].some(needsCel) ? await loadCel() : undefined;
    const [kinds, executor] = await Promise.all([knownKinds(this.client, objects), this.executorOf(head)]);
    const options = { kinds, compile, ...executor };
    const bundles = [...old.map((part) => bundlesOf(part, options)[0]!), ...bundlesOf(content, options)];
    return { head, missing, bundles, policy: policyOf(head, executor) };
  }

  /** The slices of one set are sent side by side, and share one read. */
  readShared(set: RemoteSet, signal: AbortSignal): Promise<SetBundles | undefined> {
    const key = `${set.head!.metadata.uid} ${set.head!.metadata.resourceVersion}`;
    const reading = this.#reading.get(key) ?? this.read(set, signal).finally(() => this.#reading.delete(key));
    this.#reading.set(key, reading);
    return reading;
  }

  /** The names of those old parts that have an object which the head's revision does not. */
  async withRemovedObjects(
    head: ResourceSlice,
    oldParts: readonly KubeObject[],
    signal: AbortSignal,
  ): Promise<string[]> {
    const identities = (entries: readonly ListedObject[] = []): string[] =>
      entries.flatMap(({ object, tombstone }) => (object && !tombstone ? identityOf(object) : []));
    const listed = new Set(identities((await this.#content(head, signal))?.entries));
    const parts = await this.#parts(head, oldParts.map(nameOf), signal);
    return parts.filter((part) => identities(listedIn(part)).some((id) => !listed.has(id))).map(nameOf);
  }

  async #content({ metadata }: ResourceSlice, signal: AbortSignal): Promise<SetContent | undefined> {
    const head = await this.client.get(ResourceSlice, metadata, { signal });
    if (!head || head.metadata.uid !== metadata.uid) return undefined;
    const parts = await this.#parts(head, partNamesOf(head), signal);
    return readSet(head, (key) => parts.find((part) => keyOf(part.metadata) === key));
  }

  /** One request at a time, so that a large set whose reads hang does not use up the client's connections. */
  async #parts(head: ResourceSlice, names: readonly string[], signal: AbortSignal): Promise<ResourceSlice[]> {
    const parts: ResourceSlice[] = [];
    for (const name of names) {
      const part = await this.client.get(ResourceSlice, { namespace: head.metadata.namespace, name }, { signal });
      if (part) parts.push(part);
    }
    return parts;
  }
}

const nameOf = ({ metadata }: KubeObject): string => metadata.name;
