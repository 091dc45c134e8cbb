import { expect } from 'chai';
import { createTransport } from '../../../src/cloudevents/index.js';
import { Deployment, Pod } from '../../../src/index.js';
import { chain } from '../../olm/support/bundles.js';
import { startController, tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';
import { quickPace, useFleet } from '../fleet/harness.js';

async function createFailingPod(client, namespace, template) {
  const metadata = { ...template.metadata, namespace, name: 'app-new' };
  await client.create({ apiVersion: 'v1', kind: 'Pod', metadata, spec: template.spec });
  const state = { waiting: { reason: 'ImagePullBackOff', message: 'Back-off pulling image' } };
  const containerStatuses = [{ name: 'manager', image: 'app', imageID: '', ready: false, restartCount: 0, state }];
  await client.patch(Pod, metadata, { status: { containerStatuses } }, { subresource: 'status' });
}

describe('An upgrade whose pod cannot run', () => {
  const cluster = useCluster('weir');
  const controller = useController(cluster);

  it("has the pod's reason on its Subscription, until the pod has gone", async () => {
    controller.stuck.add('example.com/app:2.0.0');
    const user = await tenant(cluster, chain('app', ['1.0.0', '2.0.0']));
    await user.subscribe('app', { startingCSV: 'app.v1.0.0' });
    const { template } = await eventually(async () => {
      const { spec } = await user.get(Deployment, 'app');
      return spec.template.spec.containers[0].image.endsWith(':2.0.0') && spec;
    });

    await createFailingPod(cluster.client, user.namespace, template);
    expect(await user.raised('app', 'PodFailed')).to.include({
      reason: 'ImagePullBackOff',
      message: 'app.v2.0.0 cannot run. Pod app-new: ImagePullBackOff: Back-off pulling image',
    });

    await user.delete(Pod, 'app-new');
    await eventually(async () =>
      expect((await user.subscription('app')).status.conditions.map(({ type }) => type)).not.to.include('PodFailed'),
    );
  });
});

describe('An operator on a fleet whose pod cannot run', () => {
  const hub = useCluster('weir');
  const fleet = useFleet(hub);

  it("has the cluster and the pod's reason on its Subscription", async () => {
    const transport = await createTransport(fleet.broker.config());
    fleet.own(await startController(hub.kubeconfig, { namespace: fleet.namespace, transport, pace: quickPace }));
    await fleet.startAgent();
    const user = await tenant(hub, chain('app', ['1.0.0']), fleet.namespace);
    await user.subscribe('app', { annotations: { 'weir.dev/clusters': fleet.cluster } });
    const { client } = fleet.spoke;
    const { spec } = await eventually(
      async () => (await client.get(Deployment, { namespace: user.namespace, name: 'app' })) ?? false,
    );
    await createFailingPod(client, user.namespace, spec.template);
    expect(await user.raised('app', 'PodFailed')).to.include({
      reason: 'ImagePullBackOff',
      message: `On cluster ${fleet.cluster}: app.v1.0.0 cannot run. Pod app-new: ImagePullBackOff: Back-off pulling image`,
    });
  });
});
