import { groupOf, keyOf, type KubeObject, type Unstructured } from '../types/object.js';
import type { ResourceSlice, ResourceState } from '../types/resource-slice.js';
import { assertManifest } from './identity.js';
import { headAnnotations, partAnnotation, recordAnnotations } from './names.js';
import { partName } from './pack.js';

export interface SliceSet {
  head: ResourceSlice;
  parts: ResourceSlice[];
}

/** One entry of a slice, read. It has an `object`, or else an `error` that says why not. */
export interface ListedObject {
  /** The name of the slice that holds it. */
  slice: string;
  index: number;
  object?: Unstructured;
  error?: string;
  tombstone: boolean;
  /** As stored. It describes this entry only while `readState(head).current`. */
  state: ResourceState;
}

export interface SetContent extends SliceSet {
  /** Listed parts that are absent, or were edited. While there are any, the entries are not the whole set. */
  missing: string[];
  /** The parts' entries in order, then the head's. */
  entries: ListedObject[];
}

/** Puts a set back together. `findPart` looks a slice up by its key, as a cache does. */
export function readSet(head: ResourceSlice, findPart: (key: string) => ResourceSlice | undefined): SetContent {
  const parts: ResourceSlice[] = [];
  const missing: string[] = [];
  for (const name of partNamesOf(head)) {
    const part = findPart(keyOf({ namespace: head.metadata.namespace, name }));
    if (part && partName(head.metadata.name, part.spec?.resources ?? []) === name) parts.push(part);
    else missing.push(name);
  }
  return { head, parts, missing, entries: [...parts, head].flatMap(listedIn) };
}

export function listedIn(slice: ResourceSlice): ListedObject[] {
  return (slice.spec?.resources ?? []).map(({ manifest = '', deleted = false }, index) => ({
    slice: slice.metadata.name,
    index,
    tombstone: deleted,
    state: slice.status?.resources?.[index] ?? {},
    ...readManifest(manifest),
  }));
}

function readManifest(text: string): Pick<ListedObject, 'object' | 'error'> {
  try {
    const object: unknown = JSON.parse(text);
    assertManifest(object);
    return { object: object as Unstructured };
  } catch (error) {
    // JSON.parse quotes the text around a fault, and that may be a Secret's.
    return {
      error: `the manifest cannot be read: ${error instanceof SyntaxError ? 'it is not JSON' : (error as Error).message}`,
    };
  }
}

/** What the status calls an entry that has no identity of its own. */
export function entryNameAt(slice: string, index: number): string {
  return `entry ${index} of ${slice}`;
}

export function partNamesOf(head: KubeObject): string[] {
  return [...new Set(head.metadata.annotations?.[headAnnotations.parts]?.match(/[^,\s]+/g))];
}

export function recordedKinds(head: KubeObject): string[] {
  const kinds = head.metadata.annotations?.[recordAnnotations.kinds]?.split(',') ?? [];
  return kinds.filter((id) => /^([a-z\d][a-z\d.-]*\/)?[a-z\d][a-z\d-]*\/[A-Za-z][A-Za-z\d-]*$/.test(id));
}

export function isPart(slice: KubeObject): boolean {
  return Boolean(slice.metadata.annotations?.[partAnnotation]);
}

/** The key of the head of the set that a slice is in, which for a head is its own. */
export function headKeyOf({ metadata }: KubeObject): string {
  return keyOf({ namespace: metadata.namespace, name: metadata.annotations?.[partAnnotation] || metadata.name });
}

/** The fleet cluster that a head's set goes to. A part's is only a hint, since its head decides. */
export function clusterOf(slice: KubeObject): string | undefined {
  return slice.metadata.annotations?.[headAnnotations.cluster] || undefined;
}

/** Any value but `false` pauses, so that a slip in an incident errs on the safe side. */
export function isPaused({ metadata }: KubeObject): boolean {
  return (metadata.annotations?.[headAnnotations.paused] ?? 'false').toLowerCase() !== 'false';
}

export function hasOrphanAnnotation({ metadata }: KubeObject): boolean {
  return metadata.annotations?.[headAnnotations.orphan] === 'true';
}

export function belongsToEno({ metadata }: KubeObject): boolean {
  return (metadata.ownerReferences ?? []).some(
    ({ apiVersion, kind, controller }) =>
      controller && kind === 'Composition' && groupOf(apiVersion) === 'eno.azure.io',
  );
}
