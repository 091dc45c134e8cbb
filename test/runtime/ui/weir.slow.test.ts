import { expect } from 'chai';
import { loadTransport } from '../../../src/cloudevents/index.js';
import { wireAgent, wireControllers } from '../../../src/controllers/wire.js';
import { Deployment, Manager } from '../../../src/index.js';
import { packSet } from '../../../src/slices/pack.js';
import { Broker } from '../../../src/testing/broker.js';
import { ControlPlane } from '../../../src/testing/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { quickPace } from '../../controllers/fleet/harness.js';
import { bundle } from '../../olm/support/bundles.js';
import { tenant } from '../../olm/support/weir.js';
import { eventually, mosquitto, runWeir, useCluster, usePrograms } from '../../support/index.js';
import { configMap } from '../support.js';
import { laptop, phone, useReaders } from './reader.js';

const withPage = { uiBindAddress: '127.0.0.1:0', log: 'silent', shutdownGrace: 2000 };
const refused = configMap(undefined, 'refused', { 'not a key': '' });

describe("weir run's live page", function () {
  this.timeout(240_000);
  const cluster = useCluster('weir');
  const open = useReaders();
  const managers = [];
  let leader, user, standIn, relay;

  async function replica(kubeconfig) {
    const manager = new Manager({ kubeconfig, ...withPage, leaderElection: { namespace: 'default' } });
    managers.push(manager);
    await wireControllers(manager);
    await manager.start();
    return manager;
  }
  const putSet = (name, objects, annotations = {}) =>
    cluster.client.apply(packSet(objects, { name, namespace: user.namespace, annotations }).head);

  before(async () => {
    leader = await replica(cluster.kubeconfig);
    standIn = cluster.plane.rollOutDeployments();
    const packages = ['fine', 'limping', 'manual'].map((name) =>
      bundle(name, '1.0.0', { container: { image: `<b>${name}</b>` } }),
    );
    user = await tenant(cluster, packages);
    for (const name of ['fine', 'limping']) await user.subscribe(name);
    for (const name of ['fine', 'limping']) await user.installed(name, `${name}.v1.0.0`);
    await standIn.stop();

    const limping = (await user.list(Deployment)).find(({ metadata }) => metadata.name.includes('limping'));
    await cluster.client.setStatus(limping, {
      observedGeneration: limping.metadata.generation,
      replicas: 1,
      updatedReplicas: 1,
    });
    await user.subscribe('manual', { installPlanApproval: 'Manual' });
    await user.subscribe('no-such-package', { name: 'typo' });
    await user.subscribe('fine', { name: 'second' });
    const metadata = { namespace: user.namespace, name: 'broken' };
    const spec = { sourceType: 'configmap', configMap: 'absent' };
    await cluster.client.create({ apiVersion: 'operators.coreos.com/v1alpha1', kind: 'CatalogSource', metadata, spec });
    await putSet('failing', [configMap(undefined, 'needle'), refused]);
    await putSet('paused', [configMap(undefined, 'later')], { 'weir.dev/paused': 'true' });
  });
  after(() => Promise.all(managers.map((manager) => manager.stop())));

  const expected = {
    'CatalogSource broken': 'Failed',
    'ResourceSlice failing': 'Failed',
    'Subscription second': 'Failed',
    'Subscription typo': 'Failed',
    'ResourceSlice paused': 'Paused',
    'Subscription limping': 'Progressing',
    'Subscription manual': 'Progressing',
    'CatalogSource catalog': 'Ready',
    'Subscription fine': 'Ready',
  };
  const listsThemAll = ({ page }) =>
    eventually(async () => {
      const rows = await page.evaluate(
        "[...document.querySelectorAll('#rows a')].map((row) => [row.dataset.id, row.firstChild.dataset.health])",
      );
      expect(rows.map(([id, health]) => [id.replace(`/${user.namespace}/`, ' '), health])).to.deep.equal(
        Object.entries(expected),
      );
    });

  it('has one row for each object, and agrees with weir status, the metrics and the Events', async () => {
    const reader = await open(leader.urls.ui);
    await listsThemAll(reader);
    await reader.reads('#views', /4 failing/);
    await reader.reads('#rows', /limping.*Waiting for Deployment/);

    await eventually(async () => {
      const { stdout } = await runWeir(['status', '--kubeconfig', cluster.kubeconfig, '-A', '-ojson']);
      const { items } = JSON.parse(stdout);
      expect(items).to.have.length(7);
      for (const { kind, namespace, name, health, state, messages } of items) {
        expect(health, name).to.equal(expected[`${kind} ${name}`]);
        await reader.go({ object: `${kind}/${namespace}/${name}` });
        await reader.reads('#picked', new RegExp(`/${name}$`));
        expect(await reader.texts('.verdict .message'), name).to.include.members(messages);
        expect(await reader.texts('.verdict .state'), name).to.deep.equal(state === health ? [] : [state]);
      }
    });
    const metrics = await leader.registry.metrics();
    for (const [kind, health, count] of [
      ['Subscription', 'Failed', 2],
      ['Subscription', 'Progressing', 2],
      ['ResourceSlice', 'Paused', 1],
      ['CatalogSource', 'Failed', 1],
    ])
      expect(metrics).to.include(`weir_health{kind="${kind}",health="${health}"} ${count}\n`);
    expect(metrics).to.include('weir_subscriptions{state="Failed",reason="ConstraintsNotSatisfiable"} 2');
    await eventually(async () => {
      const warned = await cluster.kubectl([
        'get',
        'events',
        '-A',
        '--field-selector=type=Warning',
        '-ojsonpath={..involvedObject.name}',
      ]);
      expect([...new Set(warned.split(' '))]).to.have.members(['broken', 'failing', 'second', 'typo']);
    });
  });

  it('finds a Subscription and an applied object by their own names, and leads up from the object to what wrote it', async () => {
    const { page, pick, reads, shows } = await open(leader.urls.ui);
    await page.fill('#search', 'typo');
    await reads('#rows', /^✗ FailingSubscription \S+\/typo.*no package no-such-package/);
    await page.fill('#search', 'needle');
    await shows('#rows .kind', ['ConfigMap']);
    await pick('needle');
    await reads('#detail', /ResourceSlice \S+\/failing.*ConfigMap needle✓ Ready/);
    await reads('.wrote', new RegExp(`apply ConfigMap ${user.namespace}/needle`));
  });

  it('leads down from a Subscription to the Deployment that it waits for, and says what a plan would change', async () => {
    const { page, pick, reads } = await open(leader.urls.ui);
    await pick('/limping');
    await page.locator('.tree .tree a', { hasText: /Not readyDeployment/ }).click();
    await reads('.steps', /Subscription \S+\/limping.*ResourceSlice/);
    await pick('/manual');
    await reads('.note', /container manager: \(none\) -> <b>manual<\/b>/);
  });

  it('is accessible in each view, on a laptop and on a phone', async () => {
    for (const device of [laptop, phone]) {
      const { page, go, reads, isAccessible } = await open(leader.urls.ui, device);
      await reads('#rows', /typo/);
      await isAccessible();
      await go({ object: `Subscription/${user.namespace}/limping` });
      await reads('.tree', /Deployment/);
      await isAccessible();
      await go({ view: 'graph', queue: 'slices', key: `${user.namespace}/failing` });
      await reads('.vertex.traced', /slices/);
      await page.locator('summary').click();
      await isAccessible();
    }
  });

  it('shows the same objects on a standby, and says where the runs are', async () => {
    relay = await cluster.plane.relay();
    const reader = await open((await replica(relay.kubeconfig)).urls.ui);
    await listsThemAll(reader);
    await reader.pick('/typo');
    await reader.reads('#detail', /no package no-such-package.*This replica stands by/);
  });

  it('warns, with the age of what it shows, while the API server is frozen', async () => {
    const { reads, shows } = await open(managers.at(-1).urls.ui);
    await shows('#connection', ['Live']);
    relay.intercept(() => true, 'silence');
    await reads('#stale', /^The controller has lost the API server.* What you see is up to \d+ s old\.$/);
    // A watch that ends now had its answer long ago.
    relay.endWatches(() => true);
    await reads('#stale', /^The controller has lost the API server.* up to 1\d s old\.$/);
    relay.restore();
    relay.reset();
    await shows('#connection', ['Live']);
  });

  it('warns while one kind cannot be watched, though the server answers', async () => {
    const { reads } = await open(managers.at(-1).urls.ui);
    const ofPlans = ({ path }) => path.includes('/installplans');
    relay.intercept(ofPlans, { code: 403 });
    await eventually(() => relay.watches.some(ofPlans)).catch(() => {});
    relay.endWatches(ofPlans);
    await reads('#stale', /^The controller cannot watch InstallPlan/);
  });

  it('says that a failing set is gone once it is deleted', async () => {
    const { go, pick, reads } = await open(leader.urls.ui);
    await pick('/failing');
    await user.delete(ResourceSlice, 'failing');
    await reads('.verdict', /^Gone/);
    await reads('#views', /3 failing/);
    await go({ object: 'ConfigMap//needle' });
    await reads('#detail', /ConfigMap needleGone/);
    await go({ queue: 'catalog-status', key: `${user.namespace}/catalog` });
    await reads('#detail', /A key of a queue.*Why it ran, in catalog-status/);
  });
});

describe("a hub's live page", function () {
  this.timeout(240_000);
  const cluster = useCluster('weir');
  usePrograms(mosquitto);
  const open = useReaders();
  const running = [];
  const started = (thing) => (running.unshift(thing), thing);
  after(async () => {
    for (const thing of running) await thing.stop();
  });

  it("has each cluster's versions, where a rollout stands, one row for a failing set, and a silent cluster first", async () => {
    const cloudeventsConfig = await started(await Broker.start()).writeConfig();
    const agents = {};
    for (const name of ['east', 'west']) {
      const spoke = started(await ControlPlane.start({ crds: [ResourceSlice] }));
      spoke.rollOutDeployments();
      agents[name] = started(new Manager({ kubeconfig: spoke.kubeconfig, ...withPage }));
      await wireAgent(agents[name], { transport: await loadTransport(cloudeventsConfig), cluster: name });
      await agents[name].start();
    }
    await cluster.kubectl(['create', 'namespace', 'weir-system']);
    const hub = started(new Manager({ kubeconfig: cluster.kubeconfig, ...withPage }));
    await wireControllers(hub, { cloudeventsConfig, pace: quickPace });
    await hub.start();
    const versions = [bundle('app', '1.0.0'), bundle('app', '2.0.0', { replaces: '1.0.0' })];
    const user = await tenant(cluster, versions.slice(0, 1));
    await user.subscribe('app', {
      annotations: { 'weir.dev/clusters': 'east,west', 'weir.dev/waves': '1', 'weir.dev/soak': '1h' },
    });
    await user.installed('app', 'app.v1.0.0');
    await user.publish(versions);
    await cluster.client.apply(packSet([refused], { name: 'remote', namespace: 'default', cluster: 'east' }).head);

    const { page, go, reads, shows, texts, isAccessible } = await open(`${hub.urls.ui}/#view=fleet`);
    await reads('#rollouts', /2\.0\.0 on 1 cluster1\.0\.0 on 1 cluster.*Wave 2 starts at/);
    await reads(
      '#clusters tr:has-text("west")',
      /Ready Answering(just now|\d+ s ago)✓ Ready Operator \S+\/app 1\.0\.0/,
    );
    await shows('#views .badge', ['1 failing']);
    await (await open(agents.east.urls.ui)).reads('#rows li:first-child', /Failing.*not a key/);

    await agents.west.stop();
    await reads('#views', /Fleet 1 silent/);
    await reads('#clusters tr:has-text("west")', /Failing Silent.*app 1\.0\.0 ClusterSilent/);
    await isAccessible();
    const { stdout } = await runWeir(['status', '--kubeconfig', cluster.kubeconfig, '--clusters', '-ojson']);
    expect(await texts('#clusters td > .state')).to.deep.equal(JSON.parse(stdout).items.map(({ state }) => state));
    const small = await open(page.url(), phone);
    await small.reads('#clusters', /Silent/);
    await small.isAccessible();

    await page.locator('#clusters a', { hasText: 'east' }).click();
    await page.locator('.tree a', { hasText: 'Operator' }).click();
    await reads('#detail', /ResourceSlice \S+ 2\.0\.0 on east✓ Ready/);
    await go({});
    await reads('#rows', /FailingCluster west Silent/);
    await go({ search: 'deployment east' });
    await reads('#rows', /^✓ ReadyDeployment \S+ on east$/);
  });
});
