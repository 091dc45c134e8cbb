import { digest } from '../../src/formats/digest.js';
import { partName } from '../../src/slices/pack.js';

/** A set's slices, parts first, with one slice for each chunk of objects however small. The head holds the last. */
export function slicesOf(namespace: string, name: string, chunks: object[][], cluster?: string) {
  const slice = (name, annotations, spec) => ({
    apiVersion: 'eno.azure.io/v1',
    kind: 'ResourceSlice',
    metadata: { namespace, name, annotations: { ...annotations, ...(cluster && { 'weir.dev/cluster': cluster }) } },
    spec,
  });
  const lists = chunks.map((objects) => objects.map((object) => ({ manifest: JSON.stringify(object) })));
  const last = lists.pop();
  const parts = lists.map((resources) => slice(partName(name, resources), { 'weir.dev/part-of': name }, { resources }));
  const listed = parts.map(({ metadata }) => metadata.name).join();
  return [
    ...parts,
    slice(name, { 'weir.dev/parts': listed }, { resources: last, ...(listed && { synthesisUUID: digest(listed) }) }),
  ];
}
