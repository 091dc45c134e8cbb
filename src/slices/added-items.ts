import type { PatchOperation } from './patch.js';
import { compareQuantities } from './quantity.js';

/**
 * Whether a list already has what the `add` at `index` would put there. Plain values that are added side by side count
 * only together, since the `1` of `--a 1` is not that of `--b 1`.
 */
export function isAdded(list: readonly unknown[], operations: readonly PatchOperation[], index: number): boolean {
  let [first, last] = [index, index];
  while (addsBeside(operations[first - 1], operations[first])) first--;
  while (addsBeside(operations[last], operations[last + 1])) last++;
  const values = operations.slice(first, last + 1).map((operation) => 'value' in operation && operation.value);
  // An earlier revision of the patch may have appended the first few.
  const endsWith = (count: number): boolean => holdsItems(list.slice(-count), values.slice(0, count));
  const appends = operations[index]!.path.endsWith('/-');
  return holdsItems(list, values) || (appends && values.some((_, at) => first + at >= index && endsWith(at + 1)));
}

/** Whether a list has these items, side by side. */
export function holdsItems(list: readonly unknown[], items: readonly unknown[]): boolean {
  const startsAt = (start: number): boolean => items.every((item, at) => isStoredForm(list[start + at], item));
  return list.some((_, start) => start + items.length <= list.length && startsAt(start));
}

const isPlain = (value: unknown): boolean => typeof value !== 'object' || value === null;

function addsBeside(one: PatchOperation | undefined, next: PatchOperation | undefined): boolean {
  if (one?.op !== 'add' || next?.op !== 'add' || !isPlain(one.value) || !isPlain(next.value)) return false;
  return next.path === one.path.replace(/(?<=\/)\d+$/, (position) => String(Number(position) + 1));
}

/** Whether an item is the one that was added, after the server has filled in defaults, dropped zeros and respelled quantities. */
function isStoredForm(stored: unknown, sent: unknown, depth = 0): boolean {
  if (Array.isArray(sent) && Array.isArray(stored) && stored.length > sent.length && stored.every(isPlain))
    return false;
  if (typeof sent === 'object' && sent !== null) {
    const members = (stored ?? {}) as Record<string, unknown>;
    return Object.entries(sent).every(([key, value]) => isStoredForm(members[key], value, depth + 1));
  }
  if (stored === sent || (stored === undefined && !sent)) return true;
  try {
    // Quantities lie in maps of their own, unlike an argument or the value of a variable.
    return depth > 1 && typeof stored === 'string' && compareQuantities(stored, `${sent as string | number}`) === 0;
  } catch {
    return false;
  }
}
