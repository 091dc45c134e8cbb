import { expect } from 'chai';
import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import ts from 'typescript';
import { findCycle } from '../src/graph/topology.js';
import { root } from './support/index.js';

/** The files that a file imports or re-exports, whether for types, for values or on demand. */
const importsIn = (file, text) =>
  ts
    .preProcessFile(text)
    .importedFiles.filter(({ fileName }) => fileName.startsWith('.'))
    .map(({ fileName }) => join(dirname(file), fileName).replace(/\.js$/, '.ts'));

const cycleAmong = (files, read) => findCycle(files, (file) => importsIn(file, read(file)))?.join(' -> ');

describe('imports', () => {
  it('form no cycle in src', () => {
    const files = readdirSync(join(root, 'src'), { recursive: true })
      .filter((file) => file.endsWith('.ts'))
      .filter((file) => /^(graph|kube|observers|runtime|index|olm|cloudevents|testing)\b/.test(file));
    expect(files).to.include('graph/vertex.ts');
    expect(cycleAmong(files, (file) => readFileSync(join(root, 'src', file), 'utf8'))).to.equal(undefined);
  });

  it('count for a cycle in each of their forms', () => {
    const files = {
      'a.ts': "import type { B } from './in/b.js';",
      'in/b.ts': "export type { C } from './c.js';",
      'in/c.ts': "await import('../a.js');",
    };
    expect(cycleAmong(['a.ts'], (file) => files[file])).to.equal('a.ts -> in/b.ts -> in/c.ts -> a.ts');
  });
});
