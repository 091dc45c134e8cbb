import { expect } from 'chai';
import { dirname, join } from 'node:path';
import { CustomResourceDefinition, Deployment, Role, ServiceAccount } from '../../src/index.js';
import { ClusterServiceVersion, Subscription } from '../../src/types/olm/index.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { startController } from '../olm/support/weir.js';
import { eventually, root, run, useCluster } from '../support/index.js';
import { subscribeToGreeter } from './greeter.js';

describe('removing Weir', function () {
  this.timeout(180_000);
  const cluster = useCluster();
  let manager, namespace, installed;

  const kustomize = (verb, folder, ...flags) => cluster.kubectl([verb, '-k', join(root, folder), ...flags]);
  const crds = async () => (await cluster.client.list(CustomResourceDefinition)).map(({ spec }) => spec.names.kind);

  async function operatorObjects() {
    const lists = await Promise.all(
      [Deployment, Role, ServiceAccount].map((kind) => cluster.client.list(kind, { namespace })),
    );
    return lists.flat().map(({ kind, metadata }) => [kind, metadata.uid, metadata.deletionTimestamp]);
  }

  async function releaseFinalizers() {
    const { env, kubectlPath } = cluster.plane;
    const PATH = `${dirname(kubectlPath)}:${process.env.PATH}`;
    const { code, output } = await run(join(root, 'deploy/release-finalizers.sh'), [], { env: { ...env, PATH } });
    expect(code, output).to.equal(0);
  }

  beforeEach(async () => {
    await cluster.reset();
    await kustomize('apply', 'deploy', '--server-side');
    manager = await startController(await cluster.plane.kubeconfigFor('weir-system', 'weir'));
    cluster.plane.rollOutDeployments();
    const user = await subscribeToGreeter(cluster);
    await user.annotate('greeter-operator', { 'weir.dev/uninstall-on-delete': 'true' });
    await user.untilInstalled();
    namespace = user.namespace;
    installed = await operatorObjects();
    expect(installed.map(([kind]) => kind)).to.include.members(['Deployment', 'Role', 'ServiceAccount']);
  });

  afterEach('the operator is still there', async () => {
    await manager.stop();
    await cluster.plane.stopHelpers();
    expect(await operatorObjects()).to.deep.equal(installed);
  });

  // Nothing here finishes the deletion of a namespace, so the steps that delete weir-system do not wait.

  it('CRDs first leaves nothing stuck', async () => {
    await kustomize('delete', 'deploy/crds', '--timeout=90s');
    await kustomize('delete', 'deploy/controller', '--wait=false');
    expect(await crds()).to.deep.equal(['Greeting']);
  });

  it('all at once deletes no operator, and the script frees whatever is stuck', async () => {
    await kustomize('delete', 'deploy', '--wait=false');
    await manager.stop();
    await releaseFinalizers();
    await eventually(async () => expect(await crds()).to.deep.equal(['Greeting']), { timeout: 90_000 });
  });

  it("with the CRDs kept, the script takes off Weir's finalizers and no others", async () => {
    await kustomize('delete', 'deploy/controller', '--wait=false');
    await manager.stop();
    const [{ metadata }] = await cluster.client.list(ResourceSlice);
    const finalizers = [...metadata.finalizers, 'example.com/other', 'weir.dev/fleet'];
    await cluster.client.patch(ResourceSlice, metadata, { metadata: { finalizers } });

    await releaseFinalizers();
    const lists = await Promise.all(
      [ResourceSlice, Subscription, ClusterServiceVersion].map((kind) => cluster.client.list(kind)),
    );
    expect(lists.flat().map((object) => object.metadata.finalizers)).to.deep.equal([
      ['example.com/other'],
      undefined,
      undefined,
    ]);
  });
});
