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
import { PullBackoff } from '../../olm/catalog/oci/pull-backoff.js';
import type { CatalogAccess } from '../../olm/catalog/source.js';
import type { CatalogSource } from '../../types/olm/index.js';

/** Gives each CatalogSource its access. Each has its own backoff, since registries throttle per login. */
export class Accesses {
  readonly #backoffs = new Map<string, PullBackoff>();

  constructor(
    private readonly client: Client,
    private readonly sources: Cache<CatalogSource>,
    private readonly date: () => number,
    public registries: Registries = {},
  ) {}

  of(source: ObjectName): CatalogAccess {
    const backoff = this.#backoffs.get(keyOf(source)) ?? new PullBackoff(this.date);
    this.#backoffs.set(keyOf(source), backoff);
    return { registries: this.registries, backoff, ...readersFor(this.client, source, this.sources) };
  }

  /** Lets a source try everything again at once. */
  reset(key: string): void {
    this.#backoffs.delete(key);
  }
}

/** What a catalog may read in its own namespace. Nothing is cached, so Weir holds no other ConfigMap and no Secret. */
function readersFor(
  client: Client,
  { namespace, name }: ObjectName,
  sources: Cache<CatalogSource>,
): Pick<CatalogAccess, 'configMap' | 'secrets'> {
  const secretNames = () => sources.get({ namespace, name })?.spec.secrets ?? [];
  // A list by field selector, unlike a get, accepts any text as the name. A restart then sends only lists and watches.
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
