import { hash } from 'node:crypto';
import { isMap } from '../types/json.js';

/** 80 bits of SHA-256 in hex: short enough for names and labels. */
export function digest(text: string): string {
  return hash('sha256', text).slice(0, 20);
}

/** JSON with the keys of every map in order, so that equal data gives equal text. */
export function canonicalJson(data: unknown): string {
  return JSON.stringify(data, (_, value: unknown) => (isMap(value) ? withSortedKeys(value) : value));
}

/** Most maps come from the API server or from a slice, and are in order already. */
function withSortedKeys(map: Record<string, unknown>): object {
  const keys = Object.keys(map);
  const isSorted = keys.every((key, index) => index === 0 || keys[index - 1]! < key);
  return isSorted ? map : Object.fromEntries(keys.sort().map((key) => [key, map[key]]));
}
