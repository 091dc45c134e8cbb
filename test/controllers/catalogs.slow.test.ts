import { expect } from 'chai';
import { randomBytes } from 'node:crypto';
import { gzipSync } from 'node:zlib';
import { filter, firstValueFrom } from 'rxjs';
import { wireCatalogs } from '../../src/controllers/catalogs/graph.js';
import { ConfigMap, Manager } from '../../src/index.js';
import { grantOlmRole } from '../olm/support/weir.js';
import { watchForOlm } from '../../src/controllers/olm-presence.js';
import { packCatalog } from '../../src/olm/catalog/pack.js';
import { bundleFiles, csv, failureOf, packageDocuments, packageYaml } from '../olm/catalog/support/fixtures.js';
import { messagesOf, serveRegistry } from '../olm/catalog/support/grpc-server.js';
import { pullSecret, useFronts, useRegistry } from '../olm/catalog/support/registry.js';
import { describeUnderBothCrds, eventually, useCluster } from '../support/index.js';

/** Gives each test a namespace and a running catalog graph. */
function useCatalogs(cluster) {
  const world = {
    namespace: '',
    manager: undefined,
    catalogs: undefined,
    changes: [],
    async start(options = {}, kubeconfig = cluster.kubeconfig) {
      await world.manager?.stop();
      world.manager = new Manager({ kubeconfig, log: 'silent', shutdownGrace: 600_000 });
      world.catalogs = wireCatalogs(world.manager, {
        namespace: world.namespace,
        olm: watchForOlm(world.manager),
        ...options,
      });
      world.changes = [];
      world.catalogs.changes.subscribe(({ name }) => world.changes.push(name));
      await world.manager.start();
    },
    async apply(...objects) {
      for (const object of objects) {
        await world.manager.client.apply({ ...object, metadata: { namespace: world.namespace, ...object.metadata } });
      }
    },
    view: (name = 'c') => world.catalogs.visibleFrom(world.namespace).find((view) => view.name === name),
    packages: () => [...(world.view()?.catalog?.packages.keys() ?? [])],
    /** Waits for a state, and for a message that matches, and returns the status. */
    reaches: (state, message = /^/) =>
      eventually(async () => {
        const path = `/apis/operators.coreos.com/v1alpha1/namespaces/${world.namespace}/catalogsources/c`;
        const { status } = await world.manager.client.request({ path });
        expect(status.connectionState.lastObservedState, status.message).to.equal(state);
        expect(status.message ?? '').to.match(message);
        return status;
      }),
  };
  beforeEach(async () => {
    world.namespace = await cluster.namespace();
    await world.start();
  });
  afterEach(() => world.manager.stop());
  return world;
}

const source = (spec, metadata = {}) => ({
  apiVersion: 'operators.coreos.com/v1alpha1',
  kind: 'CatalogSource',
  metadata: { name: 'c', ...metadata },
  spec,
});
const configMap = (text) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'm' },
  data: { 'c.yaml': text },
});
const fromConfigMap = { sourceType: 'configmap', configMap: 'm' };

describeUnderBothCrds('the catalog graph', (cluster) => {
  const world = useCatalogs(cluster);

  it('waits for a ConfigMap, follows it, and serves its last good content while it is broken or gone', async () => {
    await world.apply(source(fromConfigMap));
    const missing = await world.reaches('TRANSIENT_FAILURE');
    expect(missing).to.include({ reason: 'ConfigMapError', message: 'Cannot read ConfigMap m: it does not exist.' });
    expect(world.view()).to.include({ settled: true }).and.not.have.property('catalog');

    await world.apply(configMap(packageYaml('a')));
    const ready = await world.reaches('READY');
    expect(ready).to.have.keys('connectionState', 'configMapReference', 'registryService');
    expect(ready.registryService).to.have.keys('createdAt');
    const { metadata } = await cluster.client.patch(
      ConfigMap,
      { namespace: world.namespace, name: 'm' },
      { metadata: { labels: { content: 'unchanged' } } },
    );
    const { name, namespace, uid, resourceVersion } = metadata;
    await eventually(async () => {
      expect((await world.reaches('READY')).configMapReference).to.include({ name, namespace, uid, resourceVersion });
    });
    await world.apply(configMap('a: ['));
    await world.reaches('TRANSIENT_FAILURE', /c\.yaml, document 1: .* The last good content is still being served\.$/);
    await cluster.kubectl(['delete', '-n', world.namespace, 'configmap/m']);
    await world.reaches('TRANSIENT_FAILURE', /does not exist/);
    const record = world.view().catalog.packages.get('a').bundles.get('a.v1.0.0');
    expect((await world.catalogs.loadBundle(world.view(), record)).csv).to.deep.equal(csv('a', '1.0.0'));

    await world.apply(configMap(packageYaml('b')));
    await world.reaches('READY', /^$/);
    expect(world.packages()).to.deep.equal(['b']);
  });

  it('records an Event when a catalog starts to fail, and one when it recovers', async () => {
    const events = async () => {
      const { items } = await world.manager.client.request({ path: `/api/v1/namespaces/${world.namespace}/events` });
      return items.map(({ type, reason, involvedObject, count }) => [type, reason, involvedObject.name, count]);
    };
    const failed = ['Warning', 'ConfigMapError', 'c', 1];
    await world.apply(source(fromConfigMap));
    await eventually(async () => expect(await events()).to.deep.equal([failed]));
    await world.start();
    await world.apply(configMap(packageYaml('a')));
    await eventually(async () =>
      expect(await events()).to.have.deep.members([failed, ['Normal', 'CatalogRecovered', 'c', 1]]),
    );
  });

  it('makes no request but discovery, lists and watches when it restarts', async () => {
    await world.apply(configMap(packageYaml('a')), source(fromConfigMap));
    await world.reaches('READY');
    const relay = await cluster.plane.relay();
    await world.start({}, relay.kubeconfig);
    await eventually(() => world.view().settled);
    await eventually(() => world.manager.graph.vertices().every((vertex) => !vertex.gauges?.().running));
    await world.manager.stop();
    const others = relay.requests.filter(({ method, path }) => {
      return (
        method !== 'GET' || !/\/(v1|v1alpha1|configmaps|catalogsources|deployments|clusterrolebindings)$/.test(path)
      );
    });
    expect(others).to.deep.equal([]);
    await relay.close();
  });
});

describe('catalogs', () => {
  const cluster = useCluster('weir');
  const world = useCatalogs(cluster);

  it('are read from several ConfigMaps, and updated with no failure in between', async () => {
    const large = (name) => {
      const properties = [{ type: 'padding', value: randomBytes(900_000).toString('base64') }];
      return packCatalog(gzipSync(packageYaml(name, ['1.0.0'], { properties })), { name: 'c' });
    };
    await world.apply(...large('a'));
    await world.reaches('READY');
    await world.apply(...large('b'));
    await eventually(() => expect(world.packages()).to.deep.equal(['b']));
    expect(world.changes).to.deep.equal(['c', 'c']);
  });

  it('are seen from their own namespace, or from all if global, by priority', async () => {
    const [global, other] = [await cluster.namespace(), await cluster.namespace()];
    await world.start({ globalNamespace: global, namespace: undefined });
    await world.apply(
      source(fromConfigMap, { name: 'a-global', namespace: global }),
      source({ ...fromConfigMap, priority: 1 }, { name: 'preferred', namespace: global }),
      source({ ...fromConfigMap, priority: 9 }, { name: 'private', namespace: other }),
      source(fromConfigMap, { name: 'own' }),
    );
    const names = world.catalogs.visibleFrom(world.namespace).map(({ name }) => name);
    expect(names).to.deep.equal(['preferred', 'own', 'a-global']);
  });

  it('stay ready with a broken package, and name it', async () => {
    await world.apply(configMap(packageYaml('a')), source(fromConfigMap));
    await world.reaches('READY');
    const broken = ['a', 'b'].map((name) => packageYaml(name).replace('defaultChannel: stable', 'defaultChannel: x'));
    await world.apply(configMap([...broken, packageYaml('good')].join('---\n')));
    const status = await world.reaches('READY', /^Package a keeps its last good content: .* Package b is left out: /);
    expect(status.reason).to.equal('BrokenPackages');
    expect(world.packages()).to.have.members(['a', 'good']);
    expect(await world.manager.registry.metrics()).to.contain('weir_catalogs{state="READY",reason="BrokenPackages"} 1');
  });

  it('are forgotten when deleted, so that a new one of the same name starts empty', async () => {
    await world.apply(configMap(packageYaml('a')), source(fromConfigMap));
    await world.reaches('READY');
    await cluster.kubectl(['delete', '-n', world.namespace, 'catalogsource/c']);
    await eventually(() => expect(world.changes).to.have.length(2));
    await world.apply(source({ sourceType: 'git' }));
    const status = await world.reaches('TRANSIENT_FAILURE', /sourceType "git" is unknown; use grpc or configmap\.$/);
    expect(status.reason).to.equal('SpecInvalidError');
    expect(world.packages()).to.deep.equal([]);
  });

  it('take the name of a ConfigMap as text', async () => {
    await world.apply(configMap(packageYaml('a')), source({ ...fromConfigMap, configMap: 'm,metadata.name=m' }));
    await world.reaches('TRANSIENT_FAILURE', /it does not exist/);
  });

  it('are left to OLM while it runs', async () => {
    const labels = { app: 'olm' };
    const template = { metadata: { labels }, spec: { containers: [{ name: 'olm', image: 'olm' }] } };
    const spec = { selector: { matchLabels: labels }, template };
    await grantOlmRole(cluster, world.namespace);
    await world.apply({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name: 'catalog-operator' }, spec });
    try {
      const queue = world.manager.graph.vertices().find(({ name }) => name === 'catalog-status');
      const ran = firstValueFrom(queue.runs.pipe(filter(({ key }) => key === `${world.namespace}/c`)));
      await world.apply(configMap(packageYaml('a')), source(fromConfigMap));
      await ran;
      expect(await cluster.kubectl(['get', '-n', world.namespace, 'catsrc/c', '-o', 'jsonpath={.status}'])).to.equal(
        '',
      );
      expect(world.view().settled).to.equal(false);
    } finally {
      await cluster.kubectl(['delete', '-n', world.namespace, 'deployment/catalog-operator']);
    }
    await world.reaches('READY');
  });

  it('follow a gRPC server through a restart', async () => {
    let server = await serveRegistry(messagesOf(packageDocuments('a')));
    try {
      await world.apply(source({ sourceType: 'grpc', address: server.address }));
      expect((await world.reaches('READY')).connectionState.address).to.equal(server.address);
      server.stop();
      expect((await world.reaches('TRANSIENT_FAILURE', /last good content/)).reason).to.equal('RegistryServerError');
      server = await serveRegistry(messagesOf(packageDocuments('b')), server.port);
      await world.reaches('READY');
      expect(world.packages()).to.deep.equal(['b']);
    } finally {
      server.stop();
    }
  });

  describe('from images', () => {
    const registry = useRegistry();
    const front = useFronts(registry);
    const polled = (image, interval) => ({ sourceType: 'grpc', image, updateStrategy: { registryPoll: { interval } } });

    it('are polled, and announce nothing until the digest changes', async () => {
      const { host, requests } = await front();
      await registry.push.image('polled', [{ 'configs/c.yaml': packageYaml('a') }]);
      await world.apply(source(polled(`${host}/polled`, '1s')));
      await eventually(() => requests.filter(({ url }) => url.includes('/manifests/')).length >= 3);
      expect(requests.filter(({ url }) => url.includes('/blobs/'))).to.have.length(2);
      expect(world.changes).to.deep.equal(['c']);

      const { digest } = await registry.push.image('polled', [{ 'configs/c.yaml': packageYaml('b') }]);
      await eventually(
        async () => (await world.reaches('READY')).connectionState.address === `${host}/polled@${digest}`,
      );
      expect(world.packages()).to.deep.equal(['b']);
    });

    it('pull a bundle when it is first needed, with the secret of the catalog, and then keep it', async () => {
      const { host, requests } = await front((request, response) => {
        const allowed = request.headers.authorization === `Basic ${btoa('u:p')}`;
        return !allowed && response.writeHead(401, { 'www-authenticate': 'Basic' }).end();
      });
      await registry.push.image('private', [{ 'configs/c.yaml': packageYaml('a', ['1.0.0'], { image: `${host}/a` }) }]);
      await world.apply(source({ ...polled(`${host}/private`, 'hourly'), secrets: ['absent', 'pull'] }));
      await world.reaches('TRANSIENT_FAILURE', /answered 401; name a pull secret/);
      await world.apply(pullSecret({ [host]: { username: 'u', password: 'p' } }));
      expect((await world.reaches('READY', /"hourly" is not a duration/)).reason).to.equal('InvalidIntervalError');
      expect(requests.filter(({ url }) => url.startsWith('/v2/a/'))).to.deep.equal([]);

      const load = () =>
        world.catalogs.loadBundle(world.view(), world.view().catalog.packages.get('a').bundles.get('a.v1.0.0'));
      expect(await failureOf(load())).to.contain('does not have a/manifests/1.0.0');
      await registry.push.image('a:1.0.0', [bundleFiles('a', '1.0.0')]);
      await load();
      requests.length = 0;
      expect((await load()).csv).to.deep.equal(csv('a', '1.0.0'));
      expect(requests).to.deep.equal([]);
    });

    it('give up a pull when the controller stops, and do not call that a failure', async () => {
      const { host, requests } = await front(() => true);
      await world.apply(source({ sourceType: 'grpc', image: `${host}/silent` }));
      await eventually(() => requests.length > 0);
      await world.manager.stop();
      expect(world.changes).to.deep.equal([]);
    });

    it('do not wait for a silent registry: not other catalogs, and not a corrected spec', async () => {
      const { host, requests } = await front(() => true);
      await world.apply(source({ sourceType: 'grpc', image: `${host}/silent` }));
      await world.reaches('CONNECTING');
      await eventually(() => requests.length > 0);
      await world.apply(configMap(packageYaml('a')), source(fromConfigMap, { name: 'other' }));
      await eventually(() => world.view('other').settled);
      expect(world.view().settled).to.equal(false);
      await world.apply(source(fromConfigMap));
      await world.reaches('READY');
      expect(world.changes).to.deep.equal(['other', 'c']);
    });
  });
});
