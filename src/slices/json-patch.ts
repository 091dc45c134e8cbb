import { canonicalJson } from '../formats/digest.js';
import { isMap } from '../types/json.js';
import { fieldOf, type FieldPath } from './field-path.js';
import { holdsItems, isAdded } from './added-items.js';
import type { PatchOperation } from './patch.js';

/**
 * The API server's limit on a request. Without it, a few `copy` operations could make the object grow exponentially.
 */
const mostCopiedBytes = 3 * 2 ** 20;

const same = (a: unknown, b: unknown): boolean => canonicalJson(a) === canonicalJson(b);

/**
 * The object with a JSON patch in effect, and where that changes it. A patch is met again at every repair, so unlike in
 * RFC 6902 an operation that has had its effect is passed over. Throws for a patch that fails, or that would never end.
 */
export function patched(
  object: object,
  operations: readonly PatchOperation[],
): { result: unknown; changed: FieldPath[] } {
  const once = applyAll(object, operations);
  const changed = operations
    .flatMap((operation) => (operation.op === 'move' ? [operation.from, operation.path] : operation.path))
    .map((pointer) => locate(object, pointer).path)
    .filter((path) => !same(valueAt(object, path), valueAt(once.result, path)));
  if (same(object, once.result)) return { result: object, changed: [] };
  if (once.failedTest) throw new Error(`the test of ${once.failedTest} fails`);
  if (!same(once.result, applyAll(once.result, operations).result))
    throw new Error('it would change its target again each time; test an item before removing it by position');
  return { result: once.result, changed };
}

function applyAll(object: unknown, operations: readonly PatchOperation[]): { result: unknown; failedTest?: string } {
  const failed: string[] = [];
  let [result, copied] = [object, 0];
  for (const [index, operation] of operations.entries()) {
    const { path, found } = locate(result, operation.path);
    if (operation.op === 'test') {
      if (!same(found ?? null, operation.value)) failed.push(operation.path);
    } else if (operation.op === 'remove') {
      const isAnotherItem = typeof path.at(-1) === 'number' && failed.some((test) => isWithin(test, operation.path));
      if (found !== undefined && !isAnotherItem) result = edited(result, path, 'remove');
    } else if ('from' in operation) {
      const from = locate(result, operation.from);
      if (from.found === undefined && operation.op === 'move' && found !== undefined) continue;
      if (from.found === undefined) throw new Error(`the target has no ${operation.from}`);
      if ((copied += JSON.stringify(from.found).length) > mostCopiedBytes) throw new Error('it copies too much');
      if (operation.op === 'move') result = edited(result, from.path, 'remove');
      if (operation.op === 'move' || !holdsItems(listAt(result, path), [from.found]))
        result = added(result, operation.path, from.found);
    } else if (operation.op === 'add') {
      if (!isAdded(listAt(result, path), operations, index)) result = added(result, operation.path, operation.value);
    } else {
      if (found === undefined) throw new Error(`the target has no ${operation.path}`);
      result = edited(result, path, 'replace', operation.value);
    }
  }
  return { result, failedTest: failed[0] };
}

const isWithin = (pointer: string, outer: string): boolean => `${pointer}/`.startsWith(`${outer}/`);

function added(object: unknown, pointer: string, value: unknown): unknown {
  const { path } = locate(object, pointer);
  const [parent, last] = [valueAt(object, path.slice(0, -1)), path.at(-1)];
  if (isMap(parent)) return edited(object, path, 'replace', value);
  if (Array.isArray(parent) && typeof last === 'number' && last <= parent.length)
    return edited(object, path, 'add', value);
  throw new Error(`the target has no place for ${pointer}`);
}

type Path = (string | number)[];

/** Only the object tells whether a step of a pointer is a field or a position. */
function locate(object: unknown, pointer: string): { path: Path; found: unknown } {
  const path: Path = [];
  let found = object;
  for (const token of pointer.split('/').slice(1)) {
    const isPosition = Array.isArray(found) && /^(-|0|[1-9]\d*)$/.test(token);
    if (isPosition) path.push(token === '-' ? (found as unknown[]).length : Number(token));
    else path.push(token.replaceAll('~1', '/').replaceAll('~0', '~'));
    found = valueAt(found, path.slice(-1));
  }
  return { path, found };
}

function valueAt(object: unknown, path: Path): unknown {
  return path.reduce(
    (parent, step) => (typeof step === 'string' ? fieldOf(parent, step) : (parent as unknown[] | undefined)?.[step]),
    object,
  );
}

/** The list in which a path ends. Any other parent has no items. */
function listAt(object: unknown, path: Path): unknown[] {
  const parent = valueAt(object, path.slice(0, -1));
  return Array.isArray(parent) ? parent : [];
}

function edited(parent: unknown, [step, ...rest]: Path, how: 'add' | 'replace' | 'remove', value?: unknown): unknown {
  if (rest.length > 0) return edited(parent, [step!], 'replace', edited(valueAt(parent, [step!]), rest, how, value));
  if (Array.isArray(parent))
    return parent.toSpliced(step as number, how === 'add' ? 0 : 1, ...(how === 'remove' ? [] : [value]));
  return { ...(parent as object), [step!]: value };
}

/** The merge patch that takes one object to the other, or undefined if they are the same. */
export function mergePatch(from: unknown, to: unknown): unknown {
  if (!isMap(from) || !isMap(to)) return same(from ?? null, to ?? null) ? undefined : (to ?? null);
  const changes = Object.keys({ ...from, ...to })
    .map((key) => [key, mergePatch(fieldOf(from, key), fieldOf(to, key))] as const)
    .filter(([, change]) => change !== undefined);
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}
