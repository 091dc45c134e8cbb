import { expect } from 'chai';
import { bufferTime, map } from 'rxjs';
import {
  CacheLookup,
  ConcurrencyLimit,
  gate,
  Graph,
  observer,
  RetryQueue,
  StatusFold,
  step,
  Subject,
  WriteBuffer,
} from '../../src/index.js';
import { Recorder, TestSource, VirtualTime } from '../../src/testing/index.js';
import { boom, queued, slowStore } from './support.js';

const untilAborted = (_, { signal }) => new Promise((resolve) => signal.addEventListener('abort', () => resolve()));

describe('completion', () => {
  it('aborts work wherever it began: at a source, a fold, a buffer, a dead letter or a waiting operator', async () => {
    const scheduler = new VirtualTime();
    const graph = new Graph();
    const events = graph.add(new TestSource());
    const stuck = new Recorder({ script: Array(5).fill(untilAborted) });
    const queue = events.to(new RetryQueue('queue', { maxAttempts: 1, scheduler }));
    queue.to(new Recorder({ script: [boom] }));
    queue.deadLetters.to(stuck);
    events.to(stuck);
    events.to(stuck, bufferTime(10, null, 1, scheduler), map(String));
    events
      .to(
        new StatusFold('fold'),
        map((key) => ({ type: 'start', key, revision: 1 })),
      )
      .to(stuck);
    events
      .to(
        new WriteBuffer('buffer', { scheduler }),
        map((target) => ({ target, slot: 's', value: 1, flush: true })),
      )
      .to(stuck);
    graph.start();
    void events.push('a');
    await scheduler.advance();
    expect(stuck.events).to.have.length(5);

    const late = new AbortController();
    let stopped = false;
    void graph.stop({ abort: late.signal }).then(() => (stopped = true));
    await scheduler.advance();
    expect(stopped).to.equal(false);
    late.abort();
    await scheduler.advance();
    expect(stopped).to.equal(true);
  });

  it('stops a queue at an abort, even while something ahead of it is still draining', async () => {
    const { time, queue, sink } = queued({}, Array(3).fill(untilAborted));
    const graph = new Graph();
    const keys = graph.add(new TestSource());
    keys.to(queue);
    keys.to(step('slow', (key) => time.sleep(600).then(() => key))).to(queue);
    graph.start();
    ['a', 'b', 'c'].forEach((key) => keys.push(key));
    await time.advance();
    const stopped = graph.stop({ abort: AbortSignal.abort() });
    await time.advance(1);
    expect([queue.active(), sink.events]).to.deep.equal([[], ['a']]);
    await time.advance(600);
    await stopped;
  });

  it('waits for what a subject emitted later', async () => {
    const time = new VirtualTime();
    class Later extends Subject {
      handle(event) {
        time.schedule(() => void this.emitLater(event), 10);
      }
    }
    const later = new Later();
    later.to(observer('slow', () => time.sleep(50)));
    later.next('a');
    await time.advance(20);
    const drained = later.drain().then(() => time.now());
    await time.advance(100);
    expect(await drained).to.equal(60);
  });

  it('in a hurry repeats no write that fails', async () => {
    const time = new VirtualTime();
    const buffer = new WriteBuffer('buffer', { scheduler: time });
    const sink = buffer.to(new Recorder({ script: [boom, boom] }));
    buffer.next({ target: 't', slot: 's', value: 1 });
    await buffer.drain({ hurry: AbortSignal.abort() });
    expect([sink.events.length, time.timers]).to.deep.equal([1, 0]);
  });

  it('of a cache that never synced frees the queue that waited for it', async () => {
    const { time, queue, sink } = queued();
    const graph = new Graph();
    const lookup = queue.to(new CacheLookup(slowStore({})));
    lookup.to(new Recorder());
    const keys = graph.add(new TestSource());
    keys.to(queue);
    graph.start();
    await keys.push('a');
    await graph.remove(lookup);
    await time.advance();
    expect(sink.events).to.deep.equal(['a']);
  });
});

describe('mistakes in handlers', () => {
  it("a tap on a queue's runs that throws changes nothing", async () => {
    const { time, queue, sink } = queued({}, [boom]);
    queue.runs.subscribe(() => JSON.parse('{'));
    queue.next('a');
    await time.advance(5);
    await new Promise((resolve) => setTimeout(resolve));
    expect(sink.events).to.deep.equal(['a', 'a']);
  });

  it('an outcome that is half made is an error that says so', async () => {
    const answer = async (value) => (await observer('untyped', () => value).notify('a')).error.message;
    expect(await answer({ type: 'error', message: 'no' })).to.equal('A failure needs an Error in `error`.');
    expect(await answer({ type: 'requeue' })).to.equal('A requeue needs a delay in `after`.');
  });

  it('an operator that throws costs the operators after it nothing that they hold', async () => {
    const [time, events] = [new VirtualTime(), new TestSource()];
    const sink = events.to(
      new Recorder(),
      map((text) => JSON.parse(text)),
      bufferTime(10, time),
    );
    for (const text of ['1', '2', '{', '3']) await events.push(text);
    await time.advance(10);
    expect(sink.events).to.deep.equal([[1, 2, 3]]);
  });

  it("a gate's own timeout does not end the wait for work that is running", async () => {
    const shared = gate(1);
    shared.timeout = 1;
    const limit = new ConcurrencyLimit(shared);
    limit.to(observer('slow', () => new Promise((resolve) => setTimeout(resolve, 5))));
    expect((await limit.notify('a')).type).to.equal('done');
  });
});
