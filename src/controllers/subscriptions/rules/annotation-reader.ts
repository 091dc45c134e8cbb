import { gunzipSync, gzipSync } from 'node:zlib';
import type { z } from 'zod';
import { RecentCache } from '../../../slices/recent-cache.js';
import type { KubeObject } from '../../../types/object.js';

const largestRecord = 8 * 1024 * 1024;

/** Gzipped JSON in base64, for an annotation. */
export function packJson(data: unknown): string {
  return gzipSync(JSON.stringify(data)).toString('base64');
}

export function unpackJson(text: string): string {
  return gunzipSync(Buffer.from(text, 'base64'), { maxOutputLength: largestRecord }).toString();
}

/**
 * Makes the function that reads one annotation's record. Every run reads the records of all its heads, and a fleet's are
 * mostly alike. So equal text is parsed once, and the result is shared and must not be changed.
 */
export function annotationReader<T>(
  annotation: string,
  schema: z.ZodType<T>,
  jsonOf = (text: string): string => text,
): (object: KubeObject) => T | undefined {
  const mostCharacters = 4_000_000;
  const parsed = new RecentCache<T>(mostCharacters);
  return ({ metadata }) => {
    const text = metadata.annotations?.[annotation];
    if (text === undefined) return undefined;
    return readable(() => {
      const json = parsed.has(text) ? '' : jsonOf(text);
      return parsed.get(text, text.length + json.length, () => schema.parse(JSON.parse(json)));
    });
  };
}

/** A damaged record counts as none, and the set is then written again from the catalog. */
export function readable<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
