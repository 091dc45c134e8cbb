import { expect } from 'chai';
import { CustomResourceDefinition, Deployment, Namespace, Secret } from '../../../src/index.js';
import { ClusterServiceVersion, Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { bundle, chain, conversionWebhook, crdNameOf } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster, useControllerManager } from '../../support/index.js';

describe('An operator whose records are missing', () => {
  const cluster = useCluster('weir');
  useControllerManager(cluster);
  const weir = useController(cluster);
  const converting = (pkg) => ({ crd: ['v1', 'v2'], modes: ['AllNamespaces'], webhooks: [conversionWebhook(pkg)] });
  const conversionOf = async (user, pkg) =>
    (await user.get(CustomResourceDefinition, crdNameOf(pkg))).spec.conversion.strategy;

  async function running(pkg, bundles, version = '1.0.0', fields = {}) {
    const user = await tenant(cluster, bundles);
    await user.subscribe(pkg, fields);
    await user.installed(pkg, `${pkg}.v${version}`);
    return user;
  }

  /** Leaves what a restore has brought back before it comes to the custom resources, and returns those. */
  async function loseRecords(user, alsoWhileDown = async () => {}) {
    const lost = [];
    await weir.restart(async () => {
      for (const kind of [Subscription, ClusterServiceVersion, ResourceSlice]) {
        for (const { metadata, status, ...object } of await user.list(kind)) {
          const { name, namespace, labels, annotations } = metadata;
          lost.push({ ...object, metadata: { name, namespace, labels, annotations } });
          await user.patch(kind, name, { metadata: { finalizers: null } });
          await user.delete(kind, name);
        }
      }
      await alsoWhileDown();
    });
    return lost;
  }

  /** Has Weir install another operator, by when it has also decided on all that it saw before. */
  const laterOn = async () => void (await running('later', [bundle('later', '1.0.0')]));

  it('keeps its conversion webhook and its certificate midway through a restore', async () => {
    const user = await running('midway', [bundle('midway', '1.0.0', converting('midway'))]);
    const [secret] = await user.list(Secret);
    const lost = await loseRecords(user);
    await laterOn();
    expect([await conversionOf(user, 'midway'), await user.list(Secret)]).to.deep.equal(['Webhook', [secret]]);

    for (const object of lost.reverse()) await cluster.client.apply(object);
    await user.installed('midway', 'midway.v1.0.0');
    expect([await conversionOf(user, 'midway'), await user.list(Secret)]).to.deep.equal(['Webhook', [secret]]);
  });

  const sources = {
    'its Deployment': [{ modes: ['OwnNamespace'] }, {}],
    'its CRD, as after an install by the first release': [{ crd: ['v1'] }, { 'weir.dev/installed-version': null }],
  };
  Object.entries(sources).forEach(([source, [options, annotations]], index) => {
    it(`is not downgraded by a restored startingCSV, going by ${source}`, async () => {
      const pkg = `older${index}`;
      const fields = { startingCSV: `${pkg}.v1.0.0` };
      const user = await running(
        pkg,
        chain(pkg, ['1.0.0', '2.0.0'], () => options),
        '2.0.0',
        fields,
      );
      await loseRecords(user, () => user.patch(Deployment, pkg, { metadata: { annotations } }));
      await user.subscribe(pkg, fields);
      await user.installed(pkg, `${pkg}.v2.0.0`);
      expect((await user.get(ResourceSlice, `operator-${pkg}`)).metadata.generation).to.equal(1);
    });
  });

  it('is cleaned up after all when Weir has seen its set deleted', async () => {
    const user = await running('seen', [bundle('seen', '1.0.0', converting('seen'))]);
    await user.delete(Subscription, 'seen');
    await user.delete(ResourceSlice, 'operator-seen');
    await user.gone(Secret, 'seen-service-cert');
    expect(await conversionOf(user, 'seen')).to.equal('None');
  });

  it('keeps running when its Subscription and its ClusterServiceVersion are deleted with --cascade=orphan', async () => {
    const annotations = { 'weir.dev/uninstall-on-delete': 'true' };
    const user = await running('kept', [bundle('kept', '1.0.0', converting('kept'))], '1.0.0', { annotations });
    const { uid } = (await user.get(Deployment, 'kept')).metadata;
    const csv = await user.get(ClusterServiceVersion, 'kept.v1.0.0');
    for (const name of ['subscription/kept', 'csv/kept.v1.0.0'])
      await cluster.kubectl(['delete', '-n', user.namespace, name, '--cascade=orphan', '--wait=false']);
    await user.gone(Subscription, 'kept');
    await eventually(async () => {
      const { metadata, status } = await user.get(ClusterServiceVersion, 'kept.v1.0.0');
      return metadata.uid !== csv.metadata.uid && status.phase === 'Succeeded';
    });
    expect([(await user.get(Deployment, 'kept')).metadata.uid, await conversionOf(user, 'kept')]).to.deep.equal([
      uid,
      'Webhook',
    ]);
  });

  it('keeps its conversion webhook when its set is deleted with an annotation that orphans', async () => {
    const user = await running('spared', [bundle('spared', '1.0.0', converting('spared'))]);
    const [secret] = await user.list(Secret);
    await user.delete(Subscription, 'spared');
    await weir.restart(async () => {
      await user.patch(ResourceSlice, 'operator-spared', { metadata: { annotations: { 'weir.dev/orphan': 'true' } } });
      await user.delete(ResourceSlice, 'operator-spared');
    });
    await user.gone(ResourceSlice, 'operator-spared');
    await laterOn();
    expect([await conversionOf(user, 'spared'), await user.list(Secret)]).to.deep.equal(['Webhook', [secret]]);
  });

  it('has conversion turned off when its namespace is deleted, even if its Subscription goes last', async () => {
    const user = await running('evicted', [bundle('evicted', '1.0.0', converting('evicted'))]);
    await cluster.client.delete(Namespace, { name: user.namespace });
    for (const kind of [Secret, ResourceSlice, ClusterServiceVersion, Subscription]) {
      for (const name of await user.names(kind)) {
        await user.delete(kind, name);
        await user.gone(kind, name);
      }
    }
    expect(await conversionOf(user, 'evicted')).to.equal('None');
  });

  it('keeps its conversion webhook when the CRD of its set is deleted', async () => {
    const user = await running('abandoned', [bundle('abandoned', '1.0.0', converting('abandoned'))]);
    const [secret] = await user.list(Secret);
    const { name } = ResourceSlice.crd().metadata;
    await user.delete(Subscription, 'abandoned');
    await weir.restart(async () => void (await cluster.client.delete(CustomResourceDefinition, { name })));
    await user.gone(CustomResourceDefinition, name);
    await eventually(async () => (await user.get(ClusterServiceVersion, 'abandoned.v1.0.0')).status.phase === 'Failed');
    expect([await conversionOf(user, 'abandoned'), await user.list(Secret)]).to.deep.equal(['Webhook', [secret]]);
  });
});
