import { expect } from 'chai';
import fc from 'fast-check';
import { canonicalJson } from '../../src/formats/digest.js';
import { copyOf } from '../../src/types/json.js';
import { seeded } from '../graph/support.js';

describe('canonical JSON', () => {
  it('spells data as stored digests expect: whole numbers first, then the other keys by code unit', () => {
    const data = JSON.parse('{"b":[{"y":1,"x":2}],"10":0,"a":{"__proto__":1,"Z":2},"9":0}');
    expect(canonicalJson(data)).to.equal('{"9":0,"10":0,"a":{"Z":2,"__proto__":1},"b":[{"x":2,"y":1}]}');
  });

  it('does not depend on the order of keys', () => {
    const entries = fc.uniqueArray(fc.tuple(fc.string(), fc.jsonValue()), { selector: ([key]) => key });
    const spell = (pairs) => canonicalJson(Object.fromEntries(pairs));
    fc.assert(
      fc.property(entries, (pairs) => void expect(spell(pairs.toReversed())).to.equal(spell(pairs))),
      seeded,
    );
  });
});

describe('a copy of JSON', () => {
  it('is equal, with any key, and shares no map or list', () => {
    const text = '{"list":[{"a":null}],"__proto__":{"b":1}}';
    const data = JSON.parse(text);
    const copy = copyOf(data);
    expect(JSON.stringify(copy)).to.equal(text);
    copy.list[0].a = 1;
    copy['__proto__'].b = 2;
    expect(JSON.stringify(data)).to.equal(text);
  });
});
