import type { Document } from '../formats/documents.js';
import { isMap } from '../types/json.js';
import type { KubeObject } from '../types/object.js';
import { loadCel } from './cel.js';
import { readEntry } from './entry.js';
import { assertManifest, identityOf, placed } from './identity.js';
import { compileOverrides } from './overrides.js';
import { setLimits, toResource } from './pack.js';
import { compileChecks } from './readiness.js';

/**
 * The objects in some documents, with lists opened up. It refuses whatever would become an entry's error for certain,
 * naming the document. An object that is given twice over counts once.
 */
export async function objectsIn(
  documents: AsyncIterable<Document> | Iterable<Document>,
  namespace?: string,
): Promise<KubeObject[]> {
  const found = new Map<string, { object: KubeObject; manifest: string | undefined; origin: string }>();
  for await (const document of documents) {
    for (const { value, origin } of itemsOf(document)) {
      try {
        assertManifest(value);
        const { manifest } = toResource(value);
        const { rules } = readEntry(value);
        if (rules.checks.length > 0) compileChecks(rules, await loadCel());
        if (rules.overrides.length > 0) compileOverrides(rules.overrides, await loadCel());
        const id = identityOf(placed(value, value.metadata.namespace || namespace));
        const first = found.get(id) ?? { object: value, manifest, origin };
        if (first.manifest !== manifest) throw new Error(`${id} is also in ${first.origin}, with different content`);
        if (found.set(id, first).size > setLimits.objects)
          throw new Error(`a set holds at most ${setLimits.objects} objects`);
      } catch (cause) {
        throw new Error(`${origin}: ${(cause as Error).message}`, { cause });
      }
    }
  }
  return [...found.values()].map(({ object }) => object);
}

/** A document, or the items of one that is a list. */
export function itemsOf({ value, origin }: Document): Document[] {
  if (!isMap(value) || typeof value.kind !== 'string' || !value.kind.endsWith('List')) return [{ value, origin }];
  const items = value.kind === 'List' ? (value.items ?? []) : value.items;
  if (!Array.isArray(items)) return [{ value, origin }];
  // The server leaves the type out of the items of a `ConfigMapList`.
  const type = value.kind === 'List' ? {} : { apiVersion: value.apiVersion, kind: value.kind.slice(0, -'List'.length) };
  return items.flatMap((item: unknown, index) =>
    itemsOf({ value: isMap(item) ? { ...type, ...item } : item, origin: `${origin}, item ${index + 1}` }),
  );
}
