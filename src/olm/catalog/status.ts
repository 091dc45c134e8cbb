import { wellFormed } from '../../formats/text.js';
import { timestamp } from '../../types/object.js';
import type { CatalogSource } from '../../types/olm/index.js';
import { originOf, pollingOf } from './source.js';
import type { Content, Loaded } from './store.js';

type Status = NonNullable<CatalogSource['status']>;

const listedFaults = 5;
const longestFault = 500;

/**
 * The status that a source should have. It depends on the clock only when the state or the address changes, so a
 * restart or a poll that finds the same content gives the stored status again.
 */
export function statusOf(source: CatalogSource, loaded: Loaded | undefined, now: number): Status {
  const stored = source.status?.connectionState;
  if (!loaded)
    return stored
      ? source.status!
      : { connectionState: { lastObservedState: 'CONNECTING' }, ...serviceOf(source, undefined, now) };

  const lastObservedState = loaded.error === undefined ? 'READY' : 'TRANSIENT_FAILURE';
  const address = addressOf(loaded);
  const unchanged = stored?.lastObservedState === lastObservedState && stored.address === address;
  const lastConnect = unchanged || loaded.error !== undefined ? stored?.lastConnect : timestamp(now);
  return {
    connectionState: { lastObservedState, ...(address && { address }), ...(lastConnect && { lastConnect }) },
    ...configMapOf(source, loaded, now),
    ...serviceOf(source, loaded.good, now),
    ...troubleOf(source, loaded),
  };
}

/** The version of the ConfigMap that is being served, which a script compares with the one that it has just written. */
function configMapOf({ metadata, status }: CatalogSource, { good }: Loaded, now: number): Status {
  if (!good?.configMap || !('configMap' in good.origin)) return {};
  const { uid, resourceVersion } = good.configMap;
  const stored = status?.configMapReference;
  const unchanged = stored?.uid === uid && stored?.resourceVersion === resourceVersion;
  const lastUpdateTime = (unchanged && stored?.lastUpdateTime) || timestamp(now);
  const name = { name: good.origin.configMap, namespace: metadata.namespace ?? '' };
  return { configMapReference: { ...name, uid, resourceVersion, lastUpdateTime } };
}

/**
 * Says since when the catalog has been served. Weir makes no Service, and so names none. One that OLM made stays named:
 * its pod outlives OLM, and an OLM that comes back to a healthy pod dials whatever is written here.
 */
function serviceOf({ status }: CatalogSource, good: Content | undefined, now: number): Status {
  const stored = status?.registryService;
  if (!good || stored?.serviceName) return stored ? { registryService: stored } : {};
  const createdAt = stored?.createdAt ?? timestamp(now);
  return { registryService: { ...('address' in good.origin && { protocol: 'grpc' }), createdAt } };
}

/** Names exactly what is being served. */
function addressOf({ good }: Loaded): string | undefined {
  if (!good) return undefined;
  const { origin, revision } = good;
  if ('address' in origin) return origin.address;
  return `${'image' in origin ? origin.image.split('@')[0] : `configmap/${origin.configMap}`}@${revision.digest}`;
}

function troubleOf(source: CatalogSource, { good, error }: Loaded): Pick<Status, 'reason' | 'message'> {
  const origin = originOf(source);
  if (error !== undefined) {
    return {
      reason:
        'invalid' in origin ? 'SpecInvalidError' : 'configMap' in origin ? 'ConfigMapError' : 'RegistryServerError',
      message: `${clipped(error)}.${good ? ' The last good content is still being served.' : ''}`,
    };
  }
  const { packages, broken } = good!.revision.catalog;
  const faults = [...broken].slice(0, listedFaults).map(([name, fault]) => {
    const effect = packages.has(name) ? 'keeps its last good content' : 'is left out';
    return `${clipped(`Package ${name} ${effect}: ${fault}`)}.`;
  });
  if (broken.size > listedFaults) faults.push(`${broken.size - listedFaults} more packages are broken.`);
  const { invalid } = pollingOf(source);
  if (invalid) return { reason: 'InvalidIntervalError', message: [invalid, ...faults].join(' ') };
  return faults.length > 0 ? { reason: 'BrokenPackages', message: faults.join(' ') } : {};
}

function clipped(text: string): string {
  return wellFormed(text.length > longestFault ? `${text.slice(0, longestFault)}..` : text.replace(/\.$/, ''));
}
