import { expect } from 'chai';
import type { AgentClient } from '../../../src/cloudevents/index.js';
import { observer } from '../../../src/graph/index.js';
import { ClusterNotes, notes, type Note, type Seen } from '../support/notes.js';
import { Rig } from '../support/rig.js';

describe('AgentClient', () => {
  let rig: Rig, agent: AgentClient<Note, Seen>, store: ClusterNotes;
  const about = (version: number, id = 'a') => ({ resourceid: id, resourceversion: String(version) });
  const spec = (version: number, text: string, time?: number) =>
    rig.say('source', 'spec.update_request', about(version), { text }, time);
  const remove = (time?: number) =>
    rig.say(
      'source',
      'spec.delete_request',
      { ...about(1), deletiontimestamp: '2026-01-01T00:00:00Z' },
      undefined,
      time,
    );
  const ask = (hashes: Record<string, string>, clustername = 'east') => {
    const statusHashes = Object.entries(hashes).map(([resourceID, statusHash]) => ({ resourceID, statusHash }));
    return rig.say('source', 'status.resync_request', { clustername }, { statusHashes });
  };
  const text = () => store.rows.get('a')?.text;

  beforeEach(async () => {
    rig = new Rig();
    ({ agent, store } = await rig.startAgent());
  });
  afterEach(() => agent.stop());

  it('lists what it holds at each connection, and sends the statuses that changed in between', async () => {
    await spec(3, 'one');
    rig.network.down = true;
    rig.network.cut();
    rig.network.take();
    store.rows.get('a')!.text = 'edited';
    agent.publish('a');
    await rig.time.advance(5_000);
    rig.network.down = false;
    await rig.time.advance(10_000);
    expect(rig.network.log.map(({ data }) => data)).to.eql([
      { resourceVersions: [{ resourceID: 'a', resourceVersion: 3 }] },
      { seen: 'edited' },
    ]);
  });

  it('drops a lower version, and takes an equal one, a higher one, and 0, which resets', async () => {
    const texts = [];
    for (const [version, value] of [
      [2, 'two'],
      [1, 'one'],
      [2, 'again'],
      [0, 'reset'],
      [1, 'one'],
    ] as const) {
      await spec(version, value);
      texts.push(text());
    }
    expect(texts).to.eql(['two', 'two', 'again', 'reset', 'one']);
  });

  it('answers a repeated spec, and sends an unchanged status no second time', async () => {
    await spec(1, 'one');
    agent.publish('a');
    await spec(1, 'one');
    expect(rig.network.take('agent')).to.eql([
      'spec.resync_request',
      'status.update_request a@1',
      'status.update_request a@1',
    ]);
  });

  it('gives each status its hash, its origin, its metadata and a rising id of node 1', async () => {
    await rig.say(
      'source',
      'spec.create_request',
      { ...about(1), metadata: '{"name":"demo","finalizers":["x"]}' },
      { text: 'one' },
    );
    await ask({ a: '' });
    const [first, second] = rig.network.log
      .filter(({ kind }) => /status\.(update|resync_resp)/.test(kind))
      .map(({ event }) => event.extensions);
    expect(first).to.include({ statushash: notes.hash({ seen: 'one' }), originalsource: 'hub', clustername: 'east' });
    expect(JSON.parse(first!.metadata!)).to.eql({ name: 'demo', namespace: 'east', uid: 'a', generation: 1 });
    expect(BigInt(second!.sequenceid!) > BigInt(first!.sequenceid!)).to.equal(true);
    expect((BigInt(first!.sequenceid!) >> 12n) & 1023n).to.equal(1n);
  });

  it('answers a status resync only where the hash differs, and an empty one with everything', async () => {
    for (const id of ['a', 'b', 'c']) store.rows.set(id, { version: 1, text: id, source: 'hub' });
    rig.network.take();
    await ask({ a: notes.hash({ seen: 'a' }), b: 'other', unknown: '' });
    expect(rig.network.take('agent')).to.eql(['status.resync_response b@1']);
    await ask({}, '');
    expect(rig.network.take('agent')).to.have.length(3);
  });

  it('confirms a delete each time it is asked, even for an id it never had', async () => {
    await remove();
    await remove();
    expect(rig.network.log.filter(({ kind }) => kind === 'status.update_request').map(({ data }) => data)).to.eql([
      { gone: true },
      { gone: true },
    ]);
  });

  it('lets no late spec bring a deleted resource back, and takes a newer one of the same version', async () => {
    await spec(1, 'one', 1000);
    await remove(2000);
    await spec(1, 'one', 1000);
    expect(text()).to.equal(undefined);
    await spec(1, 'wanted again', 3000);
    await remove(2000);
    expect(text()).to.equal('wanted again');
  });

  it('obeys a source whose clock was set back, after five minutes at most', async () => {
    await spec(1, 'one', 9_000_000);
    await rig.time.advance(300_000);
    await remove(1000);
    expect(text()).to.equal(undefined);
  });

  it('reports a resource that vanished as deleted', async () => {
    await spec(1, 'one');
    store.rows.clear();
    agent.publish('a');
    await rig.time.advance(5);
    expect(rig.network.log.at(-1)!.data).to.eql({ gone: true });
  });

  it('offers the latest spec again after a handler fails', async () => {
    const offered: string[] = [];
    agent.specs.to(
      observer('flaky', ({ spec }: { spec: Note | undefined }) => {
        if (offered.push(spec!.text) < 3) throw new Error('not now');
      }),
    );
    await spec(1, 'one');
    await spec(2, 'two');
    await rig.time.advance(1000);
    expect(offered).to.eql(['one', 'two', 'two']);
  });

  it('keeps everything however long the source is silent', async () => {
    await spec(1, 'one');
    rig.network.down = true;
    rig.network.cut();
    await rig.time.advance(2 * 3_600_000);
    expect(text()).to.equal('one');
  });

  it('counts and drops bad events', async () => {
    await rig.say('source', 'spec.update_request', { ...about(1), clustername: '' }, { text: 'x' });
    await rig.say('source', 'status.update_request', about(1), {});
    await rig.say('source', 'spec.update_request', { resourceid: 'a' }, { text: 'x' });
    await rig.say('source', 'spec.update_request', about(1), { text: 1 });
    await rig.say('source', 'status.resync_request', {}, undefined);
    expect([await rig.dropped(), store.rows.size]).to.eql([{ misaddressed: 2, malformed: 3 }, 0]);
  });
});
