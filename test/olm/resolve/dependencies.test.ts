import { expect } from 'chai';
import { gunzipSync } from 'node:zlib';
import { readDocuments } from '../../../src/formats/documents.js';
import { queryCatalog } from '../../../src/olm/catalog/grpc/catalog.js';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { Refusal } from '../../../src/olm/refusal.js';
import { dependenciesOf } from '../../../src/olm/resolve/dependencies.js';
import { subscribedPackage, firstInstalls } from '../../../src/olm/resolve/offers.js';
import { dataPath, describeWithData } from '../../support/index.js';
import { messagesOf, serveRegistry } from '../catalog/support/grpc-server.js';
import { apiOf, bundle, chain, needsApi, needsPackage, subscriptionTo, viewOf } from '../support/bundles.js';

const constraint = (value) => ({ type: 'olm.constraint', value });
const inPackage = (packageName, versionRange = '>=0.0.0') => ({ package: { packageName, versionRange } });

/** What `app`, with these properties, needs in an empty namespace. Its own catalog is the last in order. */
async function missingFor(properties, own, ...others) {
  const source = await viewOf([bundle('app', '1.0.0', { properties }), ...own], 'own');
  const catalogs = [...(await Promise.all(others.map((bundles, index) => viewOf(bundles, `other${index}`)))), source];
  const record = source.catalog.packages.get('app')!.bundles.get('app.v1.0.0')!;
  const { missing } = dependenciesOf(
    { source, channel: 'stable', record },
    { catalogs, offering: () => [], requiring: () => [] },
  );
  return missing.map((offer) => `${offer.source.name}/${offer.record.name}`);
}
const refusalOf = (attempt) =>
  attempt.then(
    () => 'accepted',
    (error) => (error instanceof Refusal ? error.message : error),
  );

describe('Choosing dependencies', () => {
  const db = (version = '1.0.0', options = {}) => bundle('db', version, { crd: ['v1'], ...options });

  it("prefers the dependent's catalog, then the others in their order", async () => {
    expect(await missingFor([needsApi('db')], [db()], [db('2.0.0')])).to.deep.equal(['own/db.v1.0.0']);
    expect(await missingFor([needsApi('db')], [], [db()], [db('2.0.0')])).to.deep.equal(['other0/db.v1.0.0']);
  });

  it('takes one bundle for a package and an API that it provides', async () => {
    expect(await missingFor([needsPackage('db', '1.x'), needsApi('db')], [db()])).to.deep.equal(['own/db.v1.0.0']);
  });

  it('takes one bundle that meets every need, when the newest meets only some', async () => {
    const versions = chain('db', ['1.0.0', '2.0.0'], (version) => ({ crd: [`v${version[0]}`] }));
    expect(await missingFor([needsPackage('db', '>=1.0.0'), needsApi('db')], versions)).to.deep.equal([
      'own/db.v1.0.0',
    ]);
  });

  it('falls back to a version whose own dependencies can be met', async () => {
    const versions = chain('db', ['1.0.0', '2.0.0'], (version) => ({
      properties: version === '2.0.0' ? [needsApi('absent')] : [],
    }));
    expect(await missingFor([needsPackage('db', '>=1.0.0')], versions)).to.deep.equal(['own/db.v1.0.0']);
    expect(await refusalOf(missingFor([needsPackage('db', '2.x')], versions))).to.match(/^db.v2.0.0 needs API absent/);
  });

  it('names a catalog that cannot be read, when no other offers what is needed', async () => {
    const source = await viewOf([bundle('app', '1.0.0', { properties: [needsApi('db')] })]);
    const down = { ...source, name: 'down', uid: 'down', catalog: undefined, error: 'Cannot read image' };
    const record = source.catalog.packages.get('app')!.bundles.get('app.v1.0.0')!;
    expect(() =>
      dependenciesOf(
        { source, channel: 'stable', record },
        { catalogs: [source, down], offering: () => [], requiring: () => [] },
      ),
    ).to.throw(Refusal, 'fix what cannot be read of olm/down, or add one that does.');
  });

  it('does not wait for an installed dependency that no edge takes to the version needed', async () => {
    const awaitedWith = async (edges) => {
      const source = await viewOf([
        bundle('app', '1.0.0', { properties: [needsPackage('db', '2.x')] }),
        db('2.0.0', edges),
      ]);
      const record = source.catalog.packages.get('app')!.bundles.get('app.v1.0.0')!;
      const installed = { package: 'db', name: 'db.v1.0.0', version: '1.0.0', provides: [], requires: [] };
      const neighbour = { subscription: subscriptionTo('db'), installed, applied: true };
      const around = {
        catalogs: [source],
        offering: (subject) => (subject === 'db' ? [neighbour] : []),
        requiring: () => [],
      };
      return dependenciesOf({ source, channel: 'stable', record }, around).awaited;
    };
    expect(await awaitedWith({ replaces: '1.0.0' })).to.deep.equal(['db']);
    expect(await refusalOf(awaitedWith({}))).to.include('Subscription db, now at db.v1.0.0, leads to no such version');
  });

  it('evaluates all, any and not', async () => {
    const offered = [...chain('db', ['1.0.0', '2.0.0']), bundle('queue', '1.0.0', { crd: ['v1'] })];
    const compound = (type, ...constraints) => ({ [type]: { constraints } });
    const missing = (value) => missingFor([constraint(value)], offered);
    expect(await missing(compound('all', inPackage('db'), { gvk: apiOf('queue') }))).to.deep.equal([
      'own/db.v2.0.0',
      'own/queue.v1.0.0',
    ]);
    expect(await missing(compound('any', inPackage('absent'), inPackage('queue')))).to.deep.equal(['own/queue.v1.0.0']);
    expect(await missing(compound('all', inPackage('db'), compound('not', inPackage('db', '2.x'))))).to.deep.equal([
      'own/db.v1.0.0',
    ]);
  });

  it('refuses by name what it cannot evaluate, and passes on a failure message', async () => {
    const refused = (property) => refusalOf(missingFor([property], [db()]));
    expect(await refused(constraint({ any: { constraints: [inPackage('db'), { cel: { rule: 'x' } }] } }))).to.include(
      'type cel (x)',
    );
    expect(await refused(constraint({ future: {} }))).to.include('type future');
    expect(await refused(needsPackage('db', '^1.0.0'))).to.include('the range "^1.0.0" for package db');
    expect(await refused(constraint({ failureMessage: 'Needs a cache', ...inPackage('cache') }))).to.include(
      '(Needs a cache)',
    );
  });
});

describeWithData('A published catalog whose bundles carry only olm.csv.metadata', () => {
  it('gives the same dependency from its files and over gRPC, to be pulled as an image', async () => {
    const { catalog, archive } = await readCatalog([dataPath('olm/catalogs/fbc-metadata')]);
    const documents = readDocuments(gunzipSync(archive), 'catalog').map(({ value }) => value);
    const server = await serveRegistry(messagesOf(documents));
    const served = await queryCatalog(server.address).finally(server.stop);
    const found = [catalog, served.catalog].map((each) => {
      const source = { name: 'catalog', namespace: 'olm', uid: 'catalog', priority: 0, settled: true, catalog: each };
      const [offer] = firstInstalls(
        subscribedPackage(subscriptionTo('rabbitmq-messaging-topology-operator'), [source]),
      );
      const { missing } = dependenciesOf(offer, { catalogs: [source], offering: () => [], requiring: () => [] });
      return missing.map(({ record }) => [record.package, record.name, Boolean(record.image), record.inlined]);
    });
    expect(found[1]).to.deep.equal(found[0]);
    expect(found[0].map(([pkg, , ...rest]) => [pkg, ...rest])).to.deep.equal([
      ['rabbitmq-cluster-operator', true, undefined],
    ]);
  });
});
