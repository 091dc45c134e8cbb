import { expect } from 'chai';
import { existsSync } from 'node:fs';
import { z } from 'zod';
import { ControlPlane } from '../../src/testing/control-plane.js';
import { ConfigMap } from '../../src/types/builtin.js';
import { defineKind } from '../../src/types/custom-kind.js';
import { eventually, fromSource, run, start, useCluster } from '../support/index.js';

const Gadget = defineKind({ group: 'example.com', version: 'v1', kind: 'Gadget', spec: z.object({ size: z.int() }) });
const gadget = { apiVersion: 'example.com/v1', kind: 'Gadget', metadata: { name: 'a' }, spec: { size: 1 } };
const failure = (promise) => promise.then(() => 'no failure', String);

describe('ControlPlane', () => {
  const cluster = useCluster([Gadget]);

  it('serves the CRDs it was given, with their validation', async () => {
    const namespace = await cluster.namespace();
    await cluster.kubectl(['create', '-n', namespace, '-f', '-'], gadget);
    expect(await cluster.kubectl(['get', 'gadgets', '-n', namespace, '-o', 'name'])).to.equal('gadget.example.com/a\n');
    const bad = { ...gadget, metadata: { name: 'b' }, spec: { size: 'big' } };
    expect(await failure(cluster.kubectl(['create', '-f', '-'], bad))).to.include('spec.size');
  });

  it('gives Services loopback addresses', async () => {
    const args = ['create', 'service', 'clusterip', 'web', '--tcp=80', '-o', 'jsonpath={.spec.clusterIP}'];
    expect(await cluster.kubectl(args)).to.match(/^127\.77\./);
  });

  it("holds a ServiceAccount's kubeconfig to that account's rights", async () => {
    const namespace = await cluster.namespace();
    await cluster.kubectl(['create', 'serviceaccount', 'reader', '-n', namespace]);
    const kubeconfig = await cluster.plane.kubeconfigFor(namespace, 'reader');
    expect(await failure(cluster.kubectl(['--kubeconfig', kubeconfig, 'get', 'secrets']))).to.include(
      `"system:serviceaccount:${namespace}:reader" cannot list resource "secrets" in API group "" in the namespace "${namespace}"`,
    );
  });

  it('goes back to a checkpoint, past finalizers', async () => {
    const namespace = await cluster.namespace();
    const kubectl = (...args) => cluster.kubectl(['-n', namespace, ...args]);
    await kubectl('create', 'configmap', 'edited', '--from-literal=value=before');
    await kubectl('create', 'configmap', 'deleted', '--from-literal=value=kept');
    const goBack = await cluster.plane.checkpoint();
    await kubectl('patch', 'configmap', 'edited', '-p', '{"data":{"value":"after"}}');
    await kubectl('delete', 'configmap', 'deleted');
    const held = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'held', finalizers: ['example.com/hold'] } };
    await cluster.kubectl(['create', '-n', namespace, '-f', '-'], held);

    await goBack();
    const { items } = JSON.parse(await kubectl('get', 'configmaps', '-o', 'json'));
    expect(items.map(({ metadata, data }) => [metadata.name, data.value])).to.deep.equal([
      ['deleted', 'kept'],
      ['edited', 'before'],
    ]);
  });

  it('makes and restores a checkpoint of more than etcd sends in one answer', async () => {
    const namespace = await cluster.namespace();
    const data = { text: 'x'.repeat(1_000_000) };
    const store = async (names) => {
      for (const name of names)
        await cluster.client.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name }, data });
    };
    await store('abcde');
    const goBack = await cluster.plane.checkpoint();
    await store('fg');
    await cluster.client.delete(ConfigMap, { namespace, name: 'e' });

    await goBack();
    const left = await cluster.client.list(ConfigMap, { namespace });
    expect(left.map(({ metadata }) => metadata.name).join('')).to.equal('abcde');
  });

  it('keeps its data and credentials across a restart, and forgets compacted history', async () => {
    const args = ['create', 'configmap', 'old', '-o', 'jsonpath={.metadata.resourceVersion}'];
    const version = await cluster.kubectl(args);
    await cluster.plane.compact();
    await cluster.plane.restartApiServer(async () => {
      expect(await failure(cluster.kubectl(['get', '--raw', '/version']))).to.include('refused');
    });
    expect(await cluster.kubectl(['get', 'configmap', 'old', '-o', 'name'])).to.equal('configmap/old\n');
    const past = `/api/v1/configmaps?resourceVersion=${version}&resourceVersionMatch=Exact`;
    expect(await failure(cluster.kubectl(['get', '--raw', past]))).to.include('too old');
  });

  it('says why the API server did not start', async () => {
    expect(await failure(ControlPlane.start({ apiServerArgs: ['--no-such-flag'] }))).to.match(
      /kube-apiserver did not start[^]*unknown flag: --no-such-flag/,
    );
  });

  it('leaves no process and no file when its owner is killed', async function () {
    this.timeout(180_000);
    const owner = start(process.execPath, fromSource('test/testing/fixtures/plane-owner.ts'));
    const [, folder] = await owner.waitFor(/^up in (.+)$/m);
    const processes = async () => {
      const { stdout } = await run('ps', ['-A', '-ww', '-o', 'args=']);
      return stdout.split('\n').filter((line) => line.includes(folder));
    };
    expect((await processes()).join())
      .to.include('kube-apiserver')
      .and.include('etcd');

    await owner.stop('SIGKILL');
    await eventually(async () => expect(await processes()).to.deep.equal([]));
    expect(existsSync(folder)).to.equal(false);
  });
});
