import { expect } from 'chai';
import { z } from 'zod';
import { defineKind } from '../../src/types/custom-kind.js';
import { eventually, run, useCluster, useControllerManager } from '../support/index.js';

const Gadget = defineKind({ group: 'example.com', version: 'v1', kind: 'Gadget', spec: z.object({}) });

describe('The controller manager', () => {
  const cluster = useCluster([Gadget]);
  useControllerManager(cluster, { controllers: ['deployment', '-clusterrole-aggregation'] });

  const names = (kind, namespace) => cluster.kubectl(['get', kind, '-n', namespace, '-o', 'name']);
  const commandLines = async () => {
    const { stdout } = await run('ps', ['-A', '-ww', '-o', 'args=']);
    return stdout.split('\n').filter((line) => line.includes(`--kubeconfig=${cluster.kubeconfig} --controllers`));
  };

  it('collects what a deleted custom resource owned', async () => {
    const namespace = await cluster.namespace();
    const owner = { apiVersion: 'example.com/v1', kind: 'Gadget' };
    const { metadata } = await cluster.client.create({ ...owner, metadata: { namespace, name: 'a' }, spec: {} });
    const ownerReferences = [{ ...owner, name: 'a', uid: metadata.uid }];
    for (const more of [{ name: 'owned', ownerReferences }, { name: 'free' }])
      await cluster.client.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, ...more } });
    await cluster.kubectl(['delete', 'gadget', 'a', '-n', namespace]);
    await eventually(async () => expect(await names('configmaps', namespace)).to.equal('configmap/free\n'));
  });

  it('finishes the deletion of a namespace', async () => {
    const namespace = await cluster.namespace();
    await cluster.kubectl(['create', 'configmap', 'a', '-n', namespace]);
    await cluster.kubectl(['delete', 'namespace', namespace, '--timeout=45s']);
    expect(await names('namespaces', 'default')).not.to.include(namespace);
  });

  it('runs a controller that is named, and not one that is turned off', async () => {
    const namespace = await cluster.namespace();
    await cluster.kubectl(['create', 'deployment', 'web', '--image=web', '-n', namespace]);
    await eventually(async () => expect(await names('replicasets', namespace)).to.match(/^replicaset.apps\/web-/));
    expect((await commandLines()).join()).not.to.match(/[=,]clusterrole-aggregation/);
  });

  it('says which controller it does not know', async () => {
    expect(await cluster.plane.startControllerManager({ controllers: ['jbo'] }).catch(String)).to.match(
      /kube-controller-manager did not start[^]*jbo-controller\W+ is not in the list of known controllers/,
    );
  });

  it("stops with the control plane's other helpers", async () => {
    expect(await commandLines()).not.to.deep.equal([]);
    await cluster.plane.stopHelpers();
    await eventually(async () => expect(await commandLines()).to.deep.equal([]));
  });
});
