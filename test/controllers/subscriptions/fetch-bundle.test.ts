import { expect } from 'chai';
import { FetchBundle } from '../../../src/controllers/subscriptions/index.js';
import { step } from '../../../src/index.js';
import { bundle, configMap } from '../../olm/support/bundles.js';
import { catalogs, inputOf, installed, operatorWith, through, withSubscription } from './support.js';

describe('fetch bundle', () => {
  const bundles = [
    bundle('app', '1.0.0', { objects: [configMap('edited', { a: '1' }), configMap('dropped', { b: '2' })] }),
  ];
  const offline = { loadBundle: () => Promise.reject(new Error('The registry is down.')) };
  const fetch = async (source, operator) => {
    const vertex = new FetchBundle(source, { get: async () => operator.heads[0] });
    return (await through(vertex, await inputOf('fetch bundle', operator))).emitted.candidates[0];
  };

  it("takes a hop's bundle from its catalog, and passes a failure on as data", async () => {
    const operator = await operatorWith(bundles);
    expect((await fetch(catalogs, operator)).bundle.shipped).to.deep.equal(bundles[0].objects);
    expect((await fetch(offline, operator)).error.message).to.match(
      /^The registry is down; check that catalog olm.catalog/,
    );
  });

  it('reads the installed version from its set, as it was before the transforms', async () => {
    const transform = step('edit', (rendering) => {
      rendering.objects.find(({ metadata }) => metadata.name === 'edited').data = { a: '11', added: 'x' };
      return {
        objects: [...rendering.objects.filter(({ metadata }) => metadata.name !== 'dropped'), configMap('extra')],
      };
    });
    const operator = withSubscription(await installed(await operatorWith(bundles), transform), { config: {} });
    const { shipped } = (await fetch(offline, operator)).bundle;
    expect(shipped.map(({ metadata, data }) => [metadata.name, data])).to.deep.equal([
      ['edited', { a: '1' }],
      ['dropped', { b: '2' }],
    ]);
  });
});
