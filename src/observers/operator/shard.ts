import type { Cache, KubeObject } from '../../index.js';
import type { Shard } from './operators.js';

/** The server does the selecting: an object is this shard's if a cache that was filled by the selector has it. */
export function shardOf(
  { namespace, selector }: { namespace?: string; selector?: string },
  selected: readonly Cache<KubeObject>[],
): Shard {
  const keys = new Set(
    selector
      ?.replace(/\([^)]*\)/g, '')
      .split(',')
      .map((term) => /[\w./-]+/.exec(term)?.[0]),
  );
  return {
    sees: (other) => !namespace || other === namespace,
    holds: ({ metadata }) => selected.some((cache) => cache.get(metadata)?.metadata.uid === metadata.uid),
    labelsOf: ({ metadata }) =>
      Object.fromEntries(Object.entries(metadata.labels ?? {}).filter(([key]) => keys.has(key))),
  };
}
