import { hash } from 'node:crypto';

/** 80 bits of SHA-256 in hex: short enough for names and labels. */
export function digest(text: string): string {
  return hash('sha256', text).slice(0, 20);
}

/** JSON with the keys of every map in order, so that equal data gives equal text. */
export function canonicalJson(data: unknown): string {
  return JSON.stringify(data, (_, value: unknown) =>
    isMap(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value,
  );
}

export function isMap(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}
