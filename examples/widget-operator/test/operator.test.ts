import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Deployment, findCondition, Manager } from 'kube-weir';
import { ControlPlane, eventually, RecordingClient, VirtualTime } from 'kube-weir/testing';
import { program, setup, Widget } from '../src/operator.js';

const metadata = { namespace: 'default', name: 'blue' };
const spec = { image: 'registry.example.com/blue:1', replicas: 2 };
const blue = { apiVersion: Widget.apiVersion, kind: Widget.kind, metadata, spec };

test('with no cluster: a Widget gets a Deployment, and then its status', async (t) => {
  const scheduler = new VirtualTime();
  const client = new RecordingClient([blue], { scheduler });
  const manager = new Manager({ client, scheduler, log: 'warn' });
  t.after(() => manager.stop());
  setup(manager);
  await manager.start();
  await scheduler.advance();

  const writes = client.recorded.map(({ verb, kind, key }) => `${verb} ${kind} ${key}`);
  assert.deepEqual(writes, ['apply Deployment default/blue', 'setStatus Widget default/blue']);
});

test('on an API server: a Widget is ready once its Deployment has rolled out', async (t) => {
  const plane = await ControlPlane.start();
  t.after(() => plane.stop());
  await plane.run(program);

  const ready = async () =>
    findCondition((await plane.client.get(Widget, metadata))?.status?.conditions, 'Ready')?.status;
  await plane.client.create(blue);
  await eventually(async () => assert.equal(await ready(), 'False'));
  assert.equal((await plane.client.get(Deployment, metadata))?.spec?.replicas, 2);

  plane.rollOutDeployments();
  await eventually(async () => assert.equal(await ready(), 'True'));
});
