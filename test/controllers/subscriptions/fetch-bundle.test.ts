import { expect } from 'chai';
import { FetchBundle } from '../../../src/controllers/subscriptions/index.js';
import { step } from '../../../src/index.js';
import { bundle, configMap } from '../../olm/support/bundles.js';
import { catalogs, inputOf, installed, notReady, operatorWith, through, withSubscription } from './support.js';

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

  describe('with inlined manifests in place of an image', () => {
    const [edited, dropped] = bundles[0].objects;
    const next = bundle('app', '2.0.0', { replaces: '1.0.0' });
    const standIn = ({ csv }, ...objects) => ({ loadBundle: async () => ({ csv, objects, imageFailure: 'No image' }) });

    it('installs a lone CSV, but does not let one delete what the last version shipped', async () => {
      expect((await fetch(standIn(next), await operatorWith([next]))).bundle.shipped).to.deep.equal([]);
      const { catalogs } = await operatorWith([...bundles, next]);
      const operator = { ...(await installed(await operatorWith(bundles))), catalogs };
      expect((await fetch(standIn(next), operator)).error.message).to.match(
        /^No image. What the catalog inlines lacks ConfigMap (edited|dropped), which is installed; /,
      );
      expect((await fetch(standIn(next, edited), operator)).bundle.shipped).to.deep.equal([edited]);
    });

    it('takes them as a fix for a failing version only if they lack nothing', async () => {
      const working = await installed(await operatorWith(bundles));
      const operator = { ...working, heads: [notReady(working.heads[0], 'MissingParts')] };
      expect((await fetch(standIn(bundles[0], edited), operator)).error.message).to.contain('lacks ConfigMap dropped');
      expect(await fetch(standIn(bundles[0], dropped, edited), operator))
        .to.include({ purpose: 'republished' })
        .and.not.have.property('error');
    });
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
