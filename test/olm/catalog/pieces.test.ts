import { expect } from 'chai';
import fc from 'fast-check';
import { printYaml } from '../../../src/formats/documents.js';
import { documentsOf } from '../../../src/olm/catalog/file-based.js';
import { piecesOf } from '../../../src/olm/catalog/pieces.js';
import { failureOf } from './support/fixtures.js';

function* chunked(text, size) {
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += size) yield bytes.subarray(at, at + size);
}

async function all(iterable) {
  const items = [];
  for await (const item of iterable) items.push(item);
  return items;
}

const spellings = {
  yaml: printYaml,
  'yaml with a BOM and CRLF': (values) => `\uFEFF${printYaml(values).replaceAll('\n', '\r\n')}`,
  'pretty json': (values) => values.map((value) => JSON.stringify(value, null, 2)).join('\n'),
  'json with a BOM and nothing between': (values) => `\uFEFF${values.map((value) => JSON.stringify(value)).join('')}`,
};

describe('cutting a catalog file into pieces', () => {
  for (const [name, spell] of Object.entries(spellings)) {
    it(`gives the same documents however ${name} arrives`, async () => {
      const awkward = fc.array(fc.constantFrom('\n---\n', '{', '}', '"', '\\', 'é', '😀', 'x'), { maxLength: 8 });
      const value = fc.tuple(awkward, fc.nat(40_000)).map(([parts, size]) => {
        return { text: parts.join(''), nested: { padding: 'p'.repeat(size) } };
      });
      const property = fc.asyncProperty(fc.array(value), fc.integer({ min: 7, max: 70_000 }), async (values, size) => {
        const documents = await all(documentsOf({ path: 'f', content: chunked(spell(values), size) }));
        expect(documents.map(({ value }) => value)).to.deep.equal(values);
      });
      await fc.assert(property, { seed: 1, numRuns: 25 });
    });

    it(`holds only a little of ${name} at a time`, async () => {
      const text = spell(Array.from({ length: 200 }, () => ({ padding: 'p'.repeat(10_000) })));
      const sizes = (await all(piecesOf({ path: 'f', content: chunked(text, 16_384) }))).map(
        ({ bytes }) => bytes.length,
      );
      expect(Math.max(...sizes)).to.be.below(100_000);
    });
  }

  it('says from which line an error far down a file is counted', async () => {
    const text = `padding: ${'p'.repeat(70_000)}\n---\na: 1\n b: 2\n`;
    const failure = await failureOf(all(documentsOf({ path: 'big.yaml', content: [Buffer.from(text)] })));
    expect(failure).to.match(/^big\.yaml \(counting from line 2\), document 1: .* at line 3$/);
  });

  it('refuses a document that never ends', async () => {
    function* endless() {
      for (const chunk = Buffer.alloc(2 ** 20, 'a'); ;) yield chunk;
    }
    const failure = await failureOf(all(piecesOf({ path: 'f', content: endless() })));
    expect(failure).to.equal('a document in f is larger than the limit of 32 MiB');
  });
});
