import { isDeepStrictEqual } from 'node:util';
import { isMap } from '../../../types/json.js';

/** What turns one JSON value into another: a new value, which is absent for a removal, or differences by key or index. */
export type Difference = { value?: unknown } | { within: Record<string, Difference> };

type Container = Record<string, unknown>;

/** Undefined if the two are equal. Unlike a merge patch, it keeps nulls, and does not repeat a whole list. */
export function differenceOf(from: unknown, to: unknown): Difference | undefined {
  if (isDeepStrictEqual(from, to)) return undefined;
  const alike = Array.isArray(from) ? Array.isArray(to) && from.length === to.length : isMap(from) && isMap(to);
  if (!alike) return { value: to };
  const [before, after] = [entriesOf(from), entriesOf(to)];
  const changed = [...new Set([...before.keys(), ...after.keys()])].flatMap((key) => {
    const inner = differenceOf(before.get(key), after.get(key));
    return inner ? [[key, inner] as const] : [];
  });
  return { within: Object.fromEntries(changed) };
}

export function withDifference(from: unknown, difference: Difference | undefined): unknown {
  if (!difference) return from;
  if (!('within' in difference)) return difference.value;
  const entries = entriesOf(from);
  for (const [key, inner] of Object.entries(difference.within))
    entries.set(key, withDifference(entries.get(key), inner));
  if (Array.isArray(from)) return [...entries.values()];
  return Object.fromEntries([...entries].filter(([, value]) => value !== undefined));
}

export function jsonCopy<T>(data: T): T {
  return JSON.parse(JSON.stringify(data)) as T;
}

function entriesOf(container: unknown): Map<string, unknown> {
  return new Map(Object.entries((container ?? {}) as Container));
}
