import { expect } from 'chai';
import { ClusterRole, Namespace, ServiceAccount } from '../../../src/index.js';
import { CatalogSource, ClusterServiceVersion, OperatorGroup } from '../../../src/types/olm/index.js';
import { describeWithOlm } from '../../olm/real/olm.js';
import { bundle, groupOf } from '../../olm/support/bundles.js';
import { startController, tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

const rolesOf = (cluster, namespace) =>
  cluster.client.list(ClusterRole, { labelSelector: `olm.owner.kind=OperatorGroup,olm.owner.namespace=${namespace}` });
const labelledBy = async (cluster, { metadata }) =>
  (await cluster.client.list(Namespace, { labelSelector: `olm.operatorgroup.uid/${metadata.uid}` })).map(
    ({ metadata }) => metadata.name,
  );
const selectorCounts = async (cluster, namespace) =>
  (await rolesOf(cluster, namespace)).map(({ aggregationRule }) => aggregationRule?.clusterRoleSelectors.length ?? 0);

describe('an OperatorGroup', () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster);

  it("has roles that gather its operators' APIs, and that go with it, also while Weir is down", async () => {
    const user = await tenant(cluster, [bundle('gathered', '1.0.0', { crd: ['v1'] })]);
    const group = await user.group({ targetNamespaces: [user.namespace] });
    await eventually(async () => expect(await selectorCounts(cluster, user.namespace)).to.eql([0, 0, 0]));
    await user.subscribe('gathered');
    await eventually(async () => {
      expect(await selectorCounts(cluster, user.namespace)).to.eql([1, 1, 1]);
      const { annotations } = (await user.get(OperatorGroup, 'group')).metadata;
      expect(annotations).to.eql({ 'olm.providedAPIs': `Thing.v1.${groupOf('gathered')}` });
    });

    await cluster.client.delete(ClusterRole, (await rolesOf(cluster, user.namespace))[0].metadata);
    await eventually(async () => expect(await selectorCounts(cluster, user.namespace)).to.eql([1, 1, 1]));
    await weir.restart(() => user.delete(OperatorGroup, 'group'));
    await eventually(async () => {
      expect([await rolesOf(cluster, user.namespace), await labelledBy(cluster, group)]).to.eql([[], []]);
    });
  });

  it('labels its targets, whether listed, made later or selected', async () => {
    const [user, first] = [await tenant(cluster), await cluster.namespace()];
    const group = await user.group({ targetNamespaces: [first, 'made-later'] });
    const labelled = (names) => eventually(async () => expect(await labelledBy(cluster, group)).to.have.members(names));
    await labelled([first]);
    await cluster.kubectl(['create', 'namespace', 'made-later']);
    await labelled([first, 'made-later']);
    await cluster.kubectl(['label', 'namespace', first, 'picked=yes']);
    await user.group({ selector: { matchLabels: { picked: 'yes' } } });
    await labelled([first]);
    await cluster.kubectl(['label', 'namespace', first, 'picked-']);
    await labelled([]);
  });

  it('refers to its ServiceAccount, or says that there is none', async () => {
    const user = await tenant(cluster);
    const status = async () => (await user.get(OperatorGroup, 'group')).status;
    await user.group({ serviceAccountName: 'scoped' });
    await eventually(async () => expect((await status()).conditions[0].reason).to.equal('ServiceAccountNotFound'));
    await cluster.kubectl(['create', 'serviceaccount', 'scoped', '-n', user.namespace]);
    const { name, namespace, uid } = (await user.get(ServiceAccount, 'scoped')).metadata;
    await eventually(async () => {
      expect((await status()).serviceAccountRef).to.include({ kind: 'ServiceAccount', name, namespace, uid });
      expect(await status()).not.to.have.property('conditions');
    });
    await user.group({ targetNamespaces: [user.namespace] });
    await eventually(async () => expect(await status()).to.have.keys('namespaces', 'lastUpdated'));
  });
});

describeWithOlm("an OperatorGroup's roles and labels, beside the real OLM", (cluster, olm) => {
  it('are the same as those that OLM made, and a takeover writes none of them', async () => {
    cluster.plane.rollOutDeployments();
    await olm.publish([bundle('same', '1.0.0', { crd: ['v1', 'v2'] })]);
    await olm.start();
    const [user, target] = [await tenant(cluster), await cluster.namespace()];
    const group = await user.group({ targetNamespaces: [target] });
    await user.subscribe('same', { sourceNamespace: 'olm' });
    const state = async () => ({
      roles: await rolesOf(cluster, user.namespace),
      labelled: await labelledBy(cluster, group),
      annotations: (await user.get(OperatorGroup, 'group')).metadata.annotations,
      service: (await cluster.client.get(CatalogSource, { namespace: 'olm', name: 'catalog' })).status.registryService,
    });
    await eventually(
      async () => {
        const { metadata, status } = await user.get(ClusterServiceVersion, 'same.v1.0.0');
        expect(metadata.labels).to.have.property(`operators.coreos.com/same.${user.namespace}`);
        expect(status.phase).to.equal('Succeeded');
        expect(await selectorCounts(cluster, user.namespace)).to.eql([2, 2, 2]);
        expect(await state()).to.deep.include({ labelled: [target] });
        expect((await state()).annotations).to.have.property('olm.providedAPIs');
      },
      { timeout: 120_000 },
    );
    await olm.stop();
    const before = await state();

    const manager = await startController(cluster.kubeconfig);
    try {
      await user.installed('same', 'same.v1.0.0');
      expect(await state()).to.eql(before);
      for (const { metadata } of before.roles) await cluster.client.delete(ClusterRole, metadata);
      const content = ({ metadata: { name, labels }, aggregationRule }) => ({ name, labels, aggregationRule });
      await eventually(async () => expect((await state()).roles.map(content)).to.eql(before.roles.map(content)));
    } finally {
      await manager.stop();
    }
  });
});
