import { ClusterProfile } from './cluster-profile.js';
import type { CustomKind } from './custom-kind.js';
import {
  CatalogSource,
  ClusterServiceVersion,
  InstallPlan,
  OperatorCondition,
  OperatorGroup,
  Subscription,
} from './olm/index.js';
import { PackageManifest } from './olm/package-manifest.js';
import { ResourceSlice } from './resource-slice.js';

/** The kinds that Weir serves, and whose CRDs it installs. */
export const servedKinds: readonly CustomKind[] = [
  ResourceSlice,
  CatalogSource,
  OperatorGroup,
  Subscription,
  InstallPlan,
  ClusterServiceVersion,
  OperatorCondition,
  PackageManifest,
  ClusterProfile,
];
