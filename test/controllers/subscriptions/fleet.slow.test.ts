import { expect } from 'chai';
import { createTransport } from '../../../src/cloudevents/index.js';
import { CustomResourceDefinition, Deployment, Secret } from '../../../src/index.js';
import { clusterOf } from '../../../src/slices/set.js';
import { Subscription } from '../../../src/types/olm/index.js';
import { argoHealth, everywhere } from '../../olm/support/argo.js';
import { bundle, chain, conversionWebhook, crdNameOf } from '../../olm/support/bundles.js';
import { startController, tenant } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';
import { quickPace, useFleet } from '../fleet/harness.js';

describe('A Subscription with weir.dev/clusters', () => {
  const hub = useCluster('weir');
  const fleet = useFleet(hub);
  const there = (kind, name) => fleet.spoke.client.get(kind, { namespace: fleet.namespace, name });
  const imageThere = async (name) => (await there(Deployment, name))?.spec.template.spec.containers[0].image;

  async function start(bundles) {
    fleet.own(fleet.spoke.rollOutDeployments());
    const transport = await createTransport(fleet.broker.config());
    fleet.own(await startController(hub.kubeconfig, { namespace: fleet.namespace, transport, pace: quickPace }));
    await fleet.startAgent();
    return tenant(hub, bundles, fleet.namespace);
  }

  it('upgrades each cluster at its own pace, and names the one that is dead', async () => {
    const user = await start(chain('roam', ['1.0.0', '2.0.0', '3.0.0']));
    await user.subscribe('roam', {
      startingCSV: 'roam.v1.0.0',
      annotations: { 'weir.dev/clusters': `dead, ${fleet.cluster}` },
    });
    await eventually(async () => (await imageThere('roam')) === 'example.com/roam:3.0.0');
    await user.raised('roam', 'ClustersBehind', /^1 of 2 clusters are behind: dead \(roam.v1.0.0, ClusterSilent\)/);
    expect(await user.raised('roam', 'InstallPlanFailed', /^On cluster dead: /)).to.include({
      reason: 'ClusterSilent',
    });
    expect(argoHealth(await user.subscription('roam'))).to.deep.equal(everywhere('Degraded'));
    expect((await fleet.slices()).map(clusterOf)).to.have.members(['dead', fleet.cluster]);
    expect(await user.names(Deployment)).to.deep.equal([]);

    for (const slip of [' , ', `dead.${fleet.cluster}`]) {
      await user.annotate('roam', { 'weir.dev/clusters': slip });
      await user.raised('roam', 'ResolutionFailed', new RegExp(`"${slip}", which is not a list of cluster names`));
      expect((await fleet.slices()).map(({ metadata }) => metadata.deletionTimestamp)).to.deep.equal([
        undefined,
        undefined,
      ]);
    }

    await user.annotate('roam', { 'weir.dev/clusters': fleet.cluster });
    await eventually(
      async () => void expect(argoHealth(await user.subscription('roam'))).to.deep.equal(everywhere('Healthy')),
    );
    expect((await fleet.slices()).filter(({ metadata }) => metadata.deletionTimestamp).map(clusterOf)).to.deep.equal([
      'dead',
    ]);
  });

  it('moves from the hub to a cluster at the approved version, once the move is approved', async () => {
    fleet.own(hub.plane.rollOutDeployments());
    const user = await start(chain('mover', ['1.0.0', '2.0.0']));
    await user.subscribe('mover', { startingCSV: 'mover.v1.0.0', installPlanApproval: 'Manual' });
    await user.approve('mover', 'mover.v1.0.0');
    await user.plan('mover', 'mover.v2.0.0', 'RequiresApproval');

    await user.annotate('mover', { 'weir.dev/clusters': fleet.cluster });
    await user.approve('mover', 'mover.v1.0.0');
    await eventually(async () => (await imageThere('mover')) === 'example.com/mover:1.0.0');
    await user.gone(Deployment, 'mover');
    await user.approve('mover', 'mover.v2.0.0');
    await user.installed('mover', 'mover.v2.0.0');
    expect(await imageThere('mover')).to.equal('example.com/mover:2.0.0');
  });

  it("delivers a webhook's certificate, and turns conversion off before it uninstalls", async () => {
    const user = await start([
      bundle('far', '1.0.0', { crd: ['v1', 'v2'], modes: ['AllNamespaces'], webhooks: [conversionWebhook('far')] }),
    ]);
    await user.subscribe('far', {
      annotations: { 'weir.dev/clusters': fleet.cluster, 'weir.dev/uninstall-on-delete': 'true' },
    });
    await user.installed('far', 'far.v1.0.0');
    const conversion = async () => (await there(CustomResourceDefinition, crdNameOf('far'))).spec.conversion;
    const { data } = await user.get(Secret, `far-service-cert.${fleet.cluster}`);
    expect((await there(Secret, 'far-service-cert')).data).to.deep.equal(data);
    expect((await conversion()).webhook.clientConfig.caBundle).to.equal(data['ca.crt']);

    await user.delete(Subscription, 'far');
    await user.gone(Subscription, 'far');
    expect(await conversion()).to.deep.equal({ strategy: 'None' });
    expect([await there(Deployment, 'far'), await user.names(Secret)]).to.deep.equal([undefined, []]);
  });
});
