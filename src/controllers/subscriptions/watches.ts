import { CustomResourceDefinition, Namespace, Secret } from '../../index.js';
import type { Informer, KubeObject, Manager } from '../../index.js';
import { csvSummary } from '../../olm/csv-summary.js';
import { certificateLabel } from '../../olm/names.js';
import { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { watchProfiles, type ProfileWatch } from './cluster-profiles.js';

/** Which operators this process looks after, when several split them by namespace or label. */
export interface Shard {
  readonly namespace?: string | undefined;
  readonly selector?: string | undefined;
  /** Where the fleet's ClusterProfiles are. */
  readonly clusterNamespace?: string | undefined;
  /** The server does the selecting: an object is this shard's if one of these two has it. */
  readonly subscriptions: Informer<Subscription>;
  readonly slices: Informer<ResourceSlice>;
}

export interface OperatorWatches {
  readonly subscriptions: Informer<Subscription>;
  readonly plans: Informer<InstallPlan>;
  readonly csvs: Informer<ClusterServiceVersion>;
  readonly slices: Informer<ResourceSlice>;
  readonly certificates: Informer<Secret>;
  readonly groups: Informer<OperatorGroup>;
  /** Of CRDs and Namespaces, only the metadata is watched. */
  readonly crds: Informer<KubeObject>;
  readonly namespaces: Informer<KubeObject>;
  readonly profiles: ProfileWatch;
  readonly shard: Shard;
}

/**
 * The informers that operators are gathered from. Only the shard's own two use its selector, so that an operator whose
 * Subscription moves here from another shard is found with its sets.
 */
export function watchOperators(manager: Manager, shard: Omit<Shard, 'subscriptions'>): OperatorWatches {
  const { namespace, selector, slices } = shard;
  const watched = {
    subscriptions: manager.informer(Subscription, { namespace }),
    plans: manager.informer(InstallPlan, { namespace }),
    csvs: manager.informer(ClusterServiceVersion, { namespace, transform: csvSummary }),
    slices: selector ? manager.informer(ResourceSlice, { namespace }) : slices,
    certificates: manager.informer(Secret, { namespace, labelSelector: certificateLabel }),
    groups: manager.informer(OperatorGroup, { namespace }),
    crds: manager.informer<KubeObject>(CustomResourceDefinition, { metadataOnly: true, transform: withoutLastApplied }),
    namespaces: manager.informer<KubeObject>(Namespace, { metadataOnly: true }),
    shard: { ...shard, subscriptions: manager.informer(Subscription, { namespace, labelSelector: selector }) },
  };
  return { ...watched, profiles: watchProfiles(manager, watched, shard.clusterNamespace) };
}

/** kubectl keeps a whole CRD in this annotation. */
function withoutLastApplied(object: KubeObject): KubeObject {
  delete object.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  return object;
}
