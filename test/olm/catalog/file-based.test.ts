import { expect } from 'chai';
import { printYaml } from '../../../src/formats/documents.js';
import { withLastGood } from '../../../src/olm/catalog/assemble.js';
import { readFileBased } from '../../../src/olm/catalog/file-based.js';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { dataPath, describeWithData } from '../../support/data.js';
import { csv, failureOf, packageDocuments, packageYaml, treeOf } from './support/fixtures.js';

const read = (files) => readFileBased(treeOf(files));
const readDocuments = (...documents) => read({ 'catalog.yaml': printYaml(documents.flat()) });

describe('a file-based catalog', () => {
  it('keeps the graph and what resolution needs of each bundle', async () => {
    const gvk = { group: 'a.example', version: 'v1', kind: 'A' };
    const constraint = { failureMessage: 'no', any: { constraints: [{ gvk }, { future: 1 }] } };
    const properties = [
      { type: 'olm.gvk', value: gvk },
      { type: 'olm.gvk', value: gvk },
      { type: 'olm.gvk.required', value: { ...gvk, kind: 'B' } },
      { type: 'olm.package.required', value: { packageName: 'b', versionRange: '>1.0.0' } },
      { type: 'olm.constraint', value: constraint },
      { type: 'olm.constraint', value: { package: { name: 'b' } } },
      { type: 'olm.deprecated', value: {} },
      { type: 'olm.csv.metadata', value: { description: 'not kept' } },
    ];
    const { packages } = await readDocuments(packageDocuments('a', ['1.0.0', '1.1.0'], { image: 'r/a', properties }));
    expect(packages.get('a').channels.get('stable').entries).to.deep.equal([
      { name: 'a.v1.0.0' },
      { name: 'a.v1.1.0', replaces: 'a.v1.0.0' },
    ]);
    const { summary, ...record } = packages.get('a').bundles.get('a.v1.1.0');
    expect(record).to.deep.equal({
      name: 'a.v1.1.0',
      package: 'a',
      version: '1.1.0',
      image: 'r/a:1.1.0',
      providedApis: [gvk],
      requiredApis: [{ ...gvk, kind: 'B' }],
      requiredPackages: [{ packageName: 'b', versionRange: '>1.0.0' }],
      constraints: [constraint, { malformed: true }],
      withdrawn: true,
    });
  });

  it('reads inlined manifests again from the one file that holds them', async () => {
    const files = { 'a.yaml': packageYaml('a', ['1.0.0', '2.0.0+b']), 'b.yaml': packageYaml('b') };
    const { packages } = await read(files);
    files['b.yaml'] = 'a.v2.0.0+b: [';
    expect((await packages.get('a').bundles.get('a.v2.0.0+b').inlined()).csv).to.deep.equal(csv('a', '2.0.0+b'));
  });

  it('joins a package that is spread over files, whatever they are called, and skips unknown schemas', async () => {
    const [first, ...rest] = packageDocuments('a');
    const json = [...rest, { schema: 'x.other' }].map((document) => JSON.stringify(document, null, 1)).join('');
    const catalog = await read({ 'deep/er/index': json, 'p.txt': `---\n---\n${printYaml([first])}`, empty: '' });
    expect([...catalog.packages.get('a').bundles.keys()]).to.deep.equal(['a.v1.0.0']);
  });

  it('puts each deprecation on its package, channel or bundle', async () => {
    const entries = [
      { reference: { schema: 'olm.package' }, message: 'use b\n' },
      { reference: { schema: 'olm.channel', name: 'stable' }, message: 'use fast' },
      { reference: { schema: 'olm.bundle', name: 'a.v1.0.0' } },
      { reference: { schema: 'olm.bundle', name: 'a.v0.1.0' }, message: 'long gone' },
    ];
    const { packages } = await readDocuments(
      { schema: 'olm.deprecations', package: 'a', entries },
      packageDocuments('a'),
    );
    const { deprecation, channels, bundles } = packages.get('a');
    const messages = [deprecation, ...[...channels.values(), ...bundles.values()].map((one) => one.deprecation)];
    expect(messages).to.deep.equal(['use b', 'use fast', 'No reason is given.']);
  });

  it('obeys an .indexignore that comes after the files it excludes, and lets a deeper one overrule it', async () => {
    const catalog = await read({
      'README.md': '# Not: [a catalog',
      'a/objects/crd.yaml': 'kind: CustomResourceDefinition',
      'a/catalog.yaml': packageYaml('a'),
      'b/catalog.md': packageYaml('b'),
      'b/.indexignore': '!catalog.md',
      '.indexignore': '\uFEFF*.md\r\nobjects/\r\n',
    });
    expect([...catalog.packages.keys()]).to.deep.equal(['a', 'b']);
  });

  const damages = {
    'its default channel "gone" is not among its channels (stable)': ([one]) => (one.defaultChannel = 'gone'),
    'it needs one olm.package document, and has 0': (all) => all.shift(),
    'it needs one olm.package document, and has 2': (all) => all.push(all[0]),
    'it has no channel': (all) => all.splice(1, 1),
    'channel stable has no entries': ([, channel]) => (channel.entries = null),
    'channel stable lists bad.v1.0.0 twice': ([, { entries }]) => entries.push(entries[0]),
    'channel stable lists bad.v1.0.0, and there is no such bundle': (all) => all.pop(),
    'bundle bad.v1.0.0 is declared twice': (all) => all.push(all[2]),
    'bundle bad.v1.0.0 needs exactly one olm.package property': ([, , bundle]) => bundle.properties.shift(),
    'at version (expected a semantic version': ([, , bundle]) => (bundle.properties[0].value.version = '1.0'),
    'olm.channel stable is not valid at entries.0.skips': ([, { entries }]) => (entries[0].skips = 'x'),
  };
  for (const [fault, damage] of Object.entries(damages)) {
    it(`sets aside only the package with the fault: ${fault}`, async () => {
      const bad = packageDocuments('bad');
      damage(bad);
      const { packages, broken } = await readDocuments(bad, packageDocuments('good'));
      expect([...packages.keys()]).to.deep.equal(['good']);
      expect(broken.get('bad')).to.contain(fault);
    });
  }

  it('keeps the last good content of a package that broke, but not of one that was removed', async () => {
    const last = await readDocuments(packageDocuments('broke'), packageDocuments('removed'));
    const next = withLastGood(await readDocuments(packageDocuments('broke').slice(1)), last);
    expect([...next.packages.keys()]).to.deep.equal(['broke']);
    expect([...next.broken.keys()]).to.deep.equal(['broke']);
  });

  it('fails as a whole on text that names no package', async () => {
    expect(await failureOf(read({ 'a.yaml': packageYaml('a'), 'b.yaml': 'a: [' }))).to.match(/^b\.yaml, document 1: /);
    expect(await failureOf(read({ 'pod.yaml': 'kind: Pod' }))).to.equal(
      'pod.yaml, document 1 is not part of a file-based catalog: it has no "schema" field',
    );
    expect(await failureOf(read({}))).to.equal('it holds no catalog files');
  });
});

describeWithData('published file-based catalogs', () => {
  it('reads the graph of infinispan', async () => {
    const { packages } = (await readCatalog([dataPath('olm/catalogs/fbc-graph')])).catalog;
    expect(packages.get('infinispan').channels.size).to.equal(4);
    expect(packages.get('infinispan').bundles.size).to.equal(49);
  });

  it('reads every inlined bundle, though each also names an image', async () => {
    const { packages } = (await readCatalog([dataPath('olm/catalogs/fbc-inline')])).catalog;
    const records = [...packages.values()].flatMap(({ bundles }) => [...bundles.values()]);
    expect(records).to.have.length(14);
    for (const { name, inlined } of records) expect((await inlined()).csv.metadata.name).to.equal(name);
  });

  it('derives from a bundle folder what the published catalog says of that bundle', async () => {
    const published = (await readCatalog([dataPath('olm/catalogs/fbc-metadata')])).catalog.packages;
    const derived = (await readCatalog([dataPath('olm/bundles')])).catalog.packages;
    for (const [name, { bundles }] of published) {
      for (const ours of derived.get(name).bundles.values()) {
        const theirs = bundles.get(ours.name);
        expect(ours.version).to.equal(theirs.version);
        for (const list of ['providedApis', 'requiredApis', 'requiredPackages']) {
          expect(ours[list], `${list} of ${ours.name}`).to.have.deep.members(theirs[list]);
        }
      }
    }
  });
});
