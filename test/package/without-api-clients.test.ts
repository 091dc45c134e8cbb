import { expect } from 'chai';
import { build } from 'esbuild';
import { cpSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { withoutApiClients } from '../../scripts/without-api-clients.js';
import { root, temporaryFolder } from '../support/index.js';

const installed = join(root, 'node_modules/@kubernetes/client-node');
const bundle = (entry) =>
  build({
    entryPoints: [entry],
    bundle: true,
    write: false,
    metafile: true,
    platform: 'node',
    packages: 'external',
    logLevel: 'silent',
    plugins: [withoutApiClients],
  });

describe('the bundling of client-node', () => {
  it('keeps KubeConfig, and none of the generated code', async () => {
    const files = Object.keys((await bundle(join(installed, 'dist/config.js'))).metafile.inputs).join('\n');
    expect(files).to.include('dist/exec_auth.js').and.not.include('dist/gen/');
  });

  const changes = {
    'package.json': (text) => JSON.stringify({ ...JSON.parse(text), version: '99.0.0' }),
    'dist/config.js': (text) => `${text}\nnew Headers();`,
  };
  for (const [file, change] of Object.entries(changes)) {
    it(`fails, and says what to check, when its ${file} changes`, async () => {
      const copy = join(temporaryFolder(), 'client-node');
      for (const each of Object.keys(changes)) cpSync(join(installed, each), join(copy, each));
      writeFileSync(join(copy, file), change(readFileSync(join(copy, file), 'utf8')));
      const result = await bundle(join(copy, 'dist/config.js')).catch(String);
      expect(result).to.match(/client-node has changed from .* scripts\/without-api-clients\.js/);
    });
  }

  it('fails when anything else would bring the API clients in', async () => {
    expect(await bundle(join(installed, 'dist/api.js')).catch(String)).to.include('API clients would be bundled');
  });
});
