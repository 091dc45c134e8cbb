import { expect } from 'chai';
import { ReadPods } from '../../../src/controllers/slices/read-pods.js';
import { podFaultIn } from '../../../src/slices/pod-fault.js';
import { configMap, deployment } from '../../slices/objects.js';
import { appliedObject, compared, emitted, memoryOf, planned, readerOf, stateOf } from './runs.js';

const pod = (name, status, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name, ...metadata },
  status,
});
const container = (state, lastState?) => ({ name: 'main', image: 'app:2', ready: false, state, lastState });
const waitingFor = (reason, message?) => ({ containerStatuses: [container({ waiting: { reason, message } })] });

describe('read pods', () => {
  async function unreadyRun(options?, changes?) {
    const first = await planned([deployment('web'), configMap('settings')], options);
    const run = { ...first, memory: memoryOf(first), date: Date.parse('2026-01-01T01:00:00Z') };
    return compared(run, { web: appliedObject(run, 'web', changes), settings: appliedObject(run, 'settings') });
  }

  async function waitingWith(pods) {
    const vertex = new ReadPods(readerOf(pods));
    const first = await emitted(vertex, await unreadyRun());
    return stateOf(await emitted(vertex, { ...first, now: 2000 }), 'web').status.waiting;
  }

  it("lists nothing for a quick rollout, and then less and less often, as the set's account", async () => {
    const client = readerOf();
    const listedAs = [];
    const vertex = new ReadPods({ ...client, as: (user) => (listedAs.push(user), client) });
    let run = await emitted(vertex, await unreadyRun({ user: 'deployer' }));
    expect([client.calls, stateOf(run, 'web').dueAt]).to.eql([[], 2000]);

    const waits = [];
    for (const now of [2000, 80_000, 3600_000]) {
      run = await emitted(vertex, { ...run, now });
      waits.push(stateOf(run, 'web').pods.readAt - now);
    }
    expect([waits, listedAs]).to.eql([[2000, 10_000, 30_000], Array(3).fill('deployer')]);
  });

  const exit = { terminated: { exitCode: 137, reason: 'OOMKilled', message: 'password=hunter2' } };
  const unschedulable = { type: 'PodScheduled', status: 'False', reason: 'Unschedulable', message: '0/1 nodes' };
  for (const [status, expected] of [
    [
      waitingFor('ImagePullBackOff', 'Back-off pulling image "app:2"'),
      'ImagePullBackOff: Back-off pulling image "app:2"',
    ],
    [waitingFor('InvalidImageName'), 'InvalidImageName: the container main cannot start from app:2'],
    [
      { initContainerStatuses: [container({ waiting: { reason: 'CrashLoopBackOff' } }, exit)] },
      'CrashLoopBackOff: the container main exited with 137 (OOMKilled)',
    ],
    [
      { containerStatuses: [container({ running: {} }, exit)] },
      'OOMKilled: the container main exited with 137 (OOMKilled)',
    ],
    [{ conditions: [unschedulable] }, 'Unschedulable: 0/1 nodes'],
  ]) {
    it(`says ${expected}, which can be read back`, async () => {
      const waiting = await waitingWith([pod('web-1', status)]);
      expect(waiting).to.equal(`Pod web-1: ${expected}`);
      expect(podFaultIn(`Waiting for Deployment.apps shop/web (${waiting}), and for 2 more`)).to.eql({
        reason: expected.split(':')[0],
        message: waiting,
      });
    });
  }

  it('passes over pods that are starting, have recovered or are being deleted', async () => {
    const recovered = { containerStatuses: [{ ...container({ running: {} }, exit), ready: true }] };
    const deleted = pod('c', waitingFor('ErrImagePull'), { deletionTimestamp: '2026-01-01T00:00:00Z' });
    expect(await waitingWith([pod('a', waitingFor('ContainerCreating')), pod('b', recovered), deleted])).to.equal(
      '0 of 1 replicas are created',
    );
  });

  it('names the newest pod that has a fault', async () => {
    const from = (name, year) =>
      pod(name, waitingFor('ErrImagePull'), { creationTimestamp: `${year}-01-01T00:00:00Z` });
    expect(await waitingWith([from('old', 2025), from('new', 2026)])).to.match(/^Pod new: /);
  });

  it('blames no pod of another workload, of an earlier revision, or whose crash is long past', async () => {
    const of = (workload, hash, year) => ({
      labels: { 'pod-template-hash': hash },
      ownerReferences: [{ kind: 'ReplicaSet', name: `${workload}-${hash}`, controller: true }],
      creationTimestamp: `${year}-01-01T00:00:00Z`,
    });
    const longAgo = { terminated: { exitCode: 1, finishedAt: '2026-01-01T00:00:00Z' } };
    const pods = [
      pod('other', waitingFor('ErrImagePull'), of('web-hook', 'b', 2026)),
      pod('earlier', waitingFor('ErrImagePull'), of('web', 'a', 2024)),
      pod('evicted', { ...waitingFor('ContainerStatusUnknown'), phase: 'Failed' }, of('web', 'b', 2025)),
      pod('slow', { containerStatuses: [container({ running: {} }, longAgo)] }, of('web', 'b', 2025)),
    ];
    expect(await waitingWith(pods)).to.equal('0 of 1 replicas are created');
    expect(await waitingWith([...pods, pod('own', waitingFor('ErrImagePull'), of('web', 'b', 2025))])).to.match(
      /^Pod own/,
    );
  });

  it('reads at once after a restart, and keeps the fault while the list fails', async () => {
    const client = readerOf([pod('web-1', waitingFor('ErrImagePull'))]);
    const run = await emitted(new ReadPods(client), { ...(await unreadyRun()), memory: undefined });
    client.list = () => Promise.reject(new Error('unavailable'));
    const later = await emitted(new ReadPods(client), { ...run, now: 60_000 });
    expect(stateOf(later, 'web').pods.fault).to.match(/^Pod web-1: ErrImagePull/);
  });

  it('needs no pod to say that they cannot be made', async () => {
    const refusal = { type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message: 'exceeded quota' };
    const overdue = { type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded' };
    const run = await unreadyRun({}, { status: { unavailableReplicas: 1, conditions: [refusal, overdue] } });
    expect(stateOf(run, 'web').status.waiting).to.equal('Pods: FailedCreate: exceeded quota');
  });
});
