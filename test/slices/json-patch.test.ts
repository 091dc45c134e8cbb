import { expect } from 'chai';
import fc from 'fast-check';
import { mergePatch, patched } from '../../src/slices/json-patch.js';

const target = { data: { a: '1', 'b/~': '2' }, list: [{ name: 'x', default: 1 }, 'y', 'z'] };
const plain = (value) => JSON.parse(JSON.stringify(value));
const after = (...operations) => plain(patched(target, operations).result);

describe('A JSON patch', () => {
  it("does what RFC 6902's operations do", () => {
    expect(
      after(
        { op: 'test', path: '/data/a', value: '1' },
        { op: 'copy', from: '/data/a', path: '/copy' },
        { op: 'move', from: '/data/b~1~0', path: '/data/c' },
        { op: 'add', path: '/list/-', value: 'last' },
        { op: 'add', path: '/list/1', value: 'second' },
        { op: 'replace', path: '/list/0/name', value: 'w' },
        { op: 'remove', path: '/list/0/default' },
      ),
    ).to.eql({ data: { a: '1', c: '2' }, copy: '1', list: [{ name: 'w' }, 'second', 'y', 'z', 'last'] });
  });

  it('passes over what has had its effect', () => {
    for (const operations of [
      [{ op: 'remove', path: '/gone/too' }],
      [{ op: 'add', path: '/list/-', value: { name: 'x' } }],
      [{ op: 'move', from: '/data/old', path: '/data/a' }],
      [
        { op: 'test', path: '/data/a', value: '0' },
        { op: 'replace', path: '/data/a', value: '1' },
      ],
      [
        { op: 'test', path: '/list/0/name', value: 'removed' },
        { op: 'remove', path: '/list/0' },
      ],
    ])
      expect(patched(target, operations)).to.eql({ result: target, changed: [] });
  });

  it('knows an added item in the form that the server stores', () => {
    const list = [{ name: 'a', value: '1', limits: { cpu: '500m' } }];
    const isAdded = (value) => patched({ list }, [{ op: 'add', path: '/list/-', value }]).changed.length > 0;
    expect(isAdded({ name: 'a', tty: false, note: '', limits: { cpu: 0.5 } })).to.equal(false);
    for (const item of [{ value: '1.0' }, { value: '' }, { limits: { cpu: '1' } }, { tty: true }, 'a'])
      expect(isAdded(item), JSON.stringify(item)).to.equal(true);
  });

  it('does not take an item with a longer list for the one that it adds', () => {
    const [rules, value] = [[{ verbs: ['get', 'list'] }], { verbs: ['get'] }];
    expect(patched({ rules }, [{ op: 'add', path: '/rules/-', value }]).result).to.eql({ rules: [...rules, value] });
  });

  it('adds neighbouring arguments together, though the list has one of them elsewhere', () => {
    const at = { end: () => '-', start: (n) => n };
    for (const [where, before, words, expected] of [
      ['end', '--a 1', '--b 1', '--a 1 --b 1'],
      ['end', '--set a', '--set b', '--set a --set b'],
      ['end', 'run', '-v -v', 'run -v -v'],
      ['end', 'run --x', '--x --y', 'run --x --y'],
      ['end', '--b 1 later', '--b 1', '--b 1 later'],
      ['start', '--a 1', '--b 1', '--b 1 --a 1'],
    ]) {
      const operations = words.split(' ').map((value, n) => ({ op: 'add', path: `/args/${at[where](n)}`, value }));
      expect(patched({ args: before.split(' ') }, operations).result.args.join(' ')).to.equal(expected);
    }
  });

  it('loses no item by a move to a list that has one like it', () => {
    const lists = { from: [{ key: 'a' }], to: [{ key: 'a', effect: 'b' }] };
    const { result } = patched(lists, [{ op: 'move', from: '/from/0', path: '/to/0' }]);
    expect(result).to.eql({ from: [], to: [...lists.from, ...lists.to] });
  });

  it('removes an item by position only after a test', () => {
    const remove = { op: 'remove', path: '/list/1' };
    expect(after({ op: 'test', path: '/list/1', value: 'y' }, remove).list).to.eql([target.list[0], 'z']);
    expect(() => after(remove)).to.throw('again each time');
  });

  it('fails with the path, and with no value', () => {
    const test = { op: 'test', path: '/data/a', value: '0' };
    expect(() => after(test, { op: 'remove', path: '/data/a' })).to.throw(/^the test of \/data\/a fails$/);
    expect(() => after({ op: 'replace', path: '/data/x', value: 1 })).to.throw('the target has no /data/x');
    expect(() => after({ op: 'copy', from: '/constructor', path: '/a' })).to.throw('the target has no /constructor');
    for (const path of ['/no/a', '/list/9', '/list/01', '/data/a/b', '/__proto__/a'])
      expect(() => after({ op: 'add', path, value: 1 })).to.throw(`no place for ${path}`);
    const doubling = Array.from({ length: 100 }, (_, n) => ({ op: 'copy', from: '/data', path: `/data/${n}` }));
    expect(() => after(...doubling)).to.throw('copies too much');
  });

  it('is refused, or else asks for nothing more once its merge patch has been written', () => {
    const merge = (object, patch) => {
      if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
      const merged = typeof object === 'object' && !Array.isArray(object) ? { ...object } : {};
      for (const [key, value] of Object.entries(patch))
        merged[key] = value === null ? undefined : merge(merged[key], value);
      return plain(merged);
    };
    const path = fc.constantFrom('/data', '/data/a', '/data/n', '/list/0', '/list/1', '/list/-', '/list/0/name');
    const op = fc.constantFrom('add', 'remove', 'replace', 'move', 'copy', 'test');
    const operation = fc.record({ op, path, from: path, value: fc.constantFrom('1', 'y', {}, { name: 'n' }) });
    let written = 0;
    const settles = fc.property(fc.array(operation, { minLength: 1, maxLength: 3 }), (all) => {
      const operations = all.map(({ from, ...rest }) => (/move|copy/.test(rest.op) ? { ...rest, from } : rest));
      let result;
      try {
        result = after(...operations);
      } catch (error) {
        return void expect(error.name).to.equal('Error');
      }
      const patch = mergePatch(target, result);
      if (!patch) return;
      written++;
      expect(merge(target, patch)).to.eql(result);
      expect(patched(result, operations)).to.eql({ result, changed: [] });
    });
    fc.assert(settles, { seed: 3, numRuns: 1000 });
    expect(written).to.be.above(100);
  });
});
