import { connect, merge, mergeMap, type OperatorFunction, type SchedulerLike } from 'rxjs';
import { changed, toKeys } from '../../index.js';
import type { Change, KubeObject, ObjectName, Output, Predicate, Sink } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { headAnnotations } from '../../slices/names.js';
import { readState } from '../../slices/state.js';
import type { ClusterServiceVersion, Subscription } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { allButStatus, editedOrWiped } from '../edited-or-wiped.js';
import type { OlmPresence } from '../olm-presence.js';
import type { OperatorIndex } from './operator-index.js';
import { paceLargeFleets } from './pace-large-fleets.js';
import { inputs } from './rules/read-tracker.js';
import { convertedBy, operatorOf, operatorOfCsv, subscribedBy } from './rules/operator-keys.js';
import { failureOn, standsBy } from './rules/subscriptions.js';
import { isLeftByOlm } from './takeover/marks.js';
import type { OperatorWatches } from './watches.js';

type Trigger<T = KubeObject> = OperatorFunction<Change<T>, string>;

/** Connects each source to the queue: which of its events matter, and to which operators. */
export function wireTriggers(
  queue: Sink<string>,
  operators: OperatorIndex,
  { subscriptions, slices, plans, csvs, groups, certificates, crds, namespaces, profiles, shard }: OperatorWatches,
  olm: OlmPresence,
  catalogChanges: Output<ObjectName>,
  conditions: Output<Change<KubeObject>>,
  scheduler: SchedulerLike,
): void {
  const toAffected: Trigger = toKeys((object) => operators.others.affectedBy(object, operatorOf(object)));
  const toReadersOf = <T>(inputOf: (event: T) => string): OperatorFunction<T, string> =>
    mergeMap((event) => operators.readersOf(inputOf(event)));
  const toSubscribed: Trigger<Subscription> = toKeys((each) => operators.others.affectedBy(each, subscribedBy(each)));
  // A dependent quotes the failure of its dependency, and an operator gives up an API once its heir stands by.
  // No operator may run for its own status.
  const toDependents: Trigger<Subscription> = toKeys((each) =>
    operators.readersOf(subscribedBy(each)).filter((key) => key !== subscribedBy(each)),
  );
  const onSubscription: Trigger<Subscription> = connect((changes) =>
    merge(
      changes.pipe(editedOrWiped(), toSubscribed),
      changes.pipe(
        changed((each) => [failureOn(each), standsBy(each)]),
        toDependents,
      ),
    ),
  );
  const onCrd: Trigger = toKeys((crd) =>
    operators.readersOf(inputs.crd(crd.metadata.name)).concat(convertedBy(crd) ?? []),
  );
  // Until an operator has a set, its neighbours know it by OLM's ClusterServiceVersion.
  const onCsv: Trigger = toKeys((csv) =>
    isLeftByOlm(csv) ? operators.others.affectedBy(csv, operatorOfCsv(csv)) : operatorOfCsv(csv),
  );
  // An OperatorCondition has the name of its ClusterServiceVersion.
  const onCondition: Trigger = toKeys((condition) => {
    const csv = csvs.cache.synced ? csvs.cache.get(condition.metadata) : undefined;
    return csv && operatorOfCsv(csv);
  });
  const onGroup: Trigger = toReadersOf(({ object }) => inputs.namespace(object.metadata.namespace));
  const onCatalog = toReadersOf<ObjectName>(({ namespace }) => inputs.namespace(namespace));
  const onNamespace = toReadersOf(() => inputs.namespaces);
  const onProfiles = toReadersOf(() => inputs.clusterProfiles);
  const onOlm = toReadersOf(() => inputs.olmPresence);
  const paced = paceLargeFleets((key) => operators.countSets(key), scheduler);

  for (const informer of new Set([subscriptions, shard.subscriptions])) informer.to(queue, onSubscription);
  for (const informer of new Set([slices, shard.slices])) informer.to(queue, setChanged(), toAffected, paced);
  plans.to(queue, editedOrWiped(), toAffected);
  csvs.to(queue, phaseChanged(), onCsv);
  conditions.to(queue, onCondition);
  groups.to(queue, editedOrWiped(), onGroup);
  certificates.to(queue, toAffected);
  crds.to(queue, onCrd);
  namespaces.to(queue, namespaceChanged(), onNamespace);
  profiles.changes.to(queue, onProfiles);
  catalogChanges.to(queue, onCatalog);
  olm.changes.to(queue, onOlm);
}

function namespaceChanged(): Predicate<KubeObject> {
  return changed(({ metadata }) => [metadata.labels, metadata.deletionTimestamp]);
}

/** The phase counts, since the next hop waits for `Succeeded`, and timeouts run from a change of phase. */
function phaseChanged(): Predicate<ClusterServiceVersion> {
  return changed((csv) => [allButStatus(csv), csv.status?.phase]);
}

/** Leaves out the annotations that the slice graph writes, and each entry's progress. */
function setChanged(): Predicate<ResourceSlice> {
  const read = [...Object.values(annotations), headAnnotations.paused];
  return changed((head) => {
    const { generation, deletionTimestamp, labels, annotations: stored } = head.metadata;
    const { syncing, message, ...state } = readState(head);
    return [generation, deletionTimestamp, labels, read.map((name) => stored?.[name]), state, state.applied && message];
  });
}
