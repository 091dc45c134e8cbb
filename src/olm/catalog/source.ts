import type { ConfigMap, Secret } from '../../types/builtin.js';
import { parseDuration } from '../../types/duration.js';
import type { CatalogSource } from '../../types/olm/index.js';
import { withLastGood } from './assemble.js';
import { named } from './bundle.js';
import { partsOf, readConfigMap } from './config-map.js';
import { ownedCrds } from './describe.js';
import { at } from './errors.js';
import type { Bundle, BundleRecord, Revision } from './model.js';
import { keychainOf } from './oci/keychain.js';
import type { Registries } from './oci/registries.js';
import type { Access } from './oci/repository.js';
import type { PullBackoff } from './oci/pull-backoff.js';

/** Where a CatalogSource's content comes from. */
export type Origin =
  | { readonly configMap: string }
  | { readonly image: string; readonly folder?: string | undefined }
  | { readonly address: string };

/** What one CatalogSource may read: registries, and ConfigMaps and pull secrets in its own namespace. */
export interface CatalogAccess {
  readonly registries: Registries;
  readonly backoff?: PullBackoff;
  /** Undefined if the source's namespace has no such ConfigMap. */
  configMap(name: string): Promise<ConfigMap | undefined>;
  /** Those of the source's pull secrets that exist. */
  secrets(): Promise<Secret[]>;
}

const minute = 60_000;
/**
 * An air-gapped network may drop packets silently, so the pull gives up early if the catalog inlines the bundle too.
 */
const idleTimeoutIfInlined = 10_000;

export function originOf({ spec }: CatalogSource): Origin | { readonly invalid: string } {
  const { sourceType, configMap, image, address } = spec;
  if (sourceType === 'configmap' || sourceType === 'internal') {
    return configMap ? { configMap } : { invalid: `sourceType ${sourceType} needs spec.configMap` };
  }
  if (sourceType !== 'grpc') return { invalid: `sourceType "${sourceType}" is unknown; use grpc or configmap` };
  if (image) return { image, folder: spec.grpcPodConfig?.extractContent?.catalogDir || undefined };
  return address ? { address } : { invalid: 'sourceType grpc needs spec.image or spec.address' };
}

/** How long to wait before looking at the origin again. A gRPC server announces no changes, so it is always polled. */
export function pollingOf(source: CatalogSource): { readonly interval?: number; readonly invalid?: string } {
  const origin = originOf(source);
  const poll = source.spec.updateStrategy?.registryPoll;
  if (!('image' in origin || 'address' in origin)) return {};
  if (!poll?.interval) return 'address' in origin ? { interval: 5 * minute } : {};
  const interval = parseDuration(poll.interval);
  if (interval) return { interval: Math.max(interval, 1000) };
  const invalid = `The poll interval ${JSON.stringify(poll.interval)} is not a duration such as 60m, so 15m is used.`;
  return { interval: 15 * minute, invalid };
}

/** Returns `last` itself if the content has not changed. `last` must be of the same origin. */
export async function readOrigin(
  origin: Origin,
  access: CatalogAccess,
  last?: Revision,
  signal?: AbortSignal,
): Promise<Revision> {
  const next = await ('configMap' in origin
    ? at(`Cannot read ConfigMap ${origin.configMap}`, async () => {
        const head = await access.configMap(origin.configMap);
        if (!head) throw new Error('it does not exist');
        const parts = partsOf(head).map(async (name) => (await access.configMap(name)) ?? missingPart(name));
        return readConfigMap(head, await Promise.all(parts), last, signal);
      })
    : 'image' in origin
      ? at(`Cannot read image ${origin.image}`, async () => {
          return (await import('./images.js')).pullCatalog(origin, registryAccess(access), last, signal);
        })
      : at(`Cannot read the registry at ${origin.address}`, async () => {
          return (await import('./grpc/catalog.js')).queryCatalog(origin.address, last, signal);
        }));
  return next === last ? last : { ...next, catalog: withLastGood(next.catalog, last?.catalog) };
}

/** From its image, as in OLM. If that fails, what the catalog inlines stands in, unless it is plainly only a part. */
export async function fetchBundle(record: BundleRecord, access: CatalogAccess, signal?: AbortSignal): Promise<Bundle> {
  const { name, image, inlined } = record;
  const fromCatalog = () =>
    at(`Cannot read bundle ${name}`, async () => {
      if (!inlined) throw new Error('the catalog gives neither its manifests nor its image');
      return named(name, await inlined(signal));
    });
  if (!image) return fromCatalog();
  try {
    const registry = { ...registryAccess(access), idleTimeout: inlined && idleTimeoutIfInlined };
    return await at(`Cannot read bundle ${name} from ${image}`, async () =>
      (await import('./images.js')).pullBundle(image, name, registry, signal),
    );
  } catch (error) {
    if (!inlined || signal?.aborted) throw error;
    const standIn = await fromCatalog()
      .then(ifHoldsItsCrds)
      .catch(() => undefined);
    if (!standIn) throw error;
    return { ...standIn, imageFailure: (error as Error).message };
  }
}

function ifHoldsItsCrds(bundle: Bundle): Bundle | undefined {
  const held = bundle.objects.filter(({ kind }) => kind === 'CustomResourceDefinition');
  return ownedCrds(bundle.csv).every(({ name }) => held.some((crd) => crd.metadata.name === name)) ? bundle : undefined;
}

function registryAccess(access: CatalogAccess): Access {
  const { registries, backoff } = access;
  return { registries, backoff, keychain: async () => keychainOf(await access.secrets()) };
}

function missingPart(name: string): never {
  throw new Error(`its part ${name} does not exist; apply the catalog again`);
}
