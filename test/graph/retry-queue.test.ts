import { expect } from 'chai';
import fc from 'fast-check';
import { Context, done, observer, requeueAfter, RetryQueue, TerminalError, TokenBucket } from '../../src/index.js';
import { Recorder, VirtualTime } from '../../src/testing/index.js';
import { boom, queued, seeded } from './support.js';

describe('RetryQueue', () => {
  it('backs off from 5 ms, doubling to 1000 s, and by default never gives up', async () => {
    const { time, queue, sink } = queued({}, Array(40).fill(boom));
    queue.next('a');
    await time.advance(1e8);
    const gaps = sink.times.slice(1).map((at, index) => at - sink.times[index]);
    expect(gaps.slice(0, 4)).to.deep.equal([5, 10, 20, 40]);
    expect([gaps.length, gaps.at(-1)]).to.deep.equal([40, 1_000_000]);
  });

  it('forgets failures after a requeue, and does not retry a terminal error', async () => {
    const { time, queue, sink } = queued({}, [boom, boom, requeueAfter(100), boom, new TerminalError('no')]);
    queue.next('a');
    await time.advance(1e6);
    expect(sink.times).to.deep.equal([0, 5, 15, 115, 120]);
  });

  it("leaves workers to other groups while one group's runs hang, and keeps that group's priorities", async () => {
    const groups = { of: (key) => key[0], workers: 2 };
    const slow = () => time.sleep(100);
    const { time, queue, sink } = queued({ workers: 3, groups }, [slow, slow, done, slow, slow]);
    for (const key of ['a1', 'a2', 'a3', 'a4', 'a5', 'b1']) queue.next(key);
    await time.advance(1);
    void queue.notify('a5', new Context({ priority: 1 }));
    await time.advance(1);
    expect(queue.gauges()).to.deep.equal({ waiting: 3, running: 2, delayed: 0 });
    await time.advance(1000);
    expect(sink.events).to.deep.equal(['a1', 'a2', 'b1', 'a5', 'a3', 'a4']);
    expect(sink.times).to.deep.equal([0, 0, 0, 100, 100, 200]);
  });

  it('runs a key in no group if `groups.of` throws for it', async () => {
    const groups = { of: (key) => key.split('/')[1].toUpperCase(), workers: 1 };
    const { time, queue, sink } = queued({ groups }, []);
    for (const key of ['no-slash', 'a/b']) queue.next(key);
    await time.advance(1);
    expect(sink.events).to.deep.equal(['no-slash', 'a/b']);
  });

  it('runs a key once more if it was added while running, however often', async () => {
    const { time, queue, sink } = queued({ workers: 3 }, [() => time.sleep(10)]);
    queue.next('a');
    await time.advance(1);
    for (let n = 0; n < 5; n++) queue.next('a');
    await time.advance(100);
    expect(sink.times).to.deep.equal([0, 10]);
  });

  it('spaces retries with a shared bucket, and lets events skip it', async () => {
    const time = new VirtualTime();
    const bucket = new TokenBucket({ perSecond: 1, burst: 2, scheduler: time });
    const sink = new Recorder({ script: Array(4).fill(boom), scheduler: time });
    for (const name of ['one', 'two']) {
      const queue = new RetryQueue(name, { bucket, scheduler: time });
      queue.to(sink);
      ['a', 'b'].forEach((key) => queue.next(key));
    }
    await time.advance(10_000);
    expect(sink.times).to.deep.equal([0, 0, 0, 0, 5, 5, 1000, 2000]);
  });

  it('sends a key to the dead letters at its attempt limit, and takes it again afterwards', async () => {
    const { time, queue, sink } = queued({ maxAttempts: 3 }, Array(4).fill(boom));
    const dead = queue.deadLetters.to(new Recorder());
    queue.next('a');
    await time.advance(1000);
    expect(dead.events).to.deep.equal([{ key: 'a', attempts: 3, error: boom }]);
    queue.next('a');
    await time.advance(1000);
    expect(sink.times).to.deep.equal([0, 5, 15, 1000, 1005]);
  });

  it('retries a run that passed its deadline, even if it ended quietly', async () => {
    const giveUp = (_, { signal }) => new Promise((resolve) => signal.addEventListener('abort', () => resolve()));
    const { time, queue, sink } = queued({ deadline: 100 }, [giveUp]);
    queue.next('a');
    await time.advance(1000);
    expect(sink.times).to.deep.equal([0, 105]);
  });

  it('comes early, not at once, for a requeue beyond the longest timer', async () => {
    const { time, queue, sink } = queued({}, [requeueAfter(700 * 86_400_000)]);
    queue.next('a');
    await time.advance(2 ** 31);
    expect(sink.times).to.deep.equal([0, 2 ** 31 - 1]);
  });

  it('reports each run with its cause, path, outcome and next retry', async () => {
    const { time, queue } = queued({}, [boom]);
    const reports = [];
    queue.runs.subscribe((report) => reports.push(report));
    queue.next('a');
    await time.advance(5);
    expect(
      reports.map(({ attempt, cause, path, outcome, nextIn }) => [attempt, cause?.event, path, outcome.type, nextIn]),
    ).to.deep.equal([
      [1, undefined, ['recorder'], 'error', 5],
      [2, 'retry', ['recorder'], 'done', undefined],
    ]);
  });

  it('does not finish draining while keys still wait (kubernetes#141079)', async () => {
    const { time, queue, sink } = queued(
      {},
      Array(3).fill(() => time.sleep(10)),
    );
    ['a', 'b', 'c'].forEach((key) => queue.next(key));
    const drained = queue.drain().then(() => time.now());
    await time.advance(100);
    expect([await drained, sink.events]).to.deep.equal([30, ['a', 'b', 'c']]);
  });

  it('in a hurry finishes only what is running, and aborts that when time is up', async () => {
    let signal;
    const { time, queue, sink } = queued({}, [(_, context) => ((signal = context.signal), time.sleep(50))]);
    const [hurry, abort] = [new AbortController(), new AbortController()];
    ['a', 'b'].forEach((key) => queue.next(key));
    const drained = queue.drain({ hurry: hurry.signal, abort: abort.signal }).then(() => time.now());
    await time.advance(10);
    hurry.abort();
    expect(signal.aborted).to.equal(false);
    abort.abort();
    expect(signal.aborted).to.equal(true);
    await time.advance(100);
    expect([await drained, sink.events]).to.deep.equal([50, ['a']]);
  });

  it('refuses options that would stall it', () => {
    expect(() => new RetryQueue('queue', { workers: 0 })).to.throw('workers must be at least 1, not 0.');
    expect(() => requeueAfter(NaN)).to.throw('Cannot requeue after NaN ms.');
  });

  it('under any events, failures and time: no key runs twice at once, none is lost, limits hold, completion drains', () => {
    const action = fc.oneof(fc.constantFrom('a', 'b', 'c', 'd'), fc.nat(40));
    const result = fc.record({
      takes: fc.nat(60),
      outcome: fc.constantFrom(done, boom, requeueAfter(20), new TerminalError('no')),
    });
    const options = fc.record({ workers: fc.integer({ min: 1, max: 3 }), deadline: fc.constantFrom(undefined, 30) });
    const property = fc.asyncProperty(
      options,
      fc.array(action, { maxLength: 40 }),
      fc.array(result, { maxLength: 12 }),
      fc.boolean(),
      async (options, actions, results, drainEarly) => {
        const time = new VirtualTime();
        const queue = new RetryQueue('queue', { ...options, scheduler: time });
        const [running, unseen, unfinished, faults, script] = [new Set(), new Set(), new Set(), [], [...results]];
        const work = async (key) => {
          if (running.has(key) || running.size >= options.workers) faults.push(`${key} began beside ${[...running]}`);
          const { takes, outcome } = script.shift() ?? { takes: 1, outcome: done };
          running.add(key);
          unseen.delete(key);
          await time.sleep(takes);
          running.delete(key);
          const again = outcome === boom || outcome.type === 'requeue' || takes >= options.deadline;
          unfinished[again ? 'add' : 'delete'](key);
          if (outcome instanceof Error) throw outcome;
          return outcome;
        };
        queue.to(observer('work', work));
        for (const each of actions) {
          if (typeof each === 'number') await time.advance(each);
          else queue.next((unseen.add(each), each));
        }
        if (!drainEarly) await time.advance(1e7);
        const drained = queue.drain().then(() => running.size);
        await time.advance(1e7);
        expect(await drained).to.equal(0);
        expect([faults, [...unseen], drainEarly ? [] : [...unfinished], time.timers]).to.deep.equal([[], [], [], 0]);
      },
    );
    return fc.assert(property, seeded);
  });
});
