import { isMap } from '../types/json.js';

/** A field of a map, a position in a list, or the items of a list that have these fields. */
export type PathStep = string | number | Readonly<Record<string, string>>;
export type FieldPath = readonly PathStep[];

/** In characters. It bounds the depth of the recursion that follows a path. */
export const longestPath = 1024;

const name = String.raw`[A-Za-z_]\w*`;
const quoted = String.raw`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'`;
const steps = new RegExp(
  String.raw`(?:^|\.)(${name})|\.?\[\s*(?:\*|(\d+)|(?:(${name})\s*=\s*)?(${quoted}))\s*\]`,
  'gy',
);
const unquote = (text: string): string => text.slice(1, -1).replaceAll(`\\${text[0]}`, text[0]!);

/** Reads Eno's `self.a["b"][0][*][key="value"]`. Undefined for any other text. */
export function parsePath(text: string): FieldPath | undefined {
  const found = text.length > longestPath ? [] : [...text.matchAll(steps)];
  if (found.length < 2 || found[0]![1] !== 'self' || found.map(([step]) => step).join('') !== text) return undefined;
  return found.slice(1).map(([, field, position, key, value]): PathStep => {
    if (value) return key ? { [key]: unquote(value) } : unquote(value);
    return field ?? (position ? Number(position) : {});
  });
}

export function fieldOf(parent: unknown, field: string): unknown {
  return isMap(parent) && Object.hasOwn(parent, field) ? parent[field] : undefined;
}

function selects(step: Exclude<PathStep, string>, item: unknown, position: number): boolean {
  if (typeof step === 'number') return step === position;
  return Object.entries(step).every(([key, value]) => fieldOf(item, key) === value);
}

/** What a path leads to. A null is no value. */
export function valuesAt(parent: unknown, [step, ...rest]: FieldPath): unknown[] {
  if (step === undefined) return parent === undefined || parent === null ? [] : [parent];
  if (typeof step === 'string') return valuesAt(fieldOf(parent, step), rest);
  const items = Array.isArray(parent) ? parent.filter((item, position) => selects(step, item, position)) : [];
  return items.flatMap((item) => valuesAt(item, rest));
}

/**
 * A copy with `value` wherever the path leads, or without those places if it is undefined. Maps on the way are made as
 * needed, and go once they are emptied. Where the path does not fit, as at a null, `parent` itself comes back.
 */
export function withValueAt(parent: unknown, [step, ...rest]: FieldPath, value: unknown): unknown {
  if (step === undefined) return value;
  if (typeof step !== 'string') {
    if (!Array.isArray(parent)) return parent;
    return (parent as unknown[])
      .map((item, position) => (selects(step, item, position) ? withValueAt(item, rest, value) : item))
      .filter((item) => item !== undefined);
  }
  if (parent !== undefined && !isMap(parent)) return parent;
  const old = fieldOf(parent, step);
  const next = withValueAt(old, rest, value);
  if (next === old) return parent;
  const isEmptied = next === undefined || (value === undefined && isMap(next) && Object.keys(next).length === 0);
  const { [step]: replaced, ...others } = parent ?? {};
  return isEmptied ? others : { ...parent, [step]: next };
}
