import { expect } from 'chai';
import { NEVER } from 'rxjs';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { configMap, deployment, eno, object, times } from '../../slices/objects.js';
import { describeUnderBothCrds, eventually } from '../../support/index.js';
import { useSlices } from './harness.js';

const gate = (name) => configMap(name, {}, eno({ readiness: "self.data.open == 'yes'" }));
const isStatusWrite = ({ method, path }) => method === 'PUT' && path.endsWith('/app/status');
const statusIn = ({ body }) => JSON.parse(body).status;
const conditionIn = (status, type) => status.conditions.find((condition) => condition.type === type);

describeUnderBothCrds('The status of a set', (cluster, crds) => {
  const t = useSlices(cluster, {
    wire: (manager, { remoteStatus }) => manager.source('remote', NEVER).to(remoteStatus),
  });
  const open = (name) => t.patch(gate(name), { data: { open: 'yes' } });
  const setStatus = (status) => t.patch(t.slice('app'), { status }, { subresource: 'status' });
  const readiness = async () => (await t.head('app')).status.resources.map(({ ready }) => ready !== undefined);
  const metric = async (stage) => {
    const { values } = await t.manager.registry.getSingleMetric('weir_slice_errors').get();
    return values.find(({ labels }) => labels.stage === stage).value;
  };

  /** Keeps the next matching request waiting. */
  function holdNext(filter) {
    const held = { arrived: false, release: undefined };
    const released = new Promise((resolve) => (held.release = resolve));
    t.relay.intercept(filter, () => ((held.arrived = true), released), { times: 1 });
    return held;
  }

  describe("has none of the defects of Eno's write buffer", () => {
    it('does not erase stored states from a stale cache', async () => {
      await t.put('app', [gate('a'), gate('b')]);
      await t.settled('app', 'NotReady');
      await open('a');
      await eventually(async () => expect(await readiness()).to.eql([true, false]));
      await t.freezeWatches('resourceslices');
      await t.annotate('app', { note: 'unseen' });
      await open('b');
      await t.ready('app');
      expect(await readiness()).to.eql([true, true]);
      expect(t.statusWrites('app').map(({ status }) => status)).to.include(409);
    });

    it('does not take a slice that is missing from the cache for an empty one', async () => {
      await t.freezeWatches('resourceslices');
      const head = await t.putRaw('app', [configMap('a'), configMap('b')], {
        annotations: { 'weir.dev/cluster': 'east' },
      });
      await t.wired.remoteStatus.notify({ head, parts: [], states: new Map([['app', [{ reconciled: true }]]]) });
      expect((await t.settled('app', 'Progressing')).status.resources).to.eql([{ reconciled: true }, {}]);
    });

    it('merges a failed write under newer updates', async () => {
      const mend = t.relay.intercept(isStatusWrite, { code: 500 });
      await t.put('app', [gate('a')]);
      await eventually(() => t.statusWrites('app').length >= 2);
      await open('a');
      await eventually(() => statusIn(t.statusWrites('app').at(-1)).resources[0].ready !== undefined);
      mend();
      await t.ready('app');
      expect(t.statusWrites('app').filter(({ status }) => status === 200)).to.have.length(1);
    });

    it('loses no update that arrives during a write', async () => {
      await t.put('app', [gate('a'), gate('b'), gate('c')]);
      await t.settled('app', 'NotReady');
      const write = holdNext(isStatusWrite);
      await open('a');
      await eventually(() => write.arrived);
      await open('b');
      write.release();
      await eventually(async () => expect(await readiness()).to.eql([true, true, false]));
    });

    it('extends a status that is shorter than the spec, whoever cut it', async () => {
      await t.put('app', [configMap('a'), configMap('b')]);
      const { status } = await t.ready('app');
      await setStatus({ resources: [{}] });
      await eventually(async () => expect((await t.head('app')).status.resources).to.eql(status.resources));
    });

    it('writes nothing of an old slice to one made again under its name', async () => {
      const write = holdNext(isStatusWrite);
      await t.put('app', [configMap('a')]);
      await eventually(() => write.arrived);
      await t.patch(t.slice('app'), { metadata: { finalizers: null } });
      await t.remove(t.slice('app'));
      await t.put('app', [configMap('Bad')]);
      write.release();
      await t.settled('app', 'Failed');
      // The server may show a write before the relay has its answer.
      await eventually(() => t.statusWrites('app').every(({ status }) => status !== undefined));
      const stored = t.statusWrites('app').filter(({ status }) => status === 200);
      expect(stored.flatMap((request) => statusIn(request).resources).filter(({ reconciled }) => reconciled)).to.eql(
        [],
      );
    });

    it('lets no slow slice delay another, and flushes at shutdown', async () => {
      const write = holdNext(({ path }) => path.endsWith('/slow/status'));
      await t.put('slow', [configMap('s')]);
      await eventually(() => write.arrived);
      await t.put('app', [gate('a'), gate('b')]);
      await t.settled('app', 'NotReady');
      write.release();
      await open('a');
      const [fold] = t.manager.graph.vertices().filter(({ role }) => role === 'fold');
      await eventually(() =>
        Boolean(fold.snapshots.get(`${t.namespace}/app`).states.get(`ConfigMap ${t.namespace}/a`).ready),
      );
      await t.manager.stop();
      expect(await readiness()).to.eql([true, false]);
    });
  });

  it('backs off from conflicts', async () => {
    t.relay.intercept(isStatusWrite, { code: 409, reason: 'Conflict' });
    await t.put('app', [configMap('a')]);
    await eventually(() => t.delays().includes(800));
    expect(t.delays()).to.include.members([50, 100, 200, 400]);
    expect(t.statusWrites('app').length).to.be.within(10, 2 * t.delays().filter((delay) => delay >= 50).length);
  });

  it('never writes the status of an older generation over a newer one', async () => {
    const write = holdNext(isStatusWrite);
    await t.put('app', [configMap('a')]);
    await eventually(() => write.arrived);
    await t.put('app', [configMap('Bad'), configMap('a')]);
    write.release();
    await t.settled('app', 'Failed');
    const stored = t.statusWrites('app').filter(({ status }) => status === 200);
    expect([...new Set(stored.map((request) => statusIn(request).observedGeneration))]).to.eql([2]);
  });

  it('is syncing, and not ready, until pruning has ended', async () => {
    await t.put('app', [configMap('a'), configMap('b')]);
    await t.ready('app');
    const removal = holdNext(({ method }) => method === 'DELETE');
    await t.put('app', [configMap('a')]);
    await eventually(() => removal.arrived);
    await eventually(async () =>
      expect(t.stateOf(await t.head('app'))).to.include({ current: true, syncing: true, ready: false }),
    );
    removal.release();
    await t.ready('app');
  });

  it('keeps an error through retries, edits and restarts, until its own object succeeds', async () => {
    const refuse = (name) =>
      t.relay.intercept(({ isWrite, path }) => isWrite && path.endsWith(`/configmaps/${name}`), {
        code: 403,
        message: `no ${name}`,
      });
    await t.put('app', [configMap('old')]);
    await t.ready('app');
    const [mendA, mendB, mendOld] = ['a', 'b', 'old'].map(refuse);
    await t.put('app', [configMap('a'), configMap('b')]);
    await t.settled('app', 'Failed');
    expect([await metric('apply'), await metric('prune')]).to.eql([2, 0]);

    const restartWritesNoStatus = async (name) => {
      await t.restart();
      await eventually(() => t.objectWrites().filter((write) => write.endsWith(`/${name}`)).length >= 3);
      expect(t.statusWrites('app')).to.eql([]);
    };
    await restartWritesNoStatus('a');
    mendB();
    await t.put('app', [configMap('b'), configMap('a', { a: '2' })]);
    await eventually(async () => expect(t.stateOf(await t.settled('app', 'Failed')).errors).to.have.length(1));
    for (const status of t.statusWrites('app').map(statusIn)) {
      expect(status.resources[1].reconciliationError).to.equal('no a');
      expect(conditionIn(status, 'Ready').message).to.contain('/a: no a');
    }

    mendA();
    await t.skip(30_000);
    await eventually(async () =>
      expect(t.stateOf(await t.settled('app', 'Failed')).errors).to.eql([
        `ConfigMap ${t.namespace}/old: cannot be removed: no old`,
      ]),
    );
    await restartWritesNoStatus('old');
    expect([await metric('apply'), await metric('prune')]).to.eql([0, 1]);

    mendOld();
    await t.skip(30_000);
    await t.ready('app');
    expect([await metric('apply'), await metric('prune')]).to.eql([0, 0]);
  });

  it('does not retry a faulty manifest on the events of its neighbours', async () => {
    await t.put('app', [configMap('Bad'), deployment('web')]);
    await t.settled('app', 'Failed');
    for (let retry = 2; retry <= 6; retry++) {
      await t.skip(2000 * 2 ** (retry - 2));
      await eventually(
        () => t.relay.writes.filter(({ path, status }) => path.endsWith('/Bad') && status).length >= retry,
      );
      await t.quiet();
    }
    t.forgetRequests();
    for (let count = 0; count < 10; count++) await t.rollOut('web', { collisionCount: count });
    await eventually(async () => expect(await readiness()).to.eql([false, true]));
    expect(t.objectWrites()).to.eql([]);
  });

  it('stops syncing although some entry of a large failing set is always due', async () => {
    const isApply = ({ method, path }) => method === 'PATCH' && path.includes('/configmaps/');
    // This is what each write costs a run when sixteen are made at a time and each takes ten seconds.
    t.relay.intercept(isApply, () => void t.skip(625));
    const homeless = (n) => ({ ...configMap(`c${n}`), metadata: { name: `c${n}`, namespace: 'missing' } });
    await t.put('app', times(200, homeless));
    await t.settled('app', 'Failed');
  });

  it('throttles a steady stream of changes', async () => {
    await t.put(
      'app',
      times(40, (n) => gate(`g${n}`)),
    );
    await t.settled('app', 'NotReady');
    t.forgetRequests();
    for (let n = 0; n < 40; n++) await open(`g${n}`);
    await t.ready('app');
    expect(t.statusWrites('app').length).to.be.within(1, 8);
  });

  it('fits many long errors into a large slice, and counts those that it does not list', async () => {
    t.relay.intercept(({ isWrite, path }) => isWrite && path.includes('/configmaps/'), {
      code: 422,
      message: '<é>'.repeat(1000),
    });
    await t.putRaw(
      'app',
      times(1000, (n) => configMap(`c${n}`, { a: 'x'.repeat(1000) })),
    );
    const head = await t.settled('app', 'Failed');
    expect(
      head.status.resources.filter(({ reconciliationError }) => /^(<é>){10}.*\.\.\.$/.test(reconciliationError)),
    ).to.have.length(1000);
    expect(t.stateOf(head).message).to.match(/^1000 errors, of which the first 10 are:\n/);
    expect(t.statusWrites('app').filter(({ status }) => status >= 413)).to.eql([]);
  });

  it('shortens errors further if the server finds the status too large', async () => {
    const tooLarge = { code: 500, message: 'etcdserver: request is too large' };
    t.relay.intercept((request) => isStatusWrite(request) && request.body.length > 6000, tooLarge);
    t.relay.intercept(({ isWrite, path }) => isWrite && path.includes('/configmaps/'), {
      code: 422,
      message: 'x'.repeat(5000),
    });
    await t.putRaw(
      'app',
      times(3, (n) => configMap(`Bad${n}`)),
    );
    expect((await t.settled('app', 'Failed')).status.resources[0].reconciliationError).to.match(/^x{50,900}\.\.\.$/);
  });

  it('can be waited for, and deleted, with the commands in the manual', async () => {
    await t.put('app', [object('v1', 'ServiceAccount', 'a')]);
    const name = `${ResourceSlice.crd().metadata.name}/app`;
    const until =
      crds === 'weir'
        ? '--for=condition=Ready'
        : '--for=jsonpath={.metadata.annotations.weir\\.dev/ready-generation}=1';
    await t.kubectl(['wait', until, name, '--timeout=1m']);
    expect(await t.names('ServiceAccount')).to.eql(['a']);
    await t.kubectl(['delete', name]);
    expect(await t.names('ServiceAccount')).to.eql([]);
  });
});
