import { expect } from 'chai';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { readDocuments } from '../../src/formats/documents.js';
import { readCatalog } from '../../src/olm/catalog/paths.js';
import { bundleFiles, failureOf, folderOf, greeter, packageYaml } from '../olm/catalog/support/fixtures.js';
import { runWeir, useCluster } from '../support/index.js';

const under = (folder, files) =>
  Object.fromEntries(Object.entries(files).map(([path, text]) => [`${folder}/${path}`, text]));

describe('weir catalog', function () {
  this.timeout(300_000);
  const cluster = useCluster('weir');

  it('prints what kubectl applies: a CatalogSource and its ConfigMap, from folders and standard input', async () => {
    const namespace = await cluster.namespace();
    const { stdout, stderr } = await runWeir(['catalog', greeter, '-', '--name', 'mine', '--namespace', namespace], {
      stdin: packageYaml('piped'),
    });
    expect(stderr).to.equal('');
    await cluster.kubectl(['apply', '--server-side', '-f', '-'], stdout);
    const get = async (name) => JSON.parse(await cluster.kubectl(['get', '-n', namespace, name, '-o', 'json']));
    expect((await get('catalogsource/mine')).spec).to.include({ sourceType: 'configmap', configMap: 'mine-catalog' });
    const stored = Buffer.from((await get('configmap/mine-catalog')).binaryData['catalog.json.gz'], 'base64');
    const bundles = readDocuments(gunzipSync(stored), 'stored').filter(({ value }) => value.schema === 'olm.bundle');
    expect(bundles.map(({ value }) => value.name)).to.deep.equal([
      'piped.v1.0.0',
      'greeter-operator.v0.1.0',
      'greeter-operator.v0.2.0',
    ]);
  });

  it('says which files it left out', async () => {
    const folder = folderOf({ ...under('a/1', bundleFiles('a', '1.0.0')), 'a/ci.yaml': 'updateGraph: semver-mode' });
    const { code, stderr } = await runWeir(['catalog', folder]);
    expect([code, stderr]).to.deep.equal([0, `Left out files that lie beside bundle folders: ${folder}/a/ci.yaml.\n`]);
  });

  it('prints nothing for kubectl when its input or a name is wrong', async () => {
    const broken = await runWeir(['catalog', '-'], { stdin: packageYaml('a').replace('name: stable', 'name: fast') });
    expect(broken).to.include({ code: 1, stdout: '' });
    expect(broken.stderr).to.contain(
      'Package a cannot be used: its default channel "stable" is not among its channels',
    );
    expect(await runWeir(['catalog', greeter, '--name', 'Mine'])).to.include({ code: 1, stdout: '' });
  });

  it('packs the same bundles the same way, in any order and however often each is named', async () => {
    const [older, newer] = [join(greeter, '0.1.0'), join(greeter, '0.2.0')];
    const { archive } = await readCatalog([greeter]);
    expect((await readCatalog([newer, older, greeter])).archive).to.deep.equal(archive);
  });

  it('looks for no bundle inside another', async () => {
    const files = { ...bundleFiles('a', '1.0.0'), ...under('bundle', bundleFiles('a', '0.9.0')) };
    for (const folder of [folderOf(files), folderOf(under('a/1.0.0', files))]) {
      expect((await readCatalog([folder])).catalog.packages.get('a').bundles).to.have.keys('a.v1.0.0');
    }
  });

  it("obeys a folder's .indexignore, and passes over hidden files", async () => {
    const folder = folderOf({
      'a/c.yaml': packageYaml('a'),
      'README.md': '[',
      '.indexignore': '*.md',
      '.git/HEAD': 'x',
    });
    expect((await readCatalog([folder])).catalog.packages).to.have.keys('a');
  });

  it('names the path or the file at fault', async () => {
    const refusal = (files) => failureOf(readCatalog([folderOf(files)]));
    const bundle = bundleFiles('a', '1.0.0');
    expect(await failureOf(readCatalog(['absent']))).to.match(/^Cannot read absent: ENOENT/);
    expect(await refusal({})).to.match(/^Found no bundle folder and no package in \//);
    expect(await refusal({ 'pod.yaml': 'kind: Pod' })).to.match(/\/pod\.yaml, document 1 is not part of a file-based/);
    expect(await refusal({ ...bundle, 'metadata/annotations.yaml': '' })).to.contain('does not give operators.');
    expect(await refusal(bundleFiles('a', 'one'))).to.match(/^Cannot use the bundle in .*expected a semantic version/);
    expect(await refusal({ ...under('x', bundle), ...under('y', bundle) })).to.contain('a.v1.0.0 is declared twice');
  });
});
