import { expect } from 'chai';
import { createTransport } from '../../../src/cloudevents/index.js';
import { CustomResourceDefinition } from '../../../src/index.js';
import { readState } from '../../../src/slices/state.js';
import { Broker } from '../../../src/testing/broker.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { describeWithData, eventually, useCluster } from '../../support/index.js';
import { quickPace, useFleet } from './harness.js';
import { note } from './story.js';

describe('A hub', function () {
  this.timeout(180_000);
  const hub = useCluster('weir');
  const t = useFleet(hub);
  const values = async () =>
    Object.fromEntries(Object.entries(await t.configMaps()).map(([name, { data }]) => [name, data.value]));

  it('shows a silent cluster as such, holds up no other, and recovers when it answers', async () => {
    const [manager] = await Promise.all([t.startHub(), t.startAgent()]);
    await t.put('late', [note('b')], { cluster: 'sleepy' });
    await t.put('app', [note('a')]);
    await t.ready('app');
    expect((await t.settled('late', 'ClusterSilent')).message).to.contain('The cluster sleepy does not answer');
    expect(await manager.registry.metrics()).to.contain('weir_clusters{state="Silent"} 1');
    const agent = await t.startAgent('sleepy');
    await t.ready('late');
    await agent.stop();
    await t.settled('late', 'ClusterSilent');
  });

  it('keeps the finalizer until the agent confirms, or the cluster is abandoned as the message says', async () => {
    const [, agent] = await Promise.all([t.startHub(), t.startAgent()]);
    await t.put(
      'app',
      [...'abcd'].map((name) => note(name)),
      { split: true },
    );
    await t.ready('app');
    await agent.stop();
    await t.remove('app');
    const [advice] = await eventually(
      async () => /weir\.dev\/\S+$/.exec((await t.settled('app', 'ClusterSilent')).message) ?? false,
    );
    await hub.kubectl(['-n', t.namespace, 'annotate', 'resourceslices.eno.azure.io', 'app', advice]);
    await eventually(async () => expect(await t.slices()).to.eql([]));
    expect(await t.configMaps()).to.have.keys([...'abcd']);
  });

  it('makes what cannot be delivered an error, and leaves the last revision in force', async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    await t.put('app', [note('a'), note('b')]);
    await t.ready('app');
    t.wire.length = 0;
    await t.put('app', [note('a', 'two'), note('b', 'two', { annotations: { 'eno.azure.io/readiness-group': '1' } })]);
    const { head } = await t.settled('app', 'Failed');
    expect(head.status.resources[1].reconciliationError).to.contain('readiness-group cannot be delivered');
    await t.put('big', [note('big', 'x'.repeat(520_000))]);
    expect((await t.settled('big', 'Failed')).message).to.contain('at most 512000');
    await t.put('strong', [note('c')], { annotations: { 'weir.dev/service-account': 'a:b' } });
    expect((await t.settled('strong', 'Failed')).message).to.contain('is not the name of a service account');

    await t.annotate('app', { 'weir.dev/cluster': '+/#' });
    expect((await t.settled('app', 'InvalidCluster')).message).to.contain('"+/#" is not a cluster name');
    await t.rounds(3);
    expect([t.specs(), await values()]).to.eql([[], { a: 'one', b: 'one' }]);
    expect((await t.settled('big', 'Failed')).syncing).to.equal(false);
  });

  it("says so on a slice that is over the broker's limit, and delivers it once it is smaller", async () => {
    const strict = t.own(await Broker.start({ settings: ['allow_anonymous true', 'max_packet_size 20000'] }));
    const transport = await createTransport(strict.config());
    await Promise.all([t.startHub({ transport }), t.startAgent(t.cluster, t.spoke, transport)]);
    await t.put('app', [note('a', 'x'.repeat(30_000))]);
    expect((await t.settled('app', 'TooLarge')).message).to.match(/^app: .* the limit is 20000$/);
    await t.put('app', [note('a')]);
    await t.ready('app');
  });

  it('sends nothing new while a set is paused, or lacks a part', async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    await t.put('app', [note('a')]);
    await t.ready('app');
    await hub.kubectl(['-n', t.namespace, 'annotate', 'resourceslices.eno.azure.io', 'app', 'weir.dev/paused=true']);
    await t.put('app', [note('a', 'two')]);
    await t.settled('app', 'Paused');
    await t.annotate('app', { 'weir.dev/paused': null, 'weir.dev/parts': 'absent' });
    await t.settled('app', 'MissingParts');
    expect(await values()).to.eql({ a: 'one' });
    await t.annotate('app', { 'weir.dev/parts': '' });
    await t.ready('app');
    expect(await values()).to.eql({ a: 'two' });
  });

  it('holds no manifest and no entry state in memory', async () => {
    const [manager] = await Promise.all([t.startHub(), t.startAgent()]);
    const resources = Array.from({ length: 40 }, (_, n) => ({
      manifest: JSON.stringify(note(`n${n}`, 'x'.repeat(2000))),
    }));
    const head = { ...t.slice('app'), spec: { resources } };
    head.metadata.annotations = { 'weir.dev/cluster': t.cluster };
    await hub.kubectl(['apply', '-f', '-'], head);
    await t.ready('app');
    const gauges = (id) => manager.graph.describe().vertices.find((vertex) => vertex.id === id).gauges;
    await eventually(() => expect([gauges('slice status').keys, gauges('agent statuses').statuses]).to.eql([0, 0]));
    expect(JSON.stringify(manager.cache.list())).to.have.length.below(1500);
  });

  it('merges statuses that come faster than they can be stored', async () => {
    const relay = await hub.plane.relay();
    const [manager] = await Promise.all([t.startHub({ manager: { kubeconfig: relay.kubeconfig } }), t.startAgent()]);
    const gate = note('gate', 'one', { annotations: { 'eno.azure.io/readiness': "self.data.open == 'yes'" } });
    await t.put('app', [gate]);
    const { head } = await t.settled('app', 'NotReady');
    await t.rounds();

    let thaw;
    const thawed = new Promise((resolve) => (thaw = resolve));
    relay.intercept(
      ({ path }) => path.includes('/resourceslices/'),
      () => thawed,
    );
    relay.requests.length = 0;
    const { data } = t.wire.findLast(({ id, kind }) => id === head.metadata.uid && kind.startsWith('status.'));
    const received = () => manager.graph.describe().edges.find(({ port }) => port === 'statuses').events;
    const before = received();
    for (let n = 1; n <= 200; n++) {
      Object.assign(data.resourceStatus[0].conditions[0], { status: 'False', message: `attempt ${n}` });
      await t.sendStatus(head, data, (BigInt(Date.now() + 1e6) << 22n) | BigInt(n));
    }
    await eventually(() => received() - before >= 200);
    expect(manager.graph.describe().vertices.find(({ id }) => id === 'agent statuses').gauges.statuses).to.equal(1);
    thaw();
    // The true agent's ids are now the lower ones, which a probe has to settle.
    await t.spoke.kubectl(['-n', t.namespace, 'patch', 'configmap', 'gate', '-p', '{"data":{"open":"yes"}}']);
    await t.ready('app');
    expect(relay.writes.filter(({ path }) => path.endsWith('/status')).length).to.be.below(8);
  });

  it('is followed by whichever replica leads, and one that has lost its Lease publishes nothing', async () => {
    const relay = await hub.plane.relay();
    const leaderElection = {
      name: 'weir',
      namespace: t.namespace,
      leaseDuration: 4000,
      renewDeadline: 3000,
      retryPeriod: 300,
    };
    const [first] = await Promise.all([
      t.startHub({ manager: { kubeconfig: relay.kubeconfig, leaderElection } }),
      t.startAgent(),
    ]);
    await eventually(() => first.leading);
    const second = await t.startHub({ manager: { leaderElection } });
    await t.put('app', [note('a')]);
    await t.ready('app');
    const sent = async (manager) =>
      JSON.stringify((await manager.registry.getSingleMetric('cloudevents_sent_total')?.get())?.values);
    expect(await sent(second)).to.equal(undefined);

    relay.intercept(({ path }) => path.includes('/leases'), { code: 500 });
    await eventually(() => !first.leading);
    await Promise.all([t.put('app', [note('a', 'two')]), t.put('more', [note('b')])]);
    await first.stopped.catch(() => {});
    await Promise.all([t.ready('app'), t.ready('more')]);
    expect(await values()).to.eql({ a: 'two', b: 'one' });
    expect(await sent(first)).not.to.contain('update_request');
    expect(await sent(second)).to.contain('update_request');
  });

  it('ends the same when it is cut off after any one of its writes', async function () {
    this.timeout(600_000);
    const notes = (names: string) => [...names].map((name) => note(name));
    const pace = { ...quickPace, retry: 300 };
    await t.startAgent();
    /** Returns whether the hub was cut off before it had finished. */
    const cutDuring = async (writes: number, act: () => Promise<unknown>, finished: () => Promise<unknown>) => {
      const relay = await hub.plane.relay();
      let cut = false;
      void relay.cutAfterWrites(writes).then(() => (cut = true));
      const first = await t.startHub({ pace, manager: { kubeconfig: relay.kubeconfig, shutdownGrace: 0 } });
      await act();
      await eventually(() => cut || finished());
      await first.stop();
      await relay.close();
      const second = await t.startHub({ pace });
      await eventually(finished);
      await second.stop();
      return cut;
    };
    const delivered = (names: string) => async () => {
      expect(readState(await t.head('app')).ready).to.equal(true);
      const held = (await t.slices()).filter(({ metadata }) => metadata.finalizers?.length);
      expect(held.map(({ metadata }) => Boolean(metadata.annotations['weir.dev/receipt']))).to.eql([true, true]);
      expect(await t.configMaps()).to.have.keys([...names]);
    };
    const removed = async () => expect([await t.slices(), await t.configMaps()]).to.eql([[], {}]);

    for (let writes = 1, cut = true; cut; writes++) {
      cut = await cutDuring(writes, () => t.put('app', notes('abcd'), { split: true }), delivered('abcd'));
      const before = await t.configMaps();
      cut = (await cutDuring(writes, () => t.put('app', notes('cdbe'), { split: true }), delivered('bcde'))) || cut;
      expect({ ...(await t.configMaps()), a: before.a, e: undefined }).to.eql({ ...before, e: undefined });
      cut = (await cutDuring(writes, () => t.remove('app'), removed)) || cut;
    }
  });

  it('withdraws nothing when the CRD of slices is removed', async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    await t.put(
      'app',
      [...'abcd'].map((name) => note(name)),
      { split: true },
    );
    await t.ready('app');
    // Earlier tests' slices have no hub any more.
    for (const { metadata } of await hub.client.list(ResourceSlice)) {
      if (metadata.namespace !== t.namespace)
        await hub.client.patch(ResourceSlice, metadata, { metadata: { finalizers: null } });
    }
    const crd = { name: 'resourceslices.eno.azure.io' };
    await hub.client.delete(CustomResourceDefinition, crd);
    await eventually(async () => expect(await hub.client.get(CustomResourceDefinition, crd)).to.equal(undefined));
    expect(t.specs().filter(({ kind }) => kind === 'spec.delete_request')).to.eql([]);
    expect(await t.configMaps()).to.have.keys([...'abcd']);
  });
});

describeWithData("A hub under Eno's CRD", () => {
  const hub = useCluster('upstream');
  const t = useFleet(hub);

  it('delivers a set with parts, and then writes nothing, even across a restart', async () => {
    const [first] = await Promise.all([t.startHub(), t.startAgent()]);
    await t.put(
      'app',
      [...'abcd'].map((name) => note(name)),
      { split: true },
    );
    await t.ready('app');
    await t.rounds();
    await first.stop();
    const relay = await hub.plane.relay();
    await t.startHub({ manager: { kubeconfig: relay.kubeconfig } });
    await t.rounds(2);
    expect(relay.writes).to.eql([]);
    await t.remove('app');
    await t.gone('app');
    expect(await t.configMaps()).to.eql({});
  }).timeout(180_000);
});
