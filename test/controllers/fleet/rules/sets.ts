import { digest } from '../../../../src/formats/digest.js';
import { packSet, partName } from '../../../../src/slices/pack.js';

/** A set with two objects in each slice, so that a small one has parts. */
export function packInPairs(objects, options) {
  const { head } = packSet(objects.slice(-2), options);
  const parts = [];
  for (let at = 0; at < objects.length - 2; at += 2) {
    const { head: slice } = packSet(objects.slice(at, at + 2), options);
    const annotations = { 'weir.dev/part-of': options.name, 'weir.dev/cluster': options.cluster };
    parts.push({
      ...slice,
      metadata: { namespace: options.namespace, name: partName(options.name, slice.spec.resources), annotations },
    });
  }
  const listed = parts.map(({ metadata }) => metadata.name).join();
  head.metadata.annotations['weir.dev/parts'] = listed;
  head.spec.synthesisUUID = digest(listed);
  return { head, parts };
}
