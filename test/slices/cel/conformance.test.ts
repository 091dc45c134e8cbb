import { isCelType, isCelUint } from '@bufbuild/cel';
import { tests } from '@bufbuild/cel-spec/testdata/conformance.js';
import { expect } from 'chai';
import { isDeepStrictEqual } from 'node:util';
import { loadCel } from '../../../src/slices/cel.js';

const casesOf = (suite) => [
  ...(suite.tests ?? []).map(({ original }) => original),
  ...(suite.suites ?? []).flatMap(casesOf),
];

/** A check sees JSON through one variable, so it never meets protobuf messages, containers or declared types. */
const applies = (test) =>
  !['checkOnly', 'container', 'bindings', 'typedResult'].some((field) => test[field]) &&
  !/TestAllTypes|cel\.expr\.conformance|google\.protobuf\.\w+\{|objectValue|enumValue|GlobalEnum|NullValue\./.test(
    JSON.stringify(test),
  );

function expected(value) {
  const [[kind, content]] = Object.entries(value);
  const readers = {
    int64Value: () => BigInt(content),
    uint64Value: () => ({ uint: BigInt(content) }),
    doubleValue: () => Number(content),
    nullValue: () => null,
    bytesValue: () => ({ bytes: content }),
    typeValue: () => ({ type: content }),
    listValue: () => (content.values ?? []).map(expected),
    mapValue: () =>
      Object.fromEntries((content.entries ?? []).map(({ key, value }) => [Object.values(key)[0], expected(value)])),
  };
  return readers[kind] ? readers[kind]() : content;
}

function comparable(value) {
  if (value instanceof Uint8Array) return { bytes: Buffer.from(value).toString('base64') };
  if (isCelUint(value)) return { uint: value.value };
  if (isCelType(value)) return { type: value.name };
  if (Array.isArray(value)) return value.map(comparable);
  if (value?.constructor !== Object) return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, comparable(item)]));
}

async function passes({ expr, value = { boolValue: true }, evalError }) {
  const compile = await loadCel();
  try {
    const result = compile(expr)({});
    return evalError ? result === undefined : isDeepStrictEqual(comparable(result), expected(value));
  } catch {
    return Boolean(evalError);
  }
}

// Passed and applicable cases. docs/readiness.md states their sums.
const scores = {
  basic: [37, 39],
  bindings_ext: [5, 5],
  comparisons: [324, 324],
  conversions: [109, 109],
  encoders_ext: [4, 4],
  fields: [41, 48],
  fp_math: [30, 30],
  integer_math: [64, 64],
  lists: [39, 39],
  logic: [30, 30],
  macros: [44, 44],
  macros2: [8, 46],
  math_ext: [17, 199],
  optionals: [50, 59],
  parse: [175, 192],
  plumbing: [4, 4],
  string: [51, 51],
  string_ext: [199, 199],
  timestamps: [75, 75],
};

describe("CEL's conformance suite", () => {
  it('has the score that the manual states', async () => {
    const found = {};
    for (const suite of tests.suites.filter(({ name }) => !['block_ext', 'type_deduction'].includes(name))) {
      const results = await Promise.all(casesOf(suite).filter(applies).map(passes));
      if (results.length > 0) found[suite.name] = [results.filter(Boolean).length, results.length];
    }
    expect(found).to.eql(scores);
  });
});
