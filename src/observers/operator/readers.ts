import { CustomResourceDefinition, keyOf, type Client, type Context } from '../../index.js';
import type { Catalogs } from '../../olm/catalog/catalogs.js';
import type { Readers } from '../../olm/operator/readers.js';
import { partNamesOf, readSet } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';

/** How long the server's version is taken on trust. */
const versionLife = 60_000;

export function readersOf(client: Client, catalogs: Catalogs, now: () => number): (context: Context) => Readers {
  let version: { reading: Promise<string>; at: number } | undefined;
  const readVersion = async (): Promise<string> => {
    try {
      return (await client.request<{ gitVersion: string }>({ path: '/version' })).gitVersion;
    } catch (error) {
      version = undefined;
      throw error;
    }
  };

  return (context) => ({
    bundle: ({ source, record }) => catalogs.loadBundle(source, record, context.signal),

    // From the server, since the cache holds no manifests of a set that goes to the fleet.
    async manifests(cached) {
      const { namespace, name } = cached.metadata;
      const names = [name, ...partNamesOf(cached)];
      const [head, ...parts] = await Promise.all(
        names.map((name) => client.get(ResourceSlice, { namespace, name }, { signal: context.signal })),
      );
      const set = head && readSet(head, (key) => parts.find((part) => part && keyOf(part.metadata) === key));
      if (!set || set.missing.length > 0)
        throw new Error(
          `ResourceSlice ${name} has lost a part, so it cannot be rendered again; give the Subscription a catalog that has this version.`,
        );
      return set.entries.flatMap(({ object }) => object ?? []);
    },

    async storedVersions(name) {
      return (
        (await client.get(CustomResourceDefinition, { name }, { signal: context.signal }))?.status?.storedVersions ?? []
      );
    },

    kubernetesVersion() {
      if (!version || now() - version.at > versionLife) version = { reading: readVersion(), at: now() };
      return version.reading;
    },
  });
}
