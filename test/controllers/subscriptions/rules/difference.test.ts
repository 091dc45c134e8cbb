import { expect } from 'chai';
import { differenceOf, jsonCopy, withDifference } from '../../../../src/controllers/subscriptions/rules/difference.js';

describe('A difference', () => {
  it('turns any JSON value into any other, also after it has been stored', () => {
    let seed = 7;
    const below = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
    const some = (depth) => Array.from({ length: below(3) }, () => random(depth - 1));
    const keyed = (depth) =>
      Object.fromEntries(some(depth).map((item) => [['value', 'within', '__proto__'][below(3)], item]));
    const random = (depth) =>
      depth > 0 && below(4) > 0 ? [some, keyed][below(2)](depth) : [null, 0, 'a', false][below(4)];
    for (let round = 0; round < 2000; round++) {
      const [from, to] = [random(3), random(3)];
      const { stored } = jsonCopy({ stored: differenceOf(from, to) });
      expect(withDifference(from, stored)).to.deep.equal(to);
    }
  });
});
