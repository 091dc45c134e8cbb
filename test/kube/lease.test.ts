import { expect } from 'chai';
import { Client, ConfigMap, Lease } from '../../src/index.js';
import { LeaderElection } from '../../src/kube/lease.js';
import { VirtualTime } from '../../src/testing/index.js';
import { configMap, useManagers } from '../runtime/support.js';
import { eventually, useCluster } from '../support/index.js';

const onLeases = ({ path }) => path.includes('/leases');

describe('leader election', () => {
  const cluster = useCluster();
  const managerFor = useManagers(cluster);
  let namespace;
  beforeEach(async () => (namespace = await cluster.namespace()));
  const record = async () => (await cluster.client.get(Lease, { namespace, name: 'weir' })).spec;

  /** A replica with a clock of its own, behind a relay of its own. */
  async function replica(identity) {
    const [time, relay, runs] = [new VirtualTime(), await cluster.plane.relay(), []];
    const client = new Client({ kubeconfig: relay.kubeconfig });
    const manager = managerFor({ client, scheduler: time, leaderElection: { namespace, identity } });
    manager
      .controller('maps')
      .for(ConfigMap, { namespace })
      .reconcile(({ metadata }) => void runs.push(metadata.name));
    let answers = 0;
    client.requests.subscribe(() => answers++);
    const quiet = () =>
      eventually(
        async () => (await time.advance(), answers === relay.requests.filter(({ isWatch }) => !isWatch).length),
      );
    const settle = async () => {
      for (let round = 0; round < 3; round++) await cluster.client.request({ path: '/version' }).then(quiet);
    };
    /** Moves the clock a second at a time, and lets the real server answer in between. */
    const pass = async (seconds) => {
      for (let second = 0; second < seconds; second++) await time.advance(1000).then(settle);
    };
    await manager.start();
    await settle();
    return { manager, time, relay, runs, pass };
  }

  it('writes times that the server accepts, and renews without reading (kubernetes#141204)', async () => {
    const leader = await replica('one');
    await eventually(() => leader.manager.leading);
    const before = leader.relay.requests.length;
    await leader.pass(4);
    expect(
      leader.relay.requests
        .slice(before)
        .filter(onLeases)
        .map(({ method, status }) => `${method} ${status}`),
    ).to.deep.equal(['PUT 200', 'PUT 200']);
    expect(await record()).to.include({ holderIdentity: 'one', leaseDurationSeconds: 15, leaseTransitions: 0 });
  });

  it('keeps a standby warm, ready and unable to write, and has it at work within 3 s of a clean stop', async () => {
    const leader = await replica('one');
    await eventually(() => leader.manager.leading);
    await cluster.client.create(configMap(namespace, 'a'));
    const standby = await replica('two');
    await eventually(() => leader.runs.length === 1);
    expect([standby.manager.waitingFor(), standby.runs]).to.deep.equal([[], []]);
    expect(await standby.manager.client.create(configMap(namespace, 'b')).catch(({ name }) => name)).to.equal(
      'NotLeaderError',
    );

    await leader.manager.stop();
    expect(await record()).to.include({ holderIdentity: '', leaseDurationSeconds: 1 });
    await standby.pass(3);
    await eventually(() => expect(standby.runs).to.deep.equal(['a']));
    expect(await record()).to.include({ holderIdentity: 'two', leaseTransitions: 1 });
  });

  it("waits a full duration on its own clock for a dead leader, whatever the record's time says", async () => {
    const spec = { holderIdentity: 'dead', leaseDurationSeconds: 6, renewTime: '2001-01-01T00:00:00.000000Z' };
    await cluster.client.create({
      apiVersion: Lease.apiVersion,
      kind: 'Lease',
      metadata: { namespace, name: 'weir' },
      spec,
    });
    const candidate = await replica('two');
    await candidate.pass(5);
    expect(candidate.manager.leading).to.equal(false);
    await candidate.pass(4);
    await eventually(() => candidate.manager.leading);
  });

  it('stops for good when it cannot renew, 5 s before anyone else may start (kthena#1793)', async () => {
    const leader = await replica('one');
    await eventually(() => leader.manager.leading);
    leader.relay.intercept(onLeases, 'silence');
    await leader.time.advance(9999);
    expect(leader.manager.leading).to.equal(true);
    await leader.time.advance(1);
    expect(await leader.manager.stopped.catch(({ message }) => message)).to.match(/^Lost the Lease weir: /);
    expect(await leader.manager.client.create(configMap(namespace, 'late')).catch(({ name }) => name)).to.equal(
      'NotLeaderError',
    );
  });

  it('cannot write after being frozen past its lease, even before any timer has fired', async () => {
    const leader = await replica('one');
    await eventually(() => leader.manager.leading);
    leader.time.now = () => 20_000;
    expect(() => leader.manager.assertLeading()).to.throw('This process does not hold the Lease weir.');
  });

  it('stops at once when it finds another holder', async () => {
    const leader = await replica('one');
    await eventually(() => leader.manager.leading);
    await cluster.client.patch(Lease, { namespace, name: 'weir' }, { spec: { holderIdentity: 'usurper' } });
    await leader.time.advance(2000);
    expect(await leader.manager.stopped.catch(({ message }) => message)).to.equal(
      'Lost the Lease weir: usurper holds it.',
    );
    expect((await record()).holderIdentity).to.equal('usurper');
  });

  it('says so, and is not ready, while it cannot reach the Lease (controller-runtime#3298)', async () => {
    const relay = await cluster.plane.relay();
    const restore = relay.intercept(onLeases, 'reset');
    const manager = managerFor({ kubeconfig: relay.kubeconfig, leaderElection: { namespace, retryPeriod: 50 } });
    await manager.start();
    await eventually(() =>
      expect(manager.waitingFor()[0]).to.match(/^waiting for the Lease weir: GET .*socket hang up/),
    );
    expect(manager.log.lines.filter(({ level }) => level === 'warn')).to.have.length(1);
    restore();
    await eventually(() => manager.leading && manager.waitingFor().length === 0);
  });

  it('refuses timings that could give two leaders', () => {
    expect(() => new LeaderElection(cluster.client, { name: 'x', leaseDuration: 10_000 })).to.throw(
      'leaseDuration > renewDeadline',
    );
  });
});
