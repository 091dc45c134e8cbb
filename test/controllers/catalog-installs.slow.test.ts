import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync } from 'node:zlib';
import { printYaml, readDocuments } from '../../src/formats/documents.js';
import { readCatalog } from '../../src/olm/catalog/paths.js';
import { Deployment } from '../../src/types/builtin.js';
import { Subscription } from '../../src/types/olm/index.js';
import { folderOf, greeter } from '../olm/catalog/support/fixtures.js';
import { messagesOf, serveRegistry } from '../olm/catalog/support/grpc-server.js';
import { login, usePrivateRegistry } from '../olm/catalog/support/private-registry.js';
import { pullSecret, useRegistry } from '../olm/catalog/support/registry.js';
import { startController, tenant } from '../olm/support/weir.js';
import { dataPath, describeWithData, run, temporaryFolder, useCluster } from '../support/index.js';

/** Where the catalog says its bundle images are. Only the mirror has them. */
const origin = 'registry.example';

/**
 * Publishes operators as their authors would, with crane, and takes each from its oldest version to its newest.
 * `operators` gives each package's folder, and its versions in order as `[channel, version]`.
 */
function itInstallsAndUpgrades(way, operators) {
  const cluster = useCluster('weir');
  const open = useRegistry();
  const registry = way === 'images behind a login' ? usePrivateRegistry() : open;
  const auths = () => ({ [registry.host]: login });
  let manager, server;

  before(async function publish() {
    this.timeout(300_000);
    const env = { DOCKER_CONFIG: folderOf({ 'config.json': JSON.stringify({ auths: auths() }) }) };
    const succeed = async (program, ...args) => {
      const { code, output } = await run(program, args, { env: { ...env, COPYFILE_DISABLE: '1' } });
      expect(code, output).to.equal(0);
    };
    const push = async (folder, name) => {
      const layer = join(temporaryFolder(), 'layer.tar');
      await succeed('tar', '-cf', layer, '-C', folder, '.');
      await succeed(open.programs.crane, 'append', '-f', layer, '-t', `${registry.host}/mirror/${name}`);
    };

    const { archive } = await readCatalog(Object.values(operators).map(({ folder }) => folder));
    const documents = readDocuments(gunzipSync(archive), 'catalog').map(({ value }) => value);
    for (const bundle of way === 'gRPC alone' ? [] : documents.filter(({ schema }) => schema === 'olm.bundle')) {
      const { version } = bundle.properties[0].value;
      await push(join(operators[bundle.package].folder, version), `${bundle.package}:${version}`);
      bundle.image = `${origin}/${bundle.package}:${version}`;
      bundle.properties = bundle.properties.filter(({ type }) => type !== 'olm.bundle.object');
    }
    if (way.startsWith('gRPC')) server = await serveRegistry(messagesOf(documents));
    else await push(folderOf({ 'configs/catalog.yaml': printYaml(documents) }), 'catalog');

    const registriesConfig = join(temporaryFolder(), 'registries.yaml');
    writeFileSync(registriesConfig, printYaml([{ mirrors: { [origin]: [`${registry.host}/mirror`] } }]));
    const spec = {
      sourceType: 'grpc',
      secrets: ['pull'],
      ...(server ? { address: server.address } : { image: `${origin}/catalog` }),
    };
    const source = {
      apiVersion: 'operators.coreos.com/v1alpha1',
      kind: 'CatalogSource',
      metadata: { name: 'catalog' },
      spec,
    };
    await cluster.kubectl(['create', 'namespace', 'olm']);
    await cluster.kubectl(['create', '-n', 'olm', '-f', '-'], [pullSecret(auths()), source]);
    cluster.plane.rollOutDeployments();
    manager = await startController(cluster.kubeconfig, { registriesConfig });
  });

  after(async () => {
    await manager?.stop();
    server?.stop();
  });

  for (const [name, { versions, brings = [] }] of Object.entries(operators)) {
    it(`takes ${name} through ${versions.map(([, version]) => version).join(', ')}`, async function () {
      this.timeout(180_000);
      const user = await tenant(cluster);
      const csvs = versions.map(([, version]) => `${name}.v${version}`);
      await user.subscribe(name, {
        sourceNamespace: 'olm',
        channel: versions[0][0],
        startingCSV: csvs[0],
        installPlanApproval: 'Manual',
      });
      for (const [index, [channel]] of versions.entries()) {
        await user.patch(Subscription, name, { spec: { channel } });
        await user.approve(name, csvs[index]);
        await user.installed(
          name,
          csvs[index],
          versions[index + 1]?.[0] === channel ? 'UpgradePending' : 'AtLatestKnown',
        );
      }
      expect(await user.list(Deployment)).to.have.length.above(brings.length);
      expect((await user.list(Subscription)).map(({ spec }) => spec.name)).to.have.members([name, ...brings]);
    });
  }
}

const inChannel = (channel, ...versions) => versions.map((version) => [channel, version]);

for (const way of ['images', 'gRPC alone', 'gRPC and bundle images']) {
  describe(`the example operator, from ${way}`, () => {
    itInstallsAndUpgrades(way, {
      'greeter-operator': { folder: greeter, versions: inChannel('preview', '0.1.0', '0.2.0') },
    });
  });
}

for (const way of ['images behind a login', 'gRPC alone']) {
  describeWithData(`published operators, from ${way}`, () => {
    const operators = {
      cockroachdb: { versions: [...inChannel('stable-5.x', '5.0.3', '5.0.4'), ['stable-v6.x', '6.0.0']] },
      'gitlab-operator-kubernetes': { versions: inChannel('stable', '3.2.4', '3.3.0') },
      'kepler-operator': { versions: inChannel('alpha', '0.23.0', '0.24.0') },
      'kube-green': { versions: inChannel('alpha', '0.6.0', '0.7.0', '0.7.1') },
      'percona-server-mongodb-operator': { versions: inChannel('stable', '1.23.0') },
      'rabbitmq-cluster-operator': { versions: inChannel('stable', '2.22.1', '2.22.2', '2.22.3') },
      'rabbitmq-messaging-topology-operator': {
        versions: inChannel('stable', '1.19.2', '1.19.3'),
        brings: ['rabbitmq-cluster-operator'],
      },
    };
    for (const name in operators) operators[name].folder = dataPath('olm/bundles', name);
    itInstallsAndUpgrades(way, operators);
  });
}
