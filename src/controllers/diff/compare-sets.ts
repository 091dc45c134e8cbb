import { canonicalJson } from '../../formats/digest.js';
import type { KubeObject, Unstructured } from '../../index.js';
import { identityOf } from '../../slices/identity.js';
import { isKept } from '../../slices/kept.js';
import { isPatch, readPatch, targetOf } from '../../slices/patch.js';
import { readRules } from '../../slices/rules.js';

/** What one revision of a set lists. Each object is in the namespace that it would be applied in. */
export interface Manifests {
  readonly objects: readonly Unstructured[];
  readonly tombstones?: readonly Unstructured[];
  /** Entries inherit some of their rules from it. */
  readonly head?: KubeObject | undefined;
}

/** What happens to one object. A `kept` one leaves the set, and stays in the cluster. */
export interface ObjectChange {
  readonly identity: string;
  readonly type: 'created' | 'changed' | 'deleted' | 'kept';
  readonly before?: Unstructured | undefined;
  readonly after?: Unstructured | undefined;
}

/** The objects that differ between two revisions of a set, by identity. */
export function compareSets(before: Manifests, after: Manifests): ObjectChange[] {
  const [old, next] = [byIdentity(before.objects), byIdentity(after.objects)];
  const patched = byIdentity(after.objects.filter(isPatch).map(targetOf));
  const changes = new Map<string, ObjectChange>();
  const note = (identity: string, type: ObjectChange['type'], before = old.get(identity)): unknown =>
    changes.set(identity, { identity, type, before, after: next.get(identity) });

  for (const [identity, object] of next) {
    if (!old.has(identity)) note(identity, 'created');
    else if (canonicalJson(old.get(identity)) !== canonicalJson(object)) note(identity, 'changed');
  }
  for (const [identity, object] of old) {
    if (!next.has(identity)) note(identity, patched.has(identity) || stays(object, before.head) ? 'kept' : 'deleted');
  }
  const deletedBefore = deletedOnRequest(before);
  for (const [identity, object] of deletedOnRequest(after)) {
    const isNew = !deletedBefore.has(identity) || old.has(identity);
    if (isNew && !next.has(identity)) note(identity, 'deleted', old.get(identity) ?? object);
  }
  return [...changes.values()].sort((a, b) => (a.identity < b.identity ? -1 : 1));
}

function byIdentity(objects: readonly KubeObject[]): Map<string, Unstructured> {
  return new Map(objects.map((object) => [identityOf(object), object as Unstructured]));
}

/** Whether pruning leaves the object alone. One that was never applied, for a fault or on purpose, is not pruned either. */
function stays(object: Unstructured, head: KubeObject | undefined): boolean {
  try {
    const { keep, disabled } = readRules(object.metadata.annotations ?? {}, head?.metadata.annotations);
    return keep || disabled || isKept(object) || isPatch(object);
  } catch {
    return true;
  }
}

/** The targets of tombstones, and of Patches that delete. These go whatever their kind. */
function deletedOnRequest({ objects, tombstones = [] }: Manifests): Map<string, Unstructured> {
  return byIdentity([...tombstones.filter((object) => !isPatch(object)), ...objects.filter(deletes).map(targetOf)]);
}

function deletes(object: KubeObject): boolean {
  try {
    return isPatch(object) && readPatch(object).deletes;
  } catch {
    return false;
  }
}
