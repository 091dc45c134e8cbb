import { expect } from 'chai';
import { progressConditions } from '../../../../src/controllers/subscriptions/rules/status/conditions.js';

describe("a fleet's condition", () => {
  /** The nth message is that of the cluster `cN`. */
  function conditionFor(messages: string[]) {
    const clusters = messages.map((message, n) => ({ name: `c${n}`, noUpgrade: { reason: `Reason${n}`, message } }));
    return progressConditions({ operator: {}, clusters }, undefined).find(({ type }) => type === 'UpgradeHeld');
  }

  it('says a message once, however many clusters have it, and has room for the one that differs', () => {
    expect(conditionFor([...Array(99).fill('Same.'), 'Other.'])).to.include({
      reason: 'Reason0',
      message: 'On clusters c0, c1, c2, c3, c4 and 94 more: Same. On cluster c99: Other.',
    });
  });

  it('counts the clusters whose messages do not fit', () => {
    expect(conditionFor([...'ABCDEFFGA'].map((letter) => `${letter}.`)).message).to.equal(
      'On clusters c0, c8: A. On cluster c1: B. On cluster c2: C. On cluster c3: D. On cluster c4: E. ' +
        'Messages for 3 more of the clusters are left out.',
    );
  });
});
