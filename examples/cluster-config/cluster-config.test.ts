import assert from 'node:assert/strict';
import { test } from 'node:test';
import type { Rendering } from 'kube-weir/controllers';
import { Recorder } from 'kube-weir/testing';
import { clusterConfig } from './cluster-config.js';

const objectsWith = (env: object[]): Rendering['objects'] => [
  {
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name: 'db' },
    spec: { template: { spec: { containers: [{ name: 'manager', env }] } } },
  },
  { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'db' } },
];
const shipped = [
  { name: 'REGION', value: 'unknown' },
  { name: 'LOG_LEVEL', value: 'info' },
];

async function transformed(clusterLabels: Rendering['clusterLabels']) {
  const transform = clusterConfig();
  const next = transform.to(new Recorder<Rendering>());
  const operator = { subscription: undefined, namespace: 'operators', package: 'db', version: '1.0.0' };
  await transform.notify({ ...operator, cluster: 'east', clusterLabels, objects: objectsWith(shipped) });
  return next.events[0]?.objects;
}

test("sets a variable for each label with the prefix, in place of the bundle's", async () => {
  assert.deepEqual(
    await transformed({ 'env.example.com/REGION': 'eu', tier: 'canary' }),
    objectsWith([shipped[1]!, { name: 'REGION', value: 'eu' }]),
  );
});

test('changes nothing on a cluster with no such label, or with no profile', async () => {
  for (const labels of [{ tier: 'canary' }, undefined])
    assert.deepEqual(await transformed(labels), objectsWith(shipped));
});
