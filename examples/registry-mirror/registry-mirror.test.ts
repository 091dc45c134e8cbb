import assert from 'node:assert/strict';
import { test } from 'node:test';
import { Recorder } from 'kube-weir/testing';
import { mirrored, registryMirror } from './registry-mirror.js';

const mirror = 'mirror.test:5000/cache';

test('replaces the registry, and only once', () => {
  const paths = {
    'quay.io/team/app:1': 'team/app:1',
    'localhost:5000/app@sha256:abc': 'app@sha256:abc',
    'team/app': 'team/app',
    'nginx:1.27': 'library/nginx:1.27',
  };
  for (const [image, path] of Object.entries(paths)) {
    assert.equal(mirrored(image, mirror), `${mirror}/${path}`);
    assert.equal(mirrored(`${mirror}/${path}`, mirror), `${mirror}/${path}`);
  }
});

test('rewrites containers, init containers and related images, and nothing else', async () => {
  const objectsFrom = (registry: string): object[] => {
    const env = [
      { name: 'RELATED_IMAGE_DB', value: `${registry}/db` },
      { name: 'RELATED_IMAGE_UI', valueFrom: { configMapKeyRef: { name: 'images', key: 'ui' } } },
      { name: 'HOMEPAGE', value: 'quay.io/about' },
    ];
    const pod = () => ({
      spec: { initContainers: [{ image: `${registry}/init` }], containers: [{ image: `${registry}/app`, env }] },
    });
    return [
      { kind: 'Pod', ...pod() },
      { kind: 'Deployment', spec: { template: pod() } },
      { kind: 'CronJob', spec: { jobTemplate: { spec: { template: pod() } } } },
      { kind: 'ConfigMap', data: { image: 'quay.io/app' } },
    ];
  };
  const transform = registryMirror(mirror);
  const next = transform.to(new Recorder());
  await transform.notify({ objects: objectsFrom('quay.io') });
  assert.deepEqual(next.events, [{ objects: objectsFrom(mirror) }]);
});
