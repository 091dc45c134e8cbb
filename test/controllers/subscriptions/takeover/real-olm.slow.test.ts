import { expect } from 'chai';
import { Deployment } from '../../../../src/index.js';
import { ClusterServiceVersion, InstallPlan, Subscription } from '../../../../src/types/olm/index.js';
import { describeWithOlm } from '../../../olm/real/olm.js';
import { startController, tenant } from '../../../olm/support/weir.js';
import { dataPath, eventually, useControllerManager } from '../../../support/index.js';
import { assertMay, callWebhook, everything, idOf, keepChecking, serveWebhooks, takenOver } from './support.js';

const patient = { timeout: 180_000 };

const operators = [
  {
    package: 'kube-green',
    versions: ['0.6.0', '0.7.0', '0.7.1'],
    deployment: 'kube-green-controller-manager',
    sample: { apiVersion: 'kube-green.com/v1alpha1', kind: 'SleepInfo', spec: { weekdays: '*', sleepAt: '20:00' } },
    right: { group: 'kube-green.com', resource: 'sleepinfos', verb: 'list' },
  },
  {
    package: 'rabbitmq-cluster-operator',
    versions: ['2.22.1', '2.22.2', '2.22.3'],
    deployment: 'rabbitmq-cluster-operator',
    sample: { apiVersion: 'rabbitmq.com/v1beta1', kind: 'RabbitmqCluster', spec: {} },
    right: { group: 'rabbitmq.com', resource: 'rabbitmqclusters', verb: 'list' },
  },
  {
    package: 'rabbitmq-messaging-topology-operator',
    versions: ['1.19.2', '1.19.3'],
    deployment: 'messaging-topology-operator',
    sample: { apiVersion: 'rabbitmq.com/v1beta1', kind: 'Vhost', spec: { name: 'a', rabbitmqClusterReference: {} } },
    right: { group: 'rabbitmq.com', resource: 'vhosts', verb: 'list' },
  },
];

describeWithOlm('Operators that the real OLM has installed', (cluster, olm) => {
  const collector = useControllerManager(cluster);
  const stops = [];
  const watchers = [];
  let user, baseline, templates;
  const csvOf = (operator, at) => `${operator.package}.v${operator.versions.at(at)}`;
  const templatesNow = async () =>
    (await user.list(Deployment)).map(({ metadata, spec }) => [metadata.name, metadata.uid, spec.template]);

  before(async () => {
    cluster.plane.rollOutDeployments();
    await olm.start();
    await olm.publish(operators.map((each) => dataPath('olm/bundles', each.package)));
    // A binding that kube-green ships names this namespace.
    await cluster.kubectl(['create', 'namespace', 'operators']);
    user = await tenant(cluster, [], 'operators');
    baseline = (await everything(cluster.client)).map(idOf);
    await user.group({});
    const config = { env: [{ name: 'LOG_LEVEL', value: 'debug' }] };
    const subscribing = { sourceNamespace: 'olm', installPlanApproval: 'Manual', config };
    await Promise.all(
      operators.map((each) => user.subscribe(each.package, { ...subscribing, startingCSV: csvOf(each, 0) })),
    );
    await eventually(async () => {
      const firsts = operators.map((each) => csvOf(each, 0));
      for (const { metadata, spec } of await user.list(InstallPlan)) {
        if (!spec.approved && spec.clusterServiceVersionNames.every((name) => firsts.includes(name)))
          await user.patch(InstallPlan, metadata.name, { spec: { approved: true } });
      }
      const phases = (await user.list(ClusterServiceVersion)).map(
        ({ metadata, status }) => `${metadata.name} ${status?.phase}`,
      );
      expect(phases).to.deep.equal(firsts.map((name) => `${name} Succeeded`));
      const copies = await cluster.client.list(ClusterServiceVersion, { namespace: 'default' });
      expect(copies).to.have.length(operators.length);
      expect((await user.list(InstallPlan)).map(({ status }) => status?.phase)).to.not.include('Installing');
    }, patient);
    await collector.restart();

    const { namespace } = user;
    for (const { deployment, sample, right } of operators) {
      const account = (await user.get(Deployment, deployment)).spec.template.spec.serviceAccountName;
      const subject = `system:serviceaccount:${namespace}:${account}`;
      const lease = { namespace, group: 'coordination.k8s.io', resource: 'leases', verb: 'update' };
      watchers.push(
        await keepChecking(() => Promise.all([right, lease].map((each) => assertMay(cluster.client, subject, each)))),
      );
      stops.push(await serveWebhooks(cluster.client, namespace, deployment));
      watchers.push(await keepChecking(() => callWebhook(cluster.client, { ...sample, metadata: { namespace } })));
    }
    await olm.stop();
    templates = await templatesNow();
    const weir = await startController(cluster.kubeconfig);
    stops.push(() => weir.stop());
  });
  after(() => Promise.all([...watchers, ...stops].map((stop) => stop())));

  it('are taken over at their versions, with no approval and no restart', async () => {
    await takenOver(cluster.client, 90_000);
    for (const each of operators) await user.installed(each.package, csvOf(each, 0), 'UpgradePending');
    expect(await templatesNow()).to.deep.equal(templates);
  });

  it('are upgraded, and lose what only the old version had', async () => {
    const containers = async () =>
      (await user.get(Deployment, operators[0].deployment)).spec.template.spec.containers.map(({ name }) => name);
    expect(await containers()).to.have.members(['manager', 'kube-rbac-proxy']);
    for (const each of operators)
      await user.patch(Subscription, each.package, { spec: { installPlanApproval: 'Automatic' } });
    for (const each of operators) await eventually(() => user.installed(each.package, csvOf(each, -1)), patient);
    expect(await containers()).to.deep.equal(['manager']);
  });

  it('never lack a right or a trusted webhook meanwhile', async () => {
    for (const { calls, failures } of await Promise.all(watchers.map((stop) => stop()))) {
      expect(failures).to.deep.equal([]);
      expect(calls).to.be.above(0);
    }
  });

  it('leave nothing but their CRDs when they are uninstalled', async () => {
    for (const each of operators) {
      await user.delete(Subscription, each.package);
      await user.delete(ClusterServiceVersion, csvOf(each, -1));
    }
    await eventually(
      async () => {
        const left = (await everything(cluster.client)).filter(({ kind }) => kind !== 'CustomResourceDefinition');
        expect(left.map(idOf).filter((id) => !baseline.includes(id))).to.deep.equal([]);
      },
      { timeout: 60_000 },
    );
    for (const { sample } of operators)
      await cluster.client.create({ ...sample, metadata: { namespace: user.namespace, name: 'bad' } });
  });
});
