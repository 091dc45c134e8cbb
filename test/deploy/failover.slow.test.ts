import { expect } from 'chai';
import { join } from 'node:path';
import { Deployment, Lease } from '../../src/types/builtin.js';
import { eventually, freePort, root, startWeir, useCluster } from '../support/index.js';
import { subscribeToGreeter } from './greeter.js';

const weir = { namespace: 'weir-system', name: 'weir' };
const isWork = ({ isWrite, path }) => isWrite && !path.includes('/leases');
/** The operator's account is written after its CRD and before its Deployment. */
const isMidInstall = ({ path }) => path.includes('/serviceaccounts/');

describe("two replicas under deploy/'s ServiceAccount", function () {
  this.timeout(240_000);
  const cluster = useCluster();
  const replicas = [];
  /** Who sent each write but the Lease's, in the order in which the writes left for the API server. */
  const writers = [];
  let token, leader, standby;

  /** Each replica has a relay of its own, which is how a write is traced to its sender. */
  async function startReplica() {
    const relay = await cluster.plane.relay({ token, namespace: weir.namespace });
    const probes = `127.0.0.1:${await freePort()}`;
    const { args } = (await cluster.client.get(Deployment, weir)).spec.template.spec.containers[0];
    const local = ['--metrics-bind-address=0', `--health-probe-bind-address=${probes}`];
    const replica = Object.assign(startWeir([...args, ...local], { env: { KUBECONFIG: relay.kubeconfig } }), {
      number: replicas.length + 1,
      relay,
      onWrite: undefined,
    });
    replicas.push(replica);
    relay.intercept(isWork, (request) => {
      writers.push(replica.number);
      return replica.onWrite?.(request);
    });
    await replica.waitFor(/"Started"/);
    await eventually(async () => expect(await (await fetch(`http://${probes}/readyz`)).text()).to.equal('ok\n'));
    return replica;
  }

  /**
   * Waits for two renewals of the Lease with no write between them. A write that waits for its connection has passed the
   * check of the Lease already, and would leave a process that was frozen just then whenever it is thawed.
   */
  async function untilNoWriteIsOnItsWay({ relay }) {
    const from = relay.writes.length;
    await eventually(() => relay.writes.length >= from + 2 && !relay.writes.slice(-2).some(isWork));
  }

  /** Starts an install, signals the leader in the middle of it, and waits until the standby has finished it. */
  async function interruptAnInstall(signal) {
    const interrupted = new Promise((resolve, reject) => {
      leader.onWrite = async (request) => {
        if (!isMidInstall(request)) return;
        leader.onWrite = undefined;
        // The relay holds this write back meanwhile, so the install stays where it is.
        if (signal === 'SIGSTOP') await untilNoWriteIsOnItsWay(leader).catch(reject);
        resolve(leader.signal(signal));
      };
    });
    const user = await subscribeToGreeter(cluster);
    await interrupted;
    await standby.waitFor(/Leading/);
    await user.untilInstalled();
    const old = leader;
    [leader, standby] = [standby, undefined];
    return old;
  }

  const turns = () => writers.filter((writer, index) => writer !== writers[index - 1]);

  before(async () => {
    await cluster.kubectl(['apply', '--server-side', '-k', join(root, 'deploy')]);
    await cluster.kubectl(['wait', '--for=condition=Established', 'crds', '--all']);
    token = await cluster.plane.tokenFor(weir.namespace, weir.name);
    cluster.plane.rollOutDeployments();
    leader = await startReplica();
    await leader.waitFor(/Leading/);
  });

  beforeEach(async () => {
    standby = await startReplica();
  });

  afterEach('never two at work: no replica writes again once another has', () => {
    expect(turns()).to.deep.equal([...new Set(writers)]);
    expect(turns().slice(-2)).to.deep.equal([leader.number - 1, leader.number]);
  });

  after(() => Promise.all(replicas.map((replica) => replica.stop('SIGKILL'))));

  it('finish an install when the leader is killed', async () => {
    const killed = await interruptAnInstall('SIGKILL');
    expect((await killed.exited).signal).to.equal('SIGKILL');
  });

  it('finish an install when the leader is frozen past its lease, and the thawed one exits without a write', async () => {
    const frozen = await interruptAnInstall('SIGSTOP');
    const written = frozen.relay.requests.filter(isWork).length;
    // The thawed process finds this waiting for it.
    const user = await subscribeToGreeter(cluster);
    frozen.signal('SIGCONT');

    expect((await frozen.exited).code).to.equal(1);
    expect(frozen.output).to.match(/Lease/);
    expect(frozen.relay.requests.filter(isWork)).to.have.length(written);
    await user.untilInstalled();
  });

  it('finish an install when the leader is stopped cleanly, which hands the Lease over', async () => {
    const stopped = await interruptAnInstall('SIGTERM');
    expect((await stopped.exited).code).to.equal(0);
    const release = stopped.relay.writes.at(-1);
    expect(release.path).to.match(/\/leases\/weir$/);
    expect(JSON.parse(release.body).spec.holderIdentity ?? '').to.equal('');
    expect((await cluster.client.get(Lease, weir)).spec.leaseTransitions).to.equal(leader.number - 1);
  });
});
