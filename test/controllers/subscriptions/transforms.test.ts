import { expect } from 'chai';
import { subscriptionTransforms } from '../../../src/controllers/subscriptions/index.js';
import { step } from '../../../src/index.js';
import { VirtualTime } from '../../../src/testing/index.js';
import { bundle } from '../../olm/support/bundles.js';
import { inputOf, operatorWith, through } from './support.js';

describe('subscription transforms', () => {
  async function transformed(work) {
    const time = new VirtualTime();
    const transforms = subscriptionTransforms(time);
    transforms.add(step('mine', work));
    const operator = await operatorWith([bundle('app', '1.0.0')], {
      annotations: { 'weir.dev/clusters': 'east,west' },
    });
    const result = through(transforms, await inputOf('subscription transforms', operator));
    await time.advance(10_000);
    return (await result).emitted.candidates;
  }

  it('get a copy of the objects for each cluster', async () => {
    const candidates = await transformed((rendering) => {
      rendering.objects[0].metadata.labels = { on: rendering.cluster };
      return rendering;
    });
    expect(candidates.map(({ transformed }) => transformed[0].metadata.labels.on)).to.deep.equal(['east', 'west']);
    expect(candidates[0].rendered.objects[0].metadata.labels?.on).to.equal(undefined);
  });

  const faults = {
    'Not finished within 10000 ms': () => new Promise(() => {}),
    'no list of': () => ({}),
    'an empty one': () => ({ objects: [] }),
    'metadata.name is missing': () => ({ objects: [{ apiVersion: 'v1', kind: 'Pod' }] }),
    twice: ({ objects }) => ({ objects: [...objects, objects[0]] }),
  };
  for (const [message, fault] of Object.entries(faults)) {
    it(`stop only the cluster that they fail for, and are named: ${message}`, async () => {
      const [east, west] = await transformed((rendering) =>
        rendering.cluster === 'east' ? fault(rendering) : rendering,
      );
      expect(east.refusal.message)
        .to.match(/^mine failed/)
        .and.include(message);
      expect(west.refusal).to.equal(undefined);
    });
  }
});
