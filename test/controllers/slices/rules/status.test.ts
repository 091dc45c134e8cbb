import { expect } from 'chai';
import fc from 'fast-check';
import { sizeOf } from '../../../../src/slices/pack.js';
import { readState } from '../../../../src/slices/state.js';
import { resourceStates, summarize, truncate, wholeSet } from '../../../../src/controllers/slices/rules/status.js';

function reportOf(entries, syncing) {
  const names = entries.map((_, index) => `Pod p${index}`);
  const outline = { slices: [{ name: 'app', uid: '1', entries: names }], urgent: false };
  const states = new Map([[wholeSet, outline], ...entries.map(({ state }, index) => [names[index], state])]);
  const errors = entries.flatMap(({ message }, index) => (message ? { object: names[index], message } : []));
  return { names, report: { key: 'shop/app', revision: 1, syncing, running: syncing, errors, states } };
}

describe('the status of a set', () => {
  const state = fc.constantFrom(
    {},
    { reconciled: true, waiting: 'no pods' },
    { reconciled: true, ready: '2024-01-01T00:00:00Z' },
  );
  const entries = fc.array(fc.record({ state, message: fc.constantFrom(undefined, undefined, 'two\nlines') }), {
    maxLength: 40,
  });

  it('has conditions that agree with its entries, and that a later look leaves as they are', () => {
    const agree = (all, syncing) => {
      const { names, report } = reportOf(all, syncing);
      const resources = resourceStates(report, names, 100_000);
      const status = summarize(report, {}, 0);
      const read = readState({ metadata: { generation: 1 }, status });
      const failed = resources.filter((each) => each.reconciliationError).length;
      expect(read.ready).to.equal(!syncing && resources.every(({ ready }) => ready));
      expect(read.applied).to.equal(!syncing && resources.every(({ reconciled }) => reconciled));
      expect([read.syncing, read.errors.length]).to.eql([syncing, Math.min(10, failed)]);
      if (failed > 0) expect(Number.parseInt(read.message)).to.equal(failed);
      expect(summarize(report, status, 60_000)).to.eql(status);
    };
    fc.assert(fc.property(entries, fc.boolean(), agree), { seed: 1 });
  });

  it('cuts a message to its share of bytes, as the server stores it', () => {
    const fits = (text, bytes) => sizeOf(truncate(text, bytes)) - '""'.length <= bytes;
    fc.assert(
      fc.property(
        fc.oneof(fc.string({ size: 'large' }), fc.string({ unit: 'binary' })),
        fc.integer({ min: 3, max: 99 }),
        fits,
      ),
      { seed: 1 },
    );
  });
});
