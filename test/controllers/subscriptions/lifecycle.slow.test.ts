import { expect } from 'chai';
import { ClusterRole, ConfigMap, CustomResourceDefinition, Deployment, kind } from '../../../src/index.js';
import { Secret, ServiceAccount } from '../../../src/index.js';
import { ClusterServiceVersion, InstallPlan, Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { argoHealth, everywhere } from '../../olm/support/argo.js';
import { apiOf, bundle, chain, configMap, conversionWebhook, crdNameOf } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { describeUnderBothCrds, eventually } from '../../support/index.js';

describeUnderBothCrds('The life of an installed operator', (cluster) => {
  const weir = useController(cluster);
  const uidOf = async (user, name) => (await user.get(Deployment, name)).metadata.uid;
  const running = async (pkg, options = {}, fields = {}) => {
    const user = await tenant(cluster, [bundle(pkg, '1.0.0', options)]);
    await user.subscribe(pkg, fields);
    await user.installed(pkg, `${pkg}.v1.0.0`);
    return user;
  };

  it('outlasts its Subscription, and is adopted by a new one without an approval or a jump', async () => {
    const user = await running('adopt', {}, { config: { env: [{ name: 'A', value: '1' }] } });
    const before = await user.get(Deployment, 'adopt');
    await user.delete(Subscription, 'adopt');
    await eventually(async () => void expect(await user.names(InstallPlan)).to.deep.equal([]));
    await user.publish(chain('adopt', ['1.0.0', '2.0.0', '3.0.0']));

    await user.subscribe('adopt', {
      name: 'second',
      installPlanApproval: 'Manual',
      config: { env: [{ name: 'A', value: '1' }] },
    });
    await user.plan('second', 'adopt.v2.0.0', 'RequiresApproval');
    await user.installed('second', 'adopt.v1.0.0', 'UpgradePending');
    const { uid, generation } = before.metadata;
    expect((await user.get(Deployment, 'adopt')).metadata).to.include({ uid, generation });
  });

  it('gets back a status, a ClusterServiceVersion or a set that is lost', async () => {
    const user = await running('lost');
    const uid = await uidOf(user, 'lost');
    await user.patch(Subscription, 'lost', [{ op: 'remove', path: '/status' }], { subresource: 'status' });
    expect((await user.installed('lost', 'lost.v1.0.0')).status.installPlanRef).to.have.property('name');

    const { metadata } = await user.delete(ClusterServiceVersion, 'lost.v1.0.0');
    await eventually(
      async () =>
        void expect((await user.get(ClusterServiceVersion, 'lost.v1.0.0')).metadata.uid).to.not.equal(metadata.uid),
    );
    await user.installed('lost', 'lost.v1.0.0');
    expect(await uidOf(user, 'lost')).to.equal(uid);

    await user.delete(ResourceSlice, 'operator-lost');
    await eventually(async () => void expect(await uidOf(user, 'lost')).to.not.equal(uid));
    await user.installed('lost', 'lost.v1.0.0');
  });

  it('is taken over from the records that OLM left', async () => {
    const user = await tenant(cluster, chain('heir', ['1.0.0', '2.0.0', '3.0.0']));
    await cluster.client.create({
      apiVersion: ClusterServiceVersion.apiVersion,
      kind: ClusterServiceVersion.kind,
      metadata: {
        name: 'heir.v1.0.0',
        namespace: user.namespace,
        labels: { [`operators.coreos.com/heir.${user.namespace}`]: '' },
        finalizers: ['operators.coreos.com/csv-cleanup'],
      },
      spec: { displayName: 'Heir', version: '1.0.0', install: { strategy: 'deployment' } },
    });
    await user.subscribe('heir', { installPlanApproval: 'Manual' });
    await user.installed('heir', 'heir.v1.0.0', 'UpgradePending');
    await user.approve('heir', 'heir.v2.0.0');
    await user.installed('heir', 'heir.v2.0.0', 'UpgradePending');
  });

  it('follows a change of config after its bundle has left the catalog', async () => {
    const user = await running('orphan', { crd: ['v1'], objects: [configMap('shipped', { a: 'b' })] });
    const { uid } = (await user.get(ConfigMap, 'shipped')).metadata;
    await user.publish([bundle('other', '1.0.0')]);
    await user.raised('orphan', 'ResolutionFailed');
    await user.patch(Subscription, 'orphan', { spec: { config: { nodeSelector: { disk: 'ssd' } } } });
    await eventually(async () => {
      expect((await user.get(Deployment, 'orphan')).spec.template.spec.nodeSelector).to.deep.equal({ disk: 'ssd' });
      expect(
        (await user.get(ResourceSlice, 'operator-orphan')).spec.resources.map(
          ({ manifest }) => JSON.parse(manifest).metadata.name,
        ),
      ).to.include.members(['shipped', crdNameOf('orphan')]);
    });
    expect((await user.get(ConfigMap, 'shipped')).metadata.uid).to.equal(uid);
  });

  it('has its drift repaired, except while it is paused, which stops upgrades too', async () => {
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'extra', labels: { disk: 'ssd' } } };
    const shipped = () => ({ objects: [account] });
    const user = await running('drift', shipped());
    const disk = async () => (await user.get(ServiceAccount, 'extra')).metadata.labels.disk;
    const edit = () => user.patch(ServiceAccount, 'extra', { metadata: { labels: { disk: 'hdd' } } });
    await edit();
    await eventually(async () => (await disk()) === 'ssd');

    await user.annotate('drift', { 'weir.dev/paused': 'true' });
    await user.raised('drift', 'Paused');
    await eventually(async () => JSON.stringify(await user.get(ResourceSlice, 'operator-drift')).includes('Paused'));
    expect(argoHealth(await user.subscription('drift'))).to.deep.equal(everywhere('Healthy'));
    await edit();
    await user.publish(chain('drift', ['1.0.0', '2.0.0'], shipped));
    await user.installed('drift', 'drift.v1.0.0', 'UpgradeAvailable');
    expect([await disk(), (await user.names(InstallPlan)).length]).to.deep.equal(['hdd', 1]);

    await user.annotate('drift', { 'weir.dev/paused': null });
    await user.installed('drift', 'drift.v2.0.0');
    expect(await disk()).to.equal('ssd');
  });

  const removals = {
    'its Subscription and then its ClusterServiceVersion': async (user, pkg) => {
      await user.delete(Subscription, pkg);
      await user.delete(ClusterServiceVersion, `${pkg}.v1.0.0`);
    },
    'a Subscription that uninstalls on delete, even a paused one': async (user, pkg) => {
      await user.annotate(pkg, { 'weir.dev/uninstall-on-delete': 'true', 'weir.dev/paused': 'true' });
      await user.raised(pkg, 'Paused');
      await user.delete(Subscription, pkg);
      await user.gone(Subscription, pkg);
      expect(await user.names(Deployment)).to.deep.equal([]);
    },
  };
  Object.entries(removals).forEach(([how, remove], index) => {
    it(`is removed with ${how}, and its users' resources stay readable`, async () => {
      const pkg = `leaves${index}`;
      const user = await running(pkg, {
        crd: ['v1', 'v2'],
        modes: ['AllNamespaces'],
        webhooks: [conversionWebhook(pkg)],
      });
      await cluster.client.create({
        apiVersion: `${apiOf(pkg).group}/v2`,
        kind: 'Thing',
        metadata: { name: 'mine', namespace: user.namespace },
      });
      expect((await user.get(CustomResourceDefinition, crdNameOf(pkg))).spec.conversion.strategy).to.equal('Webhook');

      await remove(user, pkg);
      await user.gone(ClusterServiceVersion, `${pkg}.v1.0.0`);
      for (const each of [Deployment, ResourceSlice, Secret, InstallPlan])
        expect(await user.names(each), each.name).to.deep.equal([]);
      expect((await user.names(ClusterRole)).filter((name) => name.includes(pkg))).to.deep.equal([]);
      expect((await user.get(CustomResourceDefinition, crdNameOf(pkg))).spec.conversion).to.deep.equal({
        strategy: 'None',
      });
      await eventually(async () => void expect(await user.names(kind(apiOf(pkg, 'v1')))).to.deep.equal(['mine']));
    });
  });

  it("keeps running when OLM's CRDs are deleted, and nothing is left stuck", async () => {
    const user = await running('stays', {}, { annotations: { 'weir.dev/uninstall-on-delete': 'true' } });
    const names = [Subscription, ClusterServiceVersion].map((each) => each.crd().metadata.name);
    await weir.restart(async () => {
      for (const name of names) await cluster.client.delete(CustomResourceDefinition, { name });
    });
    for (const name of names) await user.gone(CustomResourceDefinition, name);
    expect((await user.get(ResourceSlice, 'operator-stays')).metadata.deletionTimestamp).to.equal(undefined);
    expect(await user.names(Deployment)).to.deep.equal(['stays']);
  });
});
