import { groupOf, keyOf, type KubeObject, type OwnerReference } from '../types/object.js';

export interface OwnerOptions {
  /** Controls the object, which by default lives in its namespace. */
  owner?: KubeObject;
  /** Has a foreground deletion of the owner wait until this object has gone. */
  blockOwnerDeletion?: boolean;
}

/** An object has one controller. Two owners that both wanted it would take it from each other without end. */
export class AlreadyOwnedError extends Error {
  override name = 'AlreadyOwnedError';

  constructor(
    object: KubeObject,
    readonly controller: OwnerReference,
  ) {
    super(
      `${object.kind} ${keyOf(object.metadata)} is controlled by ${controller.kind} "${controller.name}" already. Give each owner's object a name of its own.`,
    );
  }
}

export function controllerOf({ metadata }: KubeObject): OwnerReference | undefined {
  return metadata.ownerReferences?.find((reference) => reference.controller);
}

/** Not by UID, so that an owner which was deleted and made again takes its objects back. */
function refersTo({ apiVersion, kind, name }: OwnerReference, owner: KubeObject): boolean {
  return kind === owner.kind && name === owner.metadata.name && groupOf(apiVersion) === groupOf(owner.apiVersion);
}

export function assertControllable(object: KubeObject | undefined, owner: KubeObject): void {
  const controller = object && controllerOf(object);
  if (controller && !refersTo(controller, owner)) throw new AlreadyOwnedError(object, controller);
}

/** The object, controlled by `owner` and by default in its namespace. */
export function ownedBy<T extends KubeObject>(
  object: T,
  owner: KubeObject,
  { namespaced, blockOwnerDeletion }: { namespaced: boolean; blockOwnerDeletion?: boolean | undefined },
): T {
  const { name, uid, namespace: home } = owner.metadata;
  if (!uid) throw new Error(`${owner.kind} "${name}" has no UID. An owner has to come from the server.`);
  const namespace = namespaced ? (object.metadata.namespace ?? home) : undefined;
  if (home && namespace !== home) {
    const owned = object.metadata.name ?? object.metadata.generateName;
    // The garbage collector would take such an owner for missing.
    throw new Error(`${owner.kind} "${name}" cannot own ${object.kind} "${owned}" outside ${home}.`);
  }
  assertControllable(object, owner);
  const others = object.metadata.ownerReferences?.filter((other) => !refersTo(other, owner)) ?? [];
  const { apiVersion, kind } = owner;
  const reference = {
    apiVersion,
    kind,
    name,
    uid,
    controller: true,
    ...(blockOwnerDeletion && { blockOwnerDeletion }),
  };
  return { ...object, metadata: { ...object.metadata, namespace, ownerReferences: [...others, reference] } };
}
