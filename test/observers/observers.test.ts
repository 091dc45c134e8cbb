import { expect } from 'chai';
import { inspect } from 'node:util';
import { ConfigMap, defineKind, done, kind, requeueAfter, WriteStages, z } from '../../src/index.js';
import { Recorder } from '../../src/testing/index.js';
import { configMap, useManagers } from '../runtime/support.js';
import { eventually, useCluster } from '../support/index.js';

const Widget = defineKind({
  group: 'test.example',
  version: 'v1',
  kind: 'Widget',
  spec: z.object({ size: z.int() }),
  status: z.object({ note: z.string() }),
});
const Event = kind({ group: '', version: 'v1', kind: 'Event' });

describe("a manager's observers", () => {
  const cluster = useCluster([Widget]);
  const managerFor = useManagers(cluster);
  let namespace, manager;
  beforeEach(async () => {
    namespace = await cluster.namespace();
    manager = managerFor({ namespace });
  });

  describe('for writes', () => {
    const map = (data) => configMap(namespace, 'a', data);
    const stored = () => cluster.client.get(ConfigMap, { namespace, name: 'a' });
    const edit = (data) =>
      cluster.client.patch(ConfigMap, { namespace, name: 'a' }, { data }, { fieldManager: 'other' });

    async function send(write) {
      const stages = new WriteStages('writes');
      for (const verb of ['create', 'update', 'apply', 'patch', 'delete']) stages.writes.to(manager.observers[verb]);
      const sink = stages.to(new Recorder());
      await stages.notify({ stages: [[write]] });
      return sink.events[0].attempts[0].result;
    }

    it('each carry out their own verb, and reply with the object as the server has it', async () => {
      const created = await send({ verb: 'create', object: map({ a: '1' }) });
      const updated = await send({ verb: 'update', object: { ...created.object, data: { b: '2' } } });
      const patched = await send({ verb: 'patch', object: updated.object, patch: { data: { c: '3' } } });
      const applied = await send({ verb: 'apply', object: map({ d: '4' }) });
      expect(applied).to.deep.equal({ type: 'written', object: await stored() });
      expect([created, updated, patched, applied].map(({ object }) => Object.keys(object.data).join(''))).to.deep.equal(
        ['a', 'b', 'bc', 'bcd'],
      );
      expect(await send({ verb: 'delete', object: applied.object })).to.deep.equal({
        type: 'written',
        object: undefined,
      });
      expect(await stored()).to.equal(undefined);
    });

    for (const verb of ['update', 'apply', 'patch', 'delete']) {
      it(`${verb} changes nothing that has changed since the write was decided`, async () => {
        const object = await cluster.client.create(map({ a: '1' }));
        const edited = await edit({ a: '2' });
        const write = { verb, object, patch: { data: { a: '3' } } };
        expect(await send(write)).to.deep.equal({ type: 'stale' });
        expect(await manager.observers[verb].notify(write), 'with no WriteStages').to.deep.equal(requeueAfter(250));
        expect(await stored()).to.deep.equal(edited);
      });
    }

    it('need no patch or delete for an object that has gone, and decide an update again', async () => {
      const object = await cluster.client.create(map());
      await cluster.client.delete(ConfigMap, object.metadata);
      expect(await send({ verb: 'patch', object, patch: {} })).to.deep.equal({ type: 'written', object: undefined });
      expect(await send({ verb: 'delete', object })).to.deep.equal({ type: 'written', object: undefined });
      expect(await send({ verb: 'update', object })).to.deep.equal({ type: 'stale' });
    });

    it('do not delete a new object of the same name', async () => {
      const { uid } = (await cluster.client.create(map())).metadata;
      await cluster.client.delete(ConfigMap, map().metadata);
      const second = await cluster.client.create(map());
      const object = { ...map(), metadata: { ...map().metadata, uid } };
      expect(await send({ verb: 'delete', object })).to.deep.equal({ type: 'stale' });
      expect(await stored()).to.deep.equal(second);
    });

    it('fail a conflict that no later read would end', async () => {
      await cluster.client.create(map({ a: '1' }));
      const { metadata } = await edit({ a: 'theirs' });
      expect((await send({ verb: 'create', object: map() })).error.reason).to.equal('AlreadyExists');
      const object = { ...map({ a: 'ours' }), metadata };
      expect((await send({ verb: 'apply', object, force: false })).error.message).to.include('conflict with "other"');
    });

    it('store nothing in a dry run, and log no refusal of one', async () => {
      expect((await send({ verb: 'create', object: map(), dryRun: true })).type).to.equal('written');
      expect((await send({ verb: 'create', object: map({ 'no key': '' }), dryRun: true })).error.code).to.equal(422);
      expect([await stored(), manager.observers.create.counters.errors]).to.deep.equal([undefined, 0]);
    });

    it("write as the given user, and never take an empty name for the controller's own", async () => {
      expect((await send({ verb: 'create', object: map(), user: 'nobody' })).error.code).to.equal(403);
      expect((await send({ verb: 'create', object: map(), user: '' })).error.message).to.include('no name');
      expect(await stored()).to.equal(undefined);
    });

    it('keep what the server quotes of a Secret out of every field of the error', async () => {
      const metadata = { namespace, name: 's', labels: { copy: 'hunter2 !' } };
      const object = { apiVersion: 'v1', kind: 'Secret', metadata, stringData: { password: 'hunter2 !' } };
      expect(await cluster.client.create(object).catch(String)).to.include('hunter2');
      const { error } = await send({ verb: 'create', object });
      expect(error).to.include({ code: 422, reason: 'Invalid' });
      expect(inspect(error, { depth: null }))
        .to.include('metadata.labels: Invalid value')
        .and.not.include('hunter2');
    });
  });

  describe('for status', () => {
    const create = (name = 'a') =>
      cluster.client.create({
        apiVersion: Widget.apiVersion,
        kind: 'Widget',
        metadata: { namespace, name },
        spec: { size: 1 },
      });
    const stored = ({ metadata }) => cluster.client.get(Widget, metadata);
    const noting = (object, note, more = {}) => ({ object, cached: object, status: () => ({ note }), ...more });
    const report = (...updates) => manager.observers.status.notify(updates);

    it('writes the status and then the annotations, and makes no request for what is stored already', async () => {
      const [object, annotations] = [await create(), () => ({ kept: 'yes', absent: null })];
      expect(await report(noting(object, 'fine', { annotations }))).to.deep.equal(done);
      const written = await stored(object);
      expect([written.status, written.metadata.annotations]).to.deep.equal([{ note: 'fine' }, { kept: 'yes' }]);
      const requests = [];
      manager.client.requests.subscribe((request) => requests.push(request));
      await report(noting(written, 'fine', { annotations }));
      expect(requests).to.deep.equal([]);
    });

    it('works the status out again from the server when the cache is behind', async () => {
      const object = await create();
      await report(noting(object, 'one'));
      await report({ object, cached: object, status: ({ status }) => ({ note: `${status?.note}, two` }) });
      expect((await stored(object)).status.note).to.equal('one, two');
    });

    it('never describes a newer generation, or another object of that name', async () => {
      const [edited, replaced] = [await create('edited'), await create('replaced')];
      await cluster.client.patch(Widget, edited.metadata, { spec: { size: 2 } });
      await cluster.client.delete(Widget, replaced.metadata);
      await create('replaced');
      expect(await report(noting(edited, 'old'), noting(replaced, 'old'))).to.deep.equal(done);
      expect([(await stored(edited)).status, (await stored(replaced)).status]).to.deep.equal([undefined, undefined]);
    });

    it('is done when the object has gone, or its kind', async () => {
      const object = await create();
      await cluster.client.delete(Widget, object.metadata);
      expect(await report(noting(object, 'late'), noting({ ...object, kind: 'Gone' }, 'late'))).to.deep.equal(done);
    });

    it('goes on after a refusal, except for the updates that depend on it', async () => {
      const [refused, free, dependent] = [await create('a'), await create('b'), await create('c')];
      const outcome = await report(
        noting(refused, 7),
        noting(free, 'yes'),
        noting(dependent, 'no', { afterSuccess: true }),
      );
      expect(outcome.error.code).to.equal(422);
      expect([(await stored(free)).status, (await stored(dependent)).status]).to.deep.equal([
        { note: 'yes' },
        undefined,
      ]);
    });

    it('asks for a shorter status while the server finds it too large', async () => {
      const object = await create();
      await report({ object, status: (_, refusals) => ({ note: 'x'.repeat([4e6, 2e6, 3][refusals]) }) });
      expect((await stored(object)).status.note).to.equal('xxx');
    });
  });

  it('record an Event, and count its repeats', async () => {
    const object = await cluster.client.create(configMap(namespace, 'a'));
    for (const count of [1, 2]) {
      await manager.observers.event.notify({ object, type: 'Warning', reason: 'Stuck', message: 'It is stuck.' });
      await eventually(async () => (await cluster.client.list(Event, { namespace }))[0]?.count === count);
    }
    const [event, ...others] = await cluster.client.list(Event, { namespace });
    expect(event).to.include({ type: 'Warning', reason: 'Stuck', message: 'It is stuck.' });
    expect([event.involvedObject.uid, others]).to.deep.equal([object.metadata.uid, []]);
  });
});
