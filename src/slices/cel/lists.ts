import {
  celEnv,
  celFunc,
  celMethod,
  isCelError,
  isCelList,
  type CelFunc,
  type CelList,
  type CelValue,
} from '@bufbuild/cel';
import { spend } from './cost.js';
import { BOOL, DYN, INT, LIST, lengthOf, spendOnWalk } from './values.js';

const standard = celEnv().funcs;

function operate(operator: '_==_' | '_<_' | '_+_', left: CelValue, right: CelValue): CelValue {
  if (operator === '_==_') spendOnWalk(left);
  else spend(5 + (lengthOf(left) + lengthOf(right)) / 10);
  const result = standard.find(operator)!.call(0, undefined, [left, right]);
  if (result === undefined || isCelError(result)) throw new Error('no such overload');
  return result;
}

const equal = (left: CelValue, right: CelValue): boolean => operate('_==_', left, right) === true;
const less = (left: CelValue, right: CelValue): boolean => operate('_<_', left, right) === true;

function itemsOf(list: CelList): CelValue[] {
  spend(list.size);
  return [...list];
}

function sortBy(list: CelList, keyList: CelList): CelValue[] {
  const keys = itemsOf(keyList);
  const order = [...keys.keys()].sort((a, b) => (less(keys[a]!, keys[b]!) ? -1 : Number(less(keys[b]!, keys[a]!))));
  return order.map((position) => list.get(position)!);
}

function flatten(list: CelList, depth: bigint, into: CelValue[] = []): CelValue[] {
  if (depth < 0n) throw new Error('the depth is negative');
  spend(6);
  for (const item of itemsOf(list)) {
    if (depth > 0n && isCelList(item)) flatten(item, depth - 1n, into);
    else into.push(item);
  }
  return into;
}

function distinct(list: CelList): CelValue[] {
  const scalars = new Set<CelValue>();
  const others: CelValue[] = [];
  return itemsOf(list).filter((item) => {
    spend(2 + lengthOf(item));
    if (typeof item !== 'object') return !scalars.has(item) && scalars.add(item);
    return !others.some((other) => equal(item, other)) && others.push(item);
  });
}

function add(sum: CelValue, item: CelValue): CelValue {
  if (isCelList(item) || lengthOf(item) > 0) throw new Error('no such overload');
  return operate('_+_', sum, item);
}

const method = (name: string, body: (items: CelValue[]) => CelValue | CelValue[]): CelFunc =>
  celMethod(name, LIST, [], DYN, function () {
    return body(itemsOf(this));
  });

/** cel-go's list extensions, and Kubernetes' list library. */
export const listFunctions: CelFunc[] = [
  // The library's own sum of two lists only points at both, so its cost would come later, at every read.
  celFunc('_+_', [LIST, LIST], LIST, (left, right) => itemsOf(left).concat(itemsOf(right))),
  celFunc('@in', [DYN, LIST], BOOL, (value, list) => itemsOf(list).some((item) => equal(value, item))),
  celFunc('@sortBy', [LIST, LIST], LIST, sortBy),
  celFunc('lists.range', [INT], LIST, (count) => {
    spend(Math.max(0, Number(count)) * 2);
    return Array.from({ length: Number(count) }, (_, position) => BigInt(position));
  }),
  celMethod('slice', LIST, [INT, INT], LIST, function (from, to) {
    if (from < 0 || from > to || to > this.size)
      throw new Error(`a list of ${this.size} has no slice from ${from} to ${to}`);
    return itemsOf(this).slice(Number(from), Number(to));
  }),
  celMethod('flatten', LIST, [], LIST, function () {
    return flatten(this, 1n);
  }),
  celMethod('flatten', LIST, [INT], LIST, function (depth) {
    return flatten(this, depth);
  }),
  celMethod('distinct', LIST, [], LIST, function () {
    return distinct(this);
  }),
  celMethod('sort', LIST, [], LIST, function () {
    return sortBy(this, this);
  }),
  celMethod('indexOf', LIST, [DYN], INT, function (value) {
    return BigInt(itemsOf(this).findIndex((item) => equal(value, item)));
  }),
  celMethod('lastIndexOf', LIST, [DYN], INT, function (value) {
    return BigInt(itemsOf(this).findLastIndex((item) => equal(value, item)));
  }),
  method('reverse', (items) => items.reverse()),
  method('isSorted', (items) => items.every((item, at) => at === 0 || !less(item, items[at - 1]!))),
  method('min', (items) => items.reduce((least, item) => (less(item, least) ? item : least))),
  method('max', (items) => items.reduce((most, item) => (less(most, item) ? item : most))),
  method('sum', (items) => (items.length > 0 ? items.reduce(add) : 0n)),
];
