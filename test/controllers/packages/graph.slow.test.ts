import { expect } from 'chai';
import { ConfigMap } from '../../../src/index.js';
import { CatalogSource } from '../../../src/types/olm/index.js';
import { PackageManifest } from '../../../src/types/olm/package-manifest.js';
import { servedKinds } from '../../../src/types/served.js';
import { bundle } from '../../olm/support/bundles.js';
import { startController, tenant, useController } from '../../olm/support/weir.js';
import { eventually, runWeir, useCluster } from '../../support/index.js';

/** Waits until a namespace lists these, each as its catalog and its head. */
const lists = (user, expected) =>
  eventually(async () => {
    const found = await user.list(PackageManifest);
    const lines = found.map(({ status }) => `${status.catalogSource} ${status.channels[0].currentCSV}`);
    expect(lines).to.have.members(expected);
    return found;
  });

const idle = (manager) =>
  eventually(() => {
    const queue = manager.graph.vertices().find(({ name, role }) => name === 'packages' && role === 'queue');
    expect(queue.gauges()).to.eql({ waiting: 0, running: 0, delayed: 0 });
    expect(queue.totals.adds).to.be.above(0);
  });

describe('PackageManifests', () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster);

  it('follow a catalog, are put back when deleted or edited, and go with it', async () => {
    const user = await tenant(cluster, [bundle('a', '1.0.0'), bundle('b', '1.0.0')]);
    await lists(user, ['catalog a.v1.0.0', 'catalog b.v1.0.0']);
    await user.publish([bundle('a', '1.0.0'), bundle('a', '2.0.0', { replaces: '1.0.0' }), bundle('My_Op', '1.0.0')]);
    const now = ['catalog a.v2.0.0', 'catalog My_Op.v1.0.0'];
    await lists(user, now);
    await user.patch(CatalogSource, 'catalog', {
      metadata: { labels: { tier: 'gold' } },
      spec: { displayName: 'Ours' },
    });
    await eventually(async () => {
      const table = await cluster.kubectl([
        'get',
        'packagemanifests',
        '-n',
        user.namespace,
        '-l',
        'catalog=catalog,tier=gold',
      ]);
      expect(table).to.match(/^NAME +CATALOG +AGE\na +Ours +\w+\nmy-op-catalog-\w{8} +Ours/);
    });

    await user.delete(PackageManifest, 'a');
    await lists(user, now);
    await user.patch(PackageManifest, 'a', { status: { catalogSource: 'edited' } });
    await lists(user, now);
    await user.delete(CatalogSource, 'catalog');
    await lists(user, []);
  });

  it('list a package of two catalogs twice, with its own name for the preferred one', async () => {
    const user = await tenant(cluster, [bundle('a', '1.0.0')]);
    await user.publish([bundle('a', '2.0.0')], 'second');
    const holds = (catalog) =>
      eventually(async () => expect((await user.get(PackageManifest, 'a')).status.catalogSource).to.equal(catalog));
    await lists(user, ['catalog a.v1.0.0', 'second a.v2.0.0']);
    await holds('catalog');
    await user.patch(CatalogSource, 'second', { spec: { priority: 1 } });
    await holds('second');
    await lists(user, ['catalog a.v1.0.0', 'second a.v2.0.0']);
  });

  it('outlast a restart unwritten, even if their catalog has broken, but not if it has gone', async () => {
    const user = await tenant(cluster, [bundle('a', '1.0.0')]);
    for (const name of ['broken', 'gone']) await user.publish([bundle('a', '1.0.0'), bundle(name, '1.0.0')], name);
    const kept = ['catalog a.v1.0.0', 'broken a.v1.0.0', 'broken broken.v1.0.0'];
    const before = await lists(user, [...kept, 'gone a.v1.0.0', 'gone gone.v1.0.0']);
    await eventually(async () =>
      expect((await user.get(PackageManifest, 'a')).status.catalogSource).to.equal('broken'),
    );
    await weir.restart(async () => {
      await user.delete(ConfigMap, 'broken-catalog');
      await user.delete(CatalogSource, 'gone');
      before.splice(0, Infinity, ...(await user.list(PackageManifest)));
    });
    await eventually(async () =>
      expect((await user.get(CatalogSource, 'broken')).status.reason).to.equal('ConfigMapError'),
    );
    await lists(user, kept);
    await idle(weir.manager);
    expect(await user.list(PackageManifest)).to.eql(before.filter(({ status }) => status.catalogSource !== 'gone'));
  });

  it('are searched and shown by weir packages, with those of the global catalogs', async () => {
    const [user, global] = [await tenant(cluster, [bundle('own', '1.0.0')]), await tenant(cluster)];
    await global.publish([bundle('shared', '1.0.0'), bundle('shared', '1.1.0', { replaces: '1.0.0' })]);
    await Promise.all([lists(user, ['catalog own.v1.0.0']), lists(global, ['catalog shared.v1.1.0'])]);
    const flags = [
      '--kubeconfig',
      cluster.kubeconfig,
      '-n',
      user.namespace,
      '--global-catalog-namespace',
      global.namespace,
    ];
    const [all, one, none] = await Promise.all(
      [[], ['shared'], ['nothing']].map((args) => runWeir(['packages', ...args, ...flags])),
    );
    expect(all.stdout).to.match(/^PACKAGE.*\nown +1\.0\.0 .*\nshared +1\.1\.0 +stable .* The shared operator\n$/);
    expect(one.stdout).to.include('1.1.0 (head)  shared.v1.1.0  replaces 1.0.0');
    expect(none.code).to.equal(1);
    expect(none.stderr).to.include('matches "nothing"');
  });
});

describe("PackageManifests, without their CRD or behind OLM's APIService", () => {
  const cluster = useCluster(servedKinds.filter((kind) => kind !== PackageManifest));
  const name = 'v1.packages.operators.coreos.com';

  it('hold up nothing, and are written once the CRD serves them', async () => {
    cluster.plane.rollOutDeployments();
    const warnings = [];
    const log = {
      debug() {},
      info() {},
      warn: (...line) => warnings.push(line),
      error: (...line) => warnings.push(line),
      child: () => log,
    };
    const manager = await startController(cluster.kubeconfig, { log });
    try {
      const user = await tenant(cluster, [bundle('a', '1.0.0')]);
      await user.subscribe('a');
      await user.installed('a', 'a.v1.0.0');
      expect(manager.waitingFor()).to.eql([]);

      // Its Service does not exist, as after OLM has been removed.
      const service = { namespace: user.namespace, name: 'packageserver-service' };
      const spec = {
        group: PackageManifest.group,
        version: 'v1',
        service,
        groupPriorityMinimum: 2000,
        versionPriority: 15,
      };
      await cluster.client.create({
        apiVersion: 'apiregistration.k8s.io/v1',
        kind: 'APIService',
        metadata: { name },
        spec,
      });
      await cluster.client.create(PackageManifest.crd());
      const { stderr } = await runWeir(['packages', '--kubeconfig', cluster.kubeconfig]);
      expect(stderr).to.include(`delete its APIService ${name}`);
      expect(warnings).to.eql([]);

      await cluster.kubectl(['delete', 'apiservice', name]);
      await lists(user, ['catalog a.v1.0.0']);
      await cluster.kubectl(['delete', 'crd', PackageManifest.crd().metadata.name]);
      await eventually(async () => expect(await cluster.kubectl(['get', 'apiservices'])).not.to.include(name));
      await cluster.client.create(PackageManifest.crd());
      await lists(user, ['catalog a.v1.0.0']);
    } finally {
      await manager.stop();
    }
  });
});
