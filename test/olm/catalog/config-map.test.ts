import { expect } from 'chai';
import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { printYaml, readDocuments } from '../../../src/formats/documents.js';
import { packCatalog } from '../../../src/olm/catalog/pack.js';
import { readOrigin } from '../../../src/olm/catalog/source.js';
import { dataPath, describeWithData } from '../../support/data.js';
import { csv, failureOf, packageYaml } from './support/fixtures.js';

const read = (objects, last = undefined) => {
  const configMap = async (name) => objects.find(({ metadata }) => metadata.name === name);
  return readOrigin({ configMap: 'c-catalog' }, { configMap }, last);
};
const holding = (content) => [{ metadata: { name: 'c-catalog' }, ...content }];

function large(name) {
  const properties = [{ type: 'padding', value: randomBytes(1_700_000).toString('base64') }];
  return packCatalog(gzipSync(packageYaml(name, ['1.0.0'], { properties })), { name: 'c' });
}

describe('a ConfigMap catalog', () => {
  it('takes each key for a file, plain or gzipped', async () => {
    const binaryData = { 'b.yaml.gz': gzipSync(packageYaml('b')).toString('base64') };
    const { catalog } = await read(holding({ data: { 'a.yaml': packageYaml('a') }, binaryData }));
    expect([...catalog.packages.keys()]).to.deep.equal(['a', 'b']);
    expect((await catalog.packages.get('b').bundles.get('b.v1.0.0').inlined()).csv).to.deep.equal(csv('b', '1.0.0'));
  });

  it('is the same revision until its content changes', async () => {
    const first = await read(holding({ data: { a: packageYaml('a') } }));
    expect(await read(holding({ data: { a: packageYaml('a') } }), first)).to.equal(first);
    expect((await read(holding({ data: { a: packageYaml('b') } }), first)).catalog.packages).to.have.keys('b');
  });

  it('is put together from its parts, each of which fits a ConfigMap', async () => {
    const objects = large('a');
    expect(objects.map(({ metadata }) => metadata.name)).to.deep.equal([
      'c-catalog-2',
      'c-catalog-3',
      'c-catalog',
      'c',
    ]);
    for (const { binaryData } of objects.slice(0, -1))
      expect(binaryData['catalog.json.gz'].length).to.be.at.most(2 ** 20);
    expect((await read(objects)).catalog.packages).to.have.keys('a');
  });

  it('stays as it was while an update is half applied, and changes when the last ConfigMap is', async () => {
    const [old, next] = [large('a'), large('b')];
    const first = await read(old);
    const halfway = [next[0], ...old.slice(1)];
    expect(await read(halfway, first)).to.equal(first);
    expect(await failureOf(read(halfway))).to.contain('its part c-catalog-2 is of another revision');
    expect((await read(next, first)).catalog.packages).to.have.keys('b');
  });

  it('names what is missing or damaged', async () => {
    const objects = large('a');
    const first = await read(objects);
    expect(await failureOf(read([]))).to.equal('Cannot read ConfigMap c-catalog: it does not exist');
    expect(await failureOf(read(objects.slice(1), first))).to.contain('its part c-catalog-2 does not exist');
    objects[0].binaryData['catalog.json.gz'] = 'AAAA';
    expect(await failureOf(read(objects, first))).to.contain('its parts do not add up to their digest');
    expect(await failureOf(read(holding({ binaryData: { 'x.gz': 'AAAA' } })))).to.contain(
      'x.gz: incorrect header check',
    );
  });

  it('refuses content that unpacks to far more than it seems', async () => {
    const bomb = Buffer.concat(Array(40).fill(gzipSync(Buffer.alloc(2 ** 20, 'a')))).toString('base64');
    expect(await failureOf(read(holding({ binaryData: { 'x.gz': bomb } })))).to.contain(
      'larger than the limit of 32 MiB',
    );
  });

  it('cannot be packed past its limit', () => {
    expect(() => packCatalog(Buffer.alloc(49 * 2 ** 20), { name: 'c' })).to.throw('larger than the limit of 48 MiB');
  });
});

describe("a ConfigMap in OLM's own format", () => {
  const crd = (name) => ({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name },
    spec: { group: 'a.example', names: { kind: 'A' }, versions: [{ name: 'v1' }] },
  });
  const owned = { customresourcedefinitions: { owned: [{ name: 'as.a.example', version: 'v1', kind: 'A' }] } };
  const data = {
    customResourceDefinitions: printYaml([[crd('as.a.example'), crd('others.a.example')]]),
    clusterServiceVersions: printYaml([
      [
        csv('a', '1.0.0', { replaces: 'a.v0.9.0' }),
        csv('a', '1.0.1'),
        csv('a', '2.0.0', { ...owned, replaces: 'a.v1.0.0', skips: ['a.v1.0.1'] }, { 'olm.skipRange': '<1.0.0' }),
        csv('a', '3.0.0'),
      ],
    ]),
    packages: printYaml([
      [
        { packageName: 'a', channels: [{ name: 'alpha', currentCSV: 'a.v2.0.0' }] },
        { packageName: 'b', channels: [{ name: 'alpha', currentCSV: 'b.v1.0.0' }] },
      ],
    ]),
  };

  it('has channels that run back from their current CSV, and bundles of a CSV and the CRDs it owns', async () => {
    const { packages, broken } = (await read(holding({ data }))).catalog;
    expect(packages.get('a').defaultChannel).to.equal('alpha');
    expect(packages.get('a').channels.get('alpha').entries).to.deep.equal([
      { name: 'a.v2.0.0', replaces: 'a.v1.0.0', skips: ['a.v1.0.1'], skipRange: '<1.0.0' },
      { name: 'a.v1.0.0', replaces: 'a.v0.9.0' },
      { name: 'a.v1.0.1' },
    ]);
    expect((await packages.get('a').bundles.get('a.v2.0.0').inlined()).objects).to.deep.equal([crd('as.a.example')]);
    expect(broken.get('b')).to.equal('channel alpha lists b.v1.0.0, and there is no such bundle');
  });

  /** Each CSV is the only one of its package. */
  const catalogOf = async (crds, ...csvs) => {
    const packages = csvs.map(({ metadata, spec }) => {
      return { packageName: spec.displayName, channels: [{ name: 'alpha', currentCSV: metadata.name }] };
    });
    const lists = { customResourceDefinitions: crds, clusterServiceVersions: csvs, packages };
    const data = Object.fromEntries(Object.entries(lists).map(([key, list]) => [key, JSON.stringify(list)]));
    return (await read(holding({ data }))).catalog;
  };
  const owner = (name, ...versions) => {
    const owned = versions.map((version) => ({ name: 'as.a.example', version, kind: 'A' }));
    return csv(name, '1.0.0', { customresourcedefinitions: { owned } });
  };
  const crdWith = (spec) => ({ ...crd('as.a.example'), spec: { group: 'a.example', names: { kind: 'A' }, ...spec } });
  const bundleIn = ({ packages }, name) => packages.get(name).bundles.get(`${name}.v1.0.0`).inlined();

  it('gives a CSV, of the CRDs with one name, the one that serves its versions', async () => {
    const crds = [
      crdWith({ version: 'v0' }),
      crdWith({ versions: [{ name: 'v1' }] }),
      crdWith({ versions: [{ name: 'v2' }, { name: 'v3' }] }),
      crdWith({ versions: [{ name: 'v1', served: false }, { name: 'v3' }] }),
    ];
    const owners = [owner('a', 'v0'), owner('b', 'v1'), owner('c', 'v3', 'v2'), owner('d', 'v9')];
    const catalog = await catalogOf(crds, ...owners);
    for (const [index, name] of [...'abcd'].entries())
      expect((await bundleIn(catalog, name)).objects, name).to.deep.equal([crds[index]]);
  });

  it('takes the type of an item from its key and its shape', async () => {
    const untyped = ({ metadata, spec }) => ({ metadata, spec });
    const crds = [crdWith({ versions: [{ name: 'v1' }] }), crdWith({ version: 'v0' })];
    const catalog = await catalogOf(crds.map(untyped), untyped(owner('a', 'v1')), owner('b', 'v0'));
    expect(await bundleIn(catalog, 'a')).to.deep.include({ csv: owner('a', 'v1'), objects: [crds[0]] });
    expect((await bundleIn(catalog, 'b')).objects[0].apiVersion).to.equal('apiextensions.k8s.io/v1beta1');
  });

  it('loses only its package to a malformed CSV or CRD', async () => {
    const csvs = [owner('a', 'v1'), csv('b', '1.0.0', { skips: 'all' }), csv('c', '1.0.0')];
    const { packages, broken } = await catalogOf([crdWith({ names: null })], ...csvs);
    expect(packages).to.have.keys('c');
    expect(broken.get('a')).to.contain('CustomResourceDefinition as.a.example is not valid at spec.names');
    expect(broken.get('b')).to.contain('ClusterServiceVersion b.v1.0.0 is not valid at spec.skips');
  });

  it('needs all three keys', async () => {
    const failure = await failureOf(read(holding({ data: { packages: data.packages } })));
    expect(failure).to.contain('it has no key customResourceDefinitions');
  });
});

describeWithData("operator-registry's example ConfigMap", () => {
  it('has three versions each of etcd and prometheus', async () => {
    const [{ value }] = readDocuments(readFileSync(dataPath('olm/catalogs/configmap/ocs.configmap.yaml')), 'ocs');
    const { packages } = (await read(holding({ data: value.data }))).catalog;
    const versions = (name) => [...packages.get(name).bundles.values()].map(({ version }) => version);
    expect(versions('etcd')).to.deep.equal(['0.9.2', '0.9.0', '0.6.1']);
    expect(versions('prometheus')).to.deep.equal(['0.22.2', '0.15.0', '0.14.0']);
  });
});
