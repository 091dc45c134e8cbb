import { ownManager } from '../../controllers/slices/rules/managed-fields.js';
import { isDeleted } from '../../controllers/subscriptions/rules/operator.js';
import { releaseOn, renderRecordOn, type RenderRecord } from '../../controllers/subscriptions/rules/records.js';
import { uninstallDeletions } from '../../controllers/subscriptions/rules/removal.js';
import { patchMetadata, setFinalizer } from '../../controllers/subscriptions/rules/writes.js';
import { isRbac } from '../../controllers/subscriptions/takeover/sort.js';
import { digest } from '../../formats/digest.js';
import {
  finalizersWith,
  keyOf,
  ServiceAccount,
  type KubeObject,
  type OwnerReference,
  type Write,
} from '../../index.js';
import { annotations, certificateLabel, finalizer, olmMarks, recordLabel } from '../../olm/names.js';
import { isCrd } from '../../olm/render/shipped.js';
import { identityOf } from '../../slices/identity.js';
import { isKept } from '../../slices/kept.js';
import { markOf } from '../../slices/mark.js';
import { finalizer as setsFinalizer, providedAnnotations } from '../../slices/names.js';
import type { ClusterServiceVersion } from '../../types/olm/index.js';
import type { HeldOperator, OperatorObjects } from './read.js';

/** The field manager under which OLM writes a bundle's objects. A later takeover reads their manifests from its fields. */
const olmManager = 'catalog';

/** An operator that has a set, and a ClusterServiceVersion to hand its objects to. */
interface Return extends OperatorObjects {
  readonly csv: ClusterServiceVersion;
  readonly head: KubeObject;
  readonly record: RenderRecord | undefined;
}

/**
 * The next writes of a return to OLM, or none if it is complete. It may be cut off after any of them. The
 * ClusterServiceVersions go first, so that a Weir that is started again takes them over anew. The head, by which the rest
 * is found, goes last.
 */
export function nextWrites(operator: HeldOperator, objects: OperatorObjects): Write[] {
  const { csvs, subscriptions, plans, heads, parts } = operator;
  const [head] = heads;
  const csv = head && csvs.find(({ metadata }) => metadata.name === releaseOn(head)?.name);
  const returning = csv && { ...objects, csv, head, record: renderRecordOn(head) };
  const steps = [
    () => [...csvs.flatMap(releaseCsv), ...subscriptions.flatMap((each) => setFinalizer(each, false))],
    () => (returning ? missingCopies(returning) : []),
    () => returning?.installed.flatMap((object) => releaseObject(object, returning)) ?? [],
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

/**
 * Whether an object may go when a ClusterServiceVersion in its namespace does. OLM deletes a copy of that from any
 * namespace that is not a target, so a copy owns only roles and bindings in targets, as under OLM.
 */
function goesWithCsv(object: KubeObject, { csv, record }: Return): boolean {
  const { namespace, name } = object.metadata;
  const { keep, deletionStrategy } = markOf(object) ?? {};
  const isDefaultAccount = ServiceAccount.matches(object) && name === 'default';
  if (!namespace || keep || deletionStrategy === 'orphan' || isKept(object) || isDefaultAccount) return false;
  return namespace === csv.metadata.namespace || (isRbac(object) && record?.targets.includes(namespace) === true);
}

/** An owner has to be in the same namespace, so OLM has a copy of the ClusterServiceVersion own each role in a target. */
function missingCopies(returning: Return): Write[] {
  const { csv, installed, namesakes } = returning;
  const { apiVersion, kind, metadata, spec } = csv;
  const { 'olm.operatorGroup': group = '' } = metadata.annotations ?? {};
  const owned = installed.filter((object) => goesWithCsv(object, returning));
  const marks = {
    labels: { [olmMarks.copiedFrom]: metadata.namespace!, [olmMarks.managed]: 'true' },
    annotations: { 'olm.operatorGroup': group, 'olm.operatorNamespace': metadata.namespace! },
  };
  return [...new Set(owned.map((object) => object.metadata.namespace))]
    .filter((namespace) => !namesakes.some((each) => each.metadata.namespace === namespace))
    .map((namespace) => ({ apiVersion, kind, metadata: { name: metadata.name, namespace, ...marks }, spec }))
    .map((object) => ({ verb: 'create', object, fieldManager: olmManager }));
}

/** None where another install, or its copy, has taken the name. */
function ownerFor(object: KubeObject, returning: Return): OwnerReference | undefined {
  if (!goesWithCsv(object, returning)) return undefined;
  const { apiVersion, kind, metadata } = returning.csv;
  const owner = returning.namesakes.find((each) => each.metadata.namespace === object.metadata.namespace);
  if (!owner || isDeleted(owner)) return undefined;
  const { name, namespace, uid, labels } = owner.metadata;
  if ((labels?.[olmMarks.copiedFrom] ?? namespace) !== metadata.namespace) return undefined;
  return { apiVersion, kind, name, uid: uid!, controller: false, blockOwnerDeletion: false };
}

/** Exchanges Weir's marks for those by which OLM upgrades an object, and removes it with its operator. */
function releaseObject(object: KubeObject, returning: Return): Write[] {
  const { csv, head, record } = returning;
  const { namespace, labels = {}, annotations: notes = {}, ownerReferences = [], managedFields = [] } = object.metadata;
  const asOlm = (metadata: object): Write[] => [{ ...patchMetadata(object, metadata), fieldManager: olmManager }];
  const alongside = `${olmMarks.alongside}${digest(keyOf(csv.metadata))}`;
  const crdNotes = isCrd(object) && !(alongside in notes) && { [alongside]: keyOf(csv.metadata) };
  const isMarked =
    markOf(object)?.set === keyOf(head.metadata) || certificateLabel in labels || providedAnnotations.by in notes;
  // It is another namespace's set's, or has been returned already.
  if (!isMarked) return crdNotes ? asOlm({ annotations: crdNotes }) : [];

  const isShipped = record?.objects.some((each) => each.shipped && identityOf(each) === identityOf(object));
  const owner = ownerFor(object, returning);
  const applier = namespace || isShipped ? ownManager(managedFields) : undefined;
  return asOlm({
    labels: {
      ...withoutWeirs(labels),
      ...(isShipped && !namespace && !isCrd(object) && { [olmMarks.owner]: csv.metadata.name }),
      ...(owner && namespace !== csv.metadata.namespace && { [olmMarks.copiedFrom]: csv.metadata.namespace }),
    },
    annotations: { ...withoutWeirs(notes), ...crdNotes },
    ownerReferences: owner && [...ownerReferences.filter(({ uid }) => uid !== owner.uid), owner],
    managedFields: applier && [
      ...managedFields.filter((each) => each !== applier),
      { ...applier, manager: olmManager, operation: 'Update' },
    ],
  });
}

function withoutWeirs(entries: Record<string, string>): Record<string, null> {
  return Object.fromEntries(Object.keys(entries).flatMap((key) => (key.startsWith('weir.dev/') ? [[key, null]] : [])));
}
