import {
  ConfigMap,
  keyOf,
  Secret,
  type Cache,
  type Client,
  type Kind,
  type KubeObject,
  type ObjectName,
} from '../../index.js';
import type { Registries } from '../../olm/catalog/oci/registries.js';
import { Setbacks } from '../../olm/catalog/oci/setbacks.js';
import type { CatalogAccess } from '../../olm/catalog/source.js';
import type { CatalogSource } from '../../types/olm/index.js';

/** Gives each CatalogSource its access. Each has its own setbacks, since registries throttle each login by itself. */
export class Accesses {
  readonly #setbacks = new Map<string, Setbacks>();

  constructor(
    private readonly client: Client,
    private readonly sources: Cache<CatalogSource>,
    private readonly date: () => number,
    public registries: Registries = {},
  ) {}

  of(source: ObjectName): CatalogAccess {
    const setbacks = this.#setbacks.get(keyOf(source)) ?? new Setbacks(this.date);
    this.#setbacks.set(keyOf(source), setbacks);
    return { registries: this.registries, setbacks, ...readersFor(this.client, source, this.sources) };
  }

  /** Lets a source try everything again at once. */
  reset(key: string): void {
    this.#setbacks.delete(key);
  }
}

/** What a catalog may read in its own namespace. Nothing is cached, so Weir holds no other ConfigMap and no Secret. */
function readersFor(
  client: Client,
  { namespace, name }: ObjectName,
  sources: Cache<CatalogSource>,
): Pick<CatalogAccess, 'configMap' | 'secrets'> {
  const secretNames = () => sources.get({ namespace, name })?.spec.secrets ?? [];
  // A list of one name takes any text for that name, and keeps a restart to lists and watches.
  const find = async <T extends KubeObject>(kind: Kind<T>, name: string): Promise<T | undefined> => {
    const fieldSelector = `metadata.name=${name.replace(/[\\,=]/g, '\\$&')}`;
    return (await client.list(kind, { namespace, fieldSelector }))[0];
  };
  return {
    configMap: (name) => find(ConfigMap, name),
    async secrets() {
      const secrets = await Promise.all(secretNames().map((name) => find(Secret, name)));
      return secrets.filter((secret) => secret !== undefined);
    },
  };
}
