import { expect } from 'chai';
import fc from 'fast-check';
import { printYaml, readDocuments } from '../../src/formats/documents.js';

const values = (text) => readDocuments(text, 'in.yaml').map(({ value }) => value);

describe('readDocuments', () => {
  it('resolves scalars as kubectl does', () => {
    const scalars = {
      yes: true,
      Off: false,
      n: false,
      yEs: 'yEs',
      '0644': 420,
      '0o17': 15,
      '-0x1F': -31,
      '1_000': 1000,
      '08': 8,
      '1e3': 1000,
      '1e4567': '1e4567',
      '.5': 0.5,
      '1.2.3': '1.2.3',
      '12:30': '12:30',
      '2024-01-02': '2024-01-02',
      '2024-01-02T03:04:05Z': '2024-01-02T03:04:05Z',
      '=': '=',
      '~': null,
      '': null,
      '!!str 5': '5',
      '!!binary aGk=': 'hi',
    };
    for (const [text, value] of Object.entries(scalars)) expect(values(`a: ${text}`), text).to.eql([{ a: value }]);
  });

  it('reads a file with a BOM, CRLF, a directive and empty documents like a clean one', () => {
    const saved =
      '\uFEFF%YAML 1.1\r\n---\r\n# nothing\r\n---\r\na: |\r\n  x\r\n  y\r\n...\r\n--- # next\r\nb: 2\r\n---\r\n';
    expect(readDocuments(Buffer.from(saved), 'in.yaml')).to.eql([
      { value: { a: 'x\ny\n' }, origin: 'in.yaml, document 1' },
      { value: { b: 2 }, origin: 'in.yaml, document 2' },
    ]);
  });

  it('reads JSON objects one after another, and flow style', () => {
    expect(values('\uFEFF{"a":"}\\"{"}\n{\n\t"b":{"c":1}}{"d":[]}')).to.eql([{ a: '}"{' }, { b: { c: 1 } }, { d: [] }]);
    expect(values('{a: yes}')).to.eql([{ a: true }]);
  });

  it('merges keys, lets a repeated key win, and copies aliases', () => {
    const [{ a, b, c }] = values('a: &a {x: 1, x: 2}\nb: {<<: *a, z: 3}\nc: *a');
    expect(b).to.eql({ x: 2, z: 3 });
    expect(c).to.eql(a).and.not.equal(a);
  });

  it('names the file, document and line of a fault, and quotes no value', () => {
    expect(() => values('a: 1\n---\nb: 1\n c: hunter2')).to.throw(/^in.yaml, document 2: bad indentation.* at line 4$/);
    expect(() => values('password: *hunter2')).to.throw(/document 1: unidentified alias at line 1$/);
    expect(() => values('a: .inf')).to.throw('document 1: JSON has no infinite number');
    expect(() => values(Buffer.from('\uFEFFa: 1', 'utf16le'))).to.throw('in.yaml is not UTF-8');
  });

  it('refuses alias bombs, cycles and deep nesting', () => {
    const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [*a${n}, *a${n}, *a${n}]`);
    expect(() => values(['a0: &a0 x', ...levels].join('\n'))).to.throw('document 1: aliases add more than');
    expect(() => values('a: &a [*a]')).to.throw(/document 1: nesting/);
    expect(() => values('['.repeat(100_000))).to.throw(/document 1: nesting/);
    expect(() => values('{"a":'.repeat(5000) + '1' + '}'.repeat(5000))).to.throw(/document 1: nesting/);
    expect(values('['.repeat(200) + ']'.repeat(200))).to.have.length(1);
  });
});

describe('printYaml', () => {
  it('prints what reads back the same', () => {
    const tricky = fc.constantFrom(
      'y',
      'No',
      '0o17',
      '08',
      '1_0',
      '0X1f',
      '1e3',
      '+.5',
      '-.5_0',
      '<<',
      '~',
      '',
      '---',
      'a\n---\nb',
    );
    const value = fc.oneof(tricky, fc.string({ unit: 'grapheme' }), fc.integer(), fc.boolean(), fc.constant(1e21));
    const documents = fc.array(fc.dictionary(fc.oneof(tricky, fc.string()), value, { noNullPrototype: true }));
    fc.assert(
      fc.property(documents, (all) => void expect(values(printYaml(all))).to.eql(all)),
      { seed: 1 },
    );
  });
});
