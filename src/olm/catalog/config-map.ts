import type { ConfigMap } from '../../types/builtin.js';
import { readFileBased } from './file-based.js';
import { gunzip, type FileTree } from './files.js';
import { convertLegacy, isLegacy } from './legacy.js';
import { ByteBudget, limits } from './limits.js';
import { digestOf, packed } from './pack.js';
import type { Revision } from './model.js';

export function partsOf({ metadata }: ConfigMap): string[] {
  const parts = metadata.annotations?.[packed.parts]?.split(',').filter(Boolean) ?? [];
  if (parts.length >= limits.configMaps) throw new Error(`it lists more than ${limits.configMaps - 1} parts`);
  return parts;
}

/**
 * Reads OLM's legacy format, or else takes each key for a file of a file-based catalog, gzipped if it ends in `.gz`.
 * The content stays in memory as it is stored, so bundles can be read from it after the ConfigMap has broken or gone.
 */
export async function readConfigMap(
  head: ConfigMap,
  parts: readonly ConfigMap[],
  last?: Revision,
  signal?: AbortSignal,
): Promise<Revision> {
  const { data = {}, binaryData = {} } = head;
  const files = new Map<string, Buffer[]>([
    ...Object.entries(data).map(([key, text]): [string, Buffer[]] => [key, [Buffer.from(text)]]),
    ...Object.entries(binaryData).map(([key, text]): [string, Buffer[]] => [key, [Buffer.from(text, 'base64')]]),
  ]);
  const stamp = ({ metadata }: ConfigMap) => metadata.annotations?.[packed.digest];
  const contentOf = (part: ConfigMap) => Buffer.from(part.binaryData?.[packed.key] ?? '', 'base64');
  const others = [...files].filter(([key]) => parts.length === 0 || key !== packed.key);
  const digest = digestOf([stamp(head) ?? '', ...others.flatMap(([key, chunks]) => [`\0${key}\0`, ...chunks])]);

  if (parts.length > 0) {
    const stranger = parts.find((part) => stamp(part) !== stamp(head));
    // Parts are applied before their head, so this is how an update looks halfway. It is no fault.
    if (stranger && digest === last?.digest) return last;
    if (stranger) throw new Error(`its part ${stranger.metadata.name} is of another revision; apply the catalog again`);
    files.set(packed.key, [head, ...parts].map(contentOf));
    if (digestOf(files.get(packed.key)!) !== stamp(head)) {
      throw new Error('its parts do not add up to their digest; apply the catalog again');
    }
  }
  if (digest === last?.digest) return last;
  if (isLegacy(data)) {
    const legacy = convertLegacy(data);
    const chunks = legacy.documents.map((document) => Buffer.from(JSON.stringify(document)));
    const { packages, broken } = await readFileBased(treeOf(new Map([['the catalog', chunks]])), signal);
    return { digest, catalog: { packages, broken: new Map([...legacy.broken, ...broken]) } };
  }
  return { digest, catalog: await readFileBased(treeOf(files), signal) };
}

function treeOf(files: ReadonlyMap<string, Buffer[]>): FileTree {
  return function* ({ only }) {
    const budget = new ByteBudget(limits.catalog, 'the unpacked catalog');
    for (const [path, chunks] of files) {
      if (only !== undefined && only !== path) continue;
      yield { path, content: budget.meter(path.endsWith('.gz') ? gunzip(chunks) : chunks) };
    }
  };
}
