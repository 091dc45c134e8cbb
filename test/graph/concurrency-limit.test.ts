import { expect } from 'chai';
import fc from 'fast-check';
import { ConcurrencyLimit, Context, gate, observer } from '../../src/index.js';
import { Recorder, VirtualTime } from '../../src/testing/index.js';
import { boom, seeded } from './support.js';

describe('ConcurrencyLimit', () => {
  it('runs the observers of one event side by side, in one place', async () => {
    const [time, limit] = [new VirtualTime(), new ConcurrencyLimit(1)];
    const sinks = [10, 30].map((takes) =>
      limit.to(new Recorder({ script: [() => time.sleep(takes)], scheduler: time })),
    );
    limit.next('a');
    limit.next('b');
    await time.advance(100);
    expect(sinks.map(({ times }) => times)).to.deep.equal([
      [0, 30],
      [0, 30],
    ]);
  });

  it('aborts at its deadline, counted from admission, and keeps the place until the work settles', async () => {
    const time = new VirtualTime();
    const limit = new ConcurrencyLimit(1, { deadline: 20, scheduler: time });
    const aborted = [];
    const slow = (_, { signal }) => (signal.addEventListener('abort', () => aborted.push(time.now())), time.sleep(50));
    const sink = limit.to(new Recorder({ script: [slow, slow], scheduler: time }));
    const run = new Context();
    const outcomes = Promise.all([limit.notify('a', run), limit.notify('b', run)]);
    await time.advance(200);
    expect([sink.times, aborted, run.signal.aborted]).to.deep.equal([[0, 50], [20, 70], false]);
    expect((await outcomes).map(({ error }) => error.name)).to.deep.equal(['DeadlineError', 'DeadlineError']);
  });

  it('does not start work that was aborted while it waited, and passes an abort on to work that runs', async () => {
    const [time, run] = [new VirtualTime(), new Context()];
    const limit = new ConcurrencyLimit(1, { deadline: 1000, scheduler: time });
    let signal;
    const sink = limit.to(new Recorder({ script: [(_, context) => ((signal = context.signal), time.sleep(10))] }));
    const [, second] = [limit.notify('a', run), limit.notify('b', run)];
    run.abort(boom);
    await time.advance(10);
    expect(await second).to.include({ error: boom });
    expect([sink.events, signal.reason]).to.deep.equal([['a'], boom]);
  });

  it('under any events, failures and time: branches that share a gate stay within it, and all are answered', () => {
    const event = fc.record({ branch: fc.nat(1), takes: fc.nat(50), fails: fc.boolean(), pause: fc.nat(10) });
    const property = fc.asyncProperty(
      fc.integer({ min: 1, max: 3 }),
      fc.array(event, { maxLength: 25 }),
      async (size, events) => {
        const [time, shared] = [new VirtualTime(), gate(size)];
        let [inside, most] = [0, 0];
        const work = observer('work', async ({ takes, fails }) => {
          most = Math.max(most, ++inside);
          await time.sleep(takes);
          inside--;
          if (fails) throw boom;
        });
        const limits = [
          new ConcurrencyLimit(shared),
          new ConcurrencyLimit(shared, { deadline: 25.5, scheduler: time }),
        ];
        limits.forEach((limit) => limit.to(work));
        const outcomes = [];
        for (const each of events) {
          outcomes.push(limits[each.branch].notify(each));
          await time.advance(each.pause);
        }
        await time.advance(1e5);
        const expected = events.map(({ branch, takes, fails }) =>
          fails || (branch === 1 && takes >= 26) ? 'error' : 'done',
        );
        expect((await Promise.all(outcomes)).map(({ type }) => type)).to.deep.equal(expected);
        expect(most).to.be.at.most(size);
      },
    );
    return fc.assert(property, seeded);
  });
});
