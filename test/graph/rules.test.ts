import { expect } from 'chai';
import { map, of, throwError } from 'rxjs';
import {
  CacheLookup,
  ConcurrencyLimit,
  Context,
  done,
  gate,
  Graph,
  intentChanged,
  lowPriority,
  observer,
  requeueAfter,
  RetryQueue,
  source,
  StatusFold,
  step,
  TerminalError,
  toKey,
  WriteBuffer,
} from '../../src/index.js';
import { cacheOf, Recorder, TestSource, VirtualTime } from '../../src/testing/index.js';
import { boom, queued, recordingLog, slowStore } from './support.js';

const widget = (name, fields = {}, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'Widget',
  metadata: { name, ...metadata },
  ...fields,
});

describe('the rules of a graph', () => {
  it('queues hold keys, and state is read when a run starts', async () => {
    const time = new VirtualTime();
    const cache = cacheOf([widget('a', { size: 1 })]);
    const queue = new RetryQueue('queue', { scheduler: time });
    const sink = queue.to(new CacheLookup(cache)).to(new Recorder({ script: [boom] }));
    for (const size of [2, 3]) {
      cache.set(widget('a', { size }));
      queue.next('a');
    }
    await time.advance();
    cache.set(widget('a', { size: 4 }));
    await time.advance(5);
    expect(sink.events.map(({ size }) => size)).to.deep.equal([3, 4]);
  });

  it('one run per key: a timed-out run is aborted, and keeps its key until it settles', async () => {
    let signal;
    const slow = (_, context) => ((signal = context.signal), time.sleep(500));
    const { time, queue, sink } = queued({ workers: 4, deadline: 100 }, [slow]);
    queue.next('a');
    await time.advance(99);
    expect(signal.aborted).to.equal(false);
    await time.advance(1);
    expect(signal.reason.name).to.equal('DeadlineError');
    queue.next('a');
    await time.advance(1000);
    expect(sink.times).to.deep.equal([0, 500]);
  });

  it('a cache miss can be observed', async () => {
    const lookup = new CacheLookup(cacheOf([widget('a')]));
    const [found, missing] = [lookup.to(new Recorder()), lookup.missing.to(new Recorder({ script: [boom] }))];
    expect(await lookup.notify('a')).to.equal(done);
    expect(await lookup.notify('b')).to.include({ type: 'error', error: boom });
    expect([found.events, missing.events]).to.deep.equal([[widget('a')], ['b']]);
  });

  it("one observer's failure never stops its siblings, ends a stream or kills the process", async () => {
    const log = recordingLog();
    const events = new Graph({ log }).add(new TestSource());
    const fail = () => {
      throw boom;
    };
    events.to(observer('throws', fail));
    events.to(observer('rejects', () => Promise.reject('not even an Error')));
    events.to(new Recorder(), map(fail));
    events.subscribe(fail);
    events.subscribe(async () => fail());
    events.pipe(map(fail)).subscribe();
    const sibling = events.to(new Recorder());
    await events.push(1);
    await events.push(2);
    await new Promise((resolve) => setTimeout(resolve));
    expect(sibling.events).to.deep.equal([1, 2]);
    expect(log.lines.filter(({ message }) => message === 'A tap failed')).to.have.length(5);
  });

  it("siblings' outcomes merge: an error, else the earliest requeue, else a terminal error, else done", async () => {
    const merged = (...script) => {
      const events = new TestSource();
      for (const outcome of script) events.to(new Recorder({ script: [outcome] }));
      return events.push('a');
    };
    const terminal = new TerminalError('never');
    expect(await merged(done, terminal, requeueAfter(5), boom)).to.include({ type: 'error', error: boom });
    expect(await merged(requeueAfter(9), terminal, requeueAfter(5), done)).to.deep.equal(requeueAfter(5));
    expect(await merged(done, terminal)).to.include({ type: 'terminal', error: terminal });
    expect(await merged(done, done)).to.equal(done);
  });

  it('siblings that must retry apart get a queue each', async () => {
    const [failing, sound] = [queued({}, [boom, boom]), queued()];
    const events = new TestSource();
    events.to(failing.queue);
    events.to(sound.queue);
    await events.push('a');
    await failing.time.advance(100);
    expect([failing.sink.events.length, sound.sink.events.length]).to.deep.equal([3, 1]);
  });

  it('queues, buffers and folds acknowledge on acceptance', async () => {
    const scheduler = new VirtualTime();
    const cases = [
      [new RetryQueue('queue', { scheduler }), 'a'],
      [new WriteBuffer('buffer', { scheduler }), { target: 'a', slot: 's', value: 1, flush: true }],
      [new StatusFold('fold'), { type: 'start', key: 'a', revision: 1 }],
    ];
    for (const [vertex, event] of cases) {
      const sink = vertex.to(new Recorder({ script: [() => new Promise(() => {})] }));
      expect(await vertex.notify(event)).to.equal(done);
      await scheduler.advance();
      expect(sink.events).to.have.length(1);
    }
  });

  it("one input's end or error closes only its own edge", async () => {
    const { time, queue, sink } = queued();
    const graph = new Graph();
    graph.add(source('ends', of('a'))).to(queue);
    graph
      .add(
        source(
          'fails',
          throwError(() => boom),
        ),
      )
      .to(queue);
    const lasting = graph.add(new TestSource());
    lasting.to(queue);
    graph.start();
    of('b').subscribe(queue);
    throwError(() => boom).subscribe(queue);
    await lasting.push('c');
    await time.advance();
    expect(sink.events).to.deep.equal(['a', 'b', 'c']);
  });

  it('a run never waits on a gate that it holds', async () => {
    const shared = gate(1);
    const outer = new ConcurrencyLimit(shared);
    const sink = outer.to(new ConcurrencyLimit(shared)).to(new Recorder());
    await Promise.all([outer.notify('a'), outer.notify('b')]);
    expect(sink.events).to.deep.equal(['a', 'b']);
  });

  it('the echo of a status or bookkeeping write starts no run', async () => {
    const { time, queue, sink } = queued();
    const changes = new TestSource();
    changes.to(queue, intentChanged(['books']), toKey());
    const update = (name, fields, metadata) =>
      changes.push({
        type: 'updated',
        old: widget(name, {}, { generation: 1 }),
        object: widget(name, fields, { generation: 1, ...metadata }),
      });
    await update('status', { status: { ready: true } });
    await update('finalizer', {}, { finalizers: ['mine'] });
    await update('books', {}, { annotations: { books: '1' } });
    await update('spec', {}, { generation: 2 });
    await update('annotation', {}, { annotations: { paused: 'true' } });
    await update('label', {}, { labels: { a: 'b' } });
    await update('deletion', {}, { deletionTimestamp: '2026-01-01T00:00:00Z' });
    await time.advance();
    expect(sink.events).to.deep.equal(['spec', 'annotation', 'label', 'deletion']);
  });

  it("a fresh event skips a key's backoff", async () => {
    const { time, queue, sink } = queued({ backoff: { first: 60_000, max: 60_000 } }, [boom]);
    queue.next('a');
    await time.advance(10);
    queue.next('a');
    await time.advance(120_000);
    expect(sink.times).to.deep.equal([0, 10]);
  });

  it('first-list and resync items rank below real changes', async () => {
    const { time, queue, sink } = queued();
    const changes = new TestSource();
    changes.to(queue, toKey());
    for (const name of ['a', 'b', 'c']) void changes.push({ object: widget(name) }, { priority: lowPriority });
    for (const name of ['new', 'c']) void changes.push({ object: widget(name) });
    void changes.push({ object: widget('new') }, { priority: lowPriority });
    await time.advance();
    expect(sink.events).to.deep.equal(['new', 'c', 'a', 'b']);
  });

  it('nothing runs before the caches it reads have synced', async () => {
    const time = new VirtualTime();
    const [looked, read] = [slowStore({ a: 1 }), slowStore({})];
    const queue = new RetryQueue('queue', { scheduler: time, reads: [read] });
    const before = queue.to(new Recorder());
    const behind = queue.to(new CacheLookup(looked)).to(new Recorder());
    const other = queued();
    const graph = new Graph();
    const keys = graph.add(source('keys', of('a')));
    keys.to(queue);
    keys.to(other.queue);
    graph.start();
    looked.sync();
    await time.advance(1000);
    expect([before.events, other.sink.events, graph.waitingFor()]).to.deep.equal([[], ['a'], [read]]);
    read.sync();
    await time.advance();
    expect(behind.events).to.deep.equal([1]);
  });

  it('completion means: stop intake, finish running work, flush buffers, in edge order', async () => {
    const time = new VirtualTime();
    const graph = new Graph();
    const queue = graph.add(source('keys', of('a', 'b'))).to(new RetryQueue('queue', { scheduler: time }));
    const writes = queue
      .to(step('work', (key) => time.sleep(50).then(() => ({ target: 'status', slot: key, value: time.now() }))))
      .to(new WriteBuffer('buffer', { scheduler: time, throttle: { first: 60_000, max: 60_000 } }))
      .to(new Recorder({ scheduler: time }));
    graph.start();
    await time.advance(10);
    const stopped = graph.stop().then(() => time.now());
    await time.advance(10);
    expect((await queue.notify('late')).error.message).to.equal('queue has completed, and takes no more events.');
    await time.advance(1000);
    expect(await stopped).to.equal(100);
    expect(writes.events).to.deep.equal([
      {
        target: 'status',
        updates: new Map([
          ['a', 50],
          ['b', 100],
        ]),
      },
    ]);
    expect(time.timers).to.equal(0);
  });

  it('time comes from an injected RxJS scheduler', async () => {
    const { time, queue, sink } = queued({}, [requeueAfter(86_400_000)]);
    queue.next('a');
    await time.advance(86_400_000);
    expect(sink.times).to.deep.equal([0, 86_400_000]);
  });

  it('cycles and dangling vertices are refused at start, by name', () => {
    const pass = (name) => step(name, (event) => event);
    const refusal = (wire) => {
      const graph = new Graph();
      wire(graph.add(new TestSource('events')));
      return () => graph.start();
    };
    const first = pass('first');
    expect(refusal((events) => events.to(first).to(pass('second')).to(first))).to.throw(
      /a cycle: (first -> second -> first|second -> first -> second)/,
    );
    expect(refusal((events) => events.to(new RetryQueue('jobs')))).to.throw('"jobs" leads nowhere');
    expect(refusal((events) => pass('orphan').to(events.to(new Recorder())))).to.throw('"orphan" has no input');
    expect(refusal(() => {})).to.throw('"events" leads nowhere');
  });

  it('gates that are taken in opposite orders are refused at start, by name', () => {
    const [a, b] = [gate(1), gate(1)];
    const graph = new Graph();
    const events = graph.add(new TestSource());
    const limit = (shared, name) => new ConcurrencyLimit(shared, { name });
    events.to(limit(a, 'a1')).to(limit(b, 'b1')).to(new Recorder());
    events.to(limit(b, 'b2')).to(limit(a, 'a2')).to(new Recorder());
    expect(() => graph.start()).to.throw('"a1", "b2", "b1", "a2" take their gates in opposite orders');
  });

  it("a run has its own context, not the first event's", async () => {
    const { time, queue, sink } = queued({}, [(_, { signal }) => signal.throwIfAborted()]);
    const senders = new Context();
    await queue.notify('a', senders);
    senders.abort();
    await time.advance(1000);
    expect(sink.events).to.deep.equal(['a']);
  });
});
