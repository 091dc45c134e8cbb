import { expect } from 'chai';
import { readFileSync, writeFileSync } from 'node:fs';
import { setTimeout } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { ClusterRole, ClusterRoleBinding, Deployment, Role, RoleBinding } from '../../../src/index.js';
import { ClusterServiceVersion } from '../../../src/types/olm/index.js';
import { eventually } from '../../support/index.js';
import { describeWithOlm } from '../real/olm.js';
import { crdOf } from '../support/bundles.js';
import { tenant } from '../support/weir.js';
import { installs, podOf, recordingFile, rightsOf } from './installs.js';

const [dependent, dependency] = ['rabbitmq-messaging-topology-operator', 'rabbitmq-cluster-operator'];

// It takes about ten minutes. With WEIR_TEST_RECORD set it renews the recording, and otherwise it checks it.
describeWithOlm('What the real OLM gives each bundle', (cluster, olm) => {
  async function observe(round) {
    const kinds = [ClusterRole, ClusterRoleBinding, Role, RoleBinding];
    const rbac = (await Promise.all(kinds.map((kind) => cluster.client.list(kind)))).flat();
    const found = {};
    for (const install of round) {
      const { id, namespace, bundle } = install;
      const { status } = await cluster.client.get(ClusterServiceVersion, { namespace, name: bundle.csv.metadata.name });
      expect(status?.phase, `${id}: ${status?.message}`).to.equal('Succeeded');
      const deployments = await Promise.all(
        bundle.csv.spec.install.spec.deployments.map(({ name }) => cluster.client.get(Deployment, { namespace, name })),
      );
      found[id] = { rights: rightsOf(install, rbac), pods: deployments.map(podOf) };
    }
    return found;
  }

  /** OLM copies roles to the targets after a CSV has succeeded, and nothing says when it has finished. */
  const settled = (round) =>
    eventually(
      async () => {
        const first = await observe(round);
        await setTimeout(10_000);
        return isDeepStrictEqual(first, await observe(round)) && first;
      },
      { timeout: 300_000 },
    );

  async function install(round, all) {
    const needed = round[0].pkg === dependent ? [all.findLast(({ pkg }) => pkg === dependency)] : [];
    cluster.plane.rollOutDeployments();
    await olm.start();
    await olm.publish([...round, ...needed].map(({ folder }) => folder));
    for (const { pkg, namespace, namespaces, targets, config } of round) {
      for (const name of Object.values<string>(namespaces))
        await cluster.client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
      // No controller manager runs to make this account, and OLM waits for it.
      await cluster.client.create({
        apiVersion: 'v1',
        kind: 'ServiceAccount',
        metadata: { name: 'default', namespace },
      });
      const user = await tenant(cluster, [], namespace);
      await user.group({ targetNamespaces: targets });
      await user.subscribe(pkg, { sourceNamespace: 'olm', config });
    }
  }

  it('is what the recording says', async function () {
    this.timeout(60 * 60_000);
    // OLM fails a plan that has an object of a kind that is not served.
    const monitors = crdOf('monitoring');
    monitors.metadata.name = 'servicemonitors.monitoring.coreos.com';
    Object.assign(monitors.spec, {
      group: 'monitoring.coreos.com',
      names: { kind: 'ServiceMonitor', plural: 'servicemonitors' },
    });
    await cluster.plane.installCrds([monitors]);
    const reset = await cluster.plane.checkpoint();
    const all = await installs();
    // Two providers of one API cannot watch the same namespace, so each round has an empty cluster.
    const roundOf = ({ pkg, index, mode }) => [pkg === dependent, index, mode].join();
    const found = {};
    for (const name of new Set(all.map(roundOf))) {
      const round = all.filter((each) => roundOf(each) === name);
      await install(round, all);
      Object.assign(found, await settled(round));
      await olm.stop();
      await cluster.plane.stopHelpers();
      await reset();
    }
    const lines = all.map(({ id }) => `  ${JSON.stringify(id)}: ${JSON.stringify(found[id])}`);
    if (process.env.WEIR_TEST_RECORD) writeFileSync(recordingFile, `{\n${lines.join(',\n')}\n}\n`);
    expect(found).to.eql(JSON.parse(readFileSync(recordingFile, 'utf8')));
  });
});
