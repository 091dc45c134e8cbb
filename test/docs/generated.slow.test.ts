import { expect } from 'chai';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { generators } from '../../scripts/generated.js';
import { root } from '../support/index.js';

describe('generated files', function () {
  this.timeout(300_000);

  for (const [name, generate] of Object.entries(generators)) {
    it(`are current: ${name}`, async () => {
      const files = Object.entries(await generate());
      expect(files).not.to.deep.equal([]);
      const stale = files.filter(([path, content]) => readFileSync(join(root, path), 'utf8') !== content);
      expect(
        stale.map(([path]) => path),
        `Run \`npm run generate -- ${name}\``,
      ).to.deep.equal([]);
    });
  }
});
