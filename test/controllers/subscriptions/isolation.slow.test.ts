import { expect } from 'chai';
import { ConfigMap, Deployment } from '../../../src/index.js';
import { clusterOf } from '../../../src/slices/set.js';
import { InstallPlan, Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { argoHealth, everywhere } from '../../olm/support/argo.js';
import { bundle, chain, configMap, validatingWebhook } from '../../olm/support/bundles.js';
import { startController, tenant } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

describe('What goes wrong for one operator or cluster', () => {
  const cluster = useCluster('weir');
  let relay;
  let manager;
  before(async () => {
    cluster.plane.rollOutDeployments();
    relay = await cluster.plane.relay();
    manager = await startController(relay.kubeconfig);
  });
  after(() => manager?.stop());
  const denied = { code: 403, reason: 'Forbidden', message: 'a policy denies it' };

  it("does not include a tenant's Deployment that is named like OLM's", async () => {
    const user = await tenant(cluster, [bundle('unfazed', '1.0.0')]);
    const { spec } = bundle('olm', '1.0.0').csv.spec.install.spec.deployments[0];
    for (const name of ['catalog-operator', 'olm-operator'])
      await cluster.client.create({
        apiVersion: 'apps/v1',
        kind: 'Deployment',
        metadata: { name, namespace: user.namespace },
        spec,
      });
    await user.subscribe('unfazed');
    await user.installed('unfazed', 'unfazed.v1.0.0');
  });

  it("lets the Subscription have its status when the InstallPlan's is refused", async () => {
    const user = await tenant(cluster, [bundle('planless', '1.0.0')]);
    const restore = relay.intercept(({ path }) => /installplans\/.*\/status$/.test(path), denied);
    await user.subscribe('planless');
    await user.installed('planless', 'planless.v1.0.0');
    expect((await user.list(InstallPlan)).map(({ status }) => status)).to.deep.equal([undefined]);
    restore();
    await user.plan('planless', 'planless.v1.0.0', 'Complete');
  });

  it('lets the installed version follow its config when the next InstallPlan cannot be made', async () => {
    const user = await tenant(cluster, [bundle('capped', '1.0.0')]);
    await user.subscribe('capped', { installPlanApproval: 'Manual' });
    await user.approve('capped', 'capped.v1.0.0');
    await user.installed('capped', 'capped.v1.0.0');
    const restore = relay.intercept(({ isWrite, path }) => isWrite && path.endsWith('/installplans'), denied);
    try {
      await user.publish(chain('capped', ['1.0.0', '2.0.0']));
      await user.raised('capped', 'InstallPlanFailed', /a policy denies it/);
      await user.patch(Subscription, 'capped', { spec: { config: { nodeSelector: { disk: 'ssd' } } } });
      await eventually(async () => 'nodeSelector' in (await user.get(Deployment, 'capped')).spec.template.spec);
    } finally {
      restore();
    }
  });

  for (const resource of ['operatorgroups', 'deployments']) {
    it(`is named on the Subscription if it is a refused list of ${resource}`, async () => {
      const user = await tenant(cluster, [bundle(resource, '1.0.0')]);
      const restore = relay.intercept(({ path }) => path.endsWith(`/${user.namespace}/${resource}`), denied);
      await user.subscribe(resource);
      await user.raised(resource, 'InstallPlanFailed', /a policy denies it/);
      restore();
      await user.installed(resource, `${resource}.v1.0.0`);
    });
  }

  it("lets the other clusters go on when one cluster's set cannot be written or deleted", async () => {
    const user = await tenant(cluster, [bundle('spread', '1.0.0')]);
    const clusters = async () => (await user.list(ResourceSlice)).map(clusterOf).sort();
    const refuse = (name) =>
      relay.intercept(
        ({ isWrite, path, body }) =>
          isWrite && path.includes('/resourceslices') && (path + body).includes(`operator-spread-${name}`),
        denied,
      );
    const restoreA = refuse('a-');
    await user.subscribe('spread', { annotations: { 'weir.dev/clusters': 'a,b' } });
    await user.raised('spread', 'InstallPlanFailed', /a policy denies it/);
    expect(await clusters()).to.deep.equal(['b']);

    const restoreB = refuse('b-');
    await user.annotate('spread', { 'weir.dev/clusters': 'a,c' });
    await eventually(async () => void expect(await clusters()).to.deep.equal(['b', 'c']));
    restoreA();
    restoreB();
    await eventually(async () => void expect(await clusters()).to.deep.equal(['a', 'c']));
  });

  it('says so when the new channel has no path from the installed version, until it has one', async () => {
    const upTo = (options) => [
      bundle('stranded', '1.0.0'),
      bundle('stranded', '3.0.0', { channels: ['fast'], ...options }),
    ];
    const user = await tenant(cluster, upTo({}));
    await user.subscribe('stranded', { channel: 'stable' });
    await user.installed('stranded', 'stranded.v1.0.0');
    await user.patch(Subscription, 'stranded', { spec: { channel: 'fast' } });
    const message = /^Nothing in channel fast of stranded leads from stranded.v1.0.0 to stranded.v3.0.0;/;
    expect(await user.raised('stranded', 'ResolutionFailed', message)).to.include({ reason: 'NoUpgradePath' });

    await user.publish(upTo({ skipRange: '<3.0.0' }));
    expect(argoHealth(await user.installed('stranded', 'stranded.v3.0.0'))).to.deep.equal(everywhere('Healthy'));
    await user.patch(Subscription, 'stranded', { spec: { channel: 'stable' } });
    await user.raised('stranded', 'UpgradeHeld', /^stranded.v3.0.0 is not in channel stable/);
  });

  it('lets an operator be upgraded and removed while its webhook on everything is down', async () => {
    const groups = ['operators.coreos.com', 'eno.azure.io', 'coordination.k8s.io', 'apiextensions.k8s.io', 'apps'];
    const on = (apiGroups, resources) => ({ apiGroups, resources, apiVersions: ['*'], operations: ['*'] });
    const rules = [on(groups, ['*']), on([''], ['secrets', 'configmaps'])];
    const webhooks = [validatingWebhook('greedy', { failurePolicy: 'Fail', timeoutSeconds: 1, rules })];
    const versions = chain('greedy', ['1.0.0', '2.0.0'], () => ({ webhooks, modes: ['OwnNamespace'] }));
    const user = await tenant(cluster);
    await cluster.kubectl(['create', 'namespace', 'olm']);
    await (await tenant(cluster, [], 'olm')).publish(versions);
    const annotations = { 'weir.dev/uninstall-on-delete': 'true', 'weir.dev/version': '1.x' };
    await user.subscribe('greedy', { sourceNamespace: 'olm', annotations });
    await user.installed('greedy', 'greedy.v1.0.0');
    const probe = { ...configMap('probe'), metadata: { name: 'probe', namespace: user.namespace } };
    await eventually(async () => {
      const answer = await cluster.client.create(probe, { dryRun: true }).catch((error) => error.message);
      expect(answer).to.include('failed calling webhook');
    });

    await user.annotate('greedy', { 'weir.dev/version': null });
    await user.installed('greedy', 'greedy.v2.0.0');
    await user.delete(Subscription, 'greedy');
    await user.gone(Subscription, 'greedy');
    expect(await user.names(Deployment)).to.deep.equal([]);
    await eventually(() => cluster.client.create(probe));
    expect(await user.names(ConfigMap)).to.include('probe');
  });
});
