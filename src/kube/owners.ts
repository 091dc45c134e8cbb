import type { KubeObject, OwnerReference } from '../types/object.js';

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find((reference) => reference.controller);
}

/** The object, controlled by `owner` and by default in its namespace. */
export function ownedBy<T extends KubeObject>(object: T, owner: KubeObject, namespaced: boolean): T {
  const { name, uid, namespace: home } = owner.metadata;
  if (!uid) throw new Error(`${owner.kind} "${name}" has no UID. An owner has to come from the server.`);
  const namespace = namespaced ? (object.metadata.namespace ?? home) : undefined;
  if (home && namespace !== home) {
    // The garbage collector would take such an owner for missing.
    throw new Error(`${owner.kind} "${name}" cannot own ${object.kind} "${object.metadata.name}" outside ${home}.`);
  }
  const others = object.metadata.ownerReferences?.filter((other) => other.uid !== uid) ?? [];
  const reference = { apiVersion: owner.apiVersion, kind: owner.kind, name, uid, controller: true };
  return { ...object, metadata: { ...object.metadata, namespace, ownerReferences: [...others, reference] } };
}
