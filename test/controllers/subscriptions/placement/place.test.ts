import { expect } from 'chai';
import { placeOperator } from '../../../../src/controllers/subscriptions/index.js';
import { chain } from '../../../olm/support/bundles.js';
import { operatorWith, through } from '../support.js';
import { inventoryOf, list, prod, selector } from './support.js';

describe('place', () => {
  const inventory = inventoryOf({ west: prod, east: { ...prod, region: 'eu' }, lab: {}, 'bad.name': prod });
  const place = async (subscribing) =>
    (await through(placeOperator(), await operatorWith(chain('app', ['1.0.0']), subscribing, { inventory }))).emitted;
  const labelsBy = async (subscribing) => (await place(subscribing)).clusters.map(({ name, labels }) => [name, labels]);

  it('picks the profiles that match and are named as clusters, with their labels', async () => {
    expect(await labelsBy(selector('tier in (prod, canary)'))).to.deep.equal([
      ['east', { tier: 'prod', region: 'eu' }],
      ['west', prod],
    ]);
    expect(await labelsBy(selector('!tier'))).to.deep.equal([['lab', {}]]);
  });

  it('gives a listed cluster its labels, if it has a profile', async () => {
    expect(await labelsBy(list('west,constructor'))).to.deep.equal([
      ['west', prod],
      ['constructor', undefined],
    ]);
    expect(await labelsBy(list('@hub'))).to.deep.equal([[undefined, undefined]]);
  });

  for (const [subscribing, message] of [
    [selector(' '), 'weir.dev/cluster-selector is empty;'],
    [selector('tier=prod,'), 'weir.dev/cluster-selector cannot be read: "" in the label selector "tier=prod,"'],
    [selector('tier: prod'), '"tier: prod" in the label selector'],
    [selector('a,'.repeat(100_000)), 'is longer than 4096 characters'],
    [selector('tier=prod', list('east').annotations), 'Both weir.dev/clusters and weir.dev/cluster-selector are set'],
    [list('@hub,east'), 'is not a list of cluster names'],
  ]) {
    it(`picks no cluster, and says why: ${message}`, async () => {
      const { clusters, unresolved, subscribed } = await place(subscribing);
      expect([clusters, subscribed]).to.deep.equal([[], undefined]);
      expect(unresolved.message).to.include(message);
    });
  }
});
