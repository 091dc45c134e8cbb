import { expect } from 'chai';
import { Client, ConfigMap, kind, Namespace, RetryQueue, Secret } from '../../src/index.js';
import { Recorder, VirtualTime } from '../../src/testing/index.js';
import { eventually, useCluster } from '../support/index.js';
import { configMap, useManagers } from './support.js';

describe('a manager in trouble', () => {
  const cluster = useCluster();
  const managerFor = useManagers(cluster);
  let namespace, runs;
  beforeEach(async () => ([namespace, runs] = [await cluster.namespace(), []]));
  const record = ({ metadata }) => void runs.push(metadata.name);
  const ran = (...names) => eventually(() => expect(runs).to.deep.equal(names));

  it('opens a bounded number of connections for a burst of requests or Events, and lets an urgent one pass', async () => {
    const relay = await cluster.plane.relay();
    const manager = managerFor({ kubeconfig: relay.kubeconfig });
    const object = await manager.client.create(configMap(namespace, 'a'));
    for (let n = 0; n < 100; n++) manager.events.normal(object, 'Seen', `Number ${n}`);
    await eventually(() => relay.writes.length === 101);
    expect(relay.connections).to.be.at.most(4);

    let release;
    const held = new Promise((resolve) => (release = resolve));
    relay.intercept(
      ({ path }) => path.endsWith('/slow'),
      () => held,
    );
    const burst = Array.from({ length: 200 }, () => manager.client.get(ConfigMap, { namespace, name: 'slow' }));
    await eventually(() => relay.requests.filter(({ path }) => path.endsWith('/slow')).length === 64);
    expect((await manager.client.get(ConfigMap, object.metadata, { urgent: true })).metadata.name).to.equal('a');
    release();
    await Promise.all(burst);
    expect(relay.connections).to.be.at.most(65);
  });

  it('runs the other controllers while one kind keeps answering 429', async () => {
    await cluster.client.create(configMap(namespace, 'a'));
    const relay = await cluster.plane.relay();
    relay.intercept(({ path }) => path.endsWith('/secrets'), { code: 429 });
    const manager = managerFor({ namespace, kubeconfig: relay.kubeconfig });
    manager.controller('secrets').for(Secret).reconcile(record);
    manager.controller('maps').for(ConfigMap).reconcile(record);
    await manager.start();
    await ran('a');
  });

  for (const [what, options] of Object.entries({
    'watches metadata alone': { metadataOnly: true },
    'has a transform that drops the identity': {
      transform: ({ metadata: { name }, data }) => ({ metadata: { name }, data }),
    },
  })) {
    it(`sees an update of data when it ${what}`, async () => {
      await cluster.client.apply(configMap(namespace, 'a', { n: '1' }));
      const manager = managerFor({ namespace });
      manager.controller('maps').for(ConfigMap, options).reconcile(record);
      await manager.start();
      await ran('a');
      await cluster.client.apply(configMap(namespace, 'a', { n: '2' }));
      await ran('a', 'a');
    });
  }

  it('finds a cluster-scoped owner whose kind does not say that it is one', async () => {
    const manager = managerFor();
    const owners = kind({ group: '', version: 'v1', kind: 'Namespace' });
    manager
      .controller('namespaces')
      .for(owners, { fieldSelector: `metadata.name=${namespace}` })
      .owns(ConfigMap)
      .reconcile(record);
    await manager.start();
    await ran(namespace);
    await cluster.client.apply(configMap(namespace, 'child'), {
      owner: await cluster.client.get(Namespace, { name: namespace }),
    });
    await ran(namespace, namespace);
  });

  it('puts back a finalizer that someone has stripped', async () => {
    const manager = managerFor({ namespace });
    manager
      .controller('maps')
      .for(ConfigMap)
      .finalizer('test.example/keep', () => {})
      .reconcile(record);
    await manager.start();
    const wanted = configMap(namespace, 'a', { n: '1' });
    await cluster.client.create(wanted);
    await ran('a');
    expect((await cluster.client.update(wanted)).metadata.finalizers).to.equal(undefined);
    await eventually(async () =>
      expect((await cluster.client.get(ConfigMap, wanted.metadata)).metadata.finalizers).to.have.length(1),
    );
  });

  async function leaderWithRunThatIgnoresItsSignal() {
    const time = new VirtualTime();
    let lost = 0;
    const scheduler = { schedule: time.schedule, now: () => time.now() + lost };
    const manager = managerFor({
      client: new Client({ kubeconfig: cluster.kubeconfig }),
      scheduler,
      leaderElection: { namespace },
    });
    const run = {};
    const queue = manager.source('keys', ['a']).to(new RetryQueue('jobs', { scheduler: time }));
    queue.to(new Recorder({ script: [(_, { signal }) => new Promise(() => (run.signal = signal))] }));
    await manager.start();
    await eventually(() => run.signal !== undefined);
    return { time, manager, run, frozenFor: (milliseconds) => (lost = milliseconds) };
  }

  it('aborts its work, and stops within 2 s whatever that does, when it wakes to a stop and an expired Lease', async () => {
    const { time, manager, run, frozenFor } = await leaderWithRunThatIgnoresItsSignal();
    frozenFor(20_000);
    void manager.stop();
    await time.advance(2000);
    expect(run.signal.reason.name).to.equal('NotLeaderError');
    await time.advance(2000);
    expect(await manager.stopped.catch(({ name }) => name)).to.equal('NotLeaderError');
  });

  it('names work that outlasts its abort', async () => {
    const time = new VirtualTime();
    const manager = managerFor({ scheduler: time });
    manager
      .source('keys', ['a'])
      .to(new RetryQueue('jobs', { scheduler: time }))
      .to(new Recorder({ script: [() => new Promise(() => {})] }));
    await manager.start();
    void manager.stop();
    await time.advance(27_000);
    expect(await manager.stopped.catch(({ message }) => message)).to.equal(
      'Work ignored its abort signal. jobs has been running a for 27 s',
    );
  });

  it('does not leave a run waiting for an informer that it asks for during a stop', async () => {
    const manager = managerFor();
    const late = async () => {
      void manager.stop();
      await new Promise(setImmediate);
      await manager.informer(Secret).settled;
    };
    manager
      .source('keys', ['a'])
      .to(new RetryQueue('jobs'))
      .to(new Recorder({ script: [late] }));
    await manager.start();
    await manager.stopped;
  });

  it('refuses two controllers of one name', () => {
    const manager = managerFor();
    manager.controller('maps').for(ConfigMap).reconcile(record);
    expect(() => manager.controller('maps')).to.throw('There is a controller named maps already.');
  });
});
