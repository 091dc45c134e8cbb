import { expect } from 'chai';
import { firstValueFrom } from 'rxjs';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { configMap, widgetCrd } from '../../slices/objects.js';
import { describeUnderBothCrds, eventually } from '../../support/index.js';
import { useSlices } from './harness.js';

describeUnderBothCrds('Objects that several sets list', (cluster) => {
  const t = useSlices(cluster);
  const ownerOf = async (manifest) =>
    JSON.parse((await t.get(manifest)).metadata.annotations['weir.dev/applied']).set.split('/')[1];

  it('are written only by their owner, and pass on when it lets go', async () => {
    await t.put('first', [configMap('a', { a: '1', b: '2' })]);
    await t.ready('first');
    const { metadata } = await t.get(configMap('a'));
    await t.put('same', [configMap('a', { a: '1' })]);
    await t.put('other', [configMap('a', { a: '3' })]);
    await t.put('tombstone', [], { tombstones: [configMap('a')] });
    await t.ready('same');
    expect(t.stateOf(await t.settled('tombstone', 'Failed')).errors[0]).to.contain('this tombstone does not delete it');
    const [{ reconciliationError }] = (await t.settled('other', 'Failed')).status.resources;
    expect(reconciliationError).to.contain(`belongs to the set ${t.namespace}/first`);
    expect((await t.get(configMap('a'))).metadata.resourceVersion).to.equal(metadata.resourceVersion);

    for (const name of ['tombstone', 'same', 'first']) await t.deleteSet(name);
    await t.ready('other');
    const live = await t.get(configMap('a'));
    expect([live.data, live.metadata.uid]).to.eql([{ a: '3' }, metadata.uid]);
    await t.deleteSet('other');
    expect(await t.names('ConfigMap')).to.eql([]);
  });

  it('are swapped by two sets, if they are shared', async () => {
    const shared = (name, set) => configMap(name, { set }, { 'weir.dev/shared': `${set}@1.0.0` });
    const put = async (left, right) => {
      await Promise.all([t.put('left', [shared(left, 'left')]), t.put('right', [shared(right, 'right')])]);
    };
    await put('a', 'b');
    await Promise.all([t.ready('left'), t.ready('right')]);
    await t.restart(() => put('b', 'a'));
    await Promise.all([t.ready('left'), t.ready('right')]);
    expect([await ownerOf(configMap('a')), await ownerOf(configMap('b'))]).to.eql(['right', 'left']);
  });

  it('move from one set to another without being deleted', async () => {
    await t.put('old', [configMap('a')]);
    await t.ready('old');
    const { uid } = (await t.get(configMap('a'))).metadata;
    await t.restart(async () => {
      await t.put('old', []);
      await t.put('new', [configMap('a', { a: '2' })]);
    });
    await t.ready('old');
    await t.ready('new');
    expect([(await t.get(configMap('a'))).metadata.uid, await ownerOf(configMap('a'))]).to.eql([uid, 'new']);
  });

  it('are not deleted while the cache shows their owner ahead of the watch', async () => {
    await t.put('old', [configMap('a')]);
    await t.ready('old');
    await t.quiet();
    const { uid } = (await t.get(configMap('a'))).metadata;
    const thaw = await t.freezeWatches('resourceslices');
    await t.put('new', [configMap('a')]);
    await t.remove(t.slice('old'));
    // The reply to any write of Weir's own brings the head into the cache, with every change to it so far.
    await t.manager.client.patch(ResourceSlice, t.slice('old').metadata, { metadata: { labels: { any: 'write' } } });

    const queue = t.manager.graph.vertices().find(({ id }) => id === 'slices');
    const ran = firstValueFrom(queue.runs);
    await t.patch(configMap('a'), { metadata: { labels: { starts: 'a-run' } } });
    await ran;
    thaw();
    await t.gone('old');
    await t.ready('new');
    expect([(await t.get(configMap('a'))).metadata.uid, await ownerOf(configMap('a'))]).to.eql([uid, 'new']);
  });

  it('do not pass to a set that has gone while the watch was behind', async () => {
    for (const name of ['old', 'new']) await t.put(name, [configMap('a')]).then(() => t.ready(name));
    await t.quiet();
    // The owner's deletion reaches the cache, and the other set's does not.
    let release;
    const released = new Promise((resolve) => (release = resolve));
    const isConfirmation = ({ method, path }) => method === 'GET' && path.endsWith('/resourceslices/old');
    t.relay.intercept(isConfirmation, () => released);
    await t.remove(t.slice('old'));
    await eventually(() => t.relay.requests.some(isConfirmation));
    const thaw = await t.freezeWatches('resourceslices');
    await t.patch(t.slice('new'), { metadata: { finalizers: null } });
    await t.remove(t.slice('new'));
    t.forgetRequests();
    release();
    await eventually(() => t.relay.requests.some(isConfirmation) || t.objectWrites().length > 0);
    thaw();
    await t.gone('old');
    expect(await t.names('ConfigMap')).to.eql([]);
  });

  it('get one owner when two sets create them at once', async () => {
    let arrived = 0;
    t.relay.intercept(
      ({ isWrite, path }) => isWrite && path.endsWith('/configmaps/a'),
      () => (arrived++, eventually(() => arrived >= 2)),
    );
    for (const name of ['x', 'y']) await t.put(name, [configMap('a', { a: name })]);
    await eventually(async () => {
      const winner = await ownerOf(configMap('a'));
      expect(t.stateOf(await t.head(winner)).ready).to.equal(true);
      expect(t.stateOf(await t.head(winner === 'x' ? 'y' : 'x')).reason).to.equal('Failed');
    });
    expect(t.relay.writes.filter(({ path, status }) => path.endsWith('/configmaps/a') && status < 300)).to.have.length(
      1,
    );
  });

  it('are adopted when their owner has vanished', async () => {
    await t.put('old', [configMap('a')]);
    await t.ready('old');
    await t.put('new', [configMap('a', { a: '2' })]);
    await t.settled('new', 'Failed');
    await t.restart(async () => {
      await t.patch(t.slice('old'), { metadata: { finalizers: null } });
      await t.remove(t.slice('old'));
    });
    await t.ready('new');
    expect(await ownerOf(configMap('a'))).to.equal('new');
  });

  it('belong to the highest version of a share, as long as it serves what the others use', async () => {
    const crd = (version, served) => widgetCrd('shared.test', served, { 'weir.dev/shared': `widgets@${version}` });
    const put = async (name, manifest, reason = 'Ready') => (await t.put(name, [manifest]), t.settled(name, reason));
    await put('low', crd('1.9.0', ['v1', 'v1beta1']));
    await put('high', crd('1.10.0', ['v1', 'v1beta1', 'v2']));
    await put('lowest', crd('1.0.0', ['v1']));
    await t.ready('low');
    expect(await ownerOf(crd('', []))).to.equal('high');

    const refused = await put('high', crd('2.0.0', ['v1', 'v2']), 'Failed');
    expect(t.stateOf(refused).errors[0]).to.contain(
      `stop serving version v1beta1, which the set ${t.namespace}/low uses`,
    );
    await t.deleteSet('low');
    await t.ready('high');
    expect((await t.get(crd('', []))).spec.versions.map(({ name }) => name)).to.eql(['v1', 'v2']);
  });
});
