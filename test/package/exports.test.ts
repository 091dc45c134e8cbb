import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { root } from '../support/index.js';

const read = (path) => readFileSync(join(root, path), 'utf8');

/** The names that each section of the API report declares. Another test keeps the report current. */
function namesBySection() {
  const declaration = /^(?:(?:abstract )?class|interface|type|const|function) (\w+)|^(\w+), from a dependency/gm;
  const sections = read('docs/api-report.txt').split('// ===== ').slice(1);
  return Object.fromEntries(
    sections.map((text) => [text.split('\n')[0], [...text.matchAll(declaration)].map((match) => match[1] ?? match[2])]),
  );
}

describe('the exports', () => {
  it('have only types in their signatures that can be imported', () => {
    expect(namesBySection()['Not exported, but part of the types above']).to.deep.equal([]);
  });

  it('are in the API report for every entry point', () => {
    const paths = Object.keys(JSON.parse(read('package.json')).exports).filter((path) => path !== './package.json');
    expect(namesBySection()).to.include.all.keys(paths.map((path) => join('kube-weir', path)));
  });

  for (const [entry, { values, types }] of Object.entries(JSON.parse(read('test/package/exports-0.1.0.json')))) {
    it(`of ${entry} include all that 0.1.0 had`, async () => {
      expect(namesBySection()[entry]).to.include.members([...values, ...types]);
      expect(Object.keys(await import(entry))).to.include.members(values);
    });
  }
});
