import { expect } from 'chai';
import { debounceTime, filter, interval, map, merge, mergeMap, Subject as RxSubject } from 'rxjs';
import {
  CacheLookup,
  chain,
  ConfigMap,
  done,
  Graph,
  observer,
  requeueAfter,
  RetryQueue,
  Secret,
  source,
  step,
  Subject,
} from '../../src/index.js';
import { cacheOf, Recorder, TestSource, VirtualTime } from '../../src/testing/index.js';
import { boom, queued, recordingLog } from './support.js';

describe('edges', () => {
  it('deliver once when added twice, and not at all when removed', async () => {
    const events = new TestSource();
    const sink = events.to(events.to(new Recorder()));
    await events.push(1);
    events.disconnect(sink);
    await events.push(2);
    expect(sink.events).to.deep.equal([1]);
    expect(sink.inputs.size + events.outputs.size).to.equal(0);
  });

  it('can be removed while an event is on its way', async () => {
    const events = new TestSource();
    const [second, third] = [new Recorder(), new Recorder()];
    events.to(observer('first', () => events.disconnect(second)));
    events.to(second);
    events.to(third);
    await events.push(1);
    expect([second.events, third.events]).to.deep.equal([[], [1]]);
  });

  it('acknowledge through operators that emit at once, so behind a queue they retry', async () => {
    const time = new VirtualTime();
    const queue = new RetryQueue('queue', { scheduler: time });
    const operators = [filter((key) => key !== 'skip'), mergeMap((key) => [`${key}1`, `${key}2`])];
    const sink = queue.to(new Recorder({ script: [done, boom] }), ...operators);
    queue.next('skip');
    queue.next('a');
    await time.advance(1000);
    expect(sink.events).to.deep.equal(['a1', 'a2', 'a1', 'a2']);
    expect(queue.gauges()).to.deep.equal({ waiting: 0, running: 0, delayed: 0 });
  });

  it('fail one event when an operator throws, and carry the next', async () => {
    const events = new TestSource();
    const sink = events.to(
      new Recorder(),
      map((text) => JSON.parse(text)),
    );
    expect((await events.push('{')).type).to.equal('error');
    expect(await events.push('1')).to.equal(done);
    expect(sink.events).to.deep.equal([1]);
  });

  it('take operators that wait, and lose nothing that they hold at completion', async () => {
    const { time, queue, sink } = queued();
    const graph = new Graph();
    const events = graph.add(new TestSource());
    events.to(queue, debounceTime(100, time));
    graph.start();
    for (const key of ['a', 'b']) await events.push(key);
    await time.advance(100);
    await events.push('c');
    await graph.stop();
    expect(sink.events).to.deep.equal(['b', 'c']);
  });

  it('begin at any RxJS Observable, which is subscribed to from start to stop', async () => {
    const { time, queue, sink } = queued();
    const webhook = new RxSubject();
    const graph = new Graph();
    graph.add(source('outside', merge(webhook, interval(10, time).pipe(map((n) => `tick ${n}`))))).to(queue);
    expect(webhook.observed).to.equal(false);
    graph.start();
    webhook.next('call');
    await time.advance(20);
    await graph.stop();
    expect(sink.events).to.deep.equal(['call', 'tick 0', 'tick 1']);
    expect([webhook.observed, time.timers]).to.deep.equal([false, 0]);
  });

  it('are only observed by subscribe and pipe', async () => {
    const { time, queue, sink } = queued({}, [boom]);
    const seen = [];
    queue
      .pipe(map((key) => key.toUpperCase()))
      .subscribe({ next: (key) => seen.push(key), complete: () => seen.push('end') });
    queue.next('a');
    await time.advance(5);
    await queue.drain();
    expect([seen, sink.events]).to.deep.equal([
      ['A', 'A', 'end'],
      ['a', 'a'],
    ]);
  });
});

describe('subjects and observers', () => {
  it('a typed observer takes only its own kind from a mixed stream', async () => {
    const events = new TestSource();
    const taken = [];
    events.to(observer(Secret, ({ metadata }) => void taken.push(`secret ${metadata.name}`)));
    events.to(observer(ConfigMap, ({ metadata }) => void taken.push(`map ${metadata.name}`)));
    await events.push({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: 'a' } });
    await events.push({ apiVersion: 'v1', kind: 'Secret', metadata: { name: 'b' } });
    expect(await events.push({ apiVersion: 'other.example/v1', kind: 'Secret', metadata: { name: 'c' } })).to.equal(
      done,
    );
    expect(taken).to.deep.equal(['map a', 'secret b']);
    expect([...events.outputs].map((edge) => edge.events)).to.deep.equal([1, 1]);
  });

  it('returning without emitting is done', async () => {
    const evens = step('evens', (n) => (n % 2 === 0 ? n : undefined));
    const sink = evens.to(new Recorder({ script: [requeueAfter(1)] }));
    expect([await evens.notify(1), await evens.notify(0)]).to.deep.equal([done, requeueAfter(1)]);
    expect(sink.events).to.deep.equal([0]);
  });

  it('a subject that forgets to return what it emitted still waits for it, and reports how it ended', async () => {
    class Forgetful extends Subject {
      async handle(event, context) {
        void this.emit(event, context);
      }
    }
    const [time, subject] = [new VirtualTime(), new Forgetful()];
    subject.to(observer('slow', () => time.sleep(10).then(() => Promise.reject(boom))));
    const outcome = subject.notify(1);
    await time.advance(10);
    expect(await outcome).to.include({ type: 'error', error: boom });
  });

  it('a failure is logged and counted once, where it began, with its key and run', async () => {
    const [log, time] = [recordingLog(), new VirtualTime()];
    const graph = new Graph({ log });
    const keys = graph.add(new TestSource());
    keys
      .to(new RetryQueue('jobs', { scheduler: time }))
      .to(step('pass', (key) => key))
      .to(new Recorder({ script: [boom] }));
    graph.start();
    await keys.push('a');
    await time.advance(5);
    expect(log.lines).to.have.length(1);
    expect(log.lines[0])
      .to.include({ controller: 'jobs', key: 'a', vertex: 'recorder', message: 'boom' })
      .and.to.have.property('run');
    expect(graph.describe().vertices.map(({ counters }) => counters.errors)).to.deep.equal([0, 0, 0, 1]);
  });
});

describe('chain', () => {
  const object = { apiVersion: 'v1', kind: 'Widget', metadata: { name: 'a' } };
  const lookedUp = (scheduler) =>
    chain('queued lookup', (keys) =>
      keys.to(new RetryQueue('queue', { scheduler })).to(new CacheLookup(cacheOf([object]))),
    );

  it('is entered at its first vertex and left at its last, so its queue is never bypassed', async () => {
    const time = new VirtualTime();
    const packaged = lookedUp(time);
    const sink = packaged.to(new Recorder({ script: [boom] }));
    const tapped = [];
    packaged.subscribe((event) => tapped.push(event));
    packaged.next('a');
    packaged.next('a');
    await time.advance(5);
    expect([sink.events, tapped]).to.deep.equal([
      [object, object],
      [object, object],
    ]);
  });

  it('nests, and shows its members in the picture', () => {
    const graph = new Graph();
    graph
      .add(new TestSource('keys'))
      .to(chain('outer', (keys) => keys.to(lookedUp())))
      .to(new Recorder());
    graph.start();
    expect(graph.describe().edges.map(({ from, to }) => `${from} > ${to}`)).to.deep.equal([
      'keys > outer',
      'outer > queued lookup',
      'queued lookup > queue',
      'queue > Widget lookup',
      'Widget lookup > recorder',
    ]);
  });

  it('completes its members', async () => {
    const packaged = lookedUp(new VirtualTime());
    const sink = packaged.to(new Recorder());
    packaged.next('a');
    await packaged.drain();
    expect(sink.events).to.deep.equal([object]);
  });
});

describe('Graph', () => {
  it('starts and removes vertices while it runs', async () => {
    const { time, queue, sink } = queued();
    const graph = new Graph();
    graph.add(new TestSource()).to(queue);
    graph.start();
    const late = source('late', interval(10, time).pipe(map(String)));
    late.to(queue);
    await time.advance(20);
    await graph.remove(late);
    await time.advance(100);
    expect(sink.events).to.deep.equal(['0', '1']);
    expect(graph.vertices().map(({ id }) => id)).to.deep.equal(['test source', 'queue', 'recorder']);
  });

  it('numbers vertices that share a name', () => {
    const graph = new Graph();
    const events = graph.add(new TestSource());
    events.to(new Recorder());
    events.to(new Recorder());
    expect(graph.describe().edges.map(({ to }) => to)).to.deep.equal(['recorder', 'recorder #2']);
  });

  it('runs nothing without permission, even while it completes', async () => {
    const { time, queue, sink } = queued();
    const graph = new Graph();
    graph.add(source('keys', ['a'])).to(queue);
    graph.start(new Promise(() => {}));
    await time.advance(1000);
    await graph.stop();
    expect(sink.events).to.deep.equal([]);
  });
});
