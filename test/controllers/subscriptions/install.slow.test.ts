import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import {
  ClusterRole,
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  Role,
  ServiceAccount,
} from '../../../src/index.js';
import { ClusterServiceVersion, InstallPlan } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { useEmptyMirror } from '../../olm/catalog/support/registry.js';
import { argoHealth, everywhere } from '../../olm/support/argo.js';
import { bundle, chain, configMap, crdNameOf } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { dataPath, describeUnderBothCrds, describeWithData, eventually } from '../../support/index.js';

describeUnderBothCrds('Installing from a Subscription', (cluster) => {
  const weir = useController(cluster, useEmptyMirror('quay.io'));

  it("installs the channel's head, through a plan, a set and a ClusterServiceVersion", async () => {
    const user = await tenant(
      cluster,
      chain('alpha', ['1.0.0', '1.1.0'], () => ({ crd: ['v1'] })),
    );
    await user.subscribe('alpha');
    await cluster.kubectl([
      'wait',
      '-n',
      user.namespace,
      '--for=jsonpath={.status.state}=AtLatestKnown',
      'subscription/alpha',
    ]);

    const [plan] = await user.list(InstallPlan);
    expect(plan.spec).to.deep.equal({
      approval: 'Automatic',
      approved: true,
      clusterServiceVersionNames: ['alpha.v1.1.0'],
      generation: 1,
    });
    expect(plan.status.phase).to.equal('Complete');
    expect(plan.status.conditions[0]).to.include({ type: 'Installed', status: 'True' });
    expect((await user.get(Deployment, 'alpha')).spec.template.spec.containers[0].image).to.equal(
      'example.com/alpha:1.1.0',
    );
    expect(await user.names(ServiceAccount)).to.include('alpha');
    expect(await user.get(CustomResourceDefinition, crdNameOf('alpha'))).to.have.nested.property('spec.group');
    expect((await user.get(ClusterRole, `${crdNameOf('alpha')}-v1-edit`)).metadata.labels).to.include({
      'rbac.authorization.k8s.io/aggregate-to-edit': 'true',
    });
    expect(await user.names(ResourceSlice)).to.deep.equal(['operator-alpha']);

    const subscription = await user.installed('alpha', 'alpha.v1.1.0');
    expect(subscription.status.installPlanRef).to.include({ name: plan.metadata.name, uid: plan.metadata.uid });
    expect(argoHealth(subscription)).to.deep.equal(everywhere('Healthy'));
    expect(await cluster.kubectl(['get', 'csv', '-n', user.namespace])).to.match(
      /alpha.v1.1.0 +The alpha operator +1.1.0 +Succeeded/,
    );
  });

  it('holds the ClusterServiceVersion at Installing until the Deployment is available', async () => {
    weir.stuck.add('example.com/slow:1.0.0');
    const user = await tenant(cluster, [bundle('slow', '1.0.0')]);
    await user.subscribe('slow');
    await user.plan('slow', 'slow.v1.0.0', 'Complete');
    await eventually(async () => {
      const { status } = await user.get(ClusterServiceVersion, 'slow.v1.0.0');
      expect(status).to.include({ phase: 'Installing', reason: 'InstallWaiting' });
      expect(status.message).to.include('Deployment');
    });
    weir.stuck.clear();
    await user.installed('slow', 'slow.v1.0.0');
  });

  it('names an unknown catalog, package, channel or entry beside what exists, and installs once it is there', async () => {
    const user = await tenant(cluster, [bundle('beta', '1.0.0')]);
    await user.subscribe('bet');
    await user.subscribe('beta', { channel: 'fast' });
    await user.subscribe('gamma', { source: 'extra', startingCSV: 'gamma.v9.0.0' });

    expect(await user.raised('bet', 'ResolutionFailed', /no package bet;.*: beta\.$/)).to.include({
      reason: 'ConstraintsNotSatisfiable',
    });
    await user.raised('beta', 'ResolutionFailed', /no channel fast;.*: stable\.$/);
    const missing = await user.raised('gamma', 'CatalogSourcesUnhealthy', /\/extra is missing.*\/catalog\.$/);
    expect(missing.reason).to.equal('UnhealthyCatalogSourceFound');
    for (const name of ['bet', 'beta', 'gamma'])
      expect(argoHealth(await user.subscription(name))).to.deep.equal(everywhere('Degraded'));
    expect(await user.names(InstallPlan)).to.deep.equal([]);

    await user.publish([bundle('gamma', '1.0.0')], 'extra');
    await user.raised('gamma', 'ResolutionFailed', /gamma.v9.0.0 is not offered.*: gamma.v1.0.0\.$/);
    await user.publish([bundle('beta', '1.0.0', { channels: ['stable', 'fast'] })]);
    expect((await user.installed('beta', 'beta.v1.0.0')).status.conditions).to.have.length(1);
  });

  it('applies the rest when the server refuses one manifest, and heals when the bundle is published again', async () => {
    const withKey = (key) => [bundle('delta', '1.0.0', { objects: [configMap('settings', { [key]: '1' })] })];
    const user = await tenant(cluster, withKey('not a key'));
    await user.subscribe('delta');

    const failure = await user.raised('delta', 'InstallPlanFailed', /ConfigMap .*settings.*not a key/);
    expect(failure.reason).to.equal('InstallComponentFailed');
    expect(argoHealth(await user.subscription('delta'))).to.deep.equal(everywhere('Degraded'));
    await user.plan('delta', 'delta.v1.0.0', 'Failed');
    await eventually(async () => {
      const errors = (await user.get(ResourceSlice, 'operator-delta')).status.resources.filter(
        (entry) => entry.reconciliationError,
      );
      expect(errors).to.have.length(1);
      expect(await user.names(Deployment)).to.deep.equal(['delta']);
      expect((await user.get(ClusterServiceVersion, 'delta.v1.0.0')).status.phase).to.equal('Failed');
    });

    await user.publish(withKey('key'));
    await user.installed('delta', 'delta.v1.0.0');
    await user.plan('delta', 'delta.v1.0.0', 'Complete');
    expect((await user.get(ConfigMap, 'settings')).data).to.deep.equal({ key: '1' });
  });

  describeWithData('real operators', () => {
    const observed = (name) => JSON.parse(readFileSync(dataPath('olm/observed', `${name}.json`), 'utf8'));
    const fieldsOf = (data) => Object.keys(data).sort();
    const untimed = ({ lastTransitionTime, lastUpdateTime, ...rest }) => rest;

    it("installs cockroachdb, with statuses that read like OLM's", async () => {
      const user = await tenant(cluster, [dataPath('olm/bundles/cockroachdb')]);
      await user.group({ targetNamespaces: [user.namespace] });
      await user.subscribe('cockroachdb', { channel: 'stable-v6.x', installPlanApproval: 'Automatic' });
      const { status } = await user.installed('cockroachdb', 'cockroachdb.v6.0.0');

      const theirs = observed('automatic-subscription').status;
      expect(fieldsOf(status)).to.deep.equal(fieldsOf(theirs));
      for (const field of ['installPlanRef', 'installplan'])
        expect(fieldsOf(status[field])).to.deep.equal(fieldsOf(theirs[field]));
      expect(status.conditions.map(untimed)).to.deep.equal(theirs.conditions.map(untimed));

      const [plan, theirPlan] = [
        await user.plan('cockroachdb', 'cockroachdb.v6.0.0', 'Complete'),
        observed('automatic-installplan'),
      ];
      expect(plan.spec).to.deep.equal(theirPlan.spec);
      expect(fieldsOf(plan.status)).to.deep.equal(fieldsOf(theirPlan.status));
      expect(plan.status.conditions.map(untimed)).to.deep.equal(theirPlan.status.conditions.map(untimed));
      const steps = ({ status }) => status.plan.map((step) => `${step.resource.kind} ${step.status}`);
      expect(steps(plan)).to.include.members(steps(theirPlan));

      const csv = await user.get(ClusterServiceVersion, 'cockroachdb.v6.0.0');
      const { phase, reason, message } = observed('automatic-csv-status').status;
      expect(csv.status).to.include({ phase, reason, message });
      expect(csv.metadata.annotations).to.include({
        'olm.operatorGroup': 'group',
        'olm.targetNamespaces': user.namespace,
      });
      expect(csv.metadata.labels).to.have.property(`operators.coreos.com/cockroachdb.${user.namespace}`, '');
      expect(JSON.parse(csv.metadata.annotations['alm-examples'])[0].kind).to.equal('Cockroachdb');
      expect((await user.names(Role)).filter((name) => !name.endsWith('-operator-condition'))).to.have.length(1);
    });

    it("waits for approval, with statuses that read like OLM's", async () => {
      const user = await tenant(cluster, [dataPath('olm/bundles/cockroachdb')]);
      await user.subscribe('cockroachdb', {
        channel: 'stable-5.x',
        installPlanApproval: 'Manual',
        startingCSV: 'cockroachdb.v5.0.3',
      });
      const plan = await user.plan('cockroachdb', 'cockroachdb.v5.0.3', 'RequiresApproval');
      const [{ status }, theirs] = [await user.subscription('cockroachdb'), observed('manual-subscription').status];
      const summary = ({ conditions }) => conditions.map(({ type, status, reason }) => [type, status, reason]);
      expect(fieldsOf(status)).to.deep.equal(fieldsOf(theirs));
      expect([status.state, summary(status)]).to.deep.equal([theirs.state, summary(theirs)]);
      expect(plan.spec).to.deep.equal(observed('manual-installplan').spec);
    });

    it('installs percona-server-mongodb-operator, whose CRD nearly fills a slice', async () => {
      const user = await tenant(cluster, [dataPath('olm/bundles/percona-server-mongodb-operator')]);
      await user.subscribe('percona-server-mongodb-operator');
      await user.installed('percona-server-mongodb-operator', 'percona-server-mongodb-operator.v1.23.0');
      const [deployment] = await user.list(Deployment);
      expect(deployment.spec.template.metadata.annotations['olm.targetNamespaces']).to.equal(user.namespace);
    });

    it('installs ecr-secret-operator from what its catalog inlines, when its image cannot be pulled', async () => {
      const user = await tenant(cluster, [dataPath('olm/catalogs/fbc-inline/ecr-secret-operator')]);
      await user.subscribe('ecr-secret-operator');
      await user.installed('ecr-secret-operator', 'ecr-secret-operator.v0.5.0');
      expect(await user.names(Deployment)).to.have.length(1);
    });
  });
});
