import { expect } from 'chai';
import { Subject } from 'rxjs';
import { confirmByProbe } from '../../../src/controllers/fleet/confirm-status.js';
import { compact } from '../../../src/controllers/slices/rules/compact.js';
import { notes } from '../../cloudevents/support/notes.js';
import { Rig } from '../../cloudevents/support/rig.js';
import { slice } from './slices.js';

const ready = {
  type: 'Ready',
  status: 'True',
  reason: 'Ready',
  message: '',
  lastTransitionTime: '2026-01-01T00:00:00Z',
};
const received = (seen: string) => ({ delivery: { to: 'east' }, receipt: { hash: notes.hash({ seen }) } });
const headWith = (more = {}, condition = {}) => ({
  ...slice('app', { ...received('app'), annotations: { 'weir.dev/parts': 'part' }, ...more }),
  status: { observedGeneration: 1, conditions: [{ ...ready, ...condition }] },
});

describe('Confirming a stored status', () => {
  let rig: Rig;
  let set, slices, contact;
  const store = (change) => {
    set = { ...set, ...change };
    slices.next({ object: change.head ?? change.parts[0] });
    return rig.time.advance();
  };
  const ask = async (head = headWith(), signal = new AbortController().signal) => {
    const call: { result?: boolean } = {};
    void contact.confirm(head, signal).then((result) => (call.result = result));
    await rig.time.advance(5);
    return call;
  };
  const answer = (id, seen = id, version = 1, extensions = {}) =>
    rig.status(id, version, { seen }, extensions, 'resync_response');
  const questions = () =>
    rig.network.log.filter(({ kind }) => kind === 'status.resync_request').map(({ data }) => data.statusHashes);
  const about = (...ids) => ids.map((resourceID) => ({ resourceID, statusHash: '' }));

  // A hub that has just restarted: all is stored as ready, and nothing has been heard.
  beforeEach(async () => {
    rig = new Rig();
    for (const id of ['other', 'part', 'app'])
      rig.hub.on('east').set(id, { version: 1, text: id, statusHash: notes.hash({ seen: id }) });
    await rig.startSource();
    rig.network.log.length = 0;
    [set, slices] = [{ head: compact(headWith()), parts: [slice('part', received('part'))] }, new Subject()];
    contact = confirmByProbe({ store: { setAt: () => set }, slices, source: rig.source, scheduler: rig.time });
  });

  it('asks for each slice of the set, sends no spec, and is true once all have answered as stored', async () => {
    const call = await ask();
    expect(questions()).to.eql([about('part', 'app')]);
    await answer('app');
    await answer('other');
    expect(call.result).to.equal(undefined);
    await answer('part');
    expect(call.result).to.equal(true);
    await rig.time.advance(50_000);
    expect(rig.network.log.filter(({ kind }) => kind.startsWith('spec.'))).to.eql([]);
    expect(rig.source.isSilent('east')).to.equal(false);
  });

  it('is false after 5 s for a cluster that answered just before, which is silent after 30 s', async () => {
    await answer('part');
    await answer('app');
    const call = await ask();
    await rig.time.advance(4_990);
    expect(call.result).to.equal(undefined);
    await rig.time.advance(10);
    expect(call.result).to.equal(false);
    await rig.time.advance(24_000);
    expect(rig.source.isSilent('east')).to.equal(false);
    await rig.time.advance(4_000);
    expect(rig.source.isSilent('east')).to.equal(true);
    expect((await ask()).result).to.equal(false);
  });

  it('does not put off silence by being called again and again', async () => {
    for (let second = 0; second < 33; second++) await ask().then(() => rig.time.advance(1_000));
    expect(rig.source.isSilent('east')).to.equal(true);
  });

  it('shares a question between calls, but gives a later call no answer from before it began', async () => {
    const [first, second] = [await ask(), await ask()];
    await answer('part');
    const third = await ask();
    expect(questions()).to.eql([about('part', 'app'), about('part')]);
    await answer('app');
    expect([first, second, third].map(({ result }) => result)).to.eql([true, true, undefined]);
    await answer('part');
    expect(third.result).to.equal(true);
  });

  it('waits for the receipt of a new answer, and is true if the status has stayed as it was', async () => {
    const call = await ask();
    await answer('app');
    await answer('part', 'restarted');
    expect(call.result).to.equal(undefined);
    await store({ parts: [slice('part', received('restarted'))] });
    expect(call.result).to.equal(true);
  });

  it('is false as soon as a new answer has changed the status', async () => {
    const call = await ask();
    await answer('app');
    await answer('part', 'broken');
    await store({ head: headWith({}, { status: 'False', reason: 'NotReady' }) });
    expect(call.result).to.equal(false);
  });

  for (const [name, say] of Object.entries({
    'another version': () => answer('part', 'part', 2),
    'a deletion': () => rig.status('part', 1, { gone: true }),
    'overtaken by a newer status': () =>
      answer('part', 'broken').then(() => answer('part', 'part', 1, { sequenceid: '1' })),
  })) {
    it(`does not take an answer that is ${name}`, async () => {
      const call = await ask();
      await answer('app');
      await say();
      await rig.time.advance(5_000);
      expect(call.result).to.equal(false);
    });
  }

  for (const [name, change] of Object.entries({
    'has gone': { head: undefined },
    'was made again': { head: headWith({ uid: 'new' }) },
    'has a new generation': { head: headWith({ generation: 2 }) },
    'is no longer ready': { head: headWith({}, { status: 'False', reason: 'NotReady' }) },
    'lacks a part': { parts: [] },
  })) {
    it(`is false, with no question, if the set ${name}`, async () => {
      set = { ...set, ...change };
      expect((await ask()).result).to.equal(false);
      expect(questions()).to.eql([]);
    });
  }

  it('is false when its run is aborted', async () => {
    const run = new AbortController();
    const call = await ask(headWith(), run.signal);
    run.abort();
    await rig.time.advance();
    expect(call.result).to.equal(false);
  });
});
