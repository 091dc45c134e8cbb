import {
  ConfigMap,
  Secret,
  type Cache,
  type Client,
  type Kind,
  type KubeObject,
  type ObjectName,
} from '../../index.js';
import type { Registries } from '../../olm/catalog/oci/registries.js';
import type { CatalogAccess } from '../../olm/catalog/source.js';
import type { CatalogSource } from '../../types/olm/index.js';

/** What a catalog may read in its own namespace. Nothing is cached, so Weir holds no other ConfigMap and no Secret. */
export function accessFor(
  client: Client,
  registries: Registries,
  { namespace, name }: ObjectName,
  sources: Cache<CatalogSource>,
): CatalogAccess {
  const secretNames = () => sources.get({ namespace, name })?.spec.secrets ?? [];
  // A list of one name takes any text for that name, and keeps a restart to lists and watches.
  const find = async <T extends KubeObject>(kind: Kind<T>, name: string): Promise<T | undefined> => {
    const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
    return (await client.list(kind, { namespace, fieldSelector }))[0];
  };
  return {
    registries,
    configMap: (name) => find(ConfigMap, name),
    async secrets() {
      const secrets = await Promise.all(secretNames().map((name) => find(Secret, name)));
      return secrets.filter((secret) => secret !== undefined);
    },
  };
}
