import { expect } from 'chai';
import { GatherOperator } from '../../../src/controllers/subscriptions/index.js';
import { Recorder, VirtualTime } from '../../../src/testing/index.js';
import { through } from './support.js';

describe('gather operator', () => {
  const time = new VirtualTime();
  const operators = { get: (key) => (key === 'team/app' ? { key } : undefined) };
  const gatherWith = (hints) =>
    new GatherOperator({ operators, hints, hasTransforms: () => true, date: () => time.now() });

  it('adds the date and what the last run left to what the caches hold', async () => {
    await time.advance(5000);
    const hints = { lookahead: 2, transformed: [] };
    const { emitted } = await through(gatherWith(new Map([['team/app', hints]])), 'team/app');
    expect(emitted).to.deep.equal({ key: 'team/app', hints, hasTransforms: true, now: 5000 });
  });

  it('has an operator that is gone forgotten', async () => {
    const hints = new Map([['team/old', {}]]);
    const gather = gatherWith(hints);
    const gone = gather.gone.to(new Recorder());
    expect((await through(gather, 'team/old')).events).to.deep.equal([]);
    expect([gone.events, hints.size]).to.deep.equal([[{ type: 'forget', key: 'team/old' }], 0]);
  });
});
