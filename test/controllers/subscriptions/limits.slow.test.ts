import { expect } from 'chai';
import { ClusterRole, Deployment, Role, Secret } from '../../../src/index.js';
import { OperatorGroup, Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { bundle, validatingWebhook } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

describe('What an operator may take', () => {
  const cluster = useCluster('weir');
  useController(cluster);
  const grant = ({ namespace }) =>
    cluster.kubectl([
      'create',
      'clusterrolebinding',
      namespace,
      '--clusterrole=cluster-admin',
      `--serviceaccount=${namespace}:installer`,
    ]);
  const limited = async (pkg, fields = {}) => {
    const user = await tenant(cluster, [bundle(pkg, '1.0.0')]);
    await grant(user);
    await user.group({ targetNamespaces: [user.namespace], serviceAccountName: 'installer' });
    await user.subscribe(pkg, fields);
    await user.installed(pkg, `${pkg}.v1.0.0`);
    return user;
  };

  it('stays within the limits of an OperatorGroup that is deleted, until a new one sets others', async () => {
    const user = await limited('fenced');
    const account = async () =>
      (await user.get(ResourceSlice, 'operator-fenced')).metadata.annotations['weir.dev/service-account'];
    const clusterRoles = async () => (await user.names(ClusterRole)).filter((name) => name.startsWith('fenced'));
    await user.delete(OperatorGroup, 'group');
    await user.patch(Subscription, 'fenced', { spec: { config: { nodeSelector: { disk: 'ssd' } } } });
    await eventually(async () => 'nodeSelector' in (await user.get(Deployment, 'fenced')).spec.template.spec);
    const roles = (await user.names(Role)).filter((name) => !name.endsWith('-operator-condition'));
    expect([await account(), await clusterRoles(), roles.length]).to.deep.equal(['installer', [], 1]);

    await user.group({});
    await eventually(async () => void expect(await clusterRoles()).to.have.length(1));
    expect(await account()).to.equal(undefined);
  });

  it('says on its Subscription why its account cannot remove it, and goes once it can', async () => {
    const user = await limited('stuck', { annotations: { 'weir.dev/uninstall-on-delete': 'true' } });
    await cluster.kubectl(['delete', 'clusterrolebinding', user.namespace]);
    await user.delete(Subscription, 'stuck');
    await user.raised('stuck', 'UninstallFailed', /^stuck is not fully removed: .*forbidden.*installer.*; fix that/);
    await grant(user);
    await user.gone(Subscription, 'stuck');
    expect(await user.names(Deployment)).to.deep.equal([]);
  });

  it("does not take another operator's certificate, and is installed once that one has gone", async () => {
    const serving = (pkg) => {
      const made = bundle(pkg, '1.0.0', { webhooks: [validatingWebhook(pkg, { deploymentName: 'manager' })] });
      made.csv.spec.install.spec.deployments[0].name = 'manager';
      return made;
    };
    const user = await tenant(cluster, [serving('early'), serving('late')]);
    const version = async () => (await user.get(Secret, 'manager-service-cert')).metadata.resourceVersion;
    await user.subscribe('early', { annotations: { 'weir.dev/uninstall-on-delete': 'true' } });
    await user.installed('early', 'early.v1.0.0');
    const issued = await version();
    await user.subscribe('late');
    await user.raised(
      'late',
      'InstallPlanFailed',
      /manager-service-cert, which holds the webhook certificate of early/,
    );
    expect(await version()).to.equal(issued);

    await user.delete(Subscription, 'early');
    await user.installed('late', 'late.v1.0.0');
  });
});
