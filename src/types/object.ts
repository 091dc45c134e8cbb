export interface OwnerReference {
  apiVersion: string;
  kind: string;
  name: string;
  uid: string;
  controller?: boolean;
  blockOwnerDeletion?: boolean;
}

export interface ManagedFields {
  manager?: string;
  operation?: string;
  subresource?: string;
  time?: string;
  fieldsV1?: object;
}

export interface ObjectMeta {
  name: string;
  /** For `create`, in place of a name: the server adds a random suffix to it. */
  generateName?: string;
  namespace?: string;
  uid?: string;
  resourceVersion?: string;
  generation?: number;
  creationTimestamp?: string;
  deletionTimestamp?: string;
  deletionGracePeriodSeconds?: number;
  labels?: Record<string, string>;
  annotations?: Record<string, string>;
  finalizers?: string[];
  ownerReferences?: OwnerReference[];
  managedFields?: ManagedFields[];
}

/** What every Kubernetes object has, as JSON. */
export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: ObjectMeta;
}

/** What `metadataOnly` leaves of an object. */
export type MetadataOf<T extends KubeObject> = Pick<T, keyof KubeObject>;

/**
 * Marks a string as the name of objects of type `T`, so that the client can check a literal that uses it. It has no
 * members, and so any string is one.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type, @typescript-eslint/no-unused-vars
export interface Naming<T> {}

/** An object of a kind that is not known at compile time. */
export interface Unstructured extends KubeObject {
  [field: string]: unknown;
}

/** Names one object of a known kind. An object's `metadata` is one. */
export interface ObjectName {
  name: string;
  namespace?: string | undefined;
}

/** The key of an object in caches and queues: `namespace/name`, or `name` alone for a cluster-scoped one. */
export function keyOf({ namespace, name }: ObjectName): string {
  return namespace ? `${namespace}/${name}` : name;
}

export function parseKey(key: string): ObjectName {
  const slash = key.indexOf('/');
  return slash < 0 ? { name: key } : { namespace: key.slice(0, slash), name: key.slice(slash + 1) };
}

/** The API group in an `apiVersion`. The core group is the empty string. */
export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** A time as Kubernetes stores it: UTC, in whole seconds. */
export function timestamp(time: Date | number = Date.now()): string {
  return new Date(time).toISOString().replace(/\.\d+Z$/, 'Z');
}
