import assert from 'node:assert/strict';
import { test } from 'node:test';
import { done, holdOf } from 'kube-weir';
import type { Hop } from 'kube-weir/controllers';
import { Recorder } from 'kube-weir/testing';
import { ChangeFreeze } from './change-freeze.js';

const upgrade: Hop = {
  subscription: {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'Subscription',
    metadata: { name: 'db', namespace: 'operators' },
    spec: { name: 'db', source: 'catalog', sourceNamespace: 'olm' },
  },
  cluster: undefined,
  from: { name: 'db.v1.0.0', version: '1.0.0' },
  to: { name: 'db.v1.1.0', version: '1.1.0' },
  objects: [],
};

async function ask(date: string, hop: Hop) {
  const gate = new ChangeFreeze(() => Date.parse(date));
  const next = gate.to(new Recorder());
  return { outcome: await gate.notify(hop), passed: next.events };
}

test('holds an upgrade from the first day of the freeze to the last', async () => {
  for (const date of ['2030-12-20T00:00Z', '2031-01-01T23:59Z']) {
    const { outcome, passed } = await ask(date, upgrade);
    assert.deepEqual([holdOf(outcome)?.reason, passed], ['ChangeFreeze', []]);
  }
});

test('passes an upgrade on other days, and a first install on any day', async () => {
  for (const date of ['2030-12-19T23:59Z', '2031-01-02T00:00Z'])
    assert.deepEqual(await ask(date, upgrade), { outcome: done, passed: [upgrade] });
  const install = { ...upgrade, from: undefined };
  assert.deepEqual(await ask('2030-12-24', install), { outcome: done, passed: [install] });
});
