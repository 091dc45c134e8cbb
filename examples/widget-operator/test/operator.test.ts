import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Deployment, findCondition, Manager } from 'kube-weir';
import { ControlPlane, eventually } from 'kube-weir/testing';
import { setup, Widget } from '../src/operator.js';

test('a Widget gets a Deployment, and is ready once that has rolled out', async (t) => {
  const plane = await ControlPlane.start({ crds: [Widget] });
  const manager = new Manager({ kubeconfig: plane.kubeconfig, log: 'warn' });
  t.after(() => manager.stop().then(() => plane.stop()));
  setup(manager);
  await manager.start();

  const name = { namespace: 'default', name: 'blue' };
  const ready = async () => findCondition((await plane.client.get(Widget, name))?.status?.conditions, 'Ready')?.status;
  const spec = { image: 'registry.example.com/blue:1', replicas: 2 };
  await plane.client.create({ apiVersion: Widget.apiVersion, kind: Widget.kind, metadata: name, spec });
  await eventually(async () => assert.equal(await ready(), 'False'));
  assert.equal((await plane.client.get(Deployment, name))?.spec?.replicas, 2);

  plane.rollOutDeployments();
  await eventually(async () => assert.equal(await ready(), 'True'));
});
