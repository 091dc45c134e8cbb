import { ApiError, ConnectionError, keyOf, type Client } from '../../index.js';
import { loadCel } from '../../slices/cel.js';
import { parcelsOf, type Parcel } from '../../slices/fleet/bundle.js';
import { policyOf, type Authority } from '../../slices/fleet/moves.js';
import { enoPrefix } from '../../slices/rules.js';
import { partNamesOf, readSet, type SetContent } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { userFor } from '../slices/authority.js';
import { knownKinds } from './known-kinds.js';

export interface LiveSet {
  content: SetContent;
  parcels: Parcel[];
  policy: string | undefined;
}

/** Reads sets with their manifests from the server, and keeps none. */
export class LiveSets {
  readonly #reading = new Map<string, Promise<LiveSet | undefined>>();

  constructor(
    private readonly client: Client,
    private readonly defaultAccount: string | undefined,
  ) {}

  /** A set acts as the same account on its cluster as it would here. */
  async authorityOf(head: ResourceSlice): Promise<Authority> {
    try {
      const [, , namespace, name] = (await userFor(this.client, head, this.defaultAccount))?.split(':') ?? [];
      return namespace && name ? { account: { namespace, name } } : {};
    } catch (error) {
      if (error instanceof ApiError || error instanceof ConnectionError) throw error;
      return { refusal: (error as Error).message };
    }
  }

  /** Undefined if this head has gone. */
  async read({ metadata }: ResourceSlice, signal: AbortSignal): Promise<LiveSet | undefined> {
    const get = (name: string): Promise<ResourceSlice | undefined> =>
      this.client.get(ResourceSlice, { namespace: metadata.namespace, name }, { signal });
    const head = await get(metadata.name);
    if (!head || head.metadata.uid !== metadata.uid) return undefined;
    const found = await Promise.all(partNamesOf(head).map(get));
    const parts = new Map(found.flatMap((part) => (part ? [[keyOf(part.metadata), part]] : [])));
    const content = readSet(head, (key) => parts.get(key));

    const objects = content.entries.flatMap(({ object }) => object ?? []);
    const annotations = objects.flatMap(({ metadata }) => Object.keys(metadata.annotations ?? {}));
    const compile = annotations.some((name) => name.startsWith(`${enoPrefix}readiness`)) ? await loadCel() : undefined;
    const [kinds, authority] = await Promise.all([knownKinds(this.client, objects), this.authorityOf(head)]);
    return {
      content,
      parcels: parcelsOf(content, { kinds, compile, ...authority }),
      policy: policyOf(head, authority),
    };
  }

  /** The slices of one set are sent side by side, and share one read. */
  readShared(head: ResourceSlice, signal: AbortSignal): Promise<LiveSet | undefined> {
    const key = `${head.metadata.uid} ${head.metadata.resourceVersion}`;
    const reading = this.#reading.get(key) ?? this.read(head, signal).finally(() => this.#reading.delete(key));
    this.#reading.set(key, reading);
    return reading;
  }
}
