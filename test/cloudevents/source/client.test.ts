import { expect } from 'chai';
import { observer } from '../../../src/graph/index.js';
import { notes } from '../support/notes.js';
import { Rig, shorthands } from '../support/rig.js';

describe('SourceClient', () => {
  let rig: Rig;
  const { specs, lastResync, processed, publish } = shorthands(() => rig);
  beforeEach(() => (rig = new Rig()));

  describe('with an agent', () => {
    it('creates, updates and deletes, and hears each status once', async () => {
      await rig.startSource();
      const { store } = await rig.startAgent();
      await publish(rig.hub.put('east', 'a', 'one'));
      await publish(rig.hub.put('east', 'a', 'two'));
      expect(store.rows.get('a')).to.include({ version: 2, text: 'two' });
      await publish(rig.hub.remove('east', 'a'));
      await rig.time.advance(200_000);
      expect(specs()).to.eql(['spec.create_request a@1', 'spec.update_request a@2', 'spec.delete_request a@2']);
      expect(rig.statuses.map(({ status }) => status)).to.eql([{ seen: 'one' }, { seen: 'two' }, { gone: true }]);
      expect(rig.hub.clusters()).to.eql([]);
    });

    it('after a restart over an unchanged fleet, sends its hashes and gets nothing back', async () => {
      await rig.startSource();
      await rig.startAgent();
      await publish(rig.hub.put('east', 'a', 'one'));
      await rig.source.stop();
      rig.network.take();
      await rig.startSource();
      await publish({ cluster: 'east', id: 'a' });
      await rig.time.advance(50_000);
      expect(rig.network.log.map(({ kind }) => kind)).to.eql(['status.resync_request']);
      expect(rig.hub.reads).to.equal(1);
    });

    it('after a restart, gets a status again that it had received and not processed', async () => {
      await rig.startSource();
      const { agent, store } = await rig.startAgent();
      await publish(rig.hub.put('east', 'a', 'one'));
      const stored = { ...rig.hub.on('east').get('a')! };
      store.rows.get('a')!.text = 'edited';
      agent.publish('a');
      await rig.time.advance(5);
      await rig.source.stop();
      rig.hub.on('east').set('a', stored);
      await rig.startSource();
      expect(rig.hub.on('east').get('a')!.seen).to.equal('edited');
    });

    it('gives every handler each status, and a failing one stops no other', async () => {
      await rig.startSource();
      const heard: string[] = [];
      rig.source.statuses.to(observer('broken', () => Promise.reject(new Error('no'))));
      rig.source.statuses.subscribe(({ id }) => heard.push(id));
      await rig.startAgent();
      await publish(rig.hub.put('east', 'a', 'one'));
      expect([heard, rig.statuses.length]).to.eql([['a'], 1]);
    });

    it('waits for a broker that is down at the start, and signals only later connections', async () => {
      rig.network.down = true;
      await rig.startSource();
      let reconnects = 0;
      rig.source.reconnects.subscribe(() => reconnects++);
      await publish(rig.hub.put('east', 'a', 'one'));
      await rig.time.advance(100_000);
      rig.network.down = false;
      const { store } = await rig.startAgent();
      await rig.time.advance(11_000);
      expect([store.rows.size, reconnects]).to.eql([1, 0]);
      rig.network.cut();
      await rig.time.advance(11_000);
      expect(reconnects).to.equal(1);
    });

    it('takes an agent back to a lower version, after the store was restored from a snapshot', async () => {
      await rig.startSource();
      const { store } = await rig.startAgent();
      await publish(rig.hub.put('east', 'a', 'new', 5));
      await rig.source.stop();
      rig.hub.put('east', 'a', 'old', 3);
      await rig.startSource();
      await rig.time.advance(20);
      expect(store.rows.get('a')).to.include({ version: 3, text: 'old' });
    });

    it('keeps the metrics of the Go clients, under their names', async () => {
      await rig.startSource();
      await publish(rig.hub.put('east', 'a', 'one'));
      await rig.startAgent();
      rig.network.cut();
      await rig.time.advance(1000);
      const text = await rig.registry.metrics();
      const type = `type="${notes.dataType}"`;
      for (const line of [
        `cloudevents_sent_total{source="hub",consumer="east",${type},subresource="spec",action="create_request"} 1`,
        `cloudevents_sent_total{source="east-agent",original_source="none",${type},subresource="spec",action="resync_request"} 2`,
        `cloudevents_received_total{source="hub",${type},subresource="spec",action="resync_response"} 1`,
        `cloudevents_received_total{source="east-agent",consumer="east",${type},subresource="status",action="update_request"} 1`,
        `resources_spec_resync_duration_seconds_count{source="east-agent",consumer="east",${type}}`,
        `resources_status_resync_duration_seconds_count{source="hub",consumer="east",${type}}`,
        'cloudevents_client_reconnected_total{client_id="hub"} 1',
      ]) {
        expect(text).to.contain(line);
      }
    });
  });

  it('asks its store nothing, and does not connect, before the store has synced', async () => {
    let fill!: () => void;
    const refuse = () => expect.fail('the store was asked');
    const whenSynced = new Promise<void>((resolve) => (fill = resolve));
    const change = rig.hub.put('east', 'a', 'one');
    const asking = ['clusters', 'list', 'find', 'read'] as const;
    Object.assign(rig.hub, { synced: false, whenSynced }, ...asking.map((name) => ({ [name]: refuse })));
    await rig.startSource();
    await publish(change);
    await rig.time.advance(100_000);
    expect(rig.source.connected).to.equal(false);
    for (const name of asking) delete (rig.hub as Partial<typeof rig.hub>)[name];
    rig.hub.synced = true;
    fill();
    await rig.time.advance(5);
    expect(specs()).to.eql(['spec.create_request a@1']);
  });

  it('answers a spec resync with what differs, and reads nothing else', async () => {
    for (const id of ['same', 'newer', 'absent', 'leaving']) processed(id);
    rig.hub.put('east', 'newer', 'two');
    rig.hub.remove('east', 'leaving');
    await rig.startSource();
    await rig.holds({ same: 1, newer: 1, leaving: 1 });
    expect(specs()).to.have.members([
      'spec.resync_response newer@2',
      'spec.resync_response absent@1',
      'spec.delete_request leaving@1',
    ]);
    expect(rig.hub.reads).to.equal(3);
  });

  it('spaces its sends out under a rate limit', async () => {
    await rig.startSource({ rateLimit: { perSecond: 10, burst: 5 } });
    for (let n = 0; n < 30; n++) rig.source.publish(rig.hub.put('east', `r${n}`, 'x'));
    await rig.time.advance(1000);
    expect(rig.network.log).to.have.length(15);
  });

  it('sends nothing while its guard throws, and catches up afterwards', async () => {
    let leading = false;
    await rig.startSource({ beforeSend: () => expect(leading).to.equal(true) });
    await publish(rig.hub.put('east', 'a', 'one'));
    await rig.time.advance(4000);
    expect(rig.network.take()).to.eql([]);
    leading = true;
    await rig.time.advance(4000);
    expect(specs()).to.include('spec.create_request a@1');
  });

  it('repeats a delete until it is confirmed, since Deleted is sent once and a late spec cancels a deletion', async () => {
    processed('a');
    await rig.startSource();
    await publish(rig.hub.remove('east', 'a'));
    await rig.status('a', 1, { seen: 'still here' });
    await rig.time.advance(20_000);
    expect(specs()).to.eql(Array(3).fill('spec.delete_request a@1'));
    await rig.status('a', 1, { gone: true });
    await rig.time.advance(200_000);
    expect(specs()).to.eql([]);
  });

  it('deletes a resource again that a late spec has brought back, even with nothing else on the cluster', async () => {
    processed('a');
    await rig.startSource();
    await publish(rig.hub.remove('east', 'a'));
    await rig.status('a', 1, { gone: true });
    rig.network.take();
    await rig.status('a', 1, { seen: 'back' });
    expect(specs()).to.eql(['spec.delete_request a@1']);
  });

  it('answers Deleted for a wanted resource by sending it again', async () => {
    processed('a');
    await rig.startSource();
    await rig.status('a', 1, { gone: true });
    expect(specs()).to.eql(['spec.create_request a@1']);
  });

  it('resends everything to an agent that restarted empty while nobody listened', async () => {
    ['a', 'b', 'c'].forEach((id) => processed(id));
    const { store } = await rig.startAgent();
    await rig.startSource();
    await rig.time.advance(80_000);
    expect([...store.rows.keys()]).to.have.members(['a', 'b', 'c']);
    expect(rig.contacts).to.eql([{ cluster: 'east', silent: false }]);
  });

  it('tells silence from being up to date by a probe, and then spares the silent cluster', async () => {
    ['a', 'b', 'c'].forEach((id) => processed(id));
    await rig.startSource();
    await rig.time.advance(62_000);
    expect(lastResync().map((entry) => (entry as { statusHash: string }).statusHash.length)).to.eql([0, 64, 64]);
    await rig.time.advance(31_000);
    expect(rig.contacts).to.eql([{ cluster: 'east', silent: true }]);
    rig.network.take();
    await rig.time.advance(600_000);
    expect(specs().length).to.be.within(5, 22);
    await rig.holds({ a: 1, b: 1, c: 1 });
    expect(rig.contacts.at(-1)).to.eql({ cluster: 'east', silent: false });
  });

  it('with no processed status, asks for every status even if the broker is down at first', async () => {
    rig.hub.put('east', 'a', 'one');
    rig.network.down = true;
    await rig.startSource();
    await rig.time.advance(10_000);
    rig.network.down = false;
    await rig.time.advance(60_000);
    const requests = rig.network.log.filter(({ kind }) => kind === 'status.resync_request');
    expect(requests.map(({ data }) => data.statusHashes.length).slice(0, 2)).to.eql([0, 1]);
  });

  it('does not take a cluster for silent because it drops one resource without a word', async () => {
    await rig.startSource();
    await rig.startAgent();
    await publish(rig.hub.put('east', 'good', 'one'));
    rig.network.fate = ({ id }) => (id === 'dropped' ? [] : [1]);
    await publish(rig.hub.put('east', 'dropped', 'one'));
    await rig.time.advance(600_000);
    expect(rig.contacts).to.eql([{ cluster: 'east', silent: false }]);
  });

  it('splits a long list of hashes, and never into an empty one, which would mean everything', async () => {
    for (let n = 0; n < 2000; n++) processed(`r${n}`);
    await rig.startSource();
    expect(rig.network.log.map(({ data }) => data.statusHashes!.length)).to.eql([1000, 1000]);
  });

  it('never sends finalizers, and refuses metadata that MQTT cannot carry', async () => {
    const annotations: Record<string, string> = {};
    const metadata = { annotations, finalizers: ['example.com/stuck'] };
    Object.assign(rig.hub, { read: () => ({ version: 1, spec: { text: '' }, metadata }) });
    await rig.startSource();
    await publish(rig.hub.put('east', 'a', ''));
    expect(rig.network.log[0]!.event.extensions.metadata).not.to.contain('finalizers');
    rig.network.take();
    annotations.big = 'x'.repeat(65_536);
    await publish({ cluster: 'east', id: 'a', again: true });
    expect(specs()).to.eql([]);
    expect(rig.source.refusalOf('east', 'a')).to.contain('the limit is 65535');
  });

  it('refuses a cluster name that could widen a topic', async () => {
    await rig.startSource();
    for (const cluster of ['+', '#', 'a/b', '', 'East']) {
      expect(() => rig.source.publish({ cluster, id: 'a' })).to.throw('is not a cluster name');
    }
  });

  it('counts and drops bad events, and lets no cluster report for another', async () => {
    processed('a');
    rig.hub.put('west', 'b', 'x');
    await rig.startSource();
    await rig.status('a', 1, { seen: 'forged' }, { clustername: 'west' });
    await rig.status('a', 1, { seen: 'forged' }, { clustername: 'nowhere' });
    await rig.status('a', 1, { seen: 'x' }, { clustername: '#' });
    await rig.say('agent', 'spec.update_request', { resourceid: 'a', resourceversion: '1' }, { text: '' });
    await rig.status('a', 2 ** 31, { seen: 'x' });
    await rig.status('', 1, { seen: 'x' });
    await rig.status('a', 1, { seen: 'x' }, { sequenceid: undefined });
    await rig.status('a', 1, { seen: 'x' }, { metadata: '{' });
    await rig.say(
      'agent',
      'status.update_request',
      { resourceid: 'a', resourceversion: '1', sequenceid: '1' },
      '{"seen":1}',
    );
    await rig.say('agent', 'spec.resync_request', {}, undefined);
    await rig.say('agent', 'nonsense', {}, {});
    expect(await rig.dropped()).to.eql({ unknown: 2, misaddressed: 2, malformed: 7 });
    expect(rig.statuses).to.eql([]);
  });
});
