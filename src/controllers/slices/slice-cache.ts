import { isDeepStrictEqual } from 'node:util';
import type { Informer, Manager } from '../../index.js';
import { recordAnnotations } from '../../slices/names.js';
import { belongsToEno, clusterOf, isPart } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { fleetAnnotations } from '../fleet/rules/records.js';
import { compact } from './rules/compact.js';

/** Which slices a process serves. By default, all. */
export interface SliceScope {
  namespace?: string | undefined;
  selector?: string | undefined;
}

/** The one informer on slices that every graph shares. */
export function sliceInformer(manager: Manager, { namespace, selector }: SliceScope = {}): Informer<ResourceSlice> {
  return manager.informer(ResourceSlice, { namespace, labelSelector: selector, transform: slim });
}

/** A slice that is not applied here is cached without its `spec` and its entries' states. Any other has a `spec`. */
function slim(slice: ResourceSlice): ResourceSlice {
  const { annotations } = slice.metadata;
  delete annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  const remote = clusterOf(slice) ?? (isPart(slice) && annotations?.[fleetAnnotations.delivery]);
  return remote || belongsToEno(slice) ? compact(slice) : { ...slice, spec: slice.spec ?? {} };
}

const records = new Set<string>(Object.values(recordAnnotations));

/**
 * What the author of a slice has asked for. A write of the status or of `recordAnnotations` does not change it. One of
 * the fleet's annotations does.
 */
export function intentOf({ metadata }: ResourceSlice): unknown {
  const { uid, generation, deletionTimestamp, ownerReferences } = metadata;
  const annotations = Object.entries(metadata.annotations ?? {}).filter(
    ([name]) => /^(weir\.dev|eno\.azure\.io)\//.test(name) && !records.has(name),
  );
  return [uid, generation, deletionTimestamp, ownerReferences, Object.fromEntries(annotations)];
}

export function sameIntent(head: ResourceSlice, other: ResourceSlice | undefined): other is ResourceSlice {
  return other === head || (other !== undefined && isDeepStrictEqual(intentOf(head), intentOf(other)));
}
