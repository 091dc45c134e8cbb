import { expect } from 'chai';
import { contactConfigMap } from '../../src/controllers/fleet/rules/contact-record.js';
import { ClusterProfile } from '../../src/types/cluster-profile.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { deployment, installed, operatorOn, ready, reportedSet } from '../controllers/health/fixtures.js';
import { runWeir, startWeir, useCluster } from '../support/index.js';

/** No controller runs here: the statuses are written by the tests, so that each state holds still. */
async function store({ client }, ...objects) {
  for (const { status, ...object } of objects) {
    await client.update({ ...(await client.apply(object)), status }, { subresource: 'status' });
  }
}

describe('weir status', function () {
  this.timeout(300_000);
  const cluster = useCluster('weir');
  const status = (...args) => runWeir(['status', '--kubeconfig', cluster.kubeconfig, ...args]);
  const set = (namespace, reason, state) =>
    reportedSet([deployment('web')], [state], { name: 'app', namespace, reason });
  let good, bad;

  before(async () => {
    [good, bad] = [await cluster.namespace('a'), await cluster.namespace('b')];
    await store(
      cluster,
      ...Object.values(installed(good)).flat(),
      set(bad, 'Failed', { reconciliationError: 'denied' }),
    );
  });

  it("prints the tree of the context's namespace", async () => {
    const env = { KUBECONFIG: cluster.plane.writeKubeconfig({ namespace: good }) };
    const { code, stdout } = await runWeir(['status'], { env });
    expect(code).to.equal(0);
    expect(stdout.split('\n')).to.deep.equal([
      `✓ Subscription ${good}/sub: AtLatestKnown`,
      '├─ ✓ CatalogSource c: READY',
      '├─ ✓ InstallPlan install-1: Complete',
      '├─ ✓ ClusterServiceVersion a.v1: Succeeded',
      '└─ ✓ ResourceSlice operator-a: Ready',
      '',
    ]);
  });

  it('prints every namespace as JSON, and exits with 2 when a wait ends on a failure', async () => {
    const { code, stdout } = await status('-A', '-o', 'json', '--wait', '--timeout', '3s');
    const { health, items } = JSON.parse(stdout);
    expect([code, health]).to.deep.equal([2, 'Failed']);
    expect(items.map(({ namespace }) => namespace)).to.deep.equal([good, bad]);
    expect(items[1].children).to.deep.equal([
      { kind: 'Deployment', name: 'web', health: 'Failed', state: 'Failed', messages: ['denied'], children: [] },
    ]);
  });

  it('waits through a failure until all is ready, with progress', async () => {
    const namespace = await cluster.namespace();
    await store(cluster, set(namespace, 'NotReady', { reconciled: true }));
    expect((await status('-n', namespace, '--wait', '--timeout', '0')).code).to.equal(3);

    const waiting = startWeir(['status', 'app', '-n', namespace, '--wait'], { env: cluster.plane.env });
    await waiting.waitFor(/app: NotReady/);
    await store(cluster, set(namespace, 'Failed', { reconciliationError: 'denied' }));
    await waiting.waitFor(/app: Failed/);
    await store(cluster, set(namespace, 'Ready', ready));
    expect(await waiting.exited).to.include({ code: 0, stdout: `✓ ResourceSlice ${namespace}/app: Ready\n` });
  });

  it('says when there is nothing, which is an error only if something was expected', async () => {
    const nothing = 'There are no Subscriptions or sets in namespace default.\n';
    expect(await status()).to.include({ code: 0, stderr: nothing });
    expect(await status('--wait')).to.include({ code: 1, stderr: `weir: ${nothing}` });
    expect((await status('sub', 'typo', '-n', good)).stderr).to.contain(
      `no Subscription or set named typo in namespace ${good}`,
    );
  });

  it('gives up on a first read that hangs', async () => {
    const relay = await cluster.plane.relay();
    relay.intercept(
      () => true,
      () => new Promise(() => {}),
    );
    const { code, stderr } = await status('--kubeconfig', relay.kubeconfig, '--timeout', '500ms');
    expect([code, stderr]).to.deep.equal([1, 'weir: Time ran out before the API server had answered.\n']);
    const paths = relay.requests.map(({ path }) => path);
    expect(paths, 'no read is repeated').to.deep.equal([...new Set(paths)]);
  });

  it('does not take a refusal for an empty namespace', async () => {
    await cluster.kubectl(['create', 'serviceaccount', '-n', good, 'nobody']);
    const { code, stderr } = await status('--kubeconfig', await cluster.plane.kubeconfigFor(good, 'nobody'));
    expect(code).to.equal(1);
    expect(stderr).to.contain('is forbidden');
  });

  describe('--clusters', () => {
    let fleet, team;
    const clusters = (...args) => status('--clusters', '--cluster-namespace', fleet, ...args);
    const lastHeard = '2026-01-01T00:00:00Z';

    before(async () => {
      [fleet, team] = [await cluster.namespace('fleet'), await cluster.namespace('team')];
      const { apiVersion, kind } = ClusterProfile;
      await cluster.client.create({ apiVersion, kind, metadata: { namespace: fleet, name: 'north' } });
      const record = {
        source: 'hub',
        updated: new Date().toISOString(),
        clusters: new Map([['east', { lastHeard, answers: false }]]),
      };
      await cluster.client.apply(contactConfigMap(record, fleet));
      await store(cluster, operatorOn('east', '1.2.3', { namespace: team }));
    });

    it('has the profiles, the record and the sets of every namespace', async () => {
      const { health, items } = JSON.parse((await clusters('-o', 'json')).stdout);
      expect([health, items.map(({ name }) => name)]).to.deep.equal(['Failed', ['east', 'north']]);
      expect(items[0]).to.include({ kind: 'Cluster', state: 'Silent', lastHeard });
      expect(items[0].children[0]).to.include({ kind: 'Operator', namespace: team, name: 'a', version: '1.2.3' });
    });

    it("shows a user's own sets, and says what that user may not read", async () => {
      await cluster.kubectl(['create', 'serviceaccount', '-n', team, 'reader']);
      await cluster.kubectl([
        'create',
        'role',
        '-n',
        team,
        'reader',
        '--verb=list',
        '--resource=resourceslices.eno.azure.io',
      ]);
      await cluster.kubectl([
        'create',
        'rolebinding',
        '-n',
        team,
        'reader',
        '--role=reader',
        `--serviceaccount=${team}:reader`,
      ]);
      const kubeconfig = await cluster.plane.kubeconfigFor(team, 'reader');
      const { code, stdout, stderr } = await clusters('--kubeconfig', kubeconfig, '-n', team, 'east');
      expect(code).to.equal(0);
      expect(stdout).to.match(/^… Cluster east: Unknown\n.*\n└─ ✓ Operator \S+\/a 1.2.3: Ready\n$/);
      expect(stderr).to.match(/Clusters without sets are left out: .*\n.*last contact are left out: .*forbidden/);
    });

    it('refuses a name that does not exist, and flags that do not fit', async () => {
      const runs = await Promise.all([clusters('typo'), clusters('--wait'), status('--cluster-namespace', fleet)]);
      expect(runs.map(({ code }) => code)).to.deep.equal([1, 1, 1]);
      expect(runs[0].stderr).to.contain('No cluster named typo has a ClusterProfile');
      expect(runs[1].stderr).to.contain("'--clusters' cannot be used with option '-w, --wait'");
      expect(runs[2].stderr).to.contain('--cluster-namespace needs --clusters');
    });
  });
});

describe('weir status, on a cluster that serves slices alone', () => {
  const cluster = useCluster([ResourceSlice]);

  it('shows them, and waits for them', async () => {
    await store(cluster, reportedSet([], [], { name: 'app', namespace: 'default' }));
    const { code, stdout } = await runWeir(['status', '--wait'], { env: cluster.plane.env });
    expect([code, stdout]).to.deep.equal([0, '✓ ResourceSlice default/app: Ready\n']);
  });

  it('shows the clusters that have sets', async () => {
    await store(cluster, operatorOn('east', '1.0.0', { namespace: 'default' }));
    const { code, stdout, stderr } = await runWeir(['status', '--clusters'], { env: cluster.plane.env });
    expect([code, stdout.split('\n')[0], stderr]).to.deep.equal([0, '… Cluster east: Unknown', '']);
  });
});
