import { expect } from 'chai';
import { createTransport } from '../../../src/cloudevents/index.js';
import { ConfigMap, findCondition } from '../../../src/index.js';
import { packSet } from '../../../src/slices/pack.js';
import { Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { chain } from '../../olm/support/bundles.js';
import { startController, tenant } from '../../olm/support/weir.js';
import { object } from '../../slices/objects.js';
import { eventually, useCluster } from '../../support/index.js';
import { quickPace, useFleet } from './harness.js';
import { startOcmLikeAgent } from './ocm-like-agent.js';
import { note } from './story.js';

describe('A fleet', function () {
  this.timeout(180_000);
  const hub = useCluster('weir');
  const t = useFleet(hub);
  const says = (reason: string, text: string) =>
    eventually(async () => {
      const state = await t.settled('app', reason);
      expect(state.message).to.contain(text);
      return state;
    });
  const finalize = (finalizers) =>
    t.spoke.client.patch(ConfigMap, { namespace: t.namespace, name: 'a' }, { metadata: { finalizers } });
  const awaited = note('a', 'one', { annotations: { 'eno.azure.io/deletion-strategy': 'foreground' } });
  const putInPairs = (...notes) => t.put('app', notes, { split: true });

  /** Deletes the head as kubectl does, and takes the server's finalizer off as the garbage collector does. */
  async function orphan() {
    const flags = ['--cascade=orphan', '--wait=false'];
    await hub.kubectl(['-n', t.namespace, 'delete', 'resourceslices.eno.azure.io', 'app', ...flags]);
    await eventually(async () => {
      const { resourceVersion, finalizers } = (await t.head('app')).metadata;
      const metadata = { resourceVersion, finalizers: finalizers.filter((name) => name !== 'orphan') };
      await hub.client.patch(ResourceSlice, t.slice('app').metadata, { metadata });
    });
    await t.gone('app');
  }

  describe('whose delete is stuck', () => {
    it('names the object and its finalizer on the head, and still does after a restart of the hub, without a write', async () => {
      const [first] = await Promise.all([t.startHub(), t.startAgent()]);
      await putInPairs(awaited, ...[...'bcd'].map((name) => note(name)));
      await t.ready('app');
      await finalize(['example.com/hold']);
      await t.remove('app');
      await says('Deleting', `On the cluster ${t.cluster}: Waiting for ConfigMap ${t.namespace}/a`);
      await says('Deleting', 'example.com/hold');
      await eventually(async () => expect(await t.slices()).to.have.length(1));
      await eventually(async () => expect(await t.configMaps()).to.have.keys('a'));
      await t.rounds();
      await first.stop();

      const relay = await hub.plane.relay();
      await t.startHub({ manager: { kubeconfig: relay.kubeconfig } });
      await t.rounds(3);
      expect(relay.writes).to.eql([]);
      await finalize(null);
      await t.gone('app');
    });

    it('names the object on a set that has moved, until its former cluster is done', async () => {
      const other = `${t.cluster}-other`;
      await Promise.all([t.startHub(), t.startAgent(other, hub.plane), t.startAgent()]);
      await t.put('app', [awaited]);
      await t.ready('app');
      await finalize(['example.com/hold']);
      await t.annotate('app', { 'weir.dev/cluster': other });
      await says('Deleting', `On the cluster ${t.cluster}: Waiting for ConfigMap ${t.namespace}/a`);
      await eventually(async () => expect(await t.configMaps(hub.plane)).to.have.keys('a'));
      await finalize(null);
      await t.ready('app');
    });

    it("gives the cluster's refusal as a Subscription's UninstallFailed", async () => {
      const [pkg, relay] = [t.namespace, await t.spoke.relay()];
      t.own(t.spoke.rollOutDeployments());
      const transport = await createTransport(t.broker.config());
      t.own(await startController(hub.kubeconfig, { namespace: t.namespace, transport, pace: quickPace }));
      await t.startAgent(t.cluster, relay);
      const user = await tenant(hub, chain(pkg, ['1.0.0']), t.namespace);
      const annotations = { 'weir.dev/clusters': t.cluster, 'weir.dev/uninstall-on-delete': 'true' };
      await user.subscribe(pkg, { annotations });
      await user.installed(pkg, `${pkg}.v1.0.0`);

      const isDelete = ({ method, path }) => method === 'DELETE' && path.includes('/deployments/');
      const allow = relay.intercept(isDelete, { code: 403, message: 'not on a Friday' });
      await user.delete(Subscription, pkg);
      await eventually(async () => {
        const { status } = await hub.client.get(Subscription, { namespace: t.namespace, name: pkg });
        expect(findCondition(status.conditions, 'UninstallFailed').message).to.match(/Deployment.*not on a Friday/);
      });
      allow();
      await user.gone(Subscription, pkg);
    });

    it("names the object under an agent that reports as OCM's does", async () => {
      await Promise.all([t.startHub(), startOcmLikeAgent(t)]);
      await t.put('app', [note('kept', 'one', { annotations: { 'weir.dev/keep': 'true' } }), note('a', 'stuck')]);
      await t.ready('app');
      await t.remove('app');
      await says('Deleting', `Waiting for ConfigMap ${t.namespace}/a to be deleted`);
    });
  });

  describe("with a check that OCM's agent cannot compile", () => {
    const annotations = { 'eno.azure.io/readiness': '[2, 1].sort()[0] == size(self.data)' };

    it('is ready under weir agent', async () => {
      await Promise.all([t.startHub(), t.startAgent()]);
      await t.put('app', [note('a', 'one', { annotations })]);
      await t.ready('app');
    });

    it("names the function under an agent that reports as OCM's does", async () => {
      await Promise.all([t.startHub(), startOcmLikeAgent(t)]);
      await t.put('app', [note('a', 'one', { annotations })]);
      await says('Failed', "eno.azure.io/readiness uses .sort(), which OCM's agent cannot compile");
    });
  });

  describe('keeps', () => {
    it('every object after --cascade=orphan, whatever its own deletion strategy, and despite a tombstone', async () => {
      await Promise.all([t.startHub(), t.startAgent()]);
      await t.put('app', [awaited, note('b')], { tombstones: [note('gone')] });
      await t.ready('app');
      await orphan();
      expect(await t.configMaps()).to.have.keys('a', 'b');
    });

    it('every object of a set that is orphaned before its new parts were ever sent', async () => {
      await Promise.all([t.startHub(), t.startAgent()]);
      await putInPairs(...[...'abcd'].map((name) => note(name)));
      await t.ready('app');
      await t.annotate('app', { 'weir.dev/paused': 'true', 'eno.azure.io/deletion-strategy': 'orphan' });
      await putInPairs(note('a', 'two'), ...[...'bcd'].map((name) => note(name)));
      await t.remove('app');
      await t.settled('app', 'Paused');
      await t.rounds(1);
      await t.annotate('app', { 'weir.dev/paused': null });
      await t.gone('app');
      expect(await t.configMaps()).to.have.keys([...'abcd']);
    });

    it('an object whose replacement is refused, until that is applied', async () => {
      await Promise.all([t.startHub(), t.startAgent()]);
      const others = [...'bcd'].map((name) => note(name));
      await putInPairs(note('a'), ...others);
      await t.ready('app');
      await putInPairs({ ...note('e'), data: { 'not a key': '' } }, ...others);
      await t.settled('app', 'Failed');
      await t.rounds(2);
      expect(await t.configMaps()).to.have.keys([...'abcd']);
      await putInPairs(note('e'), ...others);
      await t.ready('app');
      await eventually(async () => expect(await t.configMaps()).to.have.keys([...'bcde']));
    });

    it("the objects of a set that has only left the hub's selector", async () => {
      const [, agent] = await Promise.all([t.startHub({ selector: '!ignored' }), t.startAgent()]);
      await Promise.all([t.put('app', [note('a')]), t.put('other', [note('b')])]);
      await Promise.all([t.ready('app'), t.ready('other')]);
      await hub.client.patch(ResourceSlice, t.slice('app').metadata, { metadata: { labels: { ignored: 'true' } } });
      await agent.stop();
      // An agent that starts lists all that it has.
      await t.startAgent();
      await t.rounds(4);
      expect(t.specs().map(({ kind }) => kind)).not.to.include('spec.delete_request');
      expect(await t.configMaps()).to.have.keys('a', 'b');
    });

    it('a PersistentVolume, unless a tombstone names it', async () => {
      await Promise.all([t.startHub(), t.startAgent()]);
      const spec = { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: '/data' } };
      const [kept, doomed] = ['kept', 'doomed'].map((name) => object('v1', 'PersistentVolume', name, { spec }));
      const exists = async (volume) => {
        const found = await t.remote(volume);
        return found !== undefined && !found.metadata.deletionTimestamp;
      };
      await t.put('app', [kept, doomed]);
      await t.ready('app');
      const { deleteOption } = t.specs()[0].data;
      expect(deleteOption.selectivelyOrphans.orphaningRules.map(({ name }) => name)).to.have.members([
        'kept',
        'doomed',
      ]);
      await t.put('app', [kept], { tombstones: [doomed] });
      await eventually(async () => !(await exists(doomed)));
      // No controller here takes the protection finalizer off.
      await t.spoke.kubectl(['patch', 'pv', 'doomed', '-p', '{"metadata":{"finalizers":null}}']).catch(() => {});
      await t.ready('app');
      await t.remove('app');
      await t.gone('app');
      expect(await exists(kept)).to.equal(true);
    });
  });

  describe("under an agent that reports as OCM's does", () => {
    async function renameToRefused() {
      const [, agent] = await Promise.all([t.startHub(), startOcmLikeAgent(t)]);
      await putInPairs(note('a'), note('b'), note('c'), note('d'), note('y'), note('z'));
      await t.ready('app');
      await putInPairs(note('e', 'refused'), note('b'), note('c', 'two'), note('d'), note('y'), note('z'));
      await t.settled('app', 'Failed');
      // The old part with c and d goes, since the new revision has both.
      await eventually(() => expect(agent.works.size).to.equal(4));
      await t.rounds(2);
      expect([agent.works.size, agent.objects()]).to.eql([4, 'abcdyz']);
      return agent;
    }

    it('keeps the old part of a renamed object until the new one is applied', async () => {
      const agent = await renameToRefused();
      await putInPairs(note('e'), note('b'), note('c', 'two'), note('d'), note('y'), note('z'));
      await t.ready('app');
      await eventually(() => expect([agent.works.size, agent.objects()]).to.eql([3, 'bcdeyz']));
    });

    it('orphans the objects of that old part too', async () => {
      const agent = await renameToRefused();
      await orphan();
      expect([agent.works.size, agent.objects()]).to.eql([0, 'abcdyz']);
    });
  });

  describe("with one cluster's requests in trouble", () => {
    for (const [what, method] of [
      ['reads', 'GET'],
      ['writes', 'PATCH'],
    ]) {
      it(`delivers to another cluster while the ${what} for 40 sets hang`, async () => {
        const relay = await hub.plane.relay();
        let thaw;
        const thawed = new Promise((resolve) => (thaw = resolve));
        const hangs = (request) => request.method === method && request.path.includes('/resourceslices/slow-');
        relay.intercept(hangs, () => thawed);
        await Promise.all([t.startHub({ manager: { kubeconfig: relay.kubeconfig } }), t.startAgent()]);
        for (let n = 0; n < 40; n++) await t.put(`slow-${n}`, [note('slow')], { cluster: 'slow' });
        await t.put('app', [note('a')]);
        await t.ready('app');
        expect(relay.requests.filter(hangs).length).to.be.within(1, 24);
        expect(t.logged().join()).not.to.contain('no complete answer');
        thaw();
        await eventually(() => new Set(t.specs().map(({ id }) => id)).size === 41);
      });
    }

    it('says on the set that its record is refused, and sends it only once that is written', async () => {
      const relay = await hub.plane.relay();
      const isRecord = ({ method, path }) => method === 'PATCH' && path.endsWith('/resourceslices/app');
      const allow = relay.intercept(isRecord, { code: 403, message: 'denied by policy' });
      await Promise.all([t.startHub({ manager: { kubeconfig: relay.kubeconfig } }), t.startAgent()]);
      await t.put('app', [note('a')]);
      await t.put('other', [note('b')]);
      await Promise.all([says('RecordFailed', 'denied by policy'), t.ready('other')]);
      expect(await t.configMaps()).to.have.keys('b');
      allow();
      await t.ready('app');
    });
  });

  it('prunes what left a head that was replaced while the hub was down, and makes nothing else again', async () => {
    const [first] = await Promise.all([t.startHub(), t.startAgent()]);
    await t.put('app', [note('a'), note('b')]);
    await t.ready('app');
    const { b } = await t.configMaps();
    await first.stop();
    const { head } = packSet([note('b')], { name: 'app', namespace: t.namespace, cluster: t.cluster });
    await hub.kubectl(['replace', '-f', '-'], head);
    await t.startHub();
    await t.ready('app');
    expect(await t.configMaps()).to.eql({ b });
  });

  it('does not go on saying Paused when the pause ended while that status was being written', async () => {
    const relay = await hub.plane.relay();
    await Promise.all([t.startHub({ manager: { kubeconfig: relay.kubeconfig } }), t.startAgent()]);
    await t.put('app', [note('a')]);
    await t.ready('app');
    await t.rounds();
    const unpause = () => t.annotate('app', { 'weir.dev/paused': null }).then(() => t.rounds(1));
    const isPausedStatus = ({ path, body }) => path.endsWith('/status') && body.includes('"reason":"Paused"');
    relay.intercept(isPausedStatus, unpause, { times: 1 });
    await t.annotate('app', { 'weir.dev/paused': 'true' });
    await eventually(() => relay.requests.some((request) => isPausedStatus(request) && request.status === 200));
    await t.ready('app');
  });

  it('ends on the latest status when that equals the stored one, and another was being written', async () => {
    const relay = await hub.plane.relay();
    const manager = await t.startHub({ pace: {}, manager: { kubeconfig: relay.kubeconfig } });
    await t.put('app', [note('a')]);
    await eventually(() => t.specs().length > 0);
    const head = await t.head('app');
    let sequence = 0n;
    const send = (status) => {
      const conditions = [{ type: 'Applied', status, observedGeneration: 1, reason: 'Applied', message: '' }];
      const resourceMeta = { ordinal: 0, version: 'v1', kind: 'ConfigMap', resource: 'configmaps', name: 'a' };
      return t.sendStatus(head, { conditions, resourceStatus: [{ resourceMeta, conditions }] }, ++sequence);
    };
    const runs = () => manager.graph.describe().edges.find(({ from }) => from === 'gather deliveries').events;
    await send('False');
    await eventually(async () =>
      expect((await t.head('app')).metadata.annotations).to.include.keys('weir.dev/receipt'),
    );

    const failAgain = async () => {
      const before = runs();
      await send('False');
      await eventually(() => runs() > before);
    };
    const isReadyStatus = ({ path, body }) => path.endsWith('/status') && body.includes('"reason":"Ready"');
    relay.intercept(isReadyStatus, failAgain, { times: 1 });
    await send('True');
    await eventually(() => relay.requests.some((request) => isReadyStatus(request) && request.status === 200));
    await t.settled('app', 'Failed');
  });
});
