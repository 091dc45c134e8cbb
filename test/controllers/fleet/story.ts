import { expect } from 'chai';
import { Deployment, kindOf } from '../../../src/index.js';
import { object } from '../../slices/objects.js';
import { eventually, type Cluster } from '../../support/index.js';
import type { Fleet } from './harness.js';

export const note = (name: string, value = 'one', metadata = {}) =>
  object('v1', 'ConfigMap', name, { metadata, data: { value } });

const workload = (image: string) =>
  object('apps/v1', 'Deployment', 'web', {
    spec: {
      selector: { matchLabels: { app: 'web' } },
      template: { metadata: { labels: { app: 'web' } }, spec: { containers: [{ name: 'web', image }] } },
    },
  });

/** What a hub does alike with either agent. */
export function itDelivers(hub: Cluster, t: Fleet) {
  const uids = async () =>
    Object.fromEntries(Object.entries(await t.configMaps()).map(([name, { uid }]) => [name, uid]));

  it('creates, updates, prunes and deletes on the cluster, and applies nothing on the hub', async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    await t.put('app', [note('a', 'héllo <&> 世界'), note('b')]);
    const { head } = await t.ready('app');
    expect(head.status.resources.map(({ reconciled, ready }) => [reconciled, typeof ready])).to.eql(
      Array(2).fill([true, 'string']),
    );
    expect((await t.remote(note('a'))).data).to.eql({ value: 'héllo <&> 世界' });
    expect(await t.configMaps(hub.plane)).to.eql({});
    expect(t.specs()[0]).to.include({ id: head.metadata.uid, version: 1, cluster: t.cluster });

    await t.put('app', [note('a', 'two')]);
    await t.ready('app');
    expect((await t.remote(note('a'))).data).to.eql({ value: 'two' });
    await eventually(async () => expect(await t.configMaps()).to.have.keys('a'));

    await t.put('app', []);
    await t.ready('app');
    await eventually(async () => expect(await t.configMaps()).to.eql({}));

    await t.put('app', [note('c')]);
    await t.ready('app');
    await t.remove('app');
    await t.gone('app');
    expect(await t.configMaps()).to.eql({});
  });

  it('leaves an edit to an editable object until its text changes', async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    const settings = (text) => note('settings', 'one', { annotations: { 'weir.dev/editable': text } });
    const valueAfter = async (objects) => {
      await t.put('app', objects);
      await t.ready('app');
      return (await t.remote(settings('1'))).data.value;
    };
    await valueAfter([settings('1')]);
    const name = { namespace: t.namespace, name: 'settings' };
    await t.spoke.client.patch(kindOf(settings('1')), name, { data: { value: 'edited' } }, { fieldManager: 'user' });
    expect(await valueAfter([settings('1'), note('b')])).to.equal('edited');
    expect(await valueAfter([settings('2'), note('b')])).to.equal('one');
  });

  it('is ready when its objects are, by kind and by CEL, and never on the strength of the last rollout', async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    const annotations = {
      'eno.azure.io/readiness': "self.data.open == 'yes' // set by hand",
      'eno.azure.io/readiness-list': "[{'type': 'Open', 'status': 'True', 'reason': self.data.open}]",
    };
    const gate = note('gate', 'one', { annotations });
    await t.put('app', [gate, workload('web:1')]);
    await t.settled('app', 'NotReady');
    expect((await t.remote(gate)).metadata.annotations).not.to.include.keys('eno.azure.io/readiness');

    let rolling = true;
    t.own(t.spoke.rollOutDeployments({ filter: ({ metadata }) => rolling && metadata.namespace === t.namespace }));
    await eventually(async () =>
      expect((await t.head('app')).status.resources.map(({ ready }) => Boolean(ready))).to.eql([false, true]),
    );
    await t.spoke.client.patch(kindOf(gate), { namespace: t.namespace, name: 'gate' }, { data: { open: 'yes' } });
    await t.ready('app');

    rolling = false;
    t.wire.length = 0;
    await t.put('app', [gate, workload('web:2')]);
    await t.settled('app', 'NotReady');
    const claims = t.wire
      .filter(({ kind, version }) => kind.startsWith('status.') && version === 2)
      .flatMap(({ data }) => data.resourceStatus?.[1]?.conditions ?? []);
    expect(
      claims.filter(
        ({ type, status, observedGeneration }) => type === 'Ready' && status === 'True' && observedGeneration === 2,
      ),
    ).to.eql([]);
    rolling = true;
    await t.ready('app');
    expect(
      (await t.spoke.client.get(Deployment, { namespace: t.namespace, name: 'web' })).spec.template.spec.containers[0]
        .image,
    ).to.equal('web:2');
  });

  it("shows a refused object as its entry's error, without a Secret's values, and applies the rest", async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    const secret = object('v1', 'Secret', 'bad', { immutable: 'hunter2-value' });
    await t.put('app', [note('good'), note('lost', 'one', { namespace: 'nowhere' }), secret]);
    const { head, message } = await eventually(async () => {
      const state = await t.settled('app', 'Failed');
      expect(state.errors).to.have.length(2);
      return state;
    });
    expect(message).to.contain('namespaces "nowhere" not found');
    expect(JSON.stringify([head.status, t.logged()])).not.to.contain('hunter2');
    await eventually(async () => expect(await t.configMaps()).to.have.keys('good'));
  });

  it('sends new parts, then the head, then withdraws old parts, and an object that moves is never made again', async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    const put = (names: string) =>
      t.put(
        'app',
        [...names].map((name) => note(name)),
        { split: true },
      );
    const first = await put('abcdef');
    expect(first.parts).to.have.length(2);
    await t.ready('app');
    const before = await uids();
    const old = new Set((await t.slices()).map(({ metadata }) => metadata.uid));

    t.wire.length = 0;
    await put('fedcbg');
    const { head } = await t.ready('app');
    await eventually(async () => expect(await t.configMaps()).to.have.keys([...'bcdefg']));
    await eventually(async () =>
      expect((await t.slices()).filter(({ metadata }) => metadata.finalizers?.length)).to.have.length(3),
    );
    expect({ ...(await uids()), a: before.a, g: undefined }).to.eql({ ...before, g: undefined });
    const role = ({ id, kind }) => (id === head.metadata.uid ? 'head' : old.has(id) ? kind : 'new part');
    const firsts = [...new Map(t.specs().map((spec) => [spec.id, role(spec)])).values()];
    expect(firsts).to.eql(['new part', 'new part', 'head', 'spec.delete_request', 'spec.delete_request']);

    await t.remove('app');
    await t.gone('app');
    await eventually(async () => expect(await t.slices()).to.eql([]));
    expect(await t.configMaps()).to.eql({});
  });

  it('leaves CRDs, Namespaces, claims and orphans behind, and obeys disable-updates and tombstones', async () => {
    await Promise.all([t.startHub(), t.startAgent()]);
    const group = `${t.namespace}.example.com`;
    const versions = [{ name: 'v1', served: true, storage: true, schema: { openAPIV3Schema: { type: 'object' } } }];
    const kept = [
      object('v1', 'Namespace', `${t.namespace}-made`),
      object('apiextensions.k8s.io/v1', 'CustomResourceDefinition', `mice.${group}`, {
        spec: { group, scope: 'Namespaced', names: { kind: 'Mouse', plural: 'mice' }, versions },
      }),
      object('v1', 'PersistentVolumeClaim', 'data', {
        spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
      }),
      object(`${group}/v1`, 'Mouse', 'orphan', {
        metadata: { annotations: { 'eno.azure.io/deletion-strategy': 'orphan' } },
      }),
    ];
    const once = (value) => note('once', value, { annotations: { 'eno.azure.io/disable-updates': 'true' } });
    await t.put('app', [...kept, once('first'), note('doomed')]);
    await t.ready('app');
    await t.put('app', [...kept, once('second')], { tombstones: [note('doomed')] });
    const { head } = await t.ready('app');
    expect(head.status.resources.at(-1)).to.include({ reconciled: true, deleted: true });
    expect(Object.values(await t.configMaps()).map(({ data }) => data)).to.eql([{ value: 'first' }]);

    await t.remove('app');
    await t.gone('app');
    expect(await t.configMaps()).to.eql({});
    for (const manifest of kept)
      expect((await t.remote(manifest)).metadata, manifest.kind).not.to.have.property('deletionTimestamp');
  });

  it('keeps every object of a head that was made to orphan and deleted while the hub was down', async () => {
    const [first] = await Promise.all([t.startHub(), t.startAgent()]);
    await t.put(
      'app',
      [...'abcd'].map((name) => note(name)),
      { split: true },
    );
    await t.ready('app');
    await first.stop();
    await t.annotate('app', { 'eno.azure.io/deletion-strategy': 'orphan' });
    await t.remove('app');
    await t.startHub();
    await t.gone('app');
    expect(await t.configMaps()).to.have.keys([...'abcd']);
  });

  it('moves a set to another cluster, and then to the hub itself', async () => {
    const other = `${t.cluster}-other`;
    const [, second] = await Promise.all([t.startHub(), t.startAgent(other, hub.plane), t.startAgent()]);
    await t.put('app', [note('a')]);
    await t.ready('app');
    await t.annotate('app', { 'weir.dev/cluster': other });
    await eventually(async () =>
      expect([await t.configMaps(), Object.keys(await t.configMaps(hub.plane))]).to.eql([{}, ['a']]),
    );
    await t.annotate('app', { 'weir.dev/cluster': t.cluster });
    await eventually(async () =>
      expect([Object.keys(await t.configMaps()), await t.configMaps(hub.plane)]).to.eql([['a'], {}]),
    );
    await eventually(async () =>
      expect((await t.head('app')).metadata.annotations['weir.dev/delivery']).to.equal(`{"to":"${t.cluster}"}`),
    );

    await second.stop();
    await t.annotate('app', { 'weir.dev/cluster': null });
    await eventually(async () => expect((await t.head('app')).metadata.finalizers).to.eql(['weir.dev/objects']));
    await eventually(async () =>
      expect([await t.configMaps(), Object.keys(await t.configMaps(hub.plane))]).to.eql([{}, ['a']]),
    );
  });

  it('acts on the cluster as the default service account', async () => {
    await Promise.all([t.startHub({ defaultServiceAccount: 'tenant' }), t.startAgent()]);
    const kubectl = (...args) => t.spoke.kubectl(['--namespace', t.namespace, 'create', ...args]);
    await kubectl('role', 'maps', '--verb=*', '--resource=configmaps');
    await kubectl('rolebinding', 'maps', '--role=maps', `--serviceaccount=${t.namespace}:tenant`);
    const account = object('v1', 'ServiceAccount', 'forbidden');
    await t.put('app', [note('a'), account]);
    expect((await t.settled('app', 'Failed')).errors.join()).to.contain('ServiceAccount');
    await eventually(async () => expect(await t.configMaps()).to.have.keys('a'));
    expect(await t.remote(account)).to.equal(undefined);
  });

  it('deletes and recreates nothing when the hub is empty, or restored with new UIDs', async () => {
    const [first] = await Promise.all([t.startHub(), t.startAgent()]);
    await t.put(
      'app',
      [...'abcd'].map((name) => note(name)),
      { split: true },
    );
    await t.put('forgotten', [note('stray')]);
    await Promise.all([t.ready('app'), t.ready('forgotten')]);
    const { stray, ...before } = await uids();
    await first.stop();
    const backup = (await t.slices()).filter(({ metadata }) => metadata.name.startsWith('app'));
    await t.wipeHub();

    t.wire.length = 0;
    await t.startHub();
    await t.put('elsewhere', [note('x')], { cluster: 'dead' });
    await t.settled('elsewhere', 'ClusterSilent');
    expect(t.specs().filter(({ cluster }) => cluster === t.cluster)).to.eql([]);
    expect(await uids()).to.eql({ ...before, stray });

    for (const {
      metadata: { uid, resourceVersion, ...metadata },
      ...slice
    } of backup)
      await hub.client.create({ ...slice, metadata });
    await t.ready('app');
    await eventually(async () => expect(await uids()).to.eql(before));
    await t.rounds(4);
    expect(await uids()).to.eql(before);
    await t.remove('app');
    await t.gone('app');
    await eventually(async () => expect(await t.configMaps()).to.eql({}));
  });

  it('after a restart, sends nothing and writes nothing for an unchanged set, and hears of what it missed', async () => {
    const [first] = await Promise.all([t.startHub(), t.startAgent()]);
    const gate = note('gate', 'one', { annotations: { 'eno.azure.io/readiness': 'has(self.data.open)' } });
    await Promise.all([t.put('same', [note('a')]), t.put('changing', [gate])]);
    const [{ head }] = await Promise.all([t.ready('same'), t.settled('changing', 'NotReady')]);
    await t.rounds();
    await first.stop();
    t.wire.length = 0;
    await t.spoke.client.patch(kindOf(gate), { namespace: t.namespace, name: 'gate' }, { data: { open: 'yes' } });
    await eventually(() =>
      t.wire.some(({ data }) => data.conditions?.some(({ type, status }) => type === 'Ready' && status === 'True')),
    );

    t.wire.length = 0;
    const relay = await hub.plane.relay();
    await t.startHub({ pace: {}, manager: { kubeconfig: relay.kubeconfig } });
    await t.ready('changing');
    expect(t.wire.map(({ kind }) => kind)).to.eql(['status.resync_request', 'status.resync_response']);
    expect(t.wire[1].id).not.to.equal(head.metadata.uid);
    expect(relay.requests.filter(({ path }) => path.includes('/same'))).to.eql([]);
  });

  it('confirms a ready set after a restart without a spec or a write, and not once its agent has gone', async () => {
    const [first, agent] = await Promise.all([t.startHub(), t.startAgent()]);
    await t.put(
      'app',
      [...'abcd'].map((name) => note(name)),
      { split: true },
    );
    await t.ready('app');
    await t.rounds();
    await first.stop();

    t.wire.length = 0;
    const relay = await hub.plane.relay();
    const { contact } = await t.startHub({ pace: {}, manager: { kubeconfig: relay.kubeconfig } });
    const confirm = async () => contact.confirm(await t.head('app'), new AbortController().signal);
    expect(await confirm()).to.equal(true);
    expect([t.specs(), relay.writes]).to.eql([[], []]);
    await agent.stop();
    expect(await confirm()).to.equal(false);
    await t.settled('app', 'Ready');
  });

  it('sends its work again to an agent that restarted while the hub was down', async () => {
    const [first, agent] = await Promise.all([t.startHub(), t.startAgent()]);
    await Promise.all([t.put('one', [note('a')]), t.put('two', [note('b')])]);
    await Promise.all([t.ready('one'), t.ready('two')]);
    const before = await uids();
    await Promise.all([first.stop(), agent.stop()]);
    t.wire.length = 0;
    await t.startAgent();
    await eventually(() => t.wire.some(({ kind }) => kind === 'spec.resync_request'));

    t.wire.length = 0;
    await t.startHub();
    await eventually(
      () => new Set(t.wire.filter(({ kind }) => kind.startsWith('status.')).flatMap(({ id }) => id ?? [])).size === 2,
    );
    expect(await uids()).to.eql(before);
    await t.remove('two');
    await t.gone('two');
    expect(await uids()).to.eql({ a: before.a });
  });
}
