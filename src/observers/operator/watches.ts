import {
  CustomResourceDefinition,
  Namespace,
  Secret,
  type Informer,
  type KubeObject,
  type Manager,
} from '../../index.js';
import { certificateLabel } from '../../olm/names.js';
import { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import { ResourceSlice } from '../../types/resource-slice.js';

export interface OperatorWatches {
  readonly subscriptions: Informer<Subscription>;
  readonly plans: Informer<InstallPlan>;
  readonly csvs: Informer<ClusterServiceVersion>;
  readonly slices: Informer<ResourceSlice>;
  readonly certificates: Informer<Secret>;
  readonly groups: Informer<OperatorGroup>;
  /** Metadata alone, for these two. */
  readonly crds: Informer<KubeObject>;
  readonly namespaces: Informer<KubeObject>;
}

/**
 * The informers that operators are gathered from. None has a shard's selector, so that an operator whose Subscription
 * moves to another shard is found there as it is. `slices` is the slice graph's, and is shared if it sees them all.
 */
export function watchOperators(
  manager: Manager,
  slices: Informer<ResourceSlice>,
  { namespace, selector }: { namespace?: string; selector?: string },
): OperatorWatches {
  return {
    subscriptions: manager.informer(Subscription, { namespace }),
    plans: manager.informer(InstallPlan, { namespace }),
    csvs: manager.informer(ClusterServiceVersion, { namespace }),
    slices: selector ? manager.informer(ResourceSlice, { namespace }) : slices,
    certificates: manager.informer(Secret, { namespace, labelSelector: certificateLabel }),
    groups: manager.informer(OperatorGroup, { namespace }),
    crds: manager.informer<KubeObject>(CustomResourceDefinition, { metadataOnly: true, transform: withoutCopy }),
    namespaces: manager.informer<KubeObject>(Namespace, { metadataOnly: true }),
  };
}

/** kubectl keeps a whole CRD in this annotation. */
function withoutCopy(object: KubeObject): KubeObject {
  delete object.metadata.annotations?.['kubectl.kubernetes.io/last-applied-configuration'];
  return object;
}
