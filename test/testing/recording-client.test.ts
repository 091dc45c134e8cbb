import { expect } from 'chai';
import { AlreadyOwnedError, ApiError, ConfigMap, keyOf, Manager, Secret } from '../../src/index.js';
import { Recorder, RecordingClient, VirtualTime } from '../../src/testing/index.js';
import { recordingLog } from '../graph/support.js';
import { configMap } from '../runtime/support.js';

describe('RecordingClient', () => {
  const [a, b] = [configMap('one', 'a', { n: '1' }, { app: 'x' }), configMap('two', 'b')];

  it('answers reads from its objects, which no write and no edit of a reply changes', async () => {
    const client = new RecordingClient([a, b]);
    (await client.get(ConfigMap, a.metadata)).data.n = 'edited';
    await client.patch(ConfigMap, a.metadata, { data: { n: '2' } });
    await client.as('someone').delete(ConfigMap, a.metadata, { dryRun: true });
    await client.setStatus(a, { phase: 'A' });
    expect((await client.get(ConfigMap, a.metadata)).data).to.deep.equal({ n: '1' });
    expect(await client.get(Secret, a.metadata)).to.equal(undefined);
    const names = async (selection) =>
      (await client.list(ConfigMap, selection)).map(({ metadata }) => metadata.name).join();
    expect([await names(), await names({ namespace: 'two' }), await names({ labelSelector: 'app' })]).to.deep.equal([
      'a,b',
      'b',
      'a',
    ]);
    expect(client.recorded).to.deep.equal([
      { verb: 'patch', kind: 'ConfigMap', key: 'one/a', body: { data: { n: '2' } } },
      { verb: 'delete', kind: 'ConfigMap', key: 'one/a', dryRun: true, user: 'someone' },
      { verb: 'setStatus', kind: 'ConfigMap', key: 'one/a', body: { phase: 'A' } },
    ]);
    expect(await client.request({ path: '/version' }).catch(String)).to.include('cannot answer GET /version');
  });

  it('treats owners as the real client does', async () => {
    const client = new RecordingClient();
    const [owner, other] = [client.set(a), client.set(configMap('one', 'other'))];
    const part = client.set(await client.apply(configMap(undefined, 'part'), { owner }));
    expect([part.metadata.namespace, part.metadata.ownerReferences[0].uid]).to.deep.equal(['one', owner.metadata.uid]);
    expect(await client.apply(configMap('one', 'part'), { owner: other }).catch((error) => error)).to.be.instanceOf(
      AlreadyOwnedError,
    );
    await client.create({ apiVersion: 'v1', kind: 'Secret', metadata: { generateName: 'x-' } }, { owner });
    expect(client.recorded.map(({ key }) => key)).to.deep.equal(['one/part', 'one/x-']);
  });

  it("feeds a manager's informers, and takes virtual time over writes and their retries", async () => {
    const scheduler = new VirtualTime();
    let refusals = 2;
    const refuse = () => (refusals-- > 0 ? new ApiError(500, {}) : undefined);
    const client = new RecordingClient([a], { scheduler, latency: 100, refuse });
    const manager = new Manager({ client, scheduler, log: recordingLog() });
    const { informer } = manager
      .controller('maps', { backoff: { first: 1000, max: 8000 } })
      .for(ConfigMap, { labelSelector: 'app' })
      .reconcile(async (map) => void (await manager.client.update(map)));
    const changes = informer.to(new Recorder());
    await manager.start();
    await scheduler.advance(3_600_000);
    expect(client.times).to.deep.equal([0, 1100, 3200]);

    client.set(b);
    client.set({ ...b, metadata: { ...b.metadata, labels: { app: 'y' } } });
    client.set(b);
    client.remove(a);
    await scheduler.advance(1000);
    const told = changes.events.map(({ type, object }) => `${type} ${keyOf(object.metadata)}`);
    expect(told).to.deep.equal(['added one/a', 'added two/b', 'deleted two/b', 'deleted one/a']);
    await manager.stop();
  });
});
