import { celFunc, celMethod, isCelList, isCelMap, type CelFunc, type CelValue } from '@bufbuild/cel';
import SemVer from 'semver/classes/semver.js';
import { compareQuantities, scaledQuantity, scaledUnit } from '../quantity.js';
import { spend } from './cost.js';
import { BOOL, DOUBLE, DYN, INT, OpaqueType, STRING } from './values.js';

const quantities = new OpaqueType<bigint>('quantity');
const versions = new OpaqueType<SemVer>('semver');

function quantity(scaled: bigint): CelValue {
  spend(50);
  return quantities.wrap(scaled, scaled.toString(16));
}

const amountOf = (value: CelValue): bigint =>
  typeof value === 'bigint' ? value * scaledUnit : quantities.unwrap(value);

const sign = (value: CelValue): bigint => BigInt(Math.sign(Number(quantities.unwrap(value))));

const isInteger = (scaled: bigint): boolean =>
  scaled % scaledUnit === 0n && BigInt.asIntN(64, scaled / scaledUnit) === scaled / scaledUnit;

/** To `normalize` is to allow a leading `v`, leading zeros, and a missing minor or patch number. */
function version(text: string, normalize = false): CelValue {
  spend(50 + text.length);
  const short = normalize && /^v?(\d+)(?:\.(\d+)(?:\.(\d+)([-+].*)?)?)?$/.exec(text);
  const full = short ? `${+short[1]!}.${+(short[2] ?? 0)}.${+(short[3] ?? 0)}${short[4] ?? ''}` : text;
  if (!/^\d\S*$/.test(full)) throw new Error('not a semantic version');
  const parsed = new SemVer(full);
  return versions.wrap(parsed, parsed.version);
}

function compare(left: CelValue, right: CelValue): number {
  spend(20);
  if (versions.holds(left)) return versions.unwrap(left).compare(versions.unwrap(right));
  return Math.sign(Number(quantities.unwrap(left) - quantities.unwrap(right)));
}

function succeeds(work: () => unknown): boolean {
  spend(50);
  try {
    work();
    return true;
  } catch {
    return false;
  }
}

/** What Eno's and OCM's environments add, with Kubernetes' libraries for quantities and versions. */
export const kubernetesFunctions: CelFunc[] = [
  celFunc('compareResourceQuantities', [STRING, STRING], INT, (left, right) => {
    spend(100);
    return BigInt(compareQuantities(left, right));
  }),
  celFunc('hasConditions', [DYN], BOOL, (status) => {
    const conditions = isCelMap(status) ? status.get('conditions') : undefined;
    return isCelList(conditions) && conditions.size > 0;
  }),

  celFunc('quantity', [STRING], DYN, (text) => quantity(scaledQuantity(text))),
  celFunc('isQuantity', [STRING], BOOL, (text) => succeeds(() => scaledQuantity(text))),
  celMethod('add', DYN, [DYN], DYN, function (other) {
    return quantity(quantities.unwrap(this) + amountOf(other));
  }),
  celMethod('sub', DYN, [DYN], DYN, function (other) {
    return quantity(quantities.unwrap(this) - amountOf(other));
  }),
  celFunc('sign', [DYN], INT, sign),
  celMethod('sign', DYN, [], INT, function () {
    return sign(this);
  }),
  celMethod('isInteger', DYN, [], BOOL, function () {
    return isInteger(quantities.unwrap(this));
  }),
  celMethod('asInteger', DYN, [], INT, function () {
    if (!isInteger(quantities.unwrap(this))) throw new Error('not an integer');
    return quantities.unwrap(this) / scaledUnit;
  }),
  celMethod('asApproximateFloat', DYN, [], DOUBLE, function () {
    spend(100);
    return Number(`${quantities.unwrap(this)}e-${scaledUnit.toString().length - 1}`);
  }),

  celFunc('semver', [STRING], DYN, version),
  celFunc('semver', [STRING, BOOL], DYN, version),
  celFunc('isSemver', [STRING], BOOL, (text) => succeeds(() => version(text))),
  celFunc('isSemver', [STRING, BOOL], BOOL, (text, normalize) => succeeds(() => version(text, normalize))),
  ...(['major', 'minor', 'patch'] as const).map((part) =>
    celMethod(part, DYN, [], INT, function () {
      return BigInt(versions.unwrap(this)[part]);
    }),
  ),

  celMethod('compareTo', DYN, [DYN], INT, function (other) {
    return BigInt(compare(this, other));
  }),
  celMethod('isLessThan', DYN, [DYN], BOOL, function (other) {
    return compare(this, other) < 0;
  }),
  celMethod('isGreaterThan', DYN, [DYN], BOOL, function (other) {
    return compare(this, other) > 0;
  }),
];
