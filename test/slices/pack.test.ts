import { expect } from 'chai';
import fc from 'fast-check';
import { packSet, setLimits, sizeOf } from '../../src/slices/pack.js';
import { headKeyOf, isPart, readSet } from '../../src/slices/set.js';
import { readState } from '../../src/slices/state.js';
import { keyOf } from '../../src/types/object.js';
import { bulky, configMap, deployment, object, times } from './objects.js';

const options = { name: 'app', namespace: 'shop' };
const among = (parts) => (key) => parts.find((part) => keyOf(part.metadata) === key);

describe('packSet and readSet', () => {
  it('puts a small set in its head, in order by kind', () => {
    const { head, parts } = packSet([deployment('web'), configMap('a'), object('v1', 'Namespace', 'n')], options);
    expect(parts).to.eql([]);
    expect(readSet(head, among([])).entries.map(({ object }) => object.kind)).to.eql([
      'Namespace',
      'ConfigMap',
      'Deployment',
    ]);
  });

  it('reads back every object, from slices within the limits', () => {
    const sizes = fc.array(fc.integer({ min: 0, max: 80_000 }), { maxLength: 12 });
    const roundTrip = (lengths, fill) => {
      const objects = lengths.map((length, n) => configMap(`c${n}`, { a: fill.repeat(length) }));
      const { head, parts } = packSet(objects, options);
      expect(readSet(head, among(parts)).entries.map(({ object }) => object)).to.eql(objects);
      for (const slice of [head, ...parts]) expect(sizeOf(slice.spec)).to.be.below(setLimits.sliceBytes + 200);
      for (const part of parts) expect([isPart(part), headKeyOf(part)]).to.eql([true, 'shop/app']);
    };
    fc.assert(fc.property(sizes, fc.constantFrom('x', '"', '<', 'é'), roundTrip), { seed: 1, numRuns: 15 });
  });

  it('changes the spec of the head when only a part changes', () => {
    const [before, after] = ['x', 'y'].map((fill) =>
      packSet([bulky('a', fill), ...times(6, (n) => bulky(`b${n}`))], options),
    );
    expect(after.head.spec.resources).to.eql(before.head.spec.resources);
    expect(after.head.spec.synthesisUUID).not.to.equal(before.head.spec.synthesisUUID);
    expect(after.parts[1]).to.eql(before.parts[1]);
  });

  it('takes an edited part for a missing one', () => {
    const { head, parts } = packSet(
      times(4, (n) => bulky(`b${n}`)),
      options,
    );
    parts[0].spec.resources.pop();
    expect(readSet(head, among(parts)).missing).to.eql([parts[0].metadata.name]);
  });

  it('refuses an object that no slice can hold', () => {
    expect(() => packSet([configMap('big', { a: '<'.repeat(300_000) })], options)).to.throw(
      /ConfigMap big takes \d+ bytes/,
    );
  });
});

describe('readState', () => {
  const summary = {
    observedGeneration: 2,
    conditions: [{ type: 'Ready', status: 'False', reason: 'Failed', message: '1 error:\nPod a: no' }],
  };

  it("reads the same under Eno's CRD as under Weir's", () => {
    const state = readState({ metadata: { generation: 2 }, status: summary });
    expect(state).to.deep.include({
      current: true,
      ready: false,
      applied: false,
      reason: 'Failed',
      errors: ['Pod a: no'],
    });
    expect(
      readState({ metadata: { generation: 2, annotations: { 'weir.dev/status': JSON.stringify(summary) } } }),
    ).to.eql(state);
  });

  it('takes nothing from the status of another generation, or from a broken annotation', () => {
    const pending = { current: false, ready: false, syncing: true, reason: 'Pending', errors: [] };
    expect(readState({ metadata: { generation: 3 }, status: summary })).to.deep.include(pending);
    expect(readState({ metadata: { generation: 3, annotations: { 'weir.dev/status': '{' } } })).to.deep.include(
      pending,
    );
  });
});
