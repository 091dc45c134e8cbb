import type { ManifestBundle, ReceivedSpec } from '../../cloudevents/index.js';
import { ApiError, Gather, keyOf, Namespace, type Client, type Context } from '../../index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { knownKinds } from '../fleet/kinds.js';
import { localHeadOf, type StoredWork } from './rules/local-slice.js';
import { isManifest } from './rules/options.js';
import type { WorkStore } from './work-store.js';

/** A spec or a delete from the source, with what the cluster has stored that bears on it. */
export interface GatheredWork extends StoredWork {
  readonly received: ReceivedSpec<ManifestBundle>;
  readonly namespaceExists: boolean;
  /** The slice that has the name of the set's head. After a restore of the hub it holds another resource. */
  readonly head: ResourceSlice | undefined;
}

export class GatherWork extends Gather<ReceivedSpec<ManifestBundle>, GatheredWork> {
  constructor(
    private readonly client: Pick<Client, 'get' | 'discover'>,
    private readonly store: WorkStore,
    private readonly namespace: string,
  ) {
    super('gather work', [store]);
  }

  protected async read(received: ReceivedSpec<ManifestBundle>, context: Context): Promise<GatheredWork> {
    const { client, store, namespace } = this;
    const { id, spec } = received;
    const namespaceExists = !spec || !store.isEmpty || (await this.#namespaceExists(context.signal));
    const name = spec && localHeadOf(spec);
    // A Weir hub's bundle needs no lookup, so it is stored even while an API that it uses is down.
    const manifests: unknown[] = spec && !name ? spec.manifests : [];
    const kinds = await knownKinds(client, manifests.filter(isManifest));
    const set = name ? store.setAt(keyOf({ namespace, name })) : { head: undefined, parts: [] };
    return { received, namespace, namespaceExists, kinds, existing: store.slice(id), ...set };
  }

  /** If the agent may not read Namespaces, it cannot create one either, and has to assume that its own exists. */
  async #namespaceExists(signal: AbortSignal): Promise<boolean> {
    try {
      return (await this.client.get(Namespace, { name: this.namespace }, { signal })) !== undefined;
    } catch (error) {
      if (!ApiError.is(error, 403)) throw error;
      return true;
    }
  }
}
