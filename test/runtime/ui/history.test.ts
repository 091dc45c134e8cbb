import { expect } from 'chai';
import fc from 'fast-check';
import { done, failed } from '../../../src/graph/index.js';
import { History, limits } from '../../../src/runtime/ui/history.js';

let id = 0;
const report = (key, event = 'updated', outcome = done) => ({
  ...{ id: ++id, queue: 'q', key, attempt: 1, path: ['lookup'], outcome },
  ...{ cause: { source: 'informer', event }, startedAt: 1000, waited: 0, took: 20, nextIn: 500 },
});
const broken = (message = 'broken') => failed(new Error(message));

describe('History', () => {
  it('dates the next run from the end of the last', () => {
    const history = new History();
    history.add(report('a'));
    expect(history.get('q', 'a').runs[0].nextAt).to.equal(1520);
  });

  it('keeps the event that began a storm of retries', () => {
    const history = new History();
    history.add(report('a', 'added', broken()));
    for (let retry = 0; retry < 50; retry++) history.add(report('a', 'retry', broken()));
    history.add(report('a', 'retry', broken('broken in a new way')));
    expect(history.get('q', 'a').runs.map(({ cause, times }) => [cause.event, times])).to.deep.equal([
      ['retry', 1],
      ['retry', 50],
      ['added', 1],
    ]);
  });

  it('forgets the oldest healthy keys, and never a failing one on their account', () => {
    const history = new History();
    history.add(report('failing', 'added', broken()));
    for (let key = 0; key < 3000; key++) history.add(report(`key-${key}`));
    expect(history.all()).to.have.length(1001);
    expect(['failing', 'key-1999', 'key-2000'].map((key) => Boolean(history.get('q', key)))).to.deep.equal([
      true,
      false,
      true,
    ]);
  });

  it('cuts a long message', () => {
    const history = new History();
    history.add(report('a', 'added', broken('x'.repeat(1e6))));
    expect(history.get('q', 'a').runs[0].failure.message).to.equal(`${'x'.repeat(1000)}…`);
  });

  it('holds each key once, with its latest run first and a bounded number behind it', () => {
    const run = fc.tuple(fc.constantFrom('a', 'b'), fc.constantFrom('updated', 'retry'), fc.boolean());
    const property = fc.property(fc.array(run, { maxLength: 80, size: 'max' }), (runs) => {
      const history = new History();
      const latest = new Map();
      for (const [key, event, fails] of runs) {
        history.add(report(key, event, fails ? broken() : done));
        latest.set(key, id);
      }
      expect(history.all().map(({ key, runs }) => [key, runs[0].id])).to.have.deep.members([...latest]);
      for (const { runs } of history.all()) expect(runs.length).to.be.at.most(limits.runs);
    });
    fc.assert(property, { seed: 7 });
  });
});
