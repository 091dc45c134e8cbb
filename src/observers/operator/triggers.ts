import { isDeepStrictEqual } from 'node:util';
import { connect, filter, merge, mergeMap, pipe, type OperatorFunction } from 'rxjs';
import { changed, toKeys, type Change, type KubeObject, type ObjectName, type Predicate } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { operatorOf, operatorOfCsv } from '../../olm/operator/records.js';
import { failureOn } from '../../olm/operator/subscriptions.js';
import { headAnnotations } from '../../slices/names.js';
import { readState } from '../../slices/state.js';
import type { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { convertedBy, subscribedBy, topics, type Operators } from './operators.js';

type Trigger<T = KubeObject> = OperatorFunction<Change<T>, string>;

/** For each source: which of its events matter, and to which operators. */
export interface Triggers {
  subscription: Trigger<Subscription>;
  plan: Trigger<InstallPlan>;
  csv: Trigger<ClusterServiceVersion>;
  slice: Trigger<ResourceSlice>;
  group: Trigger<OperatorGroup>;
  certificate: Trigger;
  crd: Trigger;
  namespace: Trigger;
  olm: Trigger;
  catalog: OperatorFunction<ObjectName, string>;
}

export function triggersFor(operators: Operators): Triggers {
  const concerning = <T extends KubeObject>(ownerOf: (object: T) => string | undefined): Trigger<T> =>
    toKeys((object) => operators.concerned(ownerOf(object), object));
  const following = <T extends KubeObject>(topicOf: (object: T) => string): Trigger<T> =>
    toKeys((object) => operators.on(topicOf(object)));
  return {
    subscription: connect((changes) =>
      merge(
        changes.pipe(editedOrWiped(), concerning(subscribedBy)),
        changes.pipe(
          changed(failureOn),
          toKeys((subscription) =>
            operators.on(subscribedBy(subscription)).filter((key) => key !== subscribedBy(subscription)),
          ),
        ),
      ),
    ),
    plan: pipe(editedOrWiped(), concerning<InstallPlan>(operatorOf)),
    csv: pipe(phaseChanged(), toKeys(operatorOfCsv)),
    slice: pipe(setChanged(), concerning(operatorOf)),
    group: pipe(
      editedOrWiped(),
      following(({ metadata }) => topics.groups(metadata.namespace)),
    ),
    certificate: concerning(operatorOf),
    crd: toKeys((crd) => [convertedBy(crd) ?? [], operators.on(topics.crd(crd.metadata.name))].flat()),
    namespace: pipe(
      changed(({ metadata }) => [metadata.labels, metadata.deletionTimestamp]),
      following(() => topics.namespaces),
    ),
    olm: following(() => topics.everything),
    catalog: mergeMap(({ namespace }) => operators.on(topics.catalogs(namespace))),
  };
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
function phaseChanged(): Predicate<ClusterServiceVersion> {
  return changed((csv) => [allButStatus(csv), csv.status?.phase]);
}

/** Leaves out the slice graph's own books, and each entry's progress. */
function setChanged(): Predicate<ResourceSlice> {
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
