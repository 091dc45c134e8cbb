import { expect } from 'chai';
import { Deployment } from '../../../../src/index.js';
import { ClusterServiceVersion } from '../../../../src/types/olm/index.js';
import { apiOf, catalogFile, chain, validatingWebhook } from '../../../olm/support/bundles.js';
import { tenant } from '../../../olm/support/weir.js';
import { eventually, freePort, useCluster, useControllerManager } from '../../../support/index.js';
import { Installation, showLogsOnFailure } from '../../../upgrade/installation.js';
import { current, useFirstRelease } from '../../../upgrade/releases.js';
import { installAsOlm } from './left-by-olm.js';
import { callWebhook, everything, serveWebhooks, stillOlms, takenOver } from './support.js';

describe('Operators that the first release took over from OLM, after an upgrade', function () {
  this.timeout(180_000);
  const first = useFirstRelease();
  const cluster = useCluster('weir');
  useControllerManager(cluster);
  /** The version that it has each at. OLM had installed 1.0.0, which has a sidecar. */
  const versions = { adopted: '1.0.0', upgraded: '2.0.0' };
  const sidecar = { pod: { containers: ['manager', 'proxy'].map((name) => ({ name, image: 'example.com/a' })) } };
  let weir: Installation, user;
  const containersOf = async (pkg) =>
    (await user.get(Deployment, pkg)).spec.template.spec.containers.map(({ name }) => name);

  before('let it adopt two, and upgrade one of them', async () => {
    cluster.plane.rollOutDeployments();
    user = await tenant(cluster);
    const catalog = [];
    for (const [pkg, version] of Object.entries(versions)) {
      const webhooks = [validatingWebhook(pkg, { containerPort: await freePort() })];
      const optionsOf = (each) => ({ crd: ['v1'], webhooks, ...(each === '1.0.0' && sidecar) });
      const bundles = chain(pkg, [...new Set(['1.0.0', version])], optionsOf);
      await installAsOlm(cluster, user, bundles[0]);
      catalog.push(...bundles);
    }
    weir = new Installation(cluster.plane, user.namespace, ['run']);
    await weir.install(first);
    await weir.applyOutput(['catalog', catalogFile(catalog), '--name', 'catalog']);
    for (const [pkg, version] of Object.entries(versions)) {
      await eventually(async () => 'weir.dev/set' in (await user.get(Deployment, pkg)).metadata.labels);
      await user.installed(pkg, `${pkg}.v${version}`);
    }
    await weir.idle();
    const webhooks = (await stillOlms(cluster.client)).filter((id) => id.startsWith('Validating'));
    expect([webhooks.length, await containersOf('upgraded')]).to.deep.equal([2, ['manager', 'proxy']]);
    await weir.install(current);
  });
  after(() => weir?.stop());
  showLogsOnFailure(() => [weir]);

  it("have nothing of OLM's left, and no CSV as an owner", async () => {
    await takenOver(cluster.client);
    const owners = (await everything(cluster.client)).flatMap(({ metadata }) => metadata.ownerReferences ?? []);
    expect(owners.filter(({ kind }) => kind === ClusterServiceVersion.kind)).to.deep.equal([]);
  });

  it('lose the sidecar that their version has dropped', () =>
    eventually(async () => {
      expect(await containersOf('adopted')).to.deep.equal(['manager', 'proxy']);
      expect(await containersOf('upgraded')).to.deep.equal(['manager']);
    }));

  for (const pkg of Object.keys(versions)) {
    it(`have only trusted webhooks, if ${pkg}`, async () => {
      const stop = await serveWebhooks(cluster.client, user.namespace, pkg);
      const thing = { apiVersion: `${apiOf(pkg).group}/v1`, kind: 'Thing', metadata: { namespace: user.namespace } };
      await eventually(() => callWebhook(cluster.client, thing)).finally(stop);
    });
  }
});
