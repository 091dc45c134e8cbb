import { expect } from 'chai';
import { parsePath, valuesAt, withValueAt } from '../../src/slices/field-path.js';

describe('The path of an override', () => {
  it("is read by Eno's syntax", () => {
    expect(parsePath(String.raw`self.a["b.c/d"]['it\'s'][10][*][ name = "x]" ].e_1[""]`)).to.eql([
      ...['a', 'b.c/d', "it's", 10, {}],
      ...[{ name: 'x]' }, 'e_1', ''],
    ]);
    for (const text of ['', 'self', 'a.b', '.a', 'self.', 'self.a-b', 'self.a[', 'self[-1]', `self${'.a'.repeat(600)}`])
      expect(parsePath(text), text).to.equal(undefined);
  });

  const object = { none: null, map: { only: { a: 1 } }, list: [{ name: 'a', n: 1 }, { name: 'b' }, 'c'] };
  const [a, b, c] = object.list;
  const text = JSON.stringify(object);
  const set = (path, value?) => withValueAt(object, parsePath(path), value);
  afterEach(() => expect(JSON.stringify(object)).to.equal(text));

  it('leads to values', () => {
    const at = (path) => valuesAt(object, parsePath(path));
    expect(['self.list[*].name', 'self.list[name="a"].n', 'self.list[2]'].map(at)).to.eql([['a', 'b'], [1], ['c']]);
    expect(['self.none', 'self.map[0]', 'self.list.length', 'self.constructor'].flatMap(at)).to.eql([]);
  });

  it('sets a value, and makes the maps on the way', () => {
    expect(set('self.x.y', 0)).to.eql({ ...object, x: { y: 0 } });
    expect(set('self.list[*].n', 2).list).to.eql([{ name: 'a', n: 2 }, { name: 'b', n: 2 }, c]);
    expect(set('self.list[name="b"]', 'z').list).to.eql([a, 'z', c]);
    expect(JSON.stringify(set('self.map.only.__proto__.x', 1).map)).to.equal('{"only":{"a":1,"__proto__":{"x":1}}}');
    expect({}.x).to.equal(undefined);
  });

  it('leaves a value out, with the maps that held nothing else', () => {
    expect(set('self.map.only.a')).to.eql({ none: null, list: object.list });
    expect(set('self.list[0]').list).to.eql([b, c]);
    expect(set('self.list[*].n').list).to.eql([{ name: 'a' }, b, c]);
  });

  it('changes nothing where it does not fit', () => {
    for (const path of ['self.none.a', 'self.x[0].a', 'self.list[9]', 'self.list.a', 'self.map[*]'])
      expect([set(path, 1), set(path)], path).to.eql([object, object]);
  });
});
