import { isDeepStrictEqual } from 'node:util';
import { filter } from 'rxjs';
import {
  changed,
  CustomResourceDefinition,
  Namespace,
  Secret,
  type Change,
  type Informer,
  type KubeObject,
  type Manager,
  type Predicate,
} from '../../index.js';
import { annotations, certificateLabel } from '../../olm/names.js';
import { headAnnotations } from '../../slices/names.js';
import { readState } from '../../slices/state.js';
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

const allButStatus = ({ metadata: { resourceVersion, ...metadata } }: KubeObject): unknown => metadata;

/** Passes all but the echo of a status write. A status that somebody wipes passes, so that it is written again. */
export function editedOrWiped<T extends KubeObject & { status?: object }>(): Predicate<T> {
  const isEmpty = ({ status = {} }: T): boolean => Object.keys(status).every((field) => field === 'lastUpdated');
  return filter(
    (change: Change<T>) =>
      change.type !== 'updated' ||
      isEmpty(change.object) ||
      !isDeepStrictEqual(allButStatus(change.old), allButStatus(change.object)),
  );
}

/** The next hop waits for a phase, and times run from a change of phase. */
export function phaseChanged(): Predicate<ClusterServiceVersion> {
  return changed((csv) => [allButStatus(csv), csv.status?.phase]);
}

/** Leaves out the slice graph's own books, and each entry's progress. */
export function setChanged(): Predicate<ResourceSlice> {
  return changed((head) => {
    const { generation, deletionTimestamp, labels, annotations: notes } = head.metadata;
    const { syncing, message, ...state } = readState(head);
    const records = Object.values(annotations).map((name) => notes?.[name]);
    return [
      generation,
      deletionTimestamp,
      labels,
      records,
      notes?.[headAnnotations.paused],
      state,
      state.applied && message,
    ];
  });
}
