import { expect } from 'chai';
import { done, failed, hold, holdOf, mergeOutcomes, requeueAfter } from '../../src/index.js';
import { boom, queued } from './support.js';

describe('hold', () => {
  const why = { reason: 'Frozen', message: 'Until Monday.' };
  const frozen = (options) => hold(why.reason, why.message, options);

  it('runs the key again after its delay, with no backoff, and otherwise only for a new event', async () => {
    const { time, queue, sink } = queued({}, [frozen({ after: 500 }), frozen({ after: 500 }), frozen()]);
    const holds = [];
    queue.runs.subscribe(({ outcome }) => holds.push(holdOf(outcome)));
    queue.next('a');
    await time.advance(60_000);
    expect(sink.times).to.deep.equal([0, 500, 1000]);
    expect(holds).to.deep.equal([why, why, why]);
  });

  it("survives a merge with siblings' outcomes, short of a failure", () => {
    expect(mergeOutcomes([done, frozen(), hold('Other', '')])).to.deep.equal({ type: 'done', hold: why });
    expect(mergeOutcomes([frozen({ after: 9 }), requeueAfter(5)])).to.deep.equal({
      type: 'requeue',
      after: 5,
      hold: why,
    });
    expect(mergeOutcomes([frozen(), failed(boom)])).to.deep.equal({ type: 'error', error: boom });
  });

  it('refuses a reason that no condition could have, a missing message and a delay that is no number', () => {
    for (const reason of ['', 'two words', '1st', undefined]) expect(() => hold(reason, '')).to.throw('one word');
    expect(() => hold('Frozen')).to.throw('a message');
    expect(() => frozen({ after: '1h' })).to.throw(RangeError);
  });
});
