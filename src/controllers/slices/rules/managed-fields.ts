import { isMap } from '../../../types/json.js';
import type { KubeObject, ManagedFields, Unstructured } from '../../../types/object.js';

/** An applied object as the cache holds it. */
export interface Applied extends Unstructured {
  metadata: KubeObject['metadata'] & {
    /** `managedFields` as JSON, which takes a fraction of the memory. */
    managedFieldsJson?: string;
  };
}

/**
 * A `fieldsV1` tree. A member is `f:NAME` for a field, `k:KEY` or `v:VALUE` for an item of a list, and `.` for the map
 * or item itself. An empty tree is a value that is owned whole.
 */
export interface FieldSet {
  [member: string]: FieldSet;
}

export function condense(object: KubeObject): Applied {
  const { managedFields, ...metadata } = object.metadata;
  if (!managedFields) return object as Applied;
  return { ...object, metadata: { ...metadata, managedFieldsJson: JSON.stringify(managedFields) } };
}

export function managersOf({ metadata }: Applied): ManagedFields[] {
  return JSON.parse(metadata.managedFieldsJson ?? '[]') as ManagedFields[];
}

export const fieldsOf = (manager: ManagedFields | undefined): FieldSet => (manager?.fieldsV1 ?? {}) as FieldSet;

/** Whether a member of a field set stands for an item of a list. */
export const isListMember = (member: string): boolean => /^[kv]:/.test(member);

export const isWhole = (fields: FieldSet): boolean => Object.keys(fields).length === 0;

/** Weir's applies, or for an object that it only ever replaces, its updates. */
export function ownManager(managers: readonly ManagedFields[]): ManagedFields | undefined {
  const own = managers.filter(({ manager, subresource }) => manager === 'weir' && !subresource);
  return own.find(({ operation }) => operation === 'Apply') ?? own[0];
}

/** kubectl names its field managers after its commands. */
export const isKubectl = ({ manager = '' }: ManagedFields): boolean => /^kubectl($|-)/.test(manager);

/** The other field manager that wrote last. */
export function lastOtherManager(live: Applied): ManagedFields | undefined {
  return managersOf(live)
    .filter(({ manager, subresource }) => manager !== 'weir' && subresource !== 'status')
    .sort((a, b) => (a.time ?? '').localeCompare(b.time ?? ''))
    .at(-1);
}

/** What a member of a field set stands for in a map or a list. */
export function valueAt(parent: unknown, member: string): unknown {
  const name = member.slice(2);
  if (member.startsWith('f:'))
    return isMap(parent) && Object.hasOwn(parent, name) ? (parent[name] ?? undefined) : undefined;
  return Array.isArray(parent) ? itemWithKey(parent, JSON.parse(name)) : undefined;
}

export function itemWithKey(items: readonly unknown[], key: unknown): unknown {
  return items.find((item) => hasKey(item, key, false)) ?? items.find((item) => hasKey(item, key, true));
}

/** A manifest may leave out a key field that has a default, as a port does its protocol. */
export function hasKey(item: unknown, key: unknown, defaulted: boolean): boolean {
  if (!isMap(key) || !isMap(item)) return item === key;
  return Object.entries(key).every(([field, value]) => item[field] === value || (defaulted && !(field in item)));
}
