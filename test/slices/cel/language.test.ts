import { expect } from 'chai';
import { loadCel } from '../../../src/slices/cel.js';

const self = {
  n: 2,
  nothing: null,
  name: 'web-Ü1',
  labels: { 'a.b/c': 'x', constructor: 'mine', $typeName: 'google.protobuf.Any' },
  status: { loadBalancer: { ingress: [{ ip: '10.0.0.1' }] }, conditions: [{ type: 'Up' }, { type: 'Down' }] },
};
const result = async (expression) => (await loadCel())(expression)(self);

const truths = {
  fields: [
    'has(self.status.loadBalancer.ingress[0].ip) && !has(self.status.loadBalancer.ingress[0].hostname)',
    "has(self.nothing) && 'nothing' in self && self.nothing == null",
    "self.labels['a.b/c'] == 'x' && self.labels.constructor == 'mine' && !has(self.status.constructor)",
    "size(self.labels) == 3 && self.labels.exists(key, key == '$typeName')",
    "self.status.loadBalancer == {'ingress': [{'ip': '10.0.0.1'}]}",
    'type(self.n) == int && type(timestamp(0)) == google.protobuf.Timestamp',
    'cel.bind(base64, [1], base64.size() == 1) && size([1,],) == 1 // a comment',
  ],
  optionals: [
    "self.?absent.deeper[0].orValue('none') == 'none' && self.?status.conditions[1].type.value() == 'Down'",
    "self.status.conditions[?5].or(self.status.conditions[?0]).value().type == 'Up'",
    "self.labels[?'absent'] == optional.none() && self.?n == optional.of(2) && self.?n != [2]",
    'cel.bind(status, self.?absent, !status.phase.hasValue()) && !has(self.?absent.phase)',
    'self.?n.orValue(self.absent) == 2 && self.?n.optMap(n, n + 1).value() == 3',
    `'a.?b[?' + "\\".?" + r'\\' == '''a.''' + '?b[' + '?".' + '?\\\\' // isn't .? syntax`,
  ],
  strings: [
    "'a,b,c'.split(',', 2) == ['a', 'b,c'] && 'a,'.split(',') == ['a', ''] && 'a😀'.split('') == ['a', '😀']",
    "'aaa'.replace('a', '$&b', 2) == '$&b$&ba' && 'ab'.replace('', '-') == '-a-b-'",
    "'😀b'.charAt(1) == 'b' && size('😀b') == 2 && 'a😀'.reverse() == '😀a' && self.name.upperAscii() == 'WEB-Ü1'",
    "'%s has %d'.format([self.name, self.n]) == 'web-Ü1 has 2' && ['a', 'b'].join('-') == 'a-b'",
    "base64.encode(b'hi') == 'aGk=' && b'hi'.base64() == 'aGk=' && b'hi'.hex() == '6869' && b'hi'.at(0) == 104",
    `b'hi'.string() == 'hi' && bytes('{"n": 1}').json().n + 0.5 == 1.5`,
  ],
  patterns: [
    "matches(self.name, '^web-') && self.name.matches('(?i)^WEB') && self.name.matches(r'\\p{Lu}\\d$')",
    "!self.name.matches('^eb') && 'b'.matches('^a|b') && ''.matches('')",
    "self.name.matches('^(?!db)') && 'aa'.matches(r'(a)\\1') && !'ab'.matches(r'(a)\\1')",
    "'a1b22'.find('[0-9]+') == '1' && 'a1b22'.findAll('[0-9]+') == ['1', '22'] && 'a1b2'.findAll('[0-9]', 1) == ['1']",
  ],
  lists: [
    "[3, 1, 2].sort() == [1, 2, 3] && self.status.conditions.sortBy(c, c.type)[0].type == 'Down'",
    '[[1], [2, [3]]].flatten() == [1, 2, [3]] && [[1], [2, [3]]].flatten(2) == [1, 2, 3]',
    '[1, [2], 1, [2]].distinct() == [1, [2]] && lists.range(3).reverse() == [2, 1, 0]',
    '[1, 2, 2].isSorted() && ![2, 1].isSorted() && [1, 2].sum() == 3 && [2, 1].min() == 1 && [1, 2].max() == 2',
    '[1, 2, 1].indexOf(1) == 0 && [1, 2, 1].lastIndexOf(1) == 2 && [1].indexOf(5) == -1',
    '[1, 2, 3].slice(1, 3) == [2, 3] && [1].slice(1, 1) == []',
    '[1, 2].map(a, [10, 20].map(b, a + b)) == [[11, 21], [12, 22]]',
  ],
  times: ["timestamp(86400) == timestamp('1970-01-02T00:00:00Z') && duration('1.5s').getMilliseconds() == 1500"],
  Kubernetes: [
    "hasConditions(self.status) && !hasConditions({'conditions': []}) && !hasConditions(self.nothing)",
    "quantity('1Gi') == quantity('1024Mi') && quantity('500m').isLessThan(quantity('1')) && !isQuantity('1 Gi')",
    "quantity('1k').add(1).sub(quantity('2')).asInteger() == 999 && !quantity('1m').isInteger()",
    "quantity('-1500m').asApproximateFloat() == -1.5 && quantity('-1').sign() == -1 && sign(quantity('2')) == 1",
    "semver('1.10.0').isGreaterThan(semver('1.9.0')) && semver('1.0.0-rc.1').compareTo(semver('1.0.0')) == -1",
    "!isSemver('v1.2.3') && isSemver('v1.02', true) && semver('v1.02', true) == semver('1.2.0')",
    "[semver('1.2.3').major(), semver('1.2.3').minor(), semver('1.2.3').patch()] == [1, 2, 3]",
  ],
};

describe('A CEL expression', () => {
  for (const [topic, expressions] of Object.entries(truths)) {
    it(`can use ${topic}`, async () => {
      for (const expression of expressions) expect(await result(expression), expression).to.equal(true);
    });
  }

  it('gives undefined for an error', async () => {
    const errors = [
      'self.absent',
      'self.n.x',
      'self.?absent.value()',
      "double('x')",
      "'a'.matches('*')",
      "'a'.matches('(')",
      '[1, 2, 3].slice(1, 4)',
      '[1, 2, 3].slice(-1, 3)',
      '[1, 2, 3].slice(2, 1)',
    ];
    for (const expression of [...errors, "quantity('1m').asInteger()", '[].min()', "[1, 'a'].sort()", "self.n + 'a'"]) {
      expect(await result(expression), expression).to.equal(undefined);
    }
  });

  it('is refused with the reason', async () => {
    const compile = await loadCel();
    for (const [expression, reason] of Object.entries({
      'self.n ==': /^at 1:\d+: found/,
      'object.n': 'there is no variable object',
      '[1].all(a, true) && a': 'there is no variable a',
      'self.n.nothing()': 'there is no method nothing that takes 0 argument(s)',
      'size(1, 2)': 'there is no function size that takes 2 argument(s)',
      'cel.bind(1, 2, 3)': 'a variable must be a plain name',
      [`${'['.repeat(51)}${']'.repeat(51)}`]: 'it is nested more than 50 levels deep',
      [Array(2000).fill(1).join('+')]: 'it chains too many operations',
    })) {
      expect(() => compile(expression), expression).to.throw(reason);
    }
  });
});
