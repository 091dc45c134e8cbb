import { ownManager } from '../../controllers/slices/rules/managed-fields.js';
import { releaseOn, renderRecordOn } from '../../controllers/subscriptions/rules/records.js';
import { uninstallDeletions } from '../../controllers/subscriptions/rules/removal.js';
import { patchMetadata, setFinalizer } from '../../controllers/subscriptions/rules/writes.js';
import { olmMarks } from '../../controllers/subscriptions/takeover/marks.js';
import { digest } from '../../formats/digest.js';
import { finalizersWith, keyOf, type KubeObject, type OwnerReference, type Write } from '../../index.js';
import { annotations, certificateLabel, finalizer, recordLabel } from '../../olm/names.js';
import { isCrd } from '../../olm/render/shipped.js';
import { identityOf } from '../../slices/identity.js';
import { markOf } from '../../slices/mark.js';
import { finalizer as setsFinalizer, providedAnnotations } from '../../slices/names.js';
import type { ClusterServiceVersion } from '../../types/olm/index.js';
import type { HeldOperator, OperatorObjects } from './read.js';

/** The field manager under which OLM writes a bundle's objects. A later takeover reads their manifests from its fields. */
const olmManager = 'catalog';

/**
 * The next writes of a return to OLM, or none if it is complete. It may be cut off after any of them. The
 * ClusterServiceVersions go first, so that a Weir that is started again takes them over anew. The head, by which the rest
 * is found, goes last.
 */
export function nextWrites(operator: HeldOperator, objects: OperatorObjects): Write[] {
  const { csvs, subscriptions, plans, heads, parts } = operator;
  const csv = csvs.find(({ metadata }) => heads.some((head) => releaseOn(head)?.name === metadata.name));
  const steps = [
    () => [...csvs.flatMap(releaseCsv), ...subscriptions.flatMap((each) => setFinalizer(each, false))],
    () => (csv ? missingCopies(csv, objects) : []),
    () => (csv ? objects.installed.flatMap((object) => releaseObject(object, csv, heads[0]!, objects)) : []),
    () => uninstallDeletions([...objects.conditionRights, ...plans, ...parts]),
    () => heads.flatMap(releaseHead),
    () => uninstallDeletions(heads),
  ];
  for (const step of steps) {
    const writes = step();
    if (writes.length > 0) return writes;
  }
  return [];
}

function releaseCsv(csv: ClusterServiceVersion): Write[] {
  if (!csv.metadata.annotations?.[annotations.operator]) return [];
  return [
    patchMetadata(csv, {
      labels: { [recordLabel]: null, [olmMarks.managed]: 'true' },
      annotations: { [annotations.operator]: null },
      finalizers: finalizersWith(csv, finalizer, false),
    }),
  ];
}

function releaseHead(head: KubeObject): Write[] {
  const finalizers = finalizersWith(head, setsFinalizer, false);
  return finalizers ? [patchMetadata(head, { finalizers })] : [];
}

/** An owner has to be in the same namespace, so OLM has a copy of the ClusterServiceVersion own each role in a target. */
function missingCopies(csv: ClusterServiceVersion, objects: OperatorObjects): Write[] {
  const { apiVersion, kind, metadata, spec } = csv;
  const { 'olm.operatorGroup': group = '' } = metadata.annotations ?? {};
  const places = new Set(objects.installed.flatMap((object) => object.metadata.namespace ?? []));
  const marks = {
    labels: { [olmMarks.copiedFrom]: metadata.namespace!, [olmMarks.managed]: 'true' },
    annotations: { 'olm.operatorGroup': group, 'olm.operatorNamespace': metadata.namespace! },
  };
  return [...places]
    .filter((namespace) => !ownerIn(namespace, csv, objects))
    .map((namespace) => ({ apiVersion, kind, metadata: { name: metadata.name, namespace, ...marks }, spec }))
    .map((object) => ({ verb: 'create', object, fieldManager: olmManager }));
}

function ownerIn(namespace: string, csv: KubeObject, { copies }: OperatorObjects): OwnerReference | undefined {
  const { apiVersion, kind, metadata } = csv;
  const { name } = metadata;
  const owner = [csv, ...copies].find((each) => keyOf(each.metadata) === keyOf({ namespace, name }));
  return owner && { apiVersion, kind, name, uid: owner.metadata.uid!, controller: false, blockOwnerDeletion: false };
}

/** Exchanges Weir's marks for those by which OLM upgrades an object, and removes it with its operator. */
function releaseObject(object: KubeObject, csv: KubeObject, head: KubeObject, objects: OperatorObjects): Write[] {
  const { namespace, labels = {}, annotations: notes = {}, ownerReferences = [], managedFields = [] } = object.metadata;
  const alongside = { [`${olmMarks.alongside}${digest(keyOf(csv.metadata))}`]: keyOf(csv.metadata) };
  const isMarked =
    markOf(object)?.set === keyOf(head.metadata) || certificateLabel in labels || providedAnnotations.by in notes;
  if (!isMarked) {
    const isUnnoted = isCrd(object) && Object.keys(alongside).some((key) => !(key in notes));
    return isUnnoted ? [patchMetadata(object, { annotations: alongside })] : [];
  }

  const isShipped = renderRecordOn(head)?.objects.some(
    (each) => each.shipped && identityOf(each) === identityOf(object),
  );
  const owner = namespace === undefined ? undefined : ownerIn(namespace, csv, objects);
  const applier = namespace || isShipped ? ownManager(managedFields) : undefined;
  const metadata = {
    labels: {
      ...withoutWeirs(labels),
      ...(isShipped && !namespace && !isCrd(object) && { [olmMarks.owner]: csv.metadata.name }),
      ...(namespace && namespace !== csv.metadata.namespace && { [olmMarks.copiedFrom]: csv.metadata.namespace }),
    },
    annotations: { ...withoutWeirs(notes), ...(isCrd(object) && alongside) },
    ownerReferences: owner && [...ownerReferences.filter(({ uid }) => uid !== owner.uid), owner],
    managedFields: applier && [
      ...managedFields.filter((each) => each !== applier),
      { ...applier, manager: olmManager, operation: 'Update' },
    ],
  };
  return [{ ...patchMetadata(object, metadata), fieldManager: olmManager }];
}

function withoutWeirs(entries: Record<string, string>): Record<string, null> {
  return Object.fromEntries(Object.keys(entries).flatMap((key) => (key.startsWith('weir.dev/') ? [[key, null]] : [])));
}
