import { expect } from 'chai';
import { Rig, shorthands } from '../support/rig.js';

describe('A source', () => {
  let rig: Rig;
  const { lastResync, processed } = shorthands(() => rig);
  beforeEach(() => (rig = new Rig()));

  describe('and the order of statuses', () => {
    const seen = () => rig.statuses.map(({ status }) => status.seen);
    beforeEach(async () => {
      processed('a');
      await rig.startSource();
      await rig.status('a', 1, { seen: 'new' }, { sequenceid: '9007199254740993' });
    });

    it('drops a repeat, and a status that it has processed under a newer id', async () => {
      await rig.status('a', 1, { seen: 'new' }, { sequenceid: '9007199254740993' });
      await rig.status('a', 1, { seen: 'new' }, { sequenceid: '9007199254740999' });
      expect(seen()).to.eql(['new']);
    });

    it('drops a late status, telling ids apart above 2^53, and probes', async () => {
      await rig.status('a', 1, { seen: 'old' }, { sequenceid: '9007199254740992' });
      expect(seen()).to.eql(['new']);
      expect(lastResync()).to.eql([{ resourceID: 'a', statusHash: '' }]);
    });

    it('believes the answer to that probe, from an agent whose clock went back', async () => {
      await rig.status('a', 1, { seen: 'restarted' }, { sequenceid: '10' });
      await rig.status('a', 1, { seen: 'restarted' }, { sequenceid: '11' }, 'resync_response');
      await rig.status('a', 1, { seen: 'later' }, { sequenceid: '12' });
      expect(seen()).to.eql(['new', 'restarted', 'later']);
    });

    it('keeps resyncing, so a stale snapshot with a later id does not last', async () => {
      await rig.status('a', 1, { seen: 'stale' }, { sequenceid: '9007199254740994' }, 'resync_response');
      const { store } = await rig.startAgent(undefined, 'east', 4e12);
      store.rows.set('a', { version: 1, text: 'true', source: 'hub' });
      await rig.time.advance(61_000);
      expect(seen().at(-1)).to.equal('true');
    });

    it("keeps the agent's own hash, which is exact where parsing rounds an integer", async () => {
      await rig.status('a', 1, { seen: 'x' }, { sequenceid: '9007199254740994', statushash: 'ab'.repeat(32) });
      expect(rig.hub.find('east', 'a')!.statusHash).to.equal('ab'.repeat(32));
    });
  });

  describe('and resources that it does not know', () => {
    const stray = (originalsource = 'hub') =>
      rig.status('old', 4, { seen: 'x' }, { originalsource, metadata: '{"name":"demo"}' });
    const deletes = () => rig.network.log.filter(({ kind }) => kind === 'spec.delete_request');

    it('withdraws nothing while it has nothing for the cluster', async () => {
      await rig.startSource();
      await rig.holds({ old: 4 });
      await stray();
      await rig.time.advance(600_000);
      expect(rig.network.take()).to.eql([]);
    });

    it('withdraws one only after its own are processed, with the name and version that the agent has', async () => {
      rig.hub.put('east', 'new', 'x');
      await rig.startSource();
      expect(lastResync()).to.eql([]);
      await stray();
      await rig.time.advance(120_000);
      await rig.status('new', 1, { seen: 'x' });
      await rig.time.advance(14_000);
      expect(deletes()).to.eql([]);
      await rig.time.advance(5_000);
      const [{ id, version, event }] = deletes() as [ReturnType<typeof deletes>[0]];
      expect([id, version, JSON.parse(event.extensions.metadata!).name]).to.eql(['old', 4, 'demo']);
    });

    it("asks after an id in a spec resync, and leaves another source's alone", async () => {
      processed('a');
      await rig.startSource();
      await rig.holds({ a: 1, old: 4 });
      expect(lastResync()).to.deep.include({ resourceID: 'old', statusHash: '' });
      await stray('another');
      await rig.time.advance(50_000);
      expect(deletes()).to.eql([]);
    });

    it('leaves the last word to the store, and after a no waits before it asks again', async () => {
      processed('a');
      let asked = 0;
      Object.assign(rig.hub, { mayWithdraw: () => ++asked === 0 });
      await rig.startSource();
      await stray();
      await rig.time.advance(50_000);
      expect([deletes(), asked]).to.eql([[], 2]);
    });
  });
});
