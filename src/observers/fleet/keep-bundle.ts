import type { ManifestBundle, ReceivedSpec } from '../../cloudevents/index.js';
import { ApiError, observer, requeueAfter, type Client, type Observer } from '../../index.js';
import { localSlice } from '../../slices/fleet/local-slice.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { pluralsOf } from './known-kinds.js';
import type { WorkStore } from './work-store.js';

/** Apart from the slice graph's, so that storing a bundle takes none of that graph's annotations off. */
const fieldManager = 'weir-bundles';

/** Stores a bundle as a slice, or deletes the slice that holds it. */
export function bundleKeeper(
  client: Client,
  store: WorkStore,
  namespace: string,
): Observer<ReceivedSpec<ManifestBundle>> {
  return observer<ReceivedSpec<ManifestBundle>>('keep bundle', async ({ spec, ...origin }, { signal }) => {
    const existing = store.slice(origin.id);
    if (!spec) {
      if (!existing || existing.metadata.deletionTimestamp) return;
      // Guarded, since the slice may have just passed to another resource.
      const { uid, resourceVersion } = existing.metadata;
      return void (await client.delete(ResourceSlice, existing.metadata, { uid, resourceVersion, signal }));
    }

    const partsOf = (name: string): ResourceSlice[] => store.partsOf({ namespace, name });
    const slice = localSlice(origin, spec, {
      namespace,
      existing,
      partsOf,
      pluralOf: await pluralsOf(client, spec.manifests),
    });
    if (!slice || store.isTerminating(slice.metadata)) return requeueAfter(500);
    try {
      await client.apply(slice, { fieldManager, signal });
    } catch (error) {
      if (!ApiError.is(error, 404) || error.details.kind !== 'namespaces') throw error;
      await client.apply(
        { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
        { fieldManager, signal },
      );
      return requeueAfter(0);
    }
  });
}
