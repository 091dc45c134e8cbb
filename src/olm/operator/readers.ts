import type { Unstructured } from '../../types/object.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { Bundle } from '../catalog/bundle.js';
import type { Offer } from '../resolve/offers.js';

/** What a decision may have to read beyond the caches. Over a converged operator it calls none of these. */
export interface Readers {
  bundle(offer: Offer): Promise<Bundle>;
  /** The manifests of a set. */
  manifests(head: ResourceSlice): Promise<Unstructured[]>;
  storedVersions(crd: string): Promise<string[]>;
  kubernetesVersion(): Promise<string>;
}
