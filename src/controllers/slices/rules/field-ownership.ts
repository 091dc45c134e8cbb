import { groupKindOf } from '../../../slices/identity.js';
import type { ManagedFields, Unstructured } from '../../../types/object.js';
import { fieldsOf, isKubectl, isWhole, managersOf, ownManager, valueAt } from './managed-fields.js';
import type { Applied, FieldSet } from './managed-fields.js';

const scalable = new Set(['Deployment.apps', 'StatefulSet.apps', 'ReplicaSet.apps', 'ReplicationController']);

/** Whether the manifest leaves the number of replicas to somebody else, such as an autoscaler. */
export function leavesReplicas(manifest: Unstructured): boolean {
  return scalable.has(groupKindOf(manifest)) && valueAt(manifest.spec, 'f:replicas') === undefined;
}

/**
 * The `managedFields` that an object needs before a new manifest is applied to it. Undefined if it has them.
 *
 * An apply removes a field that has left the manifest only if no other manager shares it. So the managers that wrote a
 * field before Weir did lose their share. One that applies the field again gets it back, and the field then stays.
 * Without `force`, Weir changes only its own share.
 */
export function managersFor(live: Applied, manifest: Unstructured, force: boolean): ManagedFields[] | undefined {
  const managers = managersOf(live);
  const own = ownManager(managers);
  const ours = leavesReplicas(manifest) ? withoutReplicas(fieldsOf(own)) : fieldsOf(own);

  const fieldsFor = (manager: ManagedFields): FieldSet | undefined => {
    if (manager === own) return ours;
    if (manager.subresource || !force) return fieldsOf(manager);
    // An update that changes a field takes it away from Weir, so one that shares a field came first.
    if (manager.operation === 'Update' || isKubectl(manager)) return withoutDropped(fieldsOf(manager), ours, manifest);
    // Nothing tells later whether another applier came first, so that is settled as Weir takes a field on.
    return withoutAdopted(fieldsOf(manager), ours, manifest);
  };
  const next = managers.map((manager) => ({ ...manager, fieldsV1: fieldsFor(manager) ?? {} }));
  const changed = next.some(({ fieldsV1 }, at) => JSON.stringify(fieldsV1) !== JSON.stringify(fieldsOf(managers[at])));
  return changed ? next : undefined;
}

/** With no owner the count stays as it is. Were Weir still its owner, the apply would reset it to 1. */
function withoutReplicas(fields: FieldSet): FieldSet {
  const { 'f:replicas': replicas, ...spec } = fields['f:spec'] ?? {};
  return replicas ? { ...fields, 'f:spec': spec } : fields;
}

/** Their fields, less those that Weir owns and no longer wants. An item of a list goes whole, with its defaults. */
function withoutDropped(theirs: FieldSet, ours: FieldSet, wanted: unknown): FieldSet | undefined {
  return keepMembers(theirs, (member, fields) => {
    if (member === '.') return wanted === undefined ? undefined : fields;
    if (!ours[member]) return fields;
    const value = valueAt(wanted, member);
    if (value === undefined && (isWhole(fields) || !member.startsWith('f:'))) return undefined;
    return isWhole(fields) ? fields : withoutDropped(fields, ours[member], value);
  });
}

/** Their fields, less those that Weir wants and does not own yet. */
function withoutAdopted(theirs: FieldSet, ours: FieldSet | undefined, wanted: unknown): FieldSet | undefined {
  return keepMembers(theirs, (member, fields) => {
    if (member === '.') return ours && fields;
    const value = valueAt(wanted, member);
    if (value === undefined) return fields;
    return isWhole(fields) ? ours?.[member] && fields : withoutAdopted(fields, ours?.[member], value);
  });
}

/** Undefined if no member is left, since an empty set would claim the whole value. */
function keepMembers(
  set: FieldSet,
  keep: (member: string, fields: FieldSet) => FieldSet | undefined,
): FieldSet | undefined {
  const kept = Object.entries(set).flatMap(([member, fields]) => {
    const left = keep(member, fields);
    return left ? [[member, left] as const] : [];
  });
  return kept.length > 0 ? Object.fromEntries(kept) : undefined;
}
