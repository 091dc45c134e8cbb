import { expect } from 'chai';
import fc from 'fast-check';
import * as rx from 'rxjs';
import { Graph, observer, RetryQueue, StatusFold, step, WriteBuffer } from '../../../src/index.js';
import { Recorder, TestSource, VirtualTime } from '../../../src/testing/index.js';
import { boom, seeded } from '../support.js';

/** Hides what an operator is, as bundling RxJS does. */
const unnamed = (operator) => (input) =>
  new rx.Observable((out) => {
    const relay = new rx.Subject();
    out.add(operator(relay).subscribe(out));
    return input.subscribe(relay);
  });

const losing = {
  distinctUntilChanged: () => rx.distinctUntilChanged(),
  distinct: () => rx.distinct(),
  throttle: (time) => rx.throttleTime(1000, time),
  take: () => rx.take(1),
  debounceTime: (time) => rx.debounceTime(100, time),
  audit: (time) => rx.auditTime(100, time),
  bufferCount: () => rx.pipe(rx.bufferCount(3), rx.mergeAll()),
  exhaustMap: (time) => rx.exhaustMap((key) => time.sleep(9).then(() => key)),
};

const keeping = {
  map: () => rx.map((key) => key),
  filter: () => rx.filter(() => true),
  scan: () => rx.scan((_, key) => key, ''),
  mergeMap: (time) => rx.mergeMap((key) => time.sleep(9).then(() => key)),
  concatMap: (time) => rx.concatMap((key) => time.sleep(4).then(() => key)),
  switchMap: (time) => rx.switchMap((key) => time.sleep(6).then(() => key)),
  delay: (time) => rx.delay(3, time),
  retry: () => rx.retry(1),
};

function queueOn(options = {}) {
  const [time, outcomes] = [new VirtualTime(), []];
  const queue = new RetryQueue('queue', { ...options, scheduler: time });
  queue.runs.subscribe(({ outcome }) => outcomes.push(outcome.error?.message ?? outcome.type));
  return { time, queue, outcomes };
}

describe('operators behind a queue', () => {
  for (const [name, make] of Object.entries(losing))
    it(`are refused, with what to use, if they could lose a retry: ${name}`, () => {
      const { time, queue } = queueOn();
      expect(() => queue.to(new Recorder(), make(time))).to.throw(
        `The edge from "queue" to "recorder" is behind a queue or a buffer, where RxJS's ${name} could lose the retry ` +
          'of a failure. Move it to an edge that leads into a queue, or use a step.',
      );
      expect(queue.outputs.size).to.equal(0);
    });

  it('are refused however far behind it they are, whichever edge is wired last, and behind a buffer', () => {
    const pass = step('pass', (key) => key);
    pass.to(step('again', (key) => key)).to(new Recorder(), rx.take(1));
    expect(() => queueOn().queue.to(pass)).to.throw('from "again" to "recorder"');
    expect(() => new WriteBuffer('buffer').to(new Recorder(), rx.take(1))).to.throw("RxJS's take");
  });

  it('are refused if one waits and another remembers', () => {
    const { time, queue } = queueOn();
    expect(() => queue.to(new Recorder(), keeping.scan(), keeping.delay(time))).to.throw("RxJS's scan");
  });

  it('may hold events where no retry passes: into another queue, from dead letters, and behind a fold', async () => {
    const { time, queue } = queueOn({ maxAttempts: 1, workers: 3 });
    const later = queue.to(new RetryQueue('later', { scheduler: time }), rx.debounceTime(10, time)).to(new Recorder());
    const alerts = queue.deadLetters.to(new Recorder(), rx.throttleTime(10, time));
    const starts = rx.map((key) => ({ type: 'start', key, revision: 1 }));
    const snapshots = queue.to(new StatusFold('fold'), starts).to(new Recorder(), rx.take(2));
    queue.to(observer('failing', () => Promise.reject(boom)));
    for (const key of ['a', 'b', 'c']) queue.next(key);
    await time.advance(10);
    expect(later.events).to.deep.equal(['c']);
    expect([alerts, snapshots].map(({ events }) => events.map(({ key }) => key))).to.deep.equal([['a'], ['a', 'b']]);
  });

  it('keep their memory from run to run if they emit at once', async () => {
    const { time, queue } = queueOn();
    const sink = queue.to(
      new Recorder(),
      rx.scan((all, key) => all + key, ''),
      rx.pairwise(),
    );
    for (const key of ['a', 'b', 'c']) queue.next(key);
    await time.advance();
    expect(sink.events).to.deep.equal([
      ['a', 'ab'],
      ['ab', 'abc'],
    ]);
  });

  it('hear their other inputs from the start of the graph, and not from the first run', async () => {
    const [{ time, queue }, graph, settings] = [queueOn(), new Graph(), new rx.Subject()];
    const keys = graph.add(new TestSource());
    const sink = keys.to(queue).to(new Recorder(), rx.skipUntil(settings), rx.withLatestFrom(settings));
    graph.start();
    settings.next('fast');
    await keys.push('a');
    await time.advance();
    expect(sink.events).to.deep.equal([['a', 'fast']]);
  });

  for (const [name, again] of Object.entries({ retry: rx.retry(), catchError: rx.catchError((_, again) => again) }))
    it(`fail the run, so that it backs off, if they try one event again without end: ${name}`, async () => {
      const { time, queue, outcomes } = queueOn();
      let calls = 0;
      const fetching = rx.mergeMap((key) => (++calls <= 150 ? Promise.reject(boom) : [key]));
      const sink = queue.to(new Recorder(), fetching, again);
      queue.next('a');
      await time.advance(1000);
      expect(sink.events).to.deep.equal(['a']);
      expect(outcomes).to.deep.equal([
        'The operators from "queue" to "recorder" took one event 100 times. Give retry or repeat a lower count.',
        'done',
      ]);
    });

  it('are waited for, and retried when they reject or when what follows fails', async () => {
    const { time, queue, outcomes } = queueOn();
    let calls = 0;
    const fetching = rx.mergeMap(async (key) => {
      await time.sleep(50);
      if (++calls === 1) throw new Error('unreachable');
      return `${key}${calls}`;
    });
    const sink = queue.to(new Recorder({ script: [boom] }), fetching);
    queue.next('a');
    await time.advance(1000);
    expect([sink.events, outcomes]).to.deep.equal([
      ['a2', 'a3'],
      ['unreachable', 'boom', 'done'],
    ]);
  });

  it('are retried when they reject on the way into a buffer', async () => {
    const { time, queue, outcomes } = queueOn({ maxAttempts: 2 });
    queue.to(
      new WriteBuffer('buffer', { scheduler: time }),
      rx.mergeMap(() => Promise.reject(boom)),
    );
    queue.next('a');
    await time.advance(1000);
    expect(outcomes).to.deep.equal(['boom', 'boom']);
  });

  it('catch the error of one run, and carry the next', async () => {
    const { time, queue } = queueOn();
    const sink = queue.to(
      new Recorder(),
      rx.map((text) => JSON.parse(text)),
      rx.catchError(() => rx.of('unreadable')),
    );
    for (const key of ['{', '1']) queue.next(key);
    await time.advance();
    expect(sink.events).to.deep.equal(['unreadable', 1]);
  });

  it("are unsubscribed from at the run's deadline", async () => {
    const { time, queue, outcomes } = queueOn({ deadline: 100, maxAttempts: 1 });
    const endless = new rx.Subject();
    queue.to(
      new Recorder(),
      rx.mergeMap(() => endless),
    );
    queue.next('a');
    await time.advance(99);
    expect([endless.observed, outcomes]).to.deep.equal([true, []]);
    await time.advance(1);
    expect([endless.observed, outcomes.length, queue.gauges().running]).to.deep.equal([false, 1, 0]);
  });

  it('under any operators, keys and failures: the edge is refused, or the last run of each key succeeds', () => {
    const all = { ...losing, ...keeping };
    const operator = fc.record({ name: fc.constantFrom(...Object.keys(all)), hidden: fc.boolean() });
    const event = fc.record({ key: fc.constantFrom('a', 'b', 'c'), wait: fc.nat(12) });
    const cases = [fc.array(operator, { maxLength: 3 }), fc.array(event, { maxLength: 8 }), fc.array(fc.boolean())];
    const property = fc.asyncProperty(...cases, async (operators, events, failures) => {
      const { time, queue } = queueOn({ workers: 2 });
      const [owed, fails] = [new Set(), [...failures]];
      const sink = observer('work', (key) => {
        if (fails.shift()) throw boom;
        owed.delete(key);
      });
      const wire = () =>
        queue.to(sink, ...operators.map(({ name, hidden }) => (hidden ? unnamed(all[name](time)) : all[name](time))));
      const named = operators.filter(({ hidden }) => !hidden).map(({ name }) => name);
      if (named.some((name) => name in losing)) return void expect(wire).to.throw('use a step');
      try {
        wire();
      } catch (error) {
        return void expect(error.message).to.contain("RxJS's scan");
      }
      for (const { key, wait } of events) {
        owed.add(key);
        queue.next(key);
        await time.advance(wait);
      }
      await time.advance(1_000_000);
      expect([...owed]).to.deep.equal([]);
    });
    return fc.assert(property, { ...seeded, numRuns: 300 });
  });
});
