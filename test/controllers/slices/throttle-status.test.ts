import { expect } from 'chai';
import { throttleStatus } from '../../../src/controllers/slices/throttle-status.js';
import { observer, StatusFold } from '../../../src/index.js';
import { TestSource, VirtualTime } from '../../../src/testing/index.js';

describe("the timing of a set's status", () => {
  let time, fold, slices, written;

  beforeEach(() => {
    [time, slices, written] = [new VirtualTime(), new TestSource(), []];
    fold = new StatusFold('status', { scheduler: time });
    const began = time.now();
    const note = ({ updates }) => {
      const { syncing, errors } = updates.get('status');
      written.push([time.now() - began, syncing ? 'syncing' : errors.length > 0 ? 'failed' : 'done']);
    };
    throttleStatus(fold, slices, time).to(observer('note', (batch) => void note(batch)));
  });

  const send = (...events) => events.forEach((event) => fold.next({ key: 'shop/app', revision: 1, ...event }));
  const outline = (urgent) => ({ type: 'state', object: '', state: { slices: [{ name: 'app' }], urgent } });
  const beginSync = () => send({ type: 'start', repair: true }, outline(false));
  const endSync = () => send(outline(true), { type: 'finish' });

  it('is one write, at its end, for a short sync', async () => {
    beginSync();
    await time.advance(1400);
    endSync();
    await time.advance(60_000);
    expect(written).to.deep.equal([[1400, 'done']]);
  });

  it('lets no progress that is on its way follow the result', async () => {
    beginSync();
    await time.advance(1700);
    endSync();
    await time.advance(60_000);
    expect(written).to.deep.equal([[1700, 'done']]);
  });

  it('shows a long sync after 2 s, and then less and less often', async () => {
    beginSync();
    for (let step = 0; step < 200; step++) {
      await time.advance(100);
      send({ type: 'state', object: `entry ${step}`, state: { reconciled: true } });
    }
    expect(written.map(([at]) => at)).to.deep.equal([2000, 5000, 11_000, 19_000]);
  });

  it('shows an error that follows a sync within a second', async () => {
    beginSync();
    endSync();
    await time.advance(100);
    send({ type: 'start' }, { type: 'error', stage: 'apply', object: 'a', message: 'no' });
    send(outline(false), { type: 'finish' });
    await time.advance(60_000);
    expect(written).to.deep.equal([
      [0, 'done'],
      [1000, 'failed'],
    ]);
  });

  it('writes again, during a sync too, when someone has changed the slice', async () => {
    const edit = () => slices.push({ type: 'added', object: { metadata: { namespace: 'shop', name: 'app' } } });
    beginSync();
    await time.advance(60_000);
    await edit();
    await time.advance(60_000);
    endSync();
    await time.advance(60_000);
    await edit();
    await time.advance(60_000);
    expect(written.slice(1)).to.deep.equal([
      [62_000, 'syncing'],
      [120_000, 'done'],
      [180_500, 'done'],
    ]);
  });
});
