import { expect } from 'chai';
import { compact } from '../../../../src/controllers/slices/rules/compact.js';
import { packSet } from '../../../../src/slices/pack.js';
import { readState } from '../../../../src/slices/state.js';

function readySince(lastTransitionTime, annotations = {}) {
  const { head } = packSet([], { name: 'app', namespace: 'team', cluster: 'east', annotations });
  const conditions = [
    { type: 'Ready', status: 'True', reason: 'Ready', message: '', lastTransitionTime },
    { type: 'Syncing', status: 'False', reason: 'Idle', lastTransitionTime },
  ];
  return { ...head, metadata: { ...head.metadata, generation: 1 }, status: { observedGeneration: 1, conditions } };
}

describe("A cache's copy of a fleet's slice", () => {
  it("has all of an operator's state, with the date from which its soak runs", () => {
    const head = readySince('2026-01-01T00:00:00Z', { 'weir.dev/operator': 'team/app' });
    expect(readState(compact(head)))
      .to.deep.equal(readState(head))
      .and.include({ since: Date.UTC(2026, 0, 1) });
  });

  it('shares its status with other sets that differ only in their times', () => {
    const [one, other] = ['2026-01-01T00:00:00Z', '2026-01-02T00:00:00Z'].map((time) => compact(readySince(time)));
    expect(one.status).to.equal(other.status);
  });
});
