import { expect } from 'chai';
import fc from 'fast-check';
import * as rx from 'rxjs';
import { Graph, observer, RetryQueue, source } from '../../../src/index.js';
import { Recorder, TestSource, VirtualTime } from '../../../src/testing/index.js';
import { boom, recordingLog, seeded } from '../support.js';

const sum = (numbers) => numbers.reduce((total, n) => total + n, 0);
const throwAt = (bad) =>
  rx.map((n) => {
    if (n === bad) throw boom;
    return n;
  });

/** Each takes numbers and emits numbers, so any of them can follow any other. */
const operators = {
  map: () => rx.map((n, index) => n + index),
  filter: () => rx.filter((n) => n % 3 !== 0),
  throwing: () => throwAt(2),
  rejecting: (time) =>
    rx.mergeMap((n) =>
      rx.timer(3, time).pipe(
        rx.map(() => n),
        throwAt(4),
      ),
    ),
  catchError: () => rx.catchError(() => rx.of(-1)),
  retry: () => rx.retry(2),
  repeat: () => rx.repeat(2),
  materialize: () =>
    rx.pipe(
      rx.materialize(),
      rx.map(({ kind, value }) => value ?? kind.charCodeAt(0)),
    ),
  take: () => rx.take(2),
  first: () => rx.first(),
  skip: () => rx.skip(1),
  toArray: () => rx.pipe(rx.toArray(), rx.map(sum)),
  startWith: () => rx.startWith(7),
  endWith: () => rx.endWith(8),
  defaultIfEmpty: () => rx.defaultIfEmpty(9),
  scan: () => rx.scan((total, n) => total + n, 0),
  distinctUntilChanged: () => rx.distinctUntilChanged(),
  mergeMap: () => rx.mergeMap((n) => [n, n + 1]),
  switchMap: (time) => rx.switchMap((n) => rx.timer(7, time).pipe(rx.map(() => n))),
  delay: (time) => rx.delay(11, time),
  debounceTime: (time) => rx.debounceTime(13, time),
  throttleTime: (time) => rx.throttleTime(17, time),
  bufferCount: () => rx.pipe(rx.bufferCount(3), rx.map(sum)),
  groupBy: (time) =>
    rx.pipe(
      rx.groupBy((n) => n % 2),
      rx.mergeMap((group) => group.pipe(rx.auditTime(19, time))),
    ),
  tap: (_, seen) => rx.tap({ next: (n) => seen.push(n), complete: () => seen.push('end') }),
  fromScratch: () => (input) =>
    new rx.Observable((out) =>
      input.subscribe({ next: (n) => out.next(n), error: () => out.next(-3), complete: () => out.complete() }),
    ),
};

const events = fc.array(fc.record({ value: fc.nat(5), wait: fc.nat(25) }), { maxLength: 8 });

/** Sends the events, and returns all that came out, with its time, up to the first error that nothing handled. */
async function play(names, script, connect) {
  const [time, input, out, seen] = [new VirtualTime(), new rx.Subject(), [], []];
  let ended;
  const note = (what) => ended ?? out.push([time.now(), what]);
  const stop = connect(
    input,
    names.map((name) => operators[name](time, seen)),
    note,
    (error) => {
      note(error.message);
      ended = true;
    },
  );
  for (const { value, wait } of script) {
    input.next(value);
    await time.advance(wait);
  }
  stop();
  await time.advance(200);
  return { out, seen: ended ? [] : seen };
}

describe('operators ahead of a queue', () => {
  it('give what pipe gives, at the same times', () => {
    const names = fc.array(fc.constantFrom(...Object.keys(operators)), { minLength: 1, maxLength: 4 });
    const property = fc.asyncProperty(names, events, async (names, script) => {
      const piped = await play(names, script, (input, piped, next, error) => {
        input.pipe(...piped).subscribe({ next, error });
        return () => input.complete();
      });
      const wired = await play(names, script, (input, piped, next, error) => {
        const graph = new Graph({ log: { ...recordingLog(), warn: ({ err }) => err && error(err) } });
        const numbers = graph.add(source('numbers', input));
        numbers.to(
          observer('out', (event) => void next(event)),
          ...piped,
        );
        graph.start();
        return () => [...numbers.outputs][0].flush();
      });
      expect(wired).to.deep.equal(piped);
    });
    return fc.assert(property, { ...seeded, numRuns: 500 });
  });

  it('emit what comes before any event when the graph starts, and not into a queue that has yet to be held', async () => {
    const [graph, time] = [new Graph(), new VirtualTime()];
    const sink = graph
      .add(new TestSource())
      .to(new RetryQueue('queue', { scheduler: time }), rx.startWith('all'))
      .to(new Recorder());
    let permit;
    graph.start(new Promise((resolve) => (permit = resolve)));
    await time.advance(10);
    expect(sink.events).to.deep.equal([]);
    permit();
    await time.advance();
    expect(sink.events).to.deep.equal(['all']);
  });

  for (const [place, arrange] of Object.entries({
    before: (throwing, holding) => [throwing, ...holding],
    behind: (throwing, holding) => [...holding, throwing],
    'between a tap and': (throwing, holding) => [...holding, throwing, rx.tap(() => {})],
    'that is a tap behind': (_, holding) => [...holding, rx.tap((n) => expect(n).not.to.equal(2))],
  }))
    it(`keep the events that they hold when an operator ${place} them throws`, async () => {
      const [numbers, time] = [new TestSource(), new VirtualTime()];
      const debounced = [rx.groupBy((n) => n), rx.mergeMap((group) => group.pipe(rx.debounceTime(10, time)))];
      const sink = numbers.to(new Recorder(), ...arrange(throwAt(2), debounced));
      for (const n of [1, 2, 3]) await numbers.push(n);
      await time.advance(10);
      expect(sink.events).to.deep.equal([1, 3]);
      expect(numbers.counters.errors).to.equal(1);
    });

  it('show each error to every tap behind it', async () => {
    const [numbers, seen] = [new TestSource(), []];
    const watching = (name) => rx.tap({ error: ({ message }) => seen.push(`${name} ${message}`) });
    const sink = numbers.to(new Recorder(), throwAt(2), watching('first'), operators.scan(), watching('second'));
    for (const n of [1, 2, 2, 3]) await numbers.push(n);
    expect(seen).to.deep.equal(['first boom', 'second boom', 'first boom', 'second boom']);
    expect([sink.events, numbers.counters.errors]).to.deep.equal([[1, 4], 2]);
  });

  it('let the graph stop, and hand over what they hold, though one repeats for ever', async () => {
    const graph = new Graph();
    const numbers = graph.add(new TestSource());
    const sink = numbers.to(
      new Recorder(),
      throwAt(2),
      rx.catchError(() => rx.EMPTY),
      rx.repeat(),
      rx.toArray(),
    );
    graph.start();
    for (const n of [1, 2, 3]) await numbers.push(n);
    await graph.stop();
    expect(sink.events).to.deep.equal([[1, 3]]);
  });

  it('say once that they have completed, when the next event finds them so', async () => {
    const log = recordingLog();
    const graph = new Graph({ log });
    const numbers = graph.add(new TestSource('numbers'));
    const sink = numbers.to(
      new Recorder(),
      throwAt(2),
      rx.catchError(() => rx.of('caught')),
    );
    graph.start();
    for (const n of [1, 2]) await numbers.push(n);
    expect(log.lines).to.deep.equal([]);
    for (const n of [3, 4]) await numbers.push(n);
    expect(sink.events).to.deep.equal([1, 'caught']);
    expect(log.lines).to.have.length(1);
    expect(log.lines[0].message).to.contain('from "numbers" to "recorder" have completed');
  });
});
