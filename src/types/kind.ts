import { groupOf, type KubeObject, type Naming } from './object.js';

export interface GroupVersionKind {
  /** Empty for the core group. */
  readonly group: string;
  readonly version: string;
  readonly kind: string;
}

export interface KindId extends GroupVersionKind {
  /** For RBAC rules; requests ask discovery. Defaults to the regular English plural, in lower case. */
  readonly plural?: string;
  /** For a CRD, and for the keys of owners until discovery has answered. Defaults to `Namespaced`. */
  readonly scope?: 'Namespaced' | 'Cluster';
}

/** Names a kind at run time, and carries its type. */
export interface Kind<T extends KubeObject = KubeObject> extends Required<KindId> {
  readonly apiVersion: string & Naming<T>;
  readonly kind: string & Naming<T>;
  /** `Deployment.apps`, as kubectl and error messages spell it. */
  readonly name: string;
  matches(this: void, value: unknown): value is T;
}

/** The type of a kind's objects: `ObjectOf<typeof Widget>`. */
export type ObjectOf<K> = K extends Kind<infer T> ? T : never;

/** Declares a kind that someone else defines. `T` is any type for its fields; `metadata` is added to it. */
export function kind<T extends object = Record<string, unknown>>(id: KindId): Kind<T & KubeObject> {
  const apiVersion = id.group ? `${id.group}/${id.version}` : id.version;
  return {
    group: id.group,
    version: id.version,
    kind: id.kind,
    plural:
      id.plural ??
      `${id.kind
        .toLowerCase()
        .replace(/(?<=[^aeiou])y$/, 'ie')
        .replace(/(s|x|ch|sh)$/, '$1e')}s`,
    scope: id.scope ?? 'Namespaced',
    apiVersion,
    name: id.group ? `${id.kind}.${id.group}` : id.kind,
    matches(value): value is T & KubeObject {
      const object = value as Partial<KubeObject> | null | undefined;
      return object?.kind === id.kind && object.apiVersion === apiVersion;
    },
  };
}

/** The kind that an object, or a reference to one, says it has. */
export function kindOf<T extends object = Record<string, unknown>>(object: {
  apiVersion: string;
  kind: string;
}): Kind<T & KubeObject> {
  const { apiVersion } = object;
  const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
  return kind<T>({ group: groupOf(apiVersion), version, kind: object.kind });
}
