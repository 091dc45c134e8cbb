import { expect } from 'chai';
import { handBack } from '../../src/cli/return-to-olm/hand-back.js';
import { readOperators } from '../../src/cli/return-to-olm/read.js';
import { encodeRenderRecord, renderRecordOn } from '../../src/controllers/subscriptions/rules/records.js';
import { Client, CustomResourceDefinition, Deployment, Role } from '../../src/index.js';
import { ClusterServiceVersion, InstallPlan, Subscription } from '../../src/types/olm/index.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { everything, idOf } from '../controllers/subscriptions/takeover/support.js';
import { bundle, chain, configMap, crdNameOf, crdOf, validatingWebhook } from '../olm/support/bundles.js';
import { startController, tenant } from '../olm/support/weir.js';
import { eventually, runWeir, useCluster, useControllerManager } from '../support/index.js';

describe('weir return-to-olm', () => {
  const cluster = useCluster('weir');
  useControllerManager(cluster);
  before(() => void cluster.plane.rollOutDeployments());
  const returnToOlm = (...args) => runWeir(['return-to-olm', '--kubeconfig', cluster.kubeconfig, ...args]);
  const held = async (key) => (await readOperators(cluster.client)).find((each) => each.key === key);
  const withWeir = async ({ namespace }, work) => {
    const weir = await startController(cluster.kubeconfig, { namespace });
    await work().finally(() => weir.stop());
  };
  const marked = async (pkg) =>
    (await everything(cluster.client))
      .filter(({ metadata: { labels, annotations, finalizers } }) =>
        JSON.stringify([labels, annotations, finalizers]).includes('weir.dev/'),
      )
      .map(idOf)
      .filter((id) => id.includes(pkg));

  /** An operator that watches another namespace, and has an upgrade waiting. */
  async function installed(pkg) {
    const optionsOf = (version) => ({
      crd: ['v1'],
      webhooks: [validatingWebhook(pkg)],
      objects: [configMap(`${pkg}-${version}`, { a: 'b' })],
    });
    const user = await tenant(cluster, chain(pkg, ['1.0.0', '2.0.0'], optionsOf));
    const target = await cluster.namespace();
    await user.group({ targetNamespaces: [target] });
    await user.subscribe(pkg, { startingCSV: `${pkg}.v1.0.0`, installPlanApproval: 'Manual' });
    await user.annotate(pkg, { 'weir.dev/uninstall-on-delete': 'true' });
    await withWeir(user, async () => {
      await user.approve(pkg, `${pkg}.v1.0.0`);
      await user.plan(pkg, `${pkg}.v2.0.0`, 'RequiresApproval');
      await user.installed(pkg, `${pkg}.v1.0.0`, 'UpgradePending');
    });
    return { user, target };
  }

  it('refuses, with nothing written, and then leaves the operator as OLM would have made it', async () => {
    const { user, target } = await installed('back');
    const pods = (await user.get(Deployment, 'back')).spec;
    const before = await marked('back');
    await user.patch(Subscription, 'back', { spec: { installPlanApproval: 'Automatic' } });
    await user.annotate('back', { 'weir.dev/version': '1.x' });
    const refused = await returnToOlm();
    expect([refused.code, refused.stderr]).to.eql([
      1,
      `weir: Nothing was written, because:\n- ${user.namespace}/back has weir.dev/version, which OLM ignores, so it would ` +
        'upgrade it; set installPlanApproval to Manual, or remove the annotation.\n',
    ]);
    await user.patch(Subscription, 'back', { spec: { installPlanApproval: 'Manual' } });
    expect((await returnToOlm('--dry-run')).stdout).to.equal(`${user.namespace}/back can be returned to OLM\n`);
    expect(await marked('back')).to.eql(before);

    const { code, output } = await returnToOlm();
    expect(code, output).to.equal(0);
    expect(await marked('back')).to.eql([]);
    expect([await user.list(ResourceSlice), await user.list(InstallPlan)]).to.eql([[], []]);
    const { metadata, status } = await user.subscription('back');
    expect(metadata.finalizers).to.equal(undefined);
    expect(status).to.include({ currentCSV: 'back.v1.0.0', state: 'AtLatestKnown' }).and.not.have.key('installPlanRef');
    const deployment = await user.get(Deployment, 'back');
    expect(deployment.spec).to.eql(pods);
    const [role] = await cluster.client.list(Role, { namespace: target });
    for (const { namespace, ownerReferences } of [deployment.metadata, role.metadata]) {
      const csv = await cluster.client.get(ClusterServiceVersion, { namespace, name: 'back.v1.0.0' });
      expect(ownerReferences.map(({ uid }) => uid)).to.eql([csv.metadata.uid]);
    }
    expect((await returnToOlm()).stdout).to.equal('Weir holds no operator here.\n');
  });

  it('finishes when it is run again, wherever it was cut off', async () => {
    const { user } = await installed('again');
    const relay = await cluster.plane.relay();
    const client = new Client({ kubeconfig: relay.kubeconfig });
    // Each run gets one write through, besides the one to the Subscription's status that every run begins with.
    let [runs, writes] = [0, 0];
    relay.intercept(({ isWrite, path }) => isWrite && !path.includes('/status') && writes++ > 0, { code: 403 });
    while (await handBack(client, await held(`${user.namespace}/again`)).catch(() => true))
      [runs, writes] = [runs + 1, 0];
    await client.close();
    expect(runs).to.be.above(15);
    expect([await marked('again'), await user.list(ResourceSlice)]).to.eql([[], []]);
  });

  it('shares a CRD among two installs with long names, and leaves alone what a head only claims', async () => {
    const pkg = 'long'.padEnd(55, 'g');
    const bundles = [bundle(pkg, '1.0.0', { crd: ['v1'] })];
    const users = [];
    for (const namespace of ['the-first-team', 'the-second-team']) {
      await cluster.kubectl(['create', 'namespace', namespace]);
      users.push(await tenant(cluster, bundles, namespace));
    }
    const weir = await startController(cluster.kubeconfig);
    try {
      for (const user of users) {
        await user.group({ targetNamespaces: [user.namespace] });
        await user.subscribe(pkg);
        await user.installed(pkg, `${pkg}.v1.0.0`);
      }
    } finally {
      await weir.stop();
    }
    const { metadata, ...foreign } = crdOf('foreign');
    const annotations = { 'weir.dev/provided': 'foreign@1.0.0' };
    await cluster.client.create({ ...foreign, metadata: { ...metadata, annotations } });
    const head = await users[0].get(ResourceSlice, `operator-${pkg}`);
    const record = renderRecordOn(head);
    record.objects.push({ ...foreign, metadata, digest: '', shipped: true });
    const forged = { annotations: { 'weir.dev/recipe': encodeRenderRecord(record) } };
    await users[0].patch(ResourceSlice, head.metadata.name, { metadata: forged });

    for (const user of users) {
      // The first write takes Weir's annotation off the CSV, and its label is cut.
      const relay = await cluster.plane.relay();
      const client = new Client({ kubeconfig: relay.kubeconfig });
      relay.intercept(({ isWrite, path }) => isWrite && !/\/(status|clusterserviceversions)/.test(path), { code: 403 });
      await handBack(client, await held(`${user.namespace}/${pkg}`)).catch(() => client.close());
      await handBack(cluster.client, await held(`${user.namespace}/${pkg}`));
      const { ownerReferences } = (await user.get(Deployment, pkg)).metadata;
      expect(ownerReferences.map(({ name }) => name)).to.eql([`${pkg}.v1.0.0`]);
    }
    const notesOn = async (name) =>
      (await cluster.client.get(CustomResourceDefinition, { name: crdNameOf(name) })).metadata.annotations;
    expect(Object.values(await notesOn(pkg))).to.have.members(users.map((user) => `${user.namespace}/${pkg}.v1.0.0`));
    expect([await notesOn('foreign'), await marked(pkg)]).to.eql([annotations, []]);
  });

  for (const allowed of [1, 8, Infinity]) {
    it(`is taken over again, and upgraded, if Weir comes back after ${allowed} writes`, async () => {
      const pkg = `undone-${allowed}`.toLowerCase();
      const { user, target } = await installed(pkg);
      const { uid } = (await user.get(Deployment, pkg)).metadata;
      const relay = await cluster.plane.relay();
      const client = new Client({ kubeconfig: relay.kubeconfig });
      let writes = 0;
      relay.intercept(({ isWrite }) => isWrite && writes++ > allowed, { code: 403 });
      await handBack(client, await held(`${user.namespace}/${pkg}`)).catch(() => {});
      await client.close();

      await withWeir(user, async () => {
        await user.approve(pkg, `${pkg}.v2.0.0`);
        await user.installed(pkg, `${pkg}.v2.0.0`);
        await eventually(async () => {
          const left = (await everything(cluster.client)).map(idOf);
          expect(left.filter((id) => id.includes(pkg) && id.includes('1.0.0'))).to.eql([]);
        });
      });
      const { metadata } = await user.get(Deployment, pkg);
      expect([metadata.uid, metadata.ownerReferences]).to.eql([uid, undefined]);
      expect(await cluster.client.list(Role, { namespace: target })).to.have.length(1);
    });
  }
});
