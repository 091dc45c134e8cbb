import { expect } from 'chai';
import { createHash } from 'node:crypto';
import { Deployment, Secret } from '../../../src/index.js';
import { ClusterServiceVersion, Subscription } from '../../../src/types/olm/index.js';
import { assertMay, callWebhook, everything, idOf } from '../../controllers/subscriptions/takeover/support.js';
import { keepChecking, serveWebhooks, takenOver } from '../../controllers/subscriptions/takeover/support.js';
import { dataPath, eventually, runWeir, useControllerManager } from '../../support/index.js';
import { startController, tenant } from '../support/weir.js';
import { describeWithOlm } from './olm.js';

const patient = { timeout: 120_000 };

const operators = [
  {
    package: 'kube-green',
    // A binding that it ships names this namespace.
    namespace: 'operators',
    versions: ['0.6.0', '0.7.0', '0.7.1'],
    deployment: 'kube-green-controller-manager',
    sample: { apiVersion: 'kube-green.com/v1alpha1', kind: 'SleepInfo', spec: { weekdays: '*', sleepAt: '20:00' } },
    right: { group: 'kube-green.com', resource: 'sleepinfos', verb: 'list' },
  },
  {
    package: 'rabbitmq-cluster-operator',
    namespace: 'queues',
    targetNamespaces: ['default'],
    versions: ['2.22.1', '2.22.2', '2.22.3'],
    deployment: 'rabbitmq-cluster-operator',
    sample: { apiVersion: 'rabbitmq.com/v1beta1', kind: 'RabbitmqCluster', spec: {} },
    right: { group: 'rabbitmq.com', resource: 'rabbitmqclusters', verb: 'list' },
  },
];

describeWithOlm('Operators that Weir has installed, and returned to the real OLM', (cluster, olm) => {
  const collector = useControllerManager(cluster);
  const users = new Map();
  let baseline, uids;
  const weir = async (...args) => {
    const { code, output } = await runWeir([...args, '--kubeconfig', cluster.kubeconfig]);
    expect(code, output).to.equal(0);
    return output;
  };
  const each = (work) => Promise.all(operators.map((operator) => work(operator, users.get(operator))));
  const csvOf = (operator, at) => `${operator.package}.v${operator.versions[at]}`;
  const uidsNow = () => each(async ({ deployment }, user) => (await user.get(Deployment, deployment)).metadata.uid);
  const waitsAt = (at) =>
    each((operator, user) =>
      eventually(async () => {
        // If OLM resolves while an old version is still going, it fails, and tries again only after a change.
        const { conditions } = (await user.subscription(operator.package)).status;
        if (conditions?.some(({ type }) => type === 'ResolutionFailed'))
          await user.annotate(operator.package, { nudged: new Date().toISOString().slice(0, 19) });
        await user.installed(operator.package, csvOf(operator, at), 'UpgradePending');
        await user.plan(operator.package, csvOf(operator, at + 1), 'RequiresApproval');
      }, patient),
    );
  const approve = (at) => each((operator, user) => user.approve(operator.package, csvOf(operator, at)));

  /** OLM replaces a certificate at each upgrade, which the stand-in cannot follow. So `work` has none. */
  async function withoutFailedCalls(work) {
    const [servers, watchers] = [[], []];
    try {
      await each(async ({ namespace, deployment, sample, right }, user) => {
        const account = (await user.get(Deployment, deployment)).spec.template.spec.serviceAccountName;
        const lease = { namespace, group: 'coordination.k8s.io', resource: 'leases', verb: 'update' };
        const may = (what) => assertMay(cluster.client, `system:serviceaccount:${namespace}:${account}`, what);
        watchers.push(await keepChecking(() => Promise.all([{ ...right, namespace: 'default' }, lease].map(may))));
        servers.push(await serveWebhooks(cluster.client, namespace, deployment));
        const object = { ...sample, metadata: { namespace: 'default' } };
        watchers.push(await keepChecking(() => callWebhook(cluster.client, object)));
      });
      await work();
    } finally {
      const failures = (await Promise.all(watchers.map((stop) => stop()))).flatMap(({ failures }) => failures);
      for (const stop of servers) stop();
      expect([...new Set(failures)]).to.eql([]);
    }
  }

  /** OLM makes again the roles of a plan that it is still carrying out, even after an uninstall. */
  const settledAt = (at) =>
    each((operator, user) =>
      eventually(async () => {
        await user.installed(operator.package, csvOf(operator, at));
        await user.plan(operator.package, csvOf(operator, at), 'Complete');
      }, patient),
    );

  /** Until OLM has put its own hash on each Deployment, and then finds the operator healthy. */
  const resumedAt = (at) =>
    each((operator, user) =>
      eventually(async () => {
        const [deployment, secret] = await Promise.all([
          user.get(Deployment, operator.deployment),
          user.get(Secret, `${operator.deployment}-service-cert`),
        ]);
        expect(deployment.metadata.labels).to.have.property('olm.deployment-spec-hash');
        expect(secret.metadata.ownerReferences.map(({ name }) => name)).to.eql([csvOf(operator, at)]);
        expect(deployment.spec.template.metadata.annotations.olmcahash).to.equal(
          createHash('sha256').update(secret.data.olmCAKey, 'base64').digest('hex'),
        );
      }, patient),
    ).then(() => (at < 2 ? waitsAt(at) : settledAt(at)));

  before(async () => {
    cluster.plane.rollOutDeployments();
    await olm.publish(operators.map((operator) => dataPath('olm/bundles', operator.package)));
    for (const operator of operators) {
      await cluster.kubectl(['create', 'namespace', operator.namespace]);
      users.set(operator, await tenant(cluster, [], operator.namespace));
    }
    baseline = (await everything(cluster.client)).map(idOf);
    const controller = await startController(cluster.kubeconfig);
    await each(async (operator, user) => {
      await user.group({ targetNamespaces: operator.targetNamespaces });
      const fields = { sourceNamespace: 'olm', installPlanApproval: 'Manual', startingCSV: csvOf(operator, 0) };
      await user.subscribe(operator.package, fields);
    });
    await approve(0);
    await waitsAt(0).finally(() => controller.stop());
    await collector.restart();
    uids = await uidsNow();
  });

  it('are resumed by OLM with no right or call lost, and upgraded by it', async () => {
    await withoutFailedCalls(async () => {
      await weir('return-to-olm');
      await olm.start();
      await resumedAt(0);
    });
    await approve(1);
    await resumedAt(1);
    expect(await uidsNow()).to.eql(uids);
  });

  it('can be taken over once more, as weir migrate foretells, and returned once more', async () => {
    const report = await weir('migrate');
    expect(report.match(/: taken over, .*\n {2}Restarts {2}nothing/g), report).to.have.length(operators.length);
    expect(report).to.include('ClusterRole kube-green-manager-role is left from kube-green.v0.6.0');
    // Kubernetes makes an aggregated role again if one that feeds it goes just before it does.
    await cluster.kubectl(['delete', 'clusterrole', 'kube-green-manager-role']);
    await cluster.kubectl(['delete', 'clusterroles,clusterrolebindings', '-l', 'olm.owner=kube-green.v0.6.0']);

    await withoutFailedCalls(async () => {
      await olm.stop();
      const controller = await startController(cluster.kubeconfig);
      await takenOver(cluster.client, 90_000);
      await waitsAt(1).finally(() => controller.stop());
      await weir('return-to-olm');
      await olm.start();
      await resumedAt(1);
    });
    await approve(2);
    await resumedAt(2);
    expect(await uidsNow()).to.eql(uids);
  });

  it('leave only what OLM always leaves when it uninstalls them', async () => {
    await each((operator, user) => user.delete(Subscription, operator.package));
    const isAlwaysLeft = /^(CustomResourceDefinition|Operator) |-(admin|edit|view|crdview|auth-reader)$|\/default$/;
    await eventually(async () => {
      // OLM makes a ClusterServiceVersion again if it is still acting on the Subscription.
      await each((operator, user) => user.delete(ClusterServiceVersion, csvOf(operator, 2)));
      const added = (await everything(cluster.client)).map(idOf).filter((id) => !baseline.includes(id));
      const left = added.filter((id) => !isAlwaysLeft.test(id));
      expect(left).to.have.members(['Deployment olm/olm-operator', 'ClusterRole /kube-green-metrics-reader']);
    }, patient);
  });
});
