import { expect } from 'chai';
import { run } from '../support/index.js';

describe('types', () => {
  it('a wrong edge fails to compile, and a right one and the examples need no annotation', async function () {
    this.timeout(300_000);
    const { stdout, code } = await run(process.execPath, [
      'node_modules/typescript/bin/tsc',
      '-p',
      'test/tsconfig.types.json',
    ]);
    expect([stdout, code]).to.deep.equal(['', 0]);
  });
});
