import { createHash } from 'node:crypto';
import type { ConfigMap } from '../../types/builtin.js';
import type { ObjectName } from '../../types/object.js';
import { CatalogSource } from '../../types/olm/index.js';
import { inMiB, limits } from './limits.js';

/** The stored form of a packed catalog. Every later release must read it. */
export const packed = {
  /** In each ConfigMap's `binaryData`. The first ConfigMap's value and then its parts' make one gzip stream. */
  key: 'catalog.json.gz',
  /** On the first ConfigMap, if there are others: their names in order, with commas between. */
  parts: 'weir.dev/catalog-parts',
  /** On each ConfigMap, if there are several: the digest of the whole stream. */
  digest: 'weir.dev/catalog-digest',
} as const;

/** Well inside a ConfigMap's 1 MiB. */
const partSize = 768 * 1024;

export function digestOf(chunks: Iterable<Buffer | string>): string {
  const hash = createHash('sha256');
  for (const chunk of chunks) hash.update(chunk);
  return `sha256:${hash.digest('hex')}`;
}

/** The objects that serve an archive, in the order to apply them: parts, the ConfigMap that lists them, the source. */
export function packCatalog(archive: Buffer, { name, namespace }: ObjectName): (ConfigMap | CatalogSource)[] {
  const count = Math.ceil(archive.length / partSize);
  if (count > limits.configMaps) {
    const limit = inMiB(limits.configMaps * partSize);
    throw new Error(`Compressed, the catalog is larger than the limit of ${limit}. Split it, or serve it as an image.`);
  }
  const place = namespace === undefined ? {} : { namespace };
  const first = `${name}-catalog`;
  const parts = Array.from({ length: count - 1 }, (_, index) => `${first}-${index + 2}`);
  const digest = { [packed.digest]: digestOf([archive]) };
  const configMap = (name: string, index: number, annotations?: Record<string, string>): ConfigMap => ({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, ...place, ...(annotations && { annotations }) },
    binaryData: { [packed.key]: archive.subarray(index * partSize, (index + 1) * partSize).toString('base64') },
  });
  return [
    ...parts.map((part, index) => configMap(part, index + 1, digest)),
    configMap(first, 0, count > 1 ? { ...digest, [packed.parts]: parts.join() } : undefined),
    {
      apiVersion: CatalogSource.apiVersion,
      kind: CatalogSource.kind,
      metadata: { name, ...place },
      spec: { sourceType: 'configmap', configMap: first, displayName: name },
    },
  ];
}
