import { expect } from 'chai';
import { ClusterServiceVersion, InstallPlan, Subscription } from '../../../src/types/olm/index.js';
import { readCatalog } from '../../../src/olm/catalog/paths.js';
import { argoHealth, everywhere } from '../../olm/support/argo.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { dataPath, describeWithData, useCluster } from '../../support/index.js';

describeWithData('Real operators, from their oldest version to their newest', () => {
  const cluster = useCluster('weir');
  useController(cluster);
  const folder = (pkg) => dataPath('olm/bundles', pkg);
  const versions = {
    cockroachdb: ['5.0.3', '5.0.4', '6.0.0'],
    'gitlab-operator-kubernetes': ['3.2.4', '3.3.0'],
    'kepler-operator': ['0.23.0', '0.24.0'],
    'kube-green': ['0.6.0', '0.7.0', '0.7.1'],
    'percona-server-mongodb-operator': ['1.23.0'],
    'rabbitmq-cluster-operator': ['2.22.1', '2.22.2', '2.22.3'],
    'rabbitmq-messaging-topology-operator': ['1.19.2', '1.19.3'],
  };

  for (const [pkg, all] of Object.entries(versions)) {
    it(pkg, async function () {
      this.timeout(180_000);
      const dependent = pkg === 'rabbitmq-messaging-topology-operator';
      const user = await tenant(cluster, [folder(pkg), ...(dependent ? [folder('rabbitmq-cluster-operator')] : [])]);
      const { bundles } = (await readCatalog([folder(pkg)])).catalog.packages.get(pkg)!;
      expect([...bundles.values()].map(({ version }) => version)).to.have.members(all);
      const [oldest, newest] = [all[0], all.at(-1)].map((version) => `${pkg}.v${version}`);

      await user.subscribe(pkg, { startingCSV: oldest });
      expect(argoHealth(await user.installed(pkg, newest))).to.deep.equal(everywhere('Healthy'));
      const hops = (await user.list(InstallPlan)).map(
        ({ spec, status }) => `${spec.clusterServiceVersionNames} ${status.phase}`,
      );
      expect(hops).to.include.members([`${oldest} Complete`, `${newest} Complete`]);
      if (!dependent) return;
      const [dependency] = (await user.names(Subscription)).filter((name) => name !== pkg);
      await user.installed(dependency, 'rabbitmq-cluster-operator.v2.22.3');
      expect(await user.names(ClusterServiceVersion)).to.have.length(2);
    });
  }
});
