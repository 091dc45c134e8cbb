import { yamlSafe } from '../types/json.js';
import type { KubeObject } from '../types/object.js';
import { ResourceSlice, type SliceResource } from '../types/resource-slice.js';
import { canonicalJson, digest } from '../formats/digest.js';
import { identityOf } from './identity.js';
import { rankOf } from './kind-order.js';
import { headAnnotations, partAnnotation } from './names.js';
import type { SliceSet } from './set.js';

export const setLimits = {
  /** One manifest, as it is stored: a JSON string inside JSON. etcd takes 1.5 MiB, and the status needs room. */
  objectBytes: 1280 * 1024,
  objects: 50_000,
  sliceBytes: 512 * 1024,
  /** OCM's agent drops a bundle of more than 512,000 bytes. */
  remoteSliceBytes: 480_000,
  sliceEntries: 2_000,
};

export interface PackOptions {
  name: string;
  namespace?: string | undefined;
  /** Delivers the set to this cluster of the fleet. */
  cluster?: string | undefined;
  /** For the head and every part. */
  labels?: Record<string, string> | undefined;
  /** For the head. */
  annotations?: Record<string, string> | undefined;
  /** Objects to delete. */
  tombstones?: readonly KubeObject[] | undefined;
}

/** Packs objects into a set, in their order by kind; the head takes the last of them. Equal input gives equal output. */
export function packSet(objects: readonly KubeObject[], options: PackOptions): SliceSet {
  return setOf(chunksOf(objects, Boolean(options.cluster), options.tombstones), options);
}

/** The entries of each slice of a set, the head's last. They are the same for every cluster of a fleet. */
export function chunksOf(
  objects: readonly KubeObject[],
  isRemote: boolean,
  tombstones: readonly KubeObject[] = [],
): SliceResource[][] {
  const count = objects.length + tombstones.length;
  if (count > setLimits.objects) throw new Error(`A set holds at most ${setLimits.objects} objects, not ${count}.`);

  const ordered = objects.toSorted((a, b) => rankOf(a.kind) - rankOf(b.kind));
  const resources = [...ordered.map(toResource), ...tombstones.map((old) => ({ ...toResource(old), deleted: true }))];
  return chunk(resources, isRemote ? setLimits.remoteSliceBytes : setLimits.sliceBytes);
}

export function setOf(chunks: readonly SliceResource[][], options: PackOptions): SliceSet {
  const { name, namespace, cluster, labels, annotations } = options;
  const slice = (name: string, own: Record<string, string>, spec: ResourceSlice['spec']): ResourceSlice => ({
    apiVersion: ResourceSlice.apiVersion,
    kind: ResourceSlice.kind,
    metadata: {
      name,
      ...(namespace && { namespace }),
      ...(labels && { labels }),
      annotations: { ...own, ...(cluster && { [headAnnotations.cluster]: cluster }) },
    },
    spec,
  });

  const last = chunks.at(-1)!;
  const parts = chunks
    .slice(0, -1)
    .map((resources) => slice(partName(name, resources), { [partAnnotation]: name }, { resources }));
  // Written even when empty: an apply that left it out would keep a list that another field manager had set.
  const listed = parts.map((part) => part.metadata.name).join();
  const spec = { resources: last, ...(listed && { synthesisUUID: digest(listed) }) };
  return { head: slice(name, { ...annotations, [headAnnotations.parts]: listed }, spec), parts };
}

export function partName(head: string, resources: readonly SliceResource[]): string {
  const content = JSON.stringify([head, resources.map(({ manifest = '', deleted = false }) => [manifest, deleted])]);
  return `${head.slice(0, 200).replace(/[.-]+$/, '')}-${digest(content)}`;
}

/** The entry that holds an object. Throws if no slice could. */
export function toResource(object: KubeObject): SliceResource {
  const resource = { manifest: yamlSafe(canonicalJson(object)) };
  const bytes = sizeOf(resource);
  if (bytes <= setLimits.objectBytes) return resource;
  throw new Error(`${identityOf(object)} takes ${bytes} bytes in a slice, and the limit is ${setLimits.objectBytes}`);
}

/** The server writes each of `<`, `>` and `&` as six characters. */
export function sizeOf(data: unknown): number {
  const json = JSON.stringify(data) ?? '';
  return Buffer.byteLength(json) + 5 * (json.match(/[<>&]/g)?.length ?? 0);
}

function chunk(resources: SliceResource[], limit: number): SliceResource[][] {
  const chunks: SliceResource[][] = [[]];
  let bytes = 0;
  for (const resource of resources) {
    const size = sizeOf(resource);
    const open = chunks.at(-1)!;
    const fits = open.length === 0 || (bytes + size <= limit && open.length < setLimits.sliceEntries);
    if (fits) open.push(resource);
    else chunks.push([resource]);
    bytes = fits ? bytes + size : size;
  }
  return chunks;
}
