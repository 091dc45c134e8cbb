import assert from 'node:assert/strict';
import { test } from 'node:test';
import { done, requeueAfter } from 'kube-weir';
import { Recorder, VirtualTime } from 'kube-weir/testing';
import { CircuitBreaker } from './circuit-breaker.js';

test('opens after two errors, and closes a minute later', async () => {
  const time = new VirtualTime();
  const breaker = new CircuitBreaker<string>(2, 60_000, time);
  const cloud = breaker.to(new Recorder({ script: [new Error('down'), new Error('down')] }));
  for (const key of ['a', 'b']) await breaker.notify(key);
  assert.deepEqual(await breaker.notify('c'), requeueAfter(60_000));
  await time.advance(60_000);
  assert.deepEqual(await breaker.notify('c'), done);
  assert.deepEqual(cloud.events, ['a', 'b', 'c']);
});
