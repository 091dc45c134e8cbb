import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { packSet } from '../../src/slices/pack.js';
import { ControlPlane } from '../../src/testing/index.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { startWeir, temporaryFolder } from '../support/index.js';
import { cluster, eventually, namespaceNamed, serverDeployment } from './support/cluster.js';
import { loadBroker } from './support/images.js';
import { describeInPods } from './support/suite.js';

describeInPods('An agent in a pod', () => {
  const topics = {
    sourceEvents: 'sources/hub/clusters/+/sourceevents',
    agentEvents: 'sources/hub/clusters/+/agentevents',
  };
  let hub, controller, tunnel;

  before('start a broker in the cluster, and a hub outside it', async () => {
    const service = { selector: { app: 'broker' }, ports: [{ port: 1883 }] };
    await cluster.apply(serverDeployment('e2e', 'broker', 1883, { image: await loadBroker() }), {
      apiVersion: 'v1',
      kind: 'Service',
      metadata: { namespace: 'e2e', name: 'broker' },
      spec: service,
    });
    await cluster.rolledOut('e2e', 'broker');
    tunnel = await cluster.forward('e2e', 'broker', 1883);
    const config = join(temporaryFolder(), 'config.yaml');
    writeFileSync(config, JSON.stringify({ brokerHost: tunnel.address, topics }));
    hub = await ControlPlane.start({ crds: [ResourceSlice] });
    const flags = [`--kubeconfig=${hub.kubeconfig}`, '--controllers=slices,fleet', `--cloudevents-config=${config}`];
    controller = startWeir(['run', ...flags]);
  });

  after(async () => {
    await controller?.stop();
    await Promise.all([hub?.stop(), tunnel?.stop()]);
  });

  it('runs what the hub sends, reports it ready, and removes it', async () => {
    await cluster.kubectl('apply --server-side -k deploy/agent');
    const brokerHost = `${await cluster.kubectl('-n e2e get service broker -o jsonpath={.spec.clusterIP}')}:1883`;
    const config = join(temporaryFolder(), 'config.yaml');
    writeFileSync(config, JSON.stringify({ brokerHost, topics }));
    await cluster.kubectl(
      `-n weir-system create secret generic weir-agent --from-literal=cluster-name=east --from-file=${config}`,
    );
    await cluster.rolledOut('weir-system', 'weir');

    const web = serverDeployment('shop', 'web', 5000, {
      image: 'crane:e2e',
      args: ['registry', 'serve', '--address=:5000'],
    });
    const { head } = packSet([namespaceNamed('shop'), web], { name: 'shop', namespace: 'default', cluster: 'east' });
    await hub.client.apply(head);
    await hub.kubectl(['wait', '--for=condition=Ready', '--timeout=180s', 'resourceslices.eno.azure.io/shop']);
    expect((await cluster.pods('shop')).map(({ status }) => status.phase)).to.eql(['Running']);

    await hub.kubectl(['delete', '--timeout=180s', 'resourceslices.eno.azure.io/shop']);
    await eventually(async () => expect(await cluster.pods('shop')).to.eql([]));
  });
});
