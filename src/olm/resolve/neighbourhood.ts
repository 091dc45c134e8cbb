import type { Subscription } from '../../types/olm/index.js';
import type { CatalogView } from '../catalog/catalogs.js';
import type { Release } from './requirements.js';

/** Another operator of the same namespace, on the same cluster. */
export interface Neighbour {
  readonly subscription?: Subscription | undefined;
  readonly installed?: Release | undefined;
  /** Whether the objects of the installed release all exist. */
  readonly applied: boolean;
  /** A release that it is approved to move to. */
  readonly approved?: Release | undefined;
  /** That release, if it waits only for another operator to give up an API. */
  readonly standingBy?: Release | undefined;
}

export interface Neighbourhood {
  /** In order of preference. */
  readonly catalogs: readonly CatalogView[];
  /** The other operators that are, provide or have a plan to provide this package or API. */
  offering(name: string): readonly Neighbour[];
  /** The other operators that require this package or API. */
  requiring(name: string): readonly Neighbour[];
}
