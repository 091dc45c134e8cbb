import { expect } from 'chai';
import { ClusterRole, CustomResourceDefinition, Deployment } from '../../../src/index.js';
import { encodeRenderRecord, renderRecordOn } from '../../../src/controllers/subscriptions/rules/records.js';
import { Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { bundle, chain, conversionWebhook, crdNameOf, crdOf } from '../../olm/support/bundles.js';
import { everything, fineGrained, scopedTenant } from '../../olm/support/scoped.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

describe("Under an OperatorGroup's service account", () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster);
  const two = (pkg, options = {}) => chain(pkg, ['1.0.0', '2.0.0'], () => ({ crd: ['v1'], ...options }));
  const crd = (pkg) => cluster.client.get(CustomResourceDefinition, { name: crdNameOf(pkg) });
  const description = async (pkg) => (await crd(pkg))?.spec.versions[0].schema.openAPIV3Schema.description;
  const userRole = (pkg) => cluster.client.get(ClusterRole, { name: `${crdNameOf(pkg)}-v1-edit` });
  const global = (pkg, fields = {}) => [pkg, { sourceNamespace: 'olm', ...fields }] as const;
  const first = { 'weir.dev/version': '1.0.0' };
  const lift = (user, pkg) => user.annotate(pkg, { 'weir.dev/version': null });
  const nothingApplied = async (user, pkg) =>
    expect([await user.names(ResourceSlice), await user.names(Deployment), await crd(pkg)]).to.eql([[], [], undefined]);

  before(async () => {
    await cluster.client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'olm' } });
    await tenant(
      cluster,
      [
        ...['whole', 'fine', 'forged', 'shared'].flatMap((pkg) => two(pkg)),
        bundle('foreign', '1.0.0', { crd: ['v1'] }),
        bundle('converting', '1.0.0', {
          crd: ['v1'],
          modes: ['AllNamespaces'],
          webhooks: [conversionWebhook('converting')],
        }),
      ],
      'olm',
    );
  });

  it('every right in the namespace installs, repairs, upgrades and removes an operator that has a CRD', async () => {
    const user = await scopedTenant(cluster, everything);
    await user.subscribe(...global('whole', { annotations: { ...first, 'weir.dev/uninstall-on-delete': 'true' } }));
    await user.installed('whole', 'whole.v1.0.0');
    expect(await description('whole')).to.equal('From 1.0.0.');

    await user.patch(Subscription, 'whole', { spec: { config: { nodeSelector: { disk: 'ssd' } } } });
    await eventually(async () => 'nodeSelector' in (await user.get(Deployment, 'whole')).spec.template.spec);
    await weir.restart(async () => {
      await cluster.client.delete(ClusterRole, (await userRole('whole')).metadata);
      await cluster.client.apply(crdOf('whole', ['v1'], 'Edited.'), { fieldManager: 'somebody' });
    });
    await eventually(
      async () => (await description('whole')) === 'From 1.0.0.' && (await userRole('whole')) !== undefined,
    );

    await lift(user, 'whole');
    await user.installed('whole', 'whole.v2.0.0');
    expect(await description('whole')).to.equal('From 2.0.0.');
    await user.delete(Subscription, 'whole');
    await user.gone(Subscription, 'whole');
    expect([await user.names(Deployment), await description('whole')]).to.eql([[], 'From 2.0.0.']);
  });

  it('fine-grained rights are named until they are enough, before anything is applied', async () => {
    const user = await scopedTenant(cluster, fineGrained);
    await user.subscribe(...global('fine', { annotations: first }));
    const { message } = await user.raised('fine', 'InstallPlanFailed');
    const rbac = `roles.rbac.authorization.k8s.io in ${user.namespace}`;
    expect(message).to.include(`either escalate/bind on ${rbac}, or get on configmaps in ${user.namespace}; grant`);
    await nothingApplied(user, 'fine');

    const rules = [...fineGrained, { apiGroups: [''], resources: ['configmaps'], verbs: ['get'] }];
    await user.grant(rules);
    await user.installed('fine', 'fine.v1.0.0');

    await lift(user, 'fine');
    await user.raised('fine', 'InstallPlanFailed', /lacks: delete on roles\.rbac.*, delete on rolebindings\.rbac/);
    expect(await description('fine')).to.equal('From 1.0.0.');
  });

  it("no CRD is written from the namespace's own catalog, or with a conversion webhook", async () => {
    const user = await scopedTenant(cluster, everything, [bundle('local', '1.0.0', { crd: ['v1'] })]);
    const wide = await scopedTenant(cluster, everything);
    await wide.group({ serviceAccountName: 'scoped' });
    await Promise.all([user.subscribe('local'), wide.subscribe(...global('converting'))]);
    for (const [each, pkg] of [
      [user, 'local'],
      [wide, 'converting'],
    ]) {
      await each.raised(pkg, 'InstallPlanFailed', /get\/create\/patch on customresourcedefinitions\S+ cluster-wide/);
      await nothingApplied(each, pkg);
    }
  });

  it('an edited set has no say in what Weir writes, nor does it get past an approval', async () => {
    const user = await scopedTenant(cluster, everything);
    await user.subscribe(...global('forged', { startingCSV: 'forged.v1.0.0', installPlanApproval: 'Manual' }));
    await user.approve('forged', 'forged.v1.0.0');
    await user.plan('forged', 'forged.v2.0.0', 'RequiresApproval');

    const head = await user.get(ResourceSlice, 'operator-forged');
    const edited = (text) => text.replaceAll('1.0.0', '2.0.0').replace('From 2.0.0.', 'Edited.');
    const resources = head.spec.resources.map(({ manifest }) => ({ manifest: edited(manifest) }));
    const annotations = {
      'weir.dev/release': edited(head.metadata.annotations['weir.dev/release']),
      'weir.dev/recipe': encodeRenderRecord(JSON.parse(edited(JSON.stringify(renderRecordOn(head))))),
      'weir.dev/inputs': 'old',
    };
    await weir.restart(() =>
      user.patch(ResourceSlice, 'operator-forged', { metadata: { annotations }, spec: { resources } }),
    );
    await user.installed('forged', 'forged.v2.0.0');
    expect(await description('forged')).to.equal('From 1.0.0.');

    // Without its set, the operator starts again at the version on record, which needs no plan.
    const { uid } = head.metadata;
    await user.delete(ResourceSlice, 'operator-forged');
    await eventually(async () => ((await user.get(ResourceSlice, 'operator-forged'))?.metadata.uid ?? uid) !== uid);
    expect(await description('forged')).to.equal('From 1.0.0.');
  });

  it("the cluster's own CRD stays as it is, until an administrator hands it over", async () => {
    await cluster.client.create(crdOf('foreign', ['v1'], "The cluster's."));
    const user = await scopedTenant(cluster, everything);
    await user.subscribe(...global('foreign'));
    await user.raised('foreign', 'InstallPlanFailed', /differs and was not installed for this package; to hand/);
    expect([await description('foreign'), await userRole('foreign')]).to.eql(["The cluster's.", undefined]);

    await cluster.kubectl(['annotate', 'crd', crdNameOf('foreign'), 'weir.dev/provided=foreign@0.0.0']);
    await user.installed('foreign', 'foreign.v1.0.0');
    expect(await description('foreign')).to.equal('From 1.0.0.');
  });

  it('a lower version elsewhere does not lower the CRD, with an account or without', async () => {
    const [high, low] = [await scopedTenant(cluster, everything), await scopedTenant(cluster, everything)];
    await high.subscribe(...global('shared'));
    await high.installed('shared', 'shared.v2.0.0');
    const free = await tenant(cluster);
    for (const user of [low, free]) await user.subscribe(...global('shared', { annotations: first }));
    for (const user of [low, free]) await user.installed('shared', 'shared.v1.0.0');
    expect(await description('shared')).to.equal('From 2.0.0.');
  });
});
