import { expect } from 'chai';
import { ClusterRole, CustomResourceDefinition, Deployment, Role, Secret } from '../../../src/index.js';
import { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import {
  bundle,
  chain,
  conversionWebhook,
  crdNameOf,
  needsPackage,
  validatingWebhook,
} from '../../olm/support/bundles.js';
import { grantOlmRole, startController, tenant } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

describe('The Subscription controller as a process', () => {
  const cluster = useCluster('weir');
  let managers;
  const start = async (options = {}, kubeconfig = cluster.kubeconfig) => {
    managers.push(await startController(kubeconfig, options));
    return managers.at(-1);
  };
  /** Waits until this many operators have been decided on, and every queue and buffer is empty. */
  const idle = (manager, runs) =>
    eventually(() => {
      const vertices = manager.graph.vertices();
      const busy = vertices.filter((vertex) => vertex.gauges().waiting || vertex.gauges().running);
      return busy.length === 0 && vertices.find(({ id }) => id === 'operator statuses').counters.received >= runs;
    });

  beforeEach(() => {
    managers = [];
    cluster.plane.rollOutDeployments();
  });
  afterEach(async () => {
    for (const manager of managers) await manager.stop();
    await cluster.plane.stopHelpers();
    await cluster.reset();
  });

  it('makes no request but discovery, lists and watches when it restarts over installed operators', async () => {
    const user = await tenant(cluster, [
      bundle('app', '1.0.0', {
        crd: ['v1'],
        webhooks: [validatingWebhook('app')],
        properties: [needsPackage('db', '1.x')],
      }),
      ...chain('db', ['1.0.0', '1.1.0'], () => ({ spec: { minKubeVersion: '1.20.0' } })),
    ]);
    await user.group({});
    const first = await start();
    await user.subscribe('app');
    await user.subscribe('db', { startingCSV: 'db.v1.0.0' });
    await user.subscribe('unknown');
    await user.installed('app', 'app.v1.0.0');
    await user.installed('db', 'db.v1.1.0');
    await idle(first, 1);
    await first.stop();

    const relay = await cluster.plane.relay();
    const second = await start({}, relay.kubeconfig);
    await eventually(() =>
      second.graph.vertices().some(({ id, counters }) => id === 'describe operator status' && counters.received >= 3),
    );
    await idle(second, 3);
    await second.stop();
    const listOrDiscovery = /^\/(api|apis\/[^/]+)\/v\w+(\/(namespaces\/[^/]+\/)?\w+)?$/;
    const others = relay.requests.filter(({ method, path }) => method !== 'GET' || !listOrDiscovery.test(path));
    expect(others.map(({ method, path }) => `${method} ${path}`)).to.deep.equal([]);
  });

  it("grants nothing on the word of a cache that has yet to see the namespace's OperatorGroup", async () => {
    const relay = await cluster.plane.relay();
    const user = await tenant(cluster, [bundle('scoped', '1.0.0')]);
    const restore = relay.intercept(({ isWatch, path }) => isWatch && path.endsWith('/operatorgroups'), 'silence');
    await start({}, relay.kubeconfig);
    await user.group({ targetNamespaces: [user.namespace] });
    await user.subscribe('scoped');
    await eventually(() => relay.requests.some(({ path }) => path.endsWith(`/${user.namespace}/operatorgroups`)));
    restore();
    relay.reset();

    await user.installed('scoped', 'scoped.v1.0.0');
    expect((await user.names(Role)).filter((name) => !name.endsWith('-operator-condition'))).to.have.length(1);
    const clusterWide = relay.writes.map(({ path }) => path).filter((path) => path.includes('/clusterrole'));
    expect(clusterWide.filter((path) => !path.includes('/clusterroles/olm.og.'))).to.deep.equal([]);
  });

  it('stays off while OLM runs, says why, and takes over when OLM stops', async () => {
    const lines = [];
    const log = { debug() {}, info() {}, error() {}, warn: (...line) => lines.push(line.at(-1)), child: () => log };
    const user = await tenant(cluster, [bundle('shared', '1.0.0')]);
    const { spec } = bundle('olm', '1.0.0').csv.spec.install.spec.deployments[0];
    await cluster.client.create({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name: 'olm-operator', namespace: user.namespace },
      spec,
    });
    await grantOlmRole(cluster, user.namespace, 'olm');
    await user.group({});
    await user.subscribe('shared');

    const manager = await start({ log });
    await eventually(() =>
      manager.graph.vertices().some(({ id, counters }) => id === 'gather operator' && counters.emitted > 0),
    );
    await idle(manager, 0);
    expect(
      lines.filter((line) => line.includes(`OLM is running (Deployment ${user.namespace}/olm-operator)`)),
    ).to.have.length(1);
    expect([(await user.subscription('shared')).status, (await user.get(OperatorGroup, 'group')).status]).to.deep.equal(
      [undefined, undefined],
    );
    expect(await user.names(InstallPlan)).to.deep.equal([]);

    const changes = () => manager.graph.vertices().find(({ id }) => id === 'subscription changes').counters;
    const { received } = changes();
    const status = { state: 'UpgradePending', lastUpdated: '2030-01-01T00:00:00Z' };
    await user.patch(Subscription, 'shared', { status }, { subresource: 'status' });
    await eventually(() => changes().received > received);
    expect(changes().emitted, "results for OLM's own status writes").to.equal(0);

    await user.patch(Deployment, 'olm-operator', { spec: { replicas: 0 } });
    await user.installed('shared', 'shared.v1.0.0');
  });

  it('keeps to its shard, and hands an operator over as it is when its label changes', async () => {
    const user = await tenant(cluster, [bundle('left', '1.0.0'), bundle('right', '1.0.0')]);
    await user.subscribe('left', { labels: { shard: 'a', 'app.kubernetes.io/instance': 'gitops' } });
    await user.subscribe('right', { labels: { shard: 'b' } });
    const a = await start({ selector: 'shard=a' });
    await user.installed('left', 'left.v1.0.0');
    expect((await user.list(ResourceSlice)).map(({ metadata }) => metadata.labels)).to.deep.equal([{ shard: 'a' }]);
    expect((await user.subscription('right')).status).to.equal(undefined);
    const { uid } = (await user.get(Deployment, 'left')).metadata;

    await start({ selector: 'shard in (b,c)' });
    await user.patch(Subscription, 'left', { metadata: { labels: { shard: 'b' } } });
    await eventually(async () => (await user.get(ResourceSlice, 'operator-left')).metadata.labels.shard === 'b');
    await a.stop();
    await user.publish([...chain('left', ['1.0.0', '2.0.0']), bundle('right', '1.0.0')]);
    await user.installed('left', 'left.v2.0.0');
    await user.installed('right', 'right.v1.0.0');
    expect((await user.get(Deployment, 'left')).metadata.uid).to.equal(uid);
  });

  it("leaves the conversion webhook of another namespace's operator alone", async () => {
    const converting = { crd: ['v1', 'v2'], modes: ['AllNamespaces'], webhooks: [conversionWebhook('theirs')] };
    const [other, user] = [
      await tenant(cluster, [bundle('theirs', '1.0.0', converting)]),
      await tenant(cluster, [bundle('ours', '1.0.0')]),
    ];
    const first = await start({ namespace: other.namespace });
    await other.subscribe('theirs');
    await other.installed('theirs', 'theirs.v1.0.0');
    await first.stop();

    await start({ namespace: user.namespace });
    await user.subscribe('ours');
    await user.installed('ours', 'ours.v1.0.0');
    expect((await other.get(CustomResourceDefinition, crdNameOf('theirs'))).spec.conversion.strategy).to.equal(
      'Webhook',
    );
  });

  it('installs with the default service account, certificates included', async () => {
    const user = await tenant(cluster, [bundle('limited', '1.0.0', { webhooks: [validatingWebhook('limited')] })]);
    await start({ defaultServiceAccount: 'tenant' });
    await user.subscribe('limited');
    await user.raised('limited', 'InstallPlanFailed', /forbidden to the service account tenant, .* on secrets in /);
    expect(await user.names(Secret)).to.deep.equal([]);
  });

  it('uninstalls when the ClusterServiceVersion is deleted just before the Subscription', async () => {
    const user = await tenant(cluster, [bundle('hasty', '1.0.0')]);
    const first = await start();
    await user.subscribe('hasty');
    await user.installed('hasty', 'hasty.v1.0.0');
    expect(await first.registry.getSingleMetricAsString('weir_subscriptions')).to.match(/state="\w+",reason=""} 1/);
    await cluster.kubectl(['delete', '-n', user.namespace, 'csv/hasty.v1.0.0', 'subscription/hasty']);
    expect([await user.names(ClusterServiceVersion), await user.names(Deployment)]).to.deep.equal([[], []]);
    expect((await user.names(ClusterRole)).filter((name) => name.startsWith('hasty'))).to.deep.equal([]);
  });
});
