import {
  celFunc,
  celList,
  celMethod,
  CelScalar,
  mapType,
  isCelList,
  isCelMap,
  isCelUint,
  type CelFunc,
  type CelValue,
} from '@bufbuild/cel';
import { spend } from './cost.js';
import { BOOL, DOUBLE, DYN, INT, LIST, OpaqueType, STRING } from './values.js';

const optionals = new OpaqueType<CelValue | undefined>('optional');
const optional = (value?: CelValue): CelValue => optionals.wrap(value, celList(value === undefined ? [] : [value]));

/** Undefined where the key or the position is not there. */
function lookUp(container: CelValue, key: CelValue): CelValue | undefined {
  const plain = isCelUint(key) ? key.value : key;
  if (isCelMap(container) && typeof plain !== 'object') {
    // The library looks for a number by trying every key.
    if (typeof plain !== 'string') spend(container.size);
    return container.get(plain);
  }
  if (isCelList(container) && (typeof plain === 'bigint' || Number.isInteger(plain))) {
    return container.get(Number(plain));
  }
  if (typeof plain === 'string' && !isCelList(container)) return undefined;
  throw new Error('no such overload');
}

/** Once a path is optional, so is every later step of it. */
function index(container: CelValue, key: CelValue): CelValue {
  if (optionals.holds(container)) {
    const inner = optionals.unwrap(container);
    return optional(inner === undefined ? undefined : lookUp(inner, key));
  }
  const found = lookUp(container, key);
  if (found === undefined) throw new Error('no such key');
  return found;
}

function has(container: CelValue, key: CelValue): boolean {
  const inner = optionals.holds(container) ? optionals.unwrap(container) : container;
  return inner !== undefined && lookUp(inner, key) !== undefined;
}

function isZero(value: CelValue): boolean {
  if (isCelList(value) || isCelMap(value)) return value.size === 0;
  if (value instanceof Uint8Array) return value.length === 0;
  return !(isCelUint(value) ? value.value : value);
}

/** The array behind each list that a macro is building. */
const growing = new WeakMap<object, CelValue[]>();

/** What `Rewriter` turns fields, indexes and loops into, and optional values. */
export const coreFunctions: CelFunc[] = [
  celFunc('@index', [DYN, DYN], DYN, index),
  celFunc('@has', [DYN, DYN], BOOL, has),
  // The library takes a key whose value is null for one that is not there.
  ...[STRING, INT, CelScalar.UINT, DOUBLE, BOOL].map((keyType) =>
    celFunc('@in', [keyType, mapType(DYN, DYN)], BOOL, (key, map) => lookUp(map, key) !== undefined),
  ),
  celFunc('@iterate', [BOOL, DOUBLE], BOOL, (goOn, cost) => {
    spend(cost);
    return goOn;
  }),
  // The library copies a loop's items first, even if the loop then ends at the first.
  celFunc('@range', [DYN], DYN, (items) => {
    if (isCelList(items) || isCelMap(items)) spend(items.size);
    return items;
  }),
  celFunc('@newList', [], LIST, () => {
    spend(5);
    const items: CelValue[] = [];
    const list = celList(items);
    growing.set(list, items);
    return list;
  }),
  celFunc('@append', [DYN, DYN], DYN, (list, item) => {
    growing.get(list as object)!.push(item);
    return list;
  }),

  celFunc('@optional', [DYN], DYN, (value) => (optionals.holds(value) ? value : optional(value))),
  celFunc('optional.of', [DYN], DYN, optional),
  celFunc('optional.none', [], DYN, () => optional()),
  celFunc('optional.ofNonZeroValue', [DYN], DYN, (value) => optional(isZero(value) ? undefined : value)),
  celMethod('hasValue', DYN, [], BOOL, function () {
    return optionals.unwrap(this) !== undefined;
  }),
  celMethod('value', DYN, [], DYN, function () {
    const value = optionals.unwrap(this);
    if (value === undefined) throw new Error('the optional has no value');
    return value;
  }),
];
