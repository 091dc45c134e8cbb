import { expect } from 'chai';
import { removedFrom } from '../../../src/olm/schema/removed.js';

const text = { type: 'string' };
const open = { 'x-kubernetes-preserve-unknown-fields': true };
const object = (properties, more = {}) => ({ type: 'object', properties, ...more });
const list = (items, more = {}) => ({ type: 'array', items, ...more });
const map = (additionalProperties) => ({ type: 'object', additionalProperties });
const version = (name, spec: object = object({}), more = {}) => ({
  ...{ name, served: true, storage: false, schema: { openAPIV3Schema: object({ spec }) } },
  ...more,
});
const crd = (...versions) => ({ spec: { versions } });

describe('removedFrom', () => {
  it('names the versions that are dropped or no longer served, and not their fields', () => {
    const spec = object({ size: text });
    const unserved = { served: false };
    const before = crd(version('v1', spec), version('v2', spec), version('v3'), version('v4', spec, unserved));
    const after = crd(version('v2', undefined, unserved), version('v3'), version('v4', spec, unserved), version('v5'));
    expect(removedFrom(before, after)).to.deep.equal({ versions: ['v1', 'v2'], fields: [] });
  });

  it('names each field with its version', () => {
    const before = crd(version('v1', object({ a: text })), version('v2', object({ a: text, b: text })));
    const after = crd(version('v1', object({ a: text })), version('v2', object({ a: text, c: text })));
    expect(removedFrom(before, after).fields).to.deep.equal([{ version: 'v2', path: 'spec.b' }]);
  });

  const cases: [string, object, object, string[]][] = [
    ['only the outermost field', object({ tls: object({ key: text }) }), object({}), ['spec.tls']],
    ['a field of items', list(object({ a: text, b: text })), list(object({ a: text })), ['spec[*].b']],
    ['a field of the values of a map', map(object({ a: text })), map(object({})), ['spec.*.a']],
    ['the other keys of a map that becomes a struct', map(text), object({ a: text }), ['spec.*']],
    ['nothing when a struct becomes a map', object({ a: text }), map(text), []],
    ['what lies under additionalProperties: true', object({ a: object({ b: text }) }), map(true), ['spec.a.b']],
    ['nothing that is preserved', object({ a: object({ b: text }) }), object({}, open), []],
    ['nothing in the items of a list that preserves', list(object({ a: text })), list(object({}), open), []],
    [
      'a field under a named one, though its parent preserves',
      object({ a: object({ b: text }) }),
      object({ a: object({}) }, open),
      ['spec.a.b'],
    ],
    ['unknown fields that were preserved', object({}, open), object({ a: text }), ['spec.*']],
    ['a name that needs quotes', object({ 'a.b': text }), object({}), ['spec["a.b"]']],
    ['a name that objects inherit', object({ constructor: text }), object({}), ['spec.constructor']],
    [
      'nothing of the metadata of an embedded resource',
      object({ kind: text, metadata: object({ name: text }) }),
      object({}, { 'x-kubernetes-embedded-resource': true }),
      [],
    ],
  ];
  for (const [title, before, after, paths] of cases) {
    it(`finds ${title}`, () => {
      const { fields } = removedFrom(crd(version('v1', before)), crd(version('v1', after)));
      expect(fields.map(({ path }) => path)).to.deep.equal(paths);
    });
  }
});
