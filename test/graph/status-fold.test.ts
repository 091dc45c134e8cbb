import { expect } from 'chai';
import fc from 'fast-check';
import { StatusFold } from '../../src/index.js';
import { Recorder, VirtualTime } from '../../src/testing/index.js';
import { seeded } from './support.js';

function folding(options = {}) {
  const time = new VirtualTime();
  const fold = new StatusFold('fold', { ...options, scheduler: time });
  const { events: snapshots } = fold.to(new Recorder());
  const send = (type, more = {}) => fold.next({ type, key: 'k', revision: 1, ...more });
  return {
    time,
    fold,
    snapshots,
    send,
    messages: () => snapshots.map(({ errors }) => errors.map(({ message }) => message).join()),
  };
}

const pair = (stage, object) => ({ stage, object, message: `${stage} ${object}` });

describe('StatusFold', () => {
  it('keeps an error through a retry, until its own pair succeeds', () => {
    const { send, messages } = folding();
    send('error', pair('apply', 'a'));
    send('finish', { objects: ['a', 'b'] });
    send('start');
    send('clear', pair('apply', 'b'));
    send('clear', pair('prune', 'a'));
    send('clear', pair('apply', 'a'));
    expect(messages()).to.deep.equal([...Array(5).fill('apply a'), '']);
  });

  it('drops the error and state of an object when a run ends without it', () => {
    const { send, snapshots } = folding();
    for (const object of 'ab') send('error', pair('apply', object));
    for (const object of 'ab') send('state', { object, state: 'ready' });
    send('finish', { objects: ['b'] });
    expect(snapshots.at(-1)).to.deep.include({ errors: [pair('apply', 'b')], states: new Map([['b', 'ready']]) });
    expect(snapshots.at(-2).errors, 'an earlier snapshot never changes').to.have.length(2);
  });

  it('starts from the stored status, and syncs only for a new revision or a repair', () => {
    const { send, snapshots } = folding({ restore: () => ({ revision: 1, errors: [pair('apply', 'a')] }) });
    for (const start of [{}, { repair: true }, { revision: 2 }]) {
      send('start', start);
      send('finish', start);
    }
    expect(snapshots.map(({ syncing }) => syncing)).to.deep.equal([false, false, true, false, true, false]);
    expect(snapshots[0].errors).to.deep.equal([pair('apply', 'a')]);
  });

  it('ignores an older revision, until the key is forgotten', () => {
    const { send, snapshots } = folding();
    send('start', { revision: 5 });
    send('finish', { revision: 4 });
    expect(snapshots).to.have.length(1);
    send('forget');
    send('finish');
    expect(snapshots.at(-1)).to.include({ revision: 1, syncing: false });
  });

  it('gathers events into one snapshot, but never holds back a finish or a completion', async () => {
    const { time, fold, send, messages } = folding({ gather: 50 });
    for (const object of 'ab') send('error', pair('apply', object));
    await time.advance(50);
    send('clear', pair('apply', 'a'));
    send('finish');
    send('clear', pair('apply', 'b'));
    await fold.drain();
    expect([messages(), time.timers]).to.deep.equal([['apply a,apply b', 'apply b', ''], 0]);
  });

  it('under any events and time: revisions never go back, and gathering changes no result', () => {
    const event = fc.record({
      type: fc.constantFrom('start', 'finish', 'error', 'clear', 'state'),
      key: fc.constantFrom('x', 'y'),
      revision: fc.integer({ min: 1, max: 3 }),
      stage: fc.constantFrom('apply', 'prune'),
      object: fc.constantFrom('a', 'b'),
      objects: fc.subarray(['a', 'b']),
      message: fc.constantFrom('one', 'two'),
      state: fc.nat(3),
    });
    const property = fc.asyncProperty(fc.array(fc.tuple(event, fc.nat(30)), { maxLength: 40 }), async (events) => {
      const [direct, gathered] = [folding(), folding({ gather: 50 })];
      for (const [each, pause] of events) {
        direct.fold.next(each);
        gathered.fold.next(each);
        await gathered.time.advance(pause);
      }
      await gathered.fold.drain();
      expect(gathered.fold.snapshots).to.deep.equal(direct.fold.snapshots);
      const revisions = gathered.snapshots.filter(({ key }) => key === 'x').map(({ revision }) => revision);
      expect(revisions).to.deep.equal(revisions.toSorted());
    });
    return fc.assert(property, seeded);
  });
});
