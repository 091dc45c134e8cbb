import { expect } from 'chai';
import { Subject } from 'rxjs';
import { ConfigMap, defineKind, keyOf, kind, requeueAfter, Secret, z } from '../../src/index.js';
import { eventually, useCluster } from '../support/index.js';
import { configMap, useManagers } from './support.js';

const fields = {
  group: 'test.example',
  version: 'v1',
  spec: z.object({ size: z.int().default(1) }),
  status: z.object({ runs: z.int() }),
};
const Widget = defineKind({ ...fields, kind: 'Widget' });
const Policy = defineKind({ ...fields, kind: 'Policy', scope: 'Cluster' });
const Event = kind({ group: '', version: 'v1', kind: 'Event' });

describe('the builder', () => {
  const cluster = useCluster([Widget, Policy]);
  const managerFor = useManagers(cluster);
  let namespace, manager, runs;
  beforeEach(async () => {
    namespace = await cluster.namespace();
    [manager, runs] = [managerFor({ namespace }), []];
  });
  const create = (name, of = Widget, labels = undefined) =>
    cluster.client.create({
      apiVersion: of.apiVersion,
      kind: of.kind,
      metadata: { namespace, name, labels },
      spec: {},
    });
  const record = ({ metadata }) => void runs.push(metadata.name);
  const ran = (...names) => eventually(() => expect(runs).to.deep.equal(names));

  it('makes the same graph as one wired by hand', () => {
    const plain = managerFor();
    plain.controller('widgets').for(Widget).owns(Secret).reconcile(record);
    expect(plain.graph.describe().edges.map(({ from, to }) => `${from} > ${to}`)).to.have.members([
      'Widget.test.example > widgets',
      'Secret > widgets',
      'widgets > widgets lookup',
      'widgets lookup > widgets reconciler',
    ]);
  });

  it('runs for a change of spec, and not for the echo of its status', async () => {
    manager
      .controller('widgets')
      .for(Widget)
      .reconcile(async (widget) => {
        record(widget);
        await manager.client.patch(
          Widget,
          widget.metadata,
          { status: { runs: runs.length } },
          { subresource: 'status' },
        );
      });
    await manager.start();
    const { metadata } = await create('a');
    await eventually(async () => (await cluster.client.get(Widget, metadata)).status.runs === 1);
    await create('marker');
    await ran('a', 'marker');
    await cluster.client.patch(Widget, metadata, { spec: { size: 2 } });
    await ran('a', 'marker', 'a');
  });

  for (const owner of [Widget, Policy]) {
    it(`runs a ${owner.scope.toLowerCase()} owner when what it owns changes`, async () => {
      const parent = await create('parent', owner);
      manager.controller('owners').for(owner).owns(ConfigMap).reconcile(record);
      await manager.start();
      await ran('parent');
      await cluster.client.apply(configMap(namespace, 'stranger'));
      await cluster.client.apply(configMap(namespace, 'child'), { owner: parent });
      await ran('parent', 'parent');
    });
  }

  it('watches other kinds and outside sources', async () => {
    await create('a');
    const outside = new Subject();
    manager
      .controller('widgets')
      .for(Widget)
      .watches(ConfigMap, ({ data }) => keyOf({ namespace, name: data.widget }))
      .watches(manager.source('outside', outside))
      .reconcile(record);
    await manager.start();
    await ran('a');
    await cluster.client.create(configMap(namespace, 'settings', { widget: 'a' }));
    await ran('a', 'a');
    outside.next(`${namespace}/a`);
    await ran('a', 'a', 'a');
  });

  it("keeps to the manager's namespace and selector", async () => {
    manager = managerFor({ namespace, selector: 'shard=one' });
    await Promise.all([create('mine', Widget, { shard: 'one' }), create('theirs', Widget, { shard: 'two' })]);
    manager.controller('widgets').for(Widget).reconcile(record);
    await manager.start();
    await ran('mine');
  });

  it('holds an object behind a finalizer until its clean-up is done, and then says that it is gone', async () => {
    const attempts = [new Error('not yet'), requeueAfter(1)];
    manager
      .controller('widgets')
      .for(Widget)
      .finalizer('test.example/clean', () => {
        runs.push('clean');
        const next = attempts.shift();
        return next instanceof Error ? Promise.reject(next) : next;
      })
      .gone((key) => void runs.push(`gone ${key}`))
      .reconcile(({ metadata }) => void runs.push(metadata.finalizers.join()));
    await manager.start();
    const { metadata } = await create('a');
    await ran('test.example/clean');
    await cluster.client.delete(Widget, metadata);
    await ran('test.example/clean', 'clean', 'clean', 'clean', `gone ${namespace}/a`);
  });

  it('never shows a reconciler an object older than its own last write', async () => {
    await create('a');
    const relay = await cluster.plane.relay();
    relay.intercept(({ isWatch }) => isWatch, 'silence');
    manager = managerFor({ namespace, kubeconfig: relay.kubeconfig });
    manager
      .controller('widgets')
      .for(Widget)
      .reconcile(async (widget) => {
        const count = widget.status?.runs ?? 0;
        runs.push(count);
        await manager.client.update({ ...widget, status: { runs: count + 1 } }, { subresource: 'status' });
        if (count < 3) return requeueAfter(0);
      });
    await manager.start();
    await ran(0, 1, 2, 3);
  });

  it('counts a repeated Event, also across a restart, and writes what is pending at a stop', async () => {
    const widget = await create('a');
    for (const each of [manager, managerFor()]) {
      for (let n = 0; n < 100; n++) each.events.warning(widget, 'Broken', 'It is broken.');
      await each.stop();
    }
    const events = await cluster.client.list(Event, { namespace });
    expect(
      events.map(({ type, reason, count, involvedObject }) => [type, reason, count, involvedObject.uid]),
    ).to.deep.equal([['Warning', 'Broken', 200, widget.metadata.uid]]);
  });

  it('derives RBAC rules from the wiring', () => {
    manager
      .controller('policies')
      .for(Policy)
      .owns(Secret)
      .watches(ConfigMap, () => [])
      .reconcile(record);
    expect(manager.permissions.rules().map(({ resources, verbs }) => `${resources}: ${verbs}`)).to.deep.equal([
      'configmaps: get,list,watch',
      'events: create,get,patch',
      'secrets: create,delete,get,list,patch,update,watch',
      'policies: get,list,patch,update,watch',
      'policies/finalizers: update',
      'policies/status: patch,update',
    ]);
  });
});
