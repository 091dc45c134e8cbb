import { expect } from 'chai';
import { cpSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Deployment } from '../../src/types/builtin.js';
import { subscribeToGreeter } from '../deploy/greeter.js';
import { crane, eventually, root, temporaryFolder, useCluster, usePrograms } from '../support/index.js';
import { describePackaging, freshCheckout, packed, shell } from './checkout.js';
import { bubblewrap, startPod, thisNode, unpackedImage } from './image.js';

describePackaging('the images', () => {
  const cluster = useCluster();
  const programs = usePrograms(bubblewrap);
  const tools = usePrograms(crane);
  let pod;

  afterEach(() => pod?.stop('SIGKILL'));

  async function deploy(project, name) {
    const image = await unpackedImage(tools.crane, project);
    await cluster.kubectl(['apply', '--server-side', '-k', join(project, 'deploy')]);
    pod = await startPod(programs.bwrap, image, await cluster.client.get(Deployment, name), cluster.plane);
    await pod.waitFor(/Leading/);
    await eventually(async () => expect(await (await fetch(`${pod.probes}/readyz`)).text()).to.equal('ok\n'));
    cluster.plane.rollOutDeployments();
  }

  it("installs an operator, as Weir's Deployment would run it", async () => {
    await deploy(freshCheckout(), { namespace: 'weir-system', name: 'weir' });
    await (await subscribeToGreeter(cluster)).untilInstalled();
    expect(await (await fetch(`${pod.metrics}/metrics`)).text()).to.include(
      'leader_election_master_status{name="weir"} 1',
    );
  });

  it('are the same, byte for byte, from another checkout with another umask', async () => {
    const archives = [];
    for (const umask of ['022', '077']) {
      const checkout = freshCheckout();
      const said = await shell(`umask ${umask} && npm run --silent image -- --node '${thisNode}'`, checkout);
      expect(said).to.match(/^weir.tar holds docker.io\/library\/weir:0.1.0\. .*sha256:\w{64}/);
      archives.push(readFileSync(join(checkout, 'weir.tar')));
    }
    expect(archives[0].equals(archives[1])).to.equal(true);
  });

  it('builds, tests and runs a copy of the example operator', async () => {
    const project = temporaryFolder();
    cpSync(join(root, 'examples/widget-operator'), project, { recursive: true });
    cpSync(await packed(), join(project, basename(await packed())));
    expect(await shell('npm install --no-audit --no-fund && npm test', project)).to.match(/pass 2\b/);
    await shell(`npm run manifests && diff -r deploy ${root}/examples/widget-operator/deploy`, project);

    await deploy(project, { namespace: 'widget-operator', name: 'widget-operator' });
    await cluster.kubectl(['apply', '-f', join(project, 'widget.yaml')]);
    await cluster.kubectl(['wait', '--for=condition=Ready', 'widget/blue']);
  });
});
