import { expect } from 'chai';
import { Subject } from 'rxjs';
import { followReleases } from '../../examples/release-feed/release-feed.js';
import { setup, Widget } from '../../examples/widget-operator/src/operator.js';
import { Deployment } from '../../src/index.js';
import { useManagers } from '../runtime/support.js';
import { eventually, run, useCluster } from '../support/index.js';

describe('examples', () => {
  const cluster = useCluster([Widget]);
  const managerFor = useManagers(cluster);

  it('the widget operator takes a Widget to Ready, and puts back a Deployment that was deleted', async () => {
    const metadata = { name: 'one', namespace: await cluster.namespace() };
    const manager = managerFor();
    setup(manager);
    await manager.start();
    await cluster.client.create({ apiVersion: Widget.apiVersion, kind: 'Widget', metadata, spec: { image: 'web:1' } });
    const readiness = async () => (await cluster.client.get(Widget, metadata)).status.conditions[0].status;
    await eventually(async () => (await readiness()) === 'False');
    cluster.plane.rollOutDeployments();
    await eventually(async () => (await readiness()) === 'True');

    const first = await cluster.client.get(Deployment, metadata);
    expect(first.spec.replicas).to.equal(1);
    await cluster.client.delete(Deployment, metadata);
    await eventually(async () => (await cluster.client.get(Deployment, metadata)).metadata.uid !== first.metadata.uid);
  });

  for (const [name, count] of Object.entries({
    'circuit-breaker': 1,
    'change-freeze': 2,
    'cluster-config': 2,
    'cronjob-operator': 7,
    'registry-mirror': 2,
  })) {
    it(`${name} passes its unit tests, under Node's own runner`, async () => {
      const file = `examples/${name}/${name}.test.ts`;
      const { code, stdout } = await run(process.execPath, ['--import=tsx', '--test-reporter=tap', file]);
      expect(stdout).to.include(`# pass ${count}`);
      expect(code).to.equal(0);
    });
  }

  it('the release feed moves a Deployment on an event from either side', async () => {
    const namespace = await cluster.namespace();
    const feed = { announcements: new Subject(), image: 'shop:1', newestImage: async () => feed.image };
    const manager = managerFor();
    followReleases(manager, feed);
    await manager.start();
    await cluster.kubectl(['-n', namespace, 'create', 'deployment', 'shop', '--image=shop:0']);
    await cluster.kubectl(['-n', namespace, 'label', 'deployment', 'shop', 'example.weir.dev/follows=shop']);
    const image = async () =>
      (await cluster.client.get(Deployment, { name: 'shop', namespace })).spec.template.spec.containers[0].image;
    await eventually(async () => (await image()) === 'shop:1');

    feed.image = 'shop:2';
    feed.announcements.next('shop');
    await eventually(async () => (await image()) === 'shop:2');
  });
});
