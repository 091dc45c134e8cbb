import { celEnv, celError, celFunc, celMethod, isCelError, isCelList, isCelMap, objectType } from '@bufbuild/cel';
import type { CelEnv, CelFunc, CelList, CelValue } from '@bufbuild/cel';
import { strings } from '@bufbuild/cel/ext';
import { create } from '@bufbuild/protobuf';
import { DurationSchema, TimestampSchema } from '@bufbuild/protobuf/wkt';
import { coreFunctions } from './core.js';
import { spend } from './cost.js';
import { kubernetesFunctions } from './kubernetes.js';
import { listFunctions } from './lists.js';
import { patternFunctions } from './patterns.js';
import { stringFunctions } from './strings.js';
import { DYN, INT, lengthOf, spendOnWalk } from './values.js';

/** Where the library differs from cel-go. */
const timeFunctions = [
  celFunc('timestamp', [INT], objectType(TimestampSchema), (seconds) => {
    if (seconds < -62_135_596_800n || seconds > 253_402_300_799n) throw new Error('timestamp out of range');
    return create(TimestampSchema, { seconds });
  }),
  celMethod('getMilliseconds', objectType(DurationSchema), [], INT, function () {
    return this.message.seconds * 1000n + BigInt(this.message.nanos) / 1_000_000n;
  }),
];

/** A method's target is the first operand. */
type Charge = (first: CelValue, second?: CelValue) => void;

const sizeOf = (value: CelValue): number => (isCelList(value) || isCelMap(value) ? value.size : -1);

/** A comparison ends when either side does. */
const comparison: Charge = (left, right = null) => spendOnWalk(sizeOf(left) < sizeOf(right) ? left : right);
const search: Charge = (text, part) => spend((lengthOf(text) * lengthOf(part)) / 100);
const digits: Charge = (text) => spend(lengthOf(text) ** 2 / 1000);

/** What the library's functions cost, where that is more than reading their operands. Weir's own charge for themselves. */
const charges: Record<string, Charge> = {
  '_==_': comparison,
  '_!=_': comparison,
  contains: search,
  indexOf: search,
  lastIndexOf: search,
  int: digits,
  uint: digits,
  duration: (text) => spend(lengthOf(text) * 5),
  'strings.quote': (text) => spend(lengthOf(text)),
  join(list, separator) {
    spendOnWalk(list);
    spend(((list as CelList).size * lengthOf(separator)) / 10);
  },
  format(text, values = null) {
    // Each number goes through an Intl.NumberFormat of its own, and the keys of maps are sorted by locale.
    spend(lengthOf(text) + (values as CelList).size * 1000);
    spendOnWalk(values, 20, 1);
  },
};

/** What a call costs whatever its operands. Times are protobuf messages, and a time zone needs an Intl.DateTimeFormat. */
function costOfCall({ target, arguments: parameters, result }: CelFunc): number {
  if (target?.name === TimestampSchema.typeName && parameters.length > 0) return 2000;
  return [target, ...parameters, result].some((type) => type?.kind === 'object') ? 100 : 2;
}

function withCost(overload: CelFunc): CelFunc {
  const { name, target, arguments: parameters } = overload;
  const [base, charge] = [costOfCall(overload), charges[name]];
  function call(this: CelValue | undefined, ...args: CelValue[]): CelValue {
    const operands = this === undefined ? args : [this, ...args];
    spend(operands.reduce((sum: number, operand) => sum + lengthOf(operand) / 10, base));
    charge?.(operands[0]!, operands[1]);
    const result = overload.call(0, this, args)!;
    if (isCelError(result)) {
      spend(20);
      throw result;
    }
    return result;
  }
  return target ? celMethod(name, target, parameters, DYN, call) : celFunc(name, parameters, DYN, call);
}

/** Takes the calls that fit no overload, for which the library would make a costly error and charge nothing. */
function catchAllFor({ name, target, arguments: parameters }: CelFunc): CelFunc {
  const refuse = (): never => {
    spend(30);
    throw noSuchOverload;
  };
  const anything = parameters.map(() => DYN);
  return target ? celMethod(name, DYN, anything, DYN, refuse) : celFunc(name, anything, DYN, refuse);
}

const noSuchOverload = celError('no such overload');

// A function takes the place of an earlier one with the same signature, and the first that fits a call is used.
const { funcs } = celEnv({
  funcs: [
    ...strings,
    ...timeFunctions,
    ...stringFunctions,
    ...listFunctions,
    ...patternFunctions,
    ...kubernetesFunctions,
    ...coreFunctions,
  ],
});

const overloads = [...funcs].map(withCost);
const signatures = new Set(overloads.map(({ id }) => id));
const catchAlls = overloads.map(catchAllFor).filter(({ id }) => !signatures.has(id));

/** Standard CEL and the extensions, with every function counting its cost. */
export const environment: CelEnv = celEnv({ funcs: [...overloads, ...catchAlls] });
