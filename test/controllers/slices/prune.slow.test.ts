import { expect } from 'chai';
import { packSet } from '../../../src/slices/pack.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { bulky, configMap, eno, object, times, widget, widgetCrd } from '../../slices/objects.js';
import { describeUnderBothCrds, eventually } from '../../support/index.js';
import { useSlices } from './harness.js';

const claim = object('v1', 'PersistentVolumeClaim', 'data', {
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
const held = (name, annotations) =>
  object('v1', 'ConfigMap', name, { metadata: { finalizers: ['example.com/hold'] } }, eno(annotations));

describeUnderBothCrds('Pruning and deletion', (cluster) => {
  const t = useSlices(cluster);
  const deletes = () => t.objectWrites().filter((write) => write.startsWith('DELETE'));
  const uids = async (objects) => Promise.all(objects.map(async (each) => (await t.get(each)).metadata.uid));

  it('prunes what left the set, even an orphan, after reading the head and with preconditions', async () => {
    const account = object('v1', 'ServiceAccount', 'old', {}, eno({ 'deletion-strategy': 'orphan' }));
    await t.put('app', [configMap('a'), account]);
    await t.ready('app');
    const { uid, resourceVersion } = (await t.get(account)).metadata;
    await t.restart(() => t.put('app', [configMap('a')]));
    const head = await t.ready('app');
    expect(await t.get(account)).to.equal(undefined);
    expect(head.metadata.annotations['weir.dev/kinds']).to.equal('v1/ConfigMap');

    const at = t.relay.requests.findIndex(({ method }) => method === 'DELETE');
    expect(JSON.parse(t.relay.requests[at].body).preconditions).to.eql({ uid, resourceVersion });
    expect(
      t.relay.requests
        .slice(0, at)
        .some(({ method, path }) => method === 'GET' && path.endsWith('/resourceslices/app')),
    ).to.equal(true);
  });

  it('deletes nothing on the word of a stale cache', async () => {
    await t.put('app', [configMap('a'), configMap('b')]);
    await t.ready('app');
    let thaw;
    const wantAgain = async () => {
      thaw = await t.freezeWatches('resourceslices');
      await t.put('app', [configMap('a'), configMap('b'), configMap('c')]);
    };
    const isLiveRead = ({ method, path }) => method === 'GET' && path.endsWith('/resourceslices/app');
    t.relay.intercept(isLiveRead, wantAgain, { times: 1 });
    await t.put('app', [configMap('a')]);
    await eventually(() => t.relay.requests.some((request) => isLiveRead(request) && request.status === 200));
    thaw();
    await t.ready('app');
    expect(deletes()).to.eql([]);
  });

  it('never prunes for an entry that cannot be read', async () => {
    await t.put(
      'app',
      ['a', 'b', 'c'].map((name) => configMap(name)),
    );
    await t.ready('app');
    await t.putRaw('app', ['{"kind": "Conf', configMap('b')]);
    await t.settled('app', 'Failed');
    await t.putRaw('app', [configMap('a', {}, eno({ readiness: '(' })), { ...configMap('b'), apiVersion: 'v9' }]);
    await t.settled('app', 'Failed');
    expect(deletes()).to.eql([]);
    await t.putRaw('app', [configMap('a'), configMap('b')]);
    await t.ready('app');
    expect(deletes()).to.eql(['DELETE configmaps/c']);
  });

  it('does not prune a child that inherited the marks', async () => {
    await t.put('app', [configMap('a')]);
    await t.ready('app');
    const { labels, annotations } = (await t.get(configMap('a'))).metadata;
    await t.create(object('v1', 'ConfigMap', 'child', { metadata: { labels, annotations } }));
    await t.deleteSet('app');
    expect(await t.names('ConfigMap')).to.eql(['child']);
  });

  it('keeps CRDs, Namespaces and claims, without marks, unless a tombstone names them', async () => {
    const kept = [widgetCrd('kept.test'), object('v1', 'Namespace', `${t.namespace}-kept`), claim];
    await t.put('pruned', kept);
    await t.ready('pruned');
    await t.put('pruned', []);
    await t.ready('pruned');
    await t.put('deleted', kept);
    await t.ready('deleted');
    await t.deleteSet('deleted');
    expect(deletes()).to.eql([]);
    for (const each of kept)
      expect(JSON.stringify({ ...(await t.get(each)).metadata, managedFields: [] })).not.to.contain('weir.dev');

    await t.put('buried', [], { tombstones: kept });
    await t.ready('buried');
    expect(deletes()).to.have.length(3);
  });

  it('carries out tombstones, whatever their readiness checks, strategy or kind', async () => {
    await t.create(configMap('unowned'));
    const rules = eno({ readiness: 'false', 'deletion-strategy': 'Orphan' });
    await t.put('app', [], {
      tombstones: [configMap('unowned', {}, rules), configMap('absent'), widget('unserved.test', 'w')],
    });
    for (const state of (await t.ready('app')).status.resources)
      expect(state).to.have.keys('reconciled', 'ready', 'deleted');
    expect(await t.names('ConfigMap')).to.eql([]);
  });

  it('reports a foreground tombstone as deleted only when its object has gone', async () => {
    const objects = [held('fore', { 'deletion-strategy': 'foreground' }), held('back', {})];
    for (const each of objects) await t.create(each);
    await t.put('app', [], { tombstones: objects });
    expect((await t.settled('app', 'Progressing')).status.resources.map(({ deleted }) => deleted)).to.eql([
      undefined,
      true,
    ]);
    await t.patch(objects[0], { metadata: { finalizers: null } });
    await t.ready('app');
  });

  it('deletes by deletion group, waits for a foreground object, and keeps an orphan', async () => {
    const first = held('first', { 'deletion-group': '1', 'deletion-strategy': 'foreground' });
    await t.put('app', [
      configMap('last'),
      configMap('second', {}, eno({ 'deletion-group': '2' })),
      first,
      configMap('orphan', {}, eno({ 'deletion-strategy': 'orphan' })),
    ]);
    await t.ready('app');
    await t.remove(t.slice('app'));
    expect(t.stateOf(await t.settled('app', 'Deleting')).message).to.contain('/first');
    expect(deletes()).to.eql(['DELETE configmaps/first']);
    await t.patch(first, { metadata: { finalizers: null } });
    await t.gone('app');
    expect(deletes()).to.eql(['DELETE configmaps/first', 'DELETE configmaps/second', 'DELETE configmaps/last']);
    expect(await t.names('ConfigMap')).to.eql(['orphan']);
  });

  it('keeps every object of a head that is itself marked orphan', async () => {
    await t.put('app', [configMap('a')]);
    await t.ready('app');
    await t.restart(async () => {
      await t.annotate('app', eno({ 'deletion-strategy': 'orphan' }));
      await t.remove(t.slice('app'));
    });
    await t.gone('app');
    expect((await t.get(configMap('a'))).metadata).not.to.have.property('labels');
  });

  it('prunes and deletes after a CRD has gone', async () => {
    await t.create(widgetCrd('gone.test'));
    for (const name of ['pruned', 'deleted']) {
      await t.put(name, [widget('gone.test', name)]);
      await t.ready(name);
      await t.annotate(name, { 'weir.dev/paused': 'true' });
      await t.settled(name, 'Paused');
    }
    await t.kubectl(['delete', 'crd', 'widgets.gone.test']);
    await t.put('pruned', []);
    await t.remove(t.slice('deleted'));
    for (const name of ['pruned', 'deleted']) await t.annotate(name, { 'weir.dev/paused': null });
    await t.ready('pruned');
    await t.gone('deleted');
  });

  it('prunes an object whose recorded version is no longer served', async () => {
    await t.create(widgetCrd('moved.test', ['v1', 'v2']));
    await t.put('app', [widget('moved.test', 'w')]);
    await t.ready('app');
    await t.restart(async () => {
      const { spec } = widgetCrd('moved.test', ['v1', 'v2']);
      spec.versions[0].served = false;
      await t.patch(widgetCrd('moved.test'), { spec });
      await t.put('app', []);
    });
    await t.ready('app');
    expect(deletes()).to.eql(['DELETE widgets/w']);
  });

  it('waits for a missing part, moves objects between parts untouched, and removes old parts after a minute', async () => {
    const objects = times(7, (n) => bulky(`b${n}`));
    const old = await t.put('app', objects);
    await t.ready('app');
    const before = await uids(objects.slice(1));
    const next = packSet(objects.slice(1).reverse(), { name: 'app', namespace: t.namespace });
    await t.apply(next.head);
    expect(t.stateOf(await t.settled('app', 'MissingParts')).message).to.contain(next.parts[0].metadata.name);
    expect(deletes()).to.eql([]);
    for (const part of next.parts) await t.apply(part);
    await t.ready('app');
    expect(await uids(objects.slice(1))).to.eql(before);
    expect(deletes()).to.eql(['DELETE configmaps/b0']);
    expect((await t.get(next.parts[0])).status.resources.map(({ reconciled }) => reconciled)).to.eql([
      true,
      true,
      true,
    ]);

    expect(await t.names(ResourceSlice.kind)).to.include(old.parts[0].metadata.name);
    await t.skip(61_000);
    await eventually(async () =>
      expect(await t.names(ResourceSlice.kind)).to.have.members(['app', next.parts[0].metadata.name]),
    );
    await t.put('app', objects);
    await t.ready('app');
    expect(await t.names('ConfigMap')).to.have.length(7);
  });

  it('deletes a set with its parts, without waiting for a missing one', async () => {
    const { parts } = await t.put(
      'app',
      times(7, (n) => bulky(`b${n}`)),
    );
    await t.ready('app');
    await t.remove(parts[0]);
    await t.deleteSet('app');
    expect([await t.names('ConfigMap'), await t.names(ResourceSlice.kind)]).to.eql([[], []]);
  });

  it('removes its local objects when a set is sent to another cluster', async () => {
    await t.put('app', [configMap('a')]);
    await t.ready('app');
    await t.annotate('app', { 'weir.dev/cluster': 'east' });
    await eventually(async () => expect((await t.head('app')).metadata).not.to.have.property('finalizers'));
    expect(await t.names('ConfigMap')).to.eql([]);
  });

  it('lets go, and deletes nothing, when the ResourceSlice CRD is removed', async () => {
    await t.put('app', [configMap('a')]);
    await t.ready('app');
    await t.kubectl(['delete', 'crd', 'resourceslices.eno.azure.io', '--wait=false']);
    await t.gone('app');
    expect(await t.names('ConfigMap')).to.eql(['a']);
  });
});
