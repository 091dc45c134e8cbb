import { expect } from 'chai';
import { ChooseHop } from '../../../src/controllers/subscriptions/index.js';
import { step } from '../../../src/index.js';
import { chain } from '../../olm/support/bundles.js';
import { inputOf, installed, operatorWith, through } from './support.js';

describe('choose hop', () => {
  const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'j' } };
  const brokenAt = (...broken) =>
    chain('app', ['1.0.0', '2.0.0', '3.0.0'], (version) => (broken.includes(version) ? { objects: [job] } : {}));

  /** Runs as the queue would, until the vertex emits. */
  async function choose(operator, transform = () => undefined, hints = new Map()) {
    for (let runs = 1; ; runs++) {
      const hinted = { ...operator, hints: hints.get('team/app') ?? operator.hints };
      const { emitted, outcome } = await through(
        new ChooseHop(hints),
        await inputOf('choose hop', hinted, transform()),
      );
      if (emitted) return { ...emitted.clusters[0], runs };
      expect(outcome).to.deep.equal({ type: 'requeue', after: 0 });
    }
  }

  it('passes over bundles that cannot be installed, preparing one more in each run', async () => {
    const { hop, runs } = await choose(await operatorWith(brokenAt('1.0.0', '2.0.0'), { startingCSV: 'app.v1.0.0' }));
    expect([hop.offer.record.version, runs]).to.deep.equal(['3.0.0', 3]);
  });

  it('reports the first refusal if no later bundle will do', async () => {
    const { hop } = await choose(await operatorWith(brokenAt('2.0.0', '3.0.0'), { startingCSV: 'app.v2.0.0' }));
    expect(hop.refusal.message).to.match(/^app.v2.0.0 cannot be installed/);
  });

  it('has no update when the transforms change nothing', async () => {
    const operator = { ...(await installed(await operatorWith(brokenAt()))), hasTransforms: true };
    expect((await choose(operator, () => step('same', (rendering) => rendering))).update).to.equal(undefined);
  });

  it('updates a set once for a transform whose result varies, and again when the transform is gone', async () => {
    let calls = 0;
    const varying = () =>
      step('count', (rendering) => ((rendering.objects[0].metadata.labels = { call: String(++calls) }), rendering));
    const hints = new Map();
    const operator = { ...(await installed(await operatorWith(brokenAt()))), hasTransforms: true };
    const { head } = (await choose(operator, varying, hints)).update.packed.set;
    const written = { ...operator, heads: [head] };
    for (let run = 0; run < 2; run++) expect((await choose(written, varying, hints)).update).to.equal(undefined);
    expect(calls).to.equal(1);
    const { update } = await choose({ ...written, hasTransforms: false });
    expect(update.packed.set.head.spec).to.deep.equal(operator.heads[0].spec);
  });
});
