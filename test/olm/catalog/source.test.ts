import { expect } from 'chai';
import { printYaml } from '../../../src/formats/documents.js';
import { BundleCache } from '../../../src/olm/catalog/bundle-cache.js';
import { fetchBundle } from '../../../src/olm/catalog/source.js';
import { bundle, configMap } from '../support/bundles.js';
import { failureOf } from './support/fixtures.js';
import { useRegistry } from './support/registry.js';

describe('a bundle that has both an image and inlined manifests', () => {
  const registry = useRegistry();
  const { csv, objects } = bundle('a', '1.0.0', { crd: ['v1'], objects: [configMap('extra')] });
  const lone = bundle('a', '1.0.0').csv;
  const recordOf = (image, csv, objects) => {
    return { name: 'a.v1.0.0', image: `${registry.host}/${image}`, inlined: async () => ({ csv, objects }) };
  };
  const fetch = (record, signal = undefined) => fetchBundle(record, { registries: {} }, signal);
  const push = (image, ...manifests) => registry.push.image(image, [{ 'manifests/all.yaml': printYaml(manifests) }]);

  it('comes from the image', async () => {
    await push('whole', csv, ...objects);
    const fetched = await fetch(recordOf('whole', csv, []));
    expect(fetched.objects).to.deep.equal(objects);
    expect(fetched).to.not.have.property('imageFailure');
  });

  it('comes from the catalog if the image is missing, or is no such bundle', async () => {
    await push('wrong', configMap('no-csv'));
    for (const [image, failure] of [
      ['missing', 'does not have missing/'],
      ['wrong', 'exactly one'],
    ]) {
      const fetched = await fetch(recordOf(image, csv, objects));
      expect(fetched).to.deep.include({ csv, objects });
      expect(fetched.imageFailure).to.contain(failure);
    }
  });

  it('fails as its image does if the catalog lacks a CRD that it owns, or the pull was called off', async () => {
    expect(await failureOf(fetch(recordOf('missing', csv, [])))).to.contain('does not have missing/manifests/latest');
    expect(await failureOf(fetch(recordOf('missing', csv, objects), AbortSignal.abort()))).to.contain('aborted');
  });

  it('is fetched once, and each caller gets a copy of its own', async () => {
    const [cache, record] = [new BundleCache(() => 0), recordOf('unused', csv, objects)];
    const text = JSON.stringify({ csv, objects });
    let fetches = 0;
    const get = () => cache.get(record, async () => (fetches++, JSON.parse(text)));
    const [first, second] = await Promise.all([get(), get()]);
    first.objects.length = 0;
    expect([fetches, second, await get()]).to.deep.equal([1, JSON.parse(text), JSON.parse(text)]);
  });

  it('is fetched again for a second caller when the first calls its fetch off', async () => {
    const [cache, record, first] = [new BundleCache(() => 0), recordOf('missing', csv, objects), new AbortController()];
    const calledOff = failureOf(cache.get(record, () => fetch(record, first.signal), first.signal));
    const second = cache.get(record, () => fetch(record));
    first.abort();
    expect([await calledOff, (await second).csv.metadata.name]).to.deep.equal([
      'This operation was aborted',
      csv.metadata.name,
    ]);
  });

  it('tries its image again after a while, and sooner if a lone CSV stood in', async () => {
    let now = 0;
    const cache = new BundleCache(() => now);
    const records = [recordOf('late', lone, []), recordOf('late', csv, objects)];
    const names = () =>
      Promise.all(
        records.map(async (record) => (await cache.get(record, () => fetch(record))).objects.at(-1)?.metadata.name),
      );
    expect(await names()).to.deep.equal([undefined, 'extra']);
    await push('late', lone, configMap('pulled'));
    expect(await names()).to.deep.equal([undefined, 'extra']);
    now += 30_000;
    expect(await names()).to.deep.equal(['pulled', 'extra']);
    now += 600_000;
    expect(await names()).to.deep.equal(['pulled', 'pulled']);
  });
});
