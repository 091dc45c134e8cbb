import { expect } from 'chai';
import fc from 'fast-check';
import { done, Graph, observer, requeueAfter, TerminalError, WriteBuffer } from '../../src/index.js';
import { Recorder, VirtualTime } from '../../src/testing/index.js';
import { boom, recordingLog, seeded } from './support.js';

function buffered(options = {}, script = []) {
  const time = new VirtualTime();
  const buffer = new WriteBuffer('buffer', { ...options, scheduler: time });
  const sink = buffer.to(new Recorder({ script, scheduler: time }));
  const put = (slot, value, more = {}) => buffer.next({ target: 't', slot, value, ...more });
  return { time, buffer, sink, put, batches: () => sink.events.map(({ updates }) => Object.fromEntries(updates)) };
}

describe('WriteBuffer', () => {
  it('writes soon, and the last write to a slot wins', async () => {
    const { time, sink, put, batches } = buffered();
    put('a', 1);
    put('b', 1);
    put('a', 2);
    await time.advance(60_000);
    expect([batches(), sink.times, time.timers]).to.deep.equal([[{ a: 2, b: 1 }], [100], 0]);
  });

  it('throttles a steady stream exponentially, and is prompt again after a quiet interval', async () => {
    const { time, sink, put } = buffered();
    for (let n = 0; n < 400; n++) {
      put('a', n);
      await time.advance(50);
    }
    await time.advance(20_000);
    put('a', 'later');
    await time.advance(100);
    expect(sink.times).to.deep.equal([100, 300, 700, 1500, 3100, 6300, 12_700, 20_700, 40_100]);
  });

  it('merges a failed batch back under newer updates', async () => {
    const { time, put, batches } = buffered({}, [() => time.sleep(10).then(() => Promise.reject(boom))]);
    put('a', 1);
    put('b', 1);
    await time.advance(105);
    put('a', 2);
    await time.advance(1000);
    expect(batches()).to.deep.equal([
      { a: 1, b: 1 },
      { a: 2, b: 1 },
    ]);
  });

  it('repeats a batch after a requeue, and drops it only on a terminal error', async () => {
    const { time, sink, put, batches } = buffered({}, [requeueAfter(7), new TerminalError('gone')]);
    put('a', 1);
    await time.advance(60_000);
    expect([batches(), sink.times]).to.deep.equal([
      [{ a: 1 }, { a: 1 }],
      [100, 107],
    ]);
  });

  it('bounds its batches, and writes the rest at once', async () => {
    const { time, sink, put, batches } = buffered({ maxBatch: 2 });
    [...'abcde'].forEach((slot) => put(slot, 1));
    await time.advance(100);
    expect([batches().map((batch) => Object.keys(batch).join('')), sink.times]).to.deep.equal([
      ['ab', 'cd', 'e'],
      [100, 100, 100],
    ]);
  });

  it('flushes on demand, with updates that were sent together in one write', async () => {
    const { time, buffer, sink, put, batches } = buffered();
    put('a', 1, { flush: true });
    put('b', 1, { flush: true });
    await time.advance(1);
    put('c', 1);
    await buffer.flush('t');
    expect([batches(), sink.times]).to.deep.equal([
      [{ a: 1, b: 1 }, { c: 1 }],
      [0, 1],
    ]);
  });

  it('does not let a flush skip the backoff of a broken target', async () => {
    const { time, sink, put } = buffered({}, Array(9).fill(boom));
    for (let n = 0; n < 400; n++) {
      put('a', n, { flush: true });
      await time.advance(1);
    }
    expect(sink.times).to.deep.equal([0, 50, 150, 350]);
  });

  it('lets no slow target delay another', async () => {
    const { time, sink, put } = buffered({}, [() => time.sleep(60_000)]);
    put('a', 1, { target: 'slow' });
    await time.advance(200);
    put('a', 1);
    await time.advance(100);
    expect(sink.times).to.deep.equal([100, 300]);
  });

  it('says what it lost when a shutdown runs out of time', async () => {
    const { time, buffer, put } = buffered({}, Array(99).fill(boom));
    const [log, late] = [recordingLog(), new AbortController()];
    new Graph({ log }).add(buffer);
    put('a', 1);
    const drained = buffer.drain({ abort: late.signal });
    await time.advance(1000);
    late.abort();
    await drained;
    expect(log.lines.at(-1)).to.include({ message: 'Updates were not written', key: 't', slots: 1 });
    expect(time.timers).to.equal(0);
  });

  it('under any updates, failures and time: the last write to each slot is stored, limits hold, completion drains', () => {
    const update = fc.record({
      target: fc.constantFrom('x', 'y'),
      slot: fc.constantFrom('a', 'b', 'c'),
      flush: fc.boolean(),
    });
    const result = fc.record({
      takes: fc.nat(150),
      outcome: fc.constantFrom(done, boom, requeueAfter(20)),
      lands: fc.boolean(),
    });
    const actions = fc.array(fc.oneof(update, update, fc.nat(300)), { maxLength: 50 });
    const property = fc.asyncProperty(
      fc.integer({ min: 1, max: 3 }),
      actions,
      fc.array(result, { maxLength: 12 }),
      fc.boolean(),
      async (maxBatch, actions, results, drain) => {
        const time = new VirtualTime();
        const buffer = new WriteBuffer('buffer', { maxBatch, scheduler: time });
        const [wanted, stored, writing, faults, script] = [{}, {}, new Set(), [], [...results]];
        const write = async ({ target, updates }) => {
          if (writing.has(target) || updates.size > maxBatch || updates.size === 0) faults.push([target, updates]);
          const { takes, outcome, lands } = script.shift() ?? { takes: 1, outcome: done };
          writing.add(target);
          await time.sleep(takes);
          writing.delete(target);
          for (const [slot, value] of outcome === done || lands ? updates : []) {
            if (value < stored[target + slot]) faults.push(`${target}${slot} went back`);
            stored[target + slot] = value;
          }
          if (outcome === boom) throw boom;
          return outcome;
        };
        buffer.to(observer('write', write));
        for (const [value, each] of actions.entries()) {
          if (typeof each === 'number') await time.advance(each);
          else buffer.next({ ...each, value: (wanted[each.target + each.slot] = value) });
        }
        const atTheEnd = drain ? buffer.drain().then(() => ({ ...stored })) : stored;
        await time.advance(1e7);
        expect([await atTheEnd, faults, time.timers]).to.deep.equal([wanted, [], 0]);
      },
    );
    return fc.assert(property, seeded);
  });
});
