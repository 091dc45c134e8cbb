import { canonicalJson } from '../../formats/digest.js';
import type { Unstructured } from '../../index.js';
import { isSecret } from '../../slices/entry.js';
import { fieldOf } from '../../slices/field-path.js';
import { isPatch } from '../../slices/patch.js';
import { isMap } from '../../types/json.js';

/** Hides what is secret in one side of a diff. Where the `other` side differs, the mask names its own, as kubectl's does. */
export type Mask = (object: Unstructured, other: Unstructured | undefined, side: 'before' | 'after') => unknown;

/** A shorter value, such as `true` or `admin`, is everywhere by chance, and to mask it there would give it away. */
const shortestSought = 6;

/** All of a Secret, or of a Patch of one, that is shown. Annotations are not, since some copy or override its data. */
const publicFields =
  /^(apiVersion|kind|type|immutable|metadata\.(name|namespace|labels\..*)|patch\.(apiVersion|kind|ops\.\d+\.(op|path|from)))$/;

/** A manifest inside a string, as in a ResourceSlice or a ConfigMap. */
const quotesSecret = (text: string): boolean =>
  /kind\\*["']?\s*:\s*\\*["']?Secret\b/.test(text) && /\b(data|stringData|ops)\\*["']?\s*:/.test(text);

const holdsSecret = (value: Record<string, unknown>): boolean =>
  (value.kind === 'Secret' && ('data' in value || 'stringData' in value || 'metadata' in value)) ||
  (isPatch(value as Unstructured) && fieldOf(value.patch, 'kind') === 'Secret');

/** A Secret with its `stringData` in `data`, as the server stores it, so that the spelling is no change. */
export function withDataEncoded(object: Unstructured): Unstructured {
  const { stringData, data = {}, ...rest } = object;
  if (!isSecret(object) || !isMap(stringData) || !isMap(data ?? {})) return object;
  const encoded = Object.entries(stringData).map(
    ([key, text]) => [key, encode(typeof text === 'string' ? text : '')] as const,
  );
  return { ...rest, data: { ...(data as object), ...Object.fromEntries(encoded) } };
}

const encode = (text: string): string => Buffer.from(text).toString('base64');
const decode = (text: string): string => Buffer.from(text, 'base64').toString();

/** Masks Secrets at any depth, and the values of those within `objects` wherever else they turn up. */
export function masker(objects: readonly Unstructured[]): Mask {
  const values = secretsIn(objects)
    .flatMap(({ data, stringData, patch }) => [data, stringData, patchedValues(patch)].flatMap(textsIn))
    .flatMap((text) => [text, decode(text), encode(text)].map((each) => each.trim()));
  const sought = [...new Set(values)]
    .filter(({ length }) => length >= shortestSought)
    .sort((a, b) => b.length - a.length);
  const scrub = (text: string): string =>
    quotesSecret(text) ? '***' : sought.reduce((rest, value) => rest.replaceAll(value, '***'), text);

  return (object, otherSide, side) => {
    /** `path` leads from the Secret that the value is in, if it is in one. */
    const visit = (value: unknown, other: unknown, path: readonly string[] | undefined): unknown => {
      if (Array.isArray(value))
        return value.map((item, at) =>
          visit(item, Array.isArray(other) ? other[at] : undefined, path?.concat(`${at}`)),
        );
      if (isMap(value)) {
        const within = path ?? (holdsSecret(value) ? [] : undefined);
        return Object.fromEntries(
          Object.entries(value).map(([key, item]) => [key, visit(item, fieldOf(other, key), within?.concat(key))]),
        );
      }
      const shown =
        path && !publicFields.test(path.join('.')) ? '***' : typeof value === 'string' ? scrub(value) : value;
      const differs = other !== undefined && canonicalJson(other) !== canonicalJson(value);
      const isMasked = shown !== value || shown === '***';
      return isMasked && differs ? `${shown as string} (${side})` : shown;
    };
    return visit(object, otherSide, undefined);
  };
}

function secretsIn(value: unknown): Record<string, unknown>[] {
  if (isMap(value) && holdsSecret(value)) return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(secretsIn) : [];
}

function patchedValues(patch: unknown): unknown[] {
  const operations = fieldOf(patch, 'ops');
  return (Array.isArray(operations) ? operations : [])
    .filter((operation) => /^\/(data|stringData)\b/.test(String(fieldOf(operation, 'path'))))
    .map((operation) => fieldOf(operation, 'value'));
}

function textsIn(value: unknown): string[] {
  if (typeof value === 'string') return [value];
  return typeof value === 'object' && value !== null ? Object.values(value).flatMap(textsIn) : [];
}
