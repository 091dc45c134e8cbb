import { expect } from 'chai';
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { printYaml } from '../../../src/formats/documents.js';
import { propertiesOf } from '../../../src/olm/catalog/describe.js';
import { readBundleFolder } from '../../../src/olm/catalog/folder.js';
import { recordOf } from '../../../src/olm/catalog/properties.js';
import { bundleFiles, csv, failureOf, folderOf } from './support/fixtures.js';

const service = (name) => ({ apiVersion: 'v1', kind: 'Service', metadata: { name } });
const read = (files) => readBundleFolder(folderOf({ ...bundleFiles('a', '1.0.0'), ...files }));

describe('a bundle folder', () => {
  it('gives every manifest of every file, and leaves notes and backups alone', async () => {
    const bundle = await read({
      'manifests/b.yaml': `\uFEFF---\r\n${printYaml([service('one'), service('two')]).replaceAll('\n', '\r\n')}---\r\n`,
      'manifests/c': JSON.stringify({ apiVersion: 'v1', kind: 'List', items: [service('three')] }),
      'manifests/README.md': '# [',
      'manifests/.DS_Store': Buffer.from([0xff]),
      'manifests/csv.yaml~': printYaml([csv('a', '0.9.0')]),
      'tests/scorecard/config.yaml': 'kind: Configuration',
    });
    expect(bundle.csv).to.deep.equal(csv('a', '1.0.0'));
    expect(bundle.objects).to.deep.equal(['one', 'two', 'three'].map(service));
  });

  it('supplies an apiVersion that is left out, where the kind has only one', async () => {
    const { objects } = await read({ 'manifests/r.yaml': 'kind: ClusterRole\nmetadata: {name: r}' });
    expect(objects[0].apiVersion).to.equal('rbac.authorization.k8s.io/v1');
    const failure = await failureOf(read({ 'manifests/m.yaml': 'kind: ServiceMonitor\nmetadata: {name: m}' }));
    expect(failure).to.contain('manifests/m.yaml, document 1 is not valid at apiVersion');
  });

  it('is read once though a link leads back into it', async () => {
    const folder = folderOf({ ...bundleFiles('a', '1.0.0'), 'manifests/s.yaml': printYaml([service('one')]) });
    symlinkSync('.', join(folder, 'manifests/loop'));
    expect((await readBundleFolder(folder)).objects).to.deep.equal([service('one')]);
  });

  it('requires what its CSV, its dependencies and its properties require', async () => {
    const required = [{ name: 'bs.b.example', version: 'v1', kind: 'B' }];
    const annotated = [{ type: 'olm.package.required', value: { packageName: 'e', versionRange: '1.x' } }];
    const dependencies = [
      { type: 'olm.package', value: { packageName: 'c', version: '>1.0.0' } },
      { type: 'olm.gvk', value: { group: 'd.example', version: 'v2', kind: 'D' } },
      { type: 'olm.label', value: { label: 'lts' } },
    ];
    const spec = { customresourcedefinitions: { required } };
    const bundle = await read({
      'manifests/csv.yaml': printYaml([csv('a', '1.0.0', spec, { 'olm.properties': JSON.stringify(annotated) })]),
      'metadata/dependencies.yaml': printYaml([{ dependencies }]),
      'metadata/properties.yaml': printYaml([
        { properties: [{ type: 'olm.constraint', value: { cel: { rule: 'x' } } }] },
      ]),
    });
    const record = recordOf({ name: 'a.v1.0.0', package: 'a' }, propertiesOf(bundle, 'a'));
    expect(record.requiredApis).to.deep.equal([
      { group: 'b.example', version: 'v1', kind: 'B' },
      dependencies[1].value,
    ]);
    expect(record.requiredPackages).to.deep.equal([annotated[0].value, { packageName: 'c', versionRange: '>1.0.0' }]);
    expect(record.constraints).to.deep.equal([{ 'olm.label': { label: 'lts' } }, { cel: { rule: 'x' } }]);
  });

  const refusals = {
    'exactly one ClusterServiceVersion, and this one has 0': { 'manifests/csv.yaml': '' },
    'exactly one ClusterServiceVersion, and this one has 2': { 'manifests/2.yaml': printYaml([csv('a', '2.0.0')]) },
    'manifests/x.yaml, document 1 is not valid at metadata': { 'manifests/x.yaml': 'apiVersion: v1\nkind: Service' },
    'its format is "helm", and only registry+v1 is supported': {
      'metadata/annotations.yaml': 'annotations: {operators.operatorframework.io.bundle.mediatype.v1: helm}',
    },
    'the bundle is larger than the limit of 32 MiB': { 'manifests/x.yaml': Buffer.alloc(33 * 2 ** 20) },
  };
  for (const [message, files] of Object.entries(refusals)) {
    it(`is refused: ${message}`, async () => {
      expect(await failureOf(read(files)))
        .to.match(/^Cannot read the bundle in \//)
        .and.contain(message);
    });
  }
});
