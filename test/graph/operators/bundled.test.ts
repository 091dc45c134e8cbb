import { expect } from 'chai';
import { build } from 'esbuild';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import * as rx from 'rxjs';
import * as operators from 'rxjs/operators';
import { namedRxjsOperators } from '../../../scripts/named-rxjs-operators.js';
import { namesOf } from '../../../src/graph/operators/names.js';
import { root, temporaryFolder } from '../../support/index.js';

/** The names of each operator, made with the first of these arguments that it takes. */
function namesByOperator({ rx, operators, namesOf }) {
  const candidates = [[() => rx.NEVER], [rx.NEVER], [1], [rx.NEVER, () => rx.NEVER]];
  const namesWith = (make, args) => {
    try {
      // This helper never subscribes but through another operator.
      return [namesOf(make(...args)).filter((name) => name !== 'mergeInternals')];
    } catch {
      return [];
    }
  };
  return Object.keys(operators)
    .filter((name) => typeof operators[name] === 'function')
    .sort()
    .map((name) => [name, candidates.flatMap((args) => namesWith(operators[name], args)).find(({ length }) => length)]);
}

describe('operators in the bundled command', () => {
  it('have the names that they have in the library, so that an extension behaves as in its tests', async () => {
    const outfile = join(temporaryFolder(), 'bundle.mjs');
    const contents = `
      export * as rx from 'rxjs';
      export * as operators from 'rxjs/operators';
      export { namesOf } from './src/graph/operators/names.ts';`;
    await build({
      stdin: { contents, resolveDir: root },
      absWorkingDir: root,
      outfile,
      bundle: true,
      format: 'esm',
      alias: { rxjs: './node_modules/rxjs/dist/esm' },
      plugins: [namedRxjsOperators],
    });
    const bundled = namesByOperator(await import(pathToFileURL(outfile).href));
    expect(bundled).to.deep.include(['pairwise', ['pairwise']]);
    expect(bundled).to.deep.equal(namesByOperator({ rx, operators, namesOf }));
  });
});
