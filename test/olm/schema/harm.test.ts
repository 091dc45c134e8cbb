import { expect } from 'chai';
import { harmFinder } from '../../../src/olm/schema/harm.js';
import { checkable } from '../../../src/olm/schema/schema.js';

const open = { 'x-kubernetes-preserve-unknown-fields': true };
const text = { type: 'string' };
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const list = (items, more = {}) => ({ type: 'array', items, ...more });
const harm = (present, next, spec) =>
  harmFinder(...[present, next].map((schema) => checkable(object({ spec: schema }))))({
    kind: 'Thing',
    metadata: { name: 'a' },
    spec,
  });

describe('The harm that a change of schema does', () => {
  const pod = { apiVersion: 'v1', kind: 'Pod', metadata: { name: 'p' } };
  const byName = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['name'] };
  const defaulted = object({ a: { ...text, default: 'usual' } });
  const cases = {
    'a dropped field': [open, list(object({})), [{ 'a.b': 'secret' }], 'spec[0]["a.b"] would be erased'],
    'a field that is preserved': [object({ a: text }), object({}, open), { a: 'x' }],
    'pruning below a preserved field': [
      open,
      object({ a: object({}) }, open),
      { a: { b: 1 }, c: 1 },
      'spec.a.b would be erased',
    ],
    'an embedded resource': [
      open,
      object({}, { 'x-kubernetes-embedded-resource': true }),
      { ...pod, a: 1 },
      'spec.a would be erased',
    ],
    'a number that stays allowed': [{ type: 'integer' }, { 'x-kubernetes-int-or-string': true }, 80],
    'a number that does not': [{ 'x-kubernetes-int-or-string': true }, text, 80, 'spec would be refused (type)'],
    'a null that stays allowed': [open, { ...text, nullable: true }, null],
    'a null that does not': [{ ...text, nullable: true }, text, null, 'spec would be erased'],
    'a new required field': [
      object({}),
      object({ a: text }, { required: ['a'] }),
      {},
      'spec.a would be refused (required)',
    ],
    'one with a default': [object({}), { ...defaulted, required: ['a'] }, {}],
    'a dropped field at its default': [defaulted, object({}), { a: 'usual' }],
    'one that was set': [defaulted, object({}), { a: 'other' }, 'spec.a would be erased'],
    'a narrower enum': [text, { ...text, enum: ['a'] }, 'secret', 'spec would be refused (enum)'],
    'a fault that it has already': [{ ...text, maxLength: 2 }, { ...text, maxLength: 1 }, 'long'],
    'new keys of a list': [
      open,
      list(object({ name: text }, open), byName),
      [{ name: 'a', b: 1 }, { name: 'a' }],
      'spec would be refused (unique)',
    ],
    'a pattern that would backtrack for ever': [
      text,
      { ...text, pattern: '^(a+)+$' },
      `${'a'.repeat(5000)}!`,
      'spec would be refused (pattern)',
    ],
  };
  for (const [title, [present, next, spec, ...expected]] of Object.entries(cases))
    it(`is ${expected.length > 0 ? 'named' : 'none'} for ${title}`, () =>
      expect(harm(present, next, spec)).to.deep.equal(expected));

  it('is not told where a pattern would cost too much', () => {
    for (const [pattern, length] of [
      ['.{1000}'.repeat(20), 100_000],
      ['a'.repeat(5000), 1],
    ])
      expect(() => harm(text, { ...text, pattern }, 'a'.repeat(length))).to.throw('its patterns take too long');
  });
});
