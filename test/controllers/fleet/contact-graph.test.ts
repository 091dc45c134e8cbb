import { expect } from 'chai';
import { wireContactRecord } from '../../../src/controllers/fleet/contact-graph.js';
import { contactRecordName } from '../../../src/controllers/fleet/rules/contact-record.js';
import { ApiError, ConfigMap, Graph, observer } from '../../../src/index.js';
import { SourceClient } from '../../../src/cloudevents/index.js';
import { notes } from '../../cloudevents/support/notes.js';
import { Rig } from '../../cloudevents/support/rig.js';

describe('The record of contact', () => {
  let rig: Rig, hub: Graph;
  let server, warnings;
  const stored = () => JSON.parse(server.record.data.clusters);
  const secondOf = (time: string) => Date.parse(time) / 1000;
  const seconds = (count: number) => rig.time.advance(count * 1000);

  async function startHub() {
    const { time: scheduler, network: transport, hub: store } = rig;
    const source = new SourceClient({ id: 'hub', codec: notes, store, transport, scheduler });
    source.statuses.subscribe((status) => store.process(status));
    const get = async (kind) => (kind === ConfigMap ? server.read() : server.namespace);
    const options = { id: 'hub', namespace: 'fleet', changes: source.contact, date: () => scheduler.now() };
    wireContactRecord({ ...options, client: { get }, store, source, scheduler }).to(
      observer('apply', ({ object }) => void ((server.record = object), server.writes++)),
    );
    const log = { debug() {}, info() {}, warn: (_, line) => warnings.push(line), error() {}, child: () => log };
    hub = new Graph({ log });
    hub.add(source.vertex);
    hub.start();
    await rig.time.advance(5);
  }
  const stop = async (running) => void (await Promise.all([running.stop(), rig.time.advance(5)]));

  async function cluster(name: string) {
    rig.hub.put(name, `on-${name}`, 'text');
    return (await rig.startAgent(undefined, name)).agent;
  }

  beforeEach(() => {
    [rig, warnings] = [new Rig(), []];
    server = { writes: 0, namespace: {}, read: () => server.record };
  });

  it('is one ConfigMap for all clusters, written soon after they are first heard and then once a minute', async () => {
    for (let n = 0; n < 30; n++) await cluster(`c${n}`);
    await startHub();
    await seconds(10);
    expect(server.record.metadata).to.eql({
      namespace: 'fleet',
      name: 'weir-contact-hub',
      labels: { 'weir.dev/contact': 'true' },
    });
    expect(Object.values(stored()).map(({ answers }) => answers)).to.eql(Array(30).fill(true));
    expect(server.writes).to.equal(2);
    await seconds(600);
    expect(server.writes).to.equal(12);
    expect(secondOf(server.record.data.updated) - secondOf(stored().c7.lastHeard)).to.be.within(0, 63);
  });

  it("says soon that a cluster is silent, and keeps a dead cluster's time through a restart that writes nothing", async () => {
    const [east] = [await cluster('east'), await cluster('west')];
    await startHub();
    await seconds(10);
    const { lastHeard } = stored().east;
    await stop(east);
    await seconds(88);
    expect(stored().east).to.eql({ lastHeard, answers: false });

    await stop(hub);
    const { writes } = server;
    await startHub();
    await seconds(55);
    expect(server.writes).to.equal(writes);
    await seconds(600);
    expect(stored().east).to.eql({ lastHeard, answers: false });
    expect(stored().west.answers).to.equal(true);

    await rig.startAgent(undefined, 'east');
    await seconds(3);
    expect(stored().east.answers).to.equal(true);
  });

  it('does not say that a cluster answers when a hub comes back after a long time', async () => {
    const east = await cluster('east');
    await startHub();
    await seconds(10);
    const { lastHeard } = stored().east;
    await stop(hub);
    await stop(east);
    await seconds(3600);
    await startHub();
    expect(stored()).to.eql({ east: { lastHeard } });
  });

  it('is not made without clusters, forgets one whose last set has gone, and then rests', async () => {
    await startHub();
    await seconds(300);
    expect(server.writes).to.equal(0);
    await cluster('east');
    await seconds(15);
    expect(stored()).to.have.keys('east');
    rig.hub.rows.clear();
    await seconds(60);
    const { writes } = server;
    await seconds(300);
    expect([stored(), server.writes]).to.eql([{}, writes]);
  });

  it('is written afresh if it was damaged', async () => {
    server.record = { data: { source: 'hub', updated: 'yesterday', clusters: '{' } };
    await cluster('east');
    await startHub();
    await seconds(10);
    expect(stored().east.answers).to.equal(true);
  });

  const refusal = () => Promise.reject(new ApiError(403, { message: 'configmaps is forbidden' }));
  for (const [why, fault] of Object.entries({
    'the namespace fleet does not exist': { namespace: undefined },
    'configmaps is forbidden': { read: refusal },
  })) {
    it(`warns once that ${why}, delivers all the same, and begins when that is mended`, async () => {
      const sound = { ...server };
      Object.assign(server, fault);
      await cluster('east');
      await startHub();
      await seconds(300);
      expect([warnings.length, server.writes, rig.hub.find('east', 'on-east')!.seen]).to.eql([1, 0, 'text']);
      expect(warnings[0]).to.contain(why);
      Object.assign(server, sound);
      await seconds(60);
      expect(stored().east.answers).to.equal(true);
    });
  }

  it('has a valid name for any source id', () => {
    expect(contactRecordName('Hub/1')).to.match(/^weir-contact-[0-9a-f]{20}$/);
  });
});
