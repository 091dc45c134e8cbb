import { expect } from 'chai';
import { continues } from '../../../../src/controllers/subscriptions/rules/renames.js';
import { bundle, subscriptionTo, viewOf } from '../../../olm/support/bundles.js';
import { inputOf, operatorWith } from '../support.js';

describe('A renamed package', () => {
  const release = { package: 'old', name: 'old.v1.0.0', version: '1.0.0' };
  const linked = async (entry, status) => {
    const renamed = bundle('app', '2.0.0');
    Object.assign(renamed.entry, entry);
    return continues({ ...subscriptionTo('app'), status }, release, [await viewOf([renamed])]);
  };

  it('continues a version that it replaces or skips, and no other', async () => {
    expect(await linked({ replaces: release.name })).to.equal(true);
    expect(await linked({ skips: [release.name] })).to.equal(true);
    expect(await linked({}, { installedCSV: release.name })).to.equal(false);
  });

  it('continues a version in its skipRange only for the Subscription that installed that', async () => {
    expect(await linked({ skipRange: '<2.0.0' })).to.equal(false);
    expect(await linked({ skipRange: '<2.0.0' }, { installedCSV: release.name })).to.equal(true);
  });

  it('keeps what its Subscription installed while the catalog lacks the new name, but not while that loads', async () => {
    const [subscription, view] = [
      { ...subscriptionTo('later'), status: { installedCSV: release.name } },
      await viewOf([bundle('app', '2.0.0')]),
    ];
    expect(continues(subscription, release, [view])).to.equal(true);
    expect(continues(subscription, release, [{ ...view, catalog: undefined, settled: false }])).to.equal(false);
  });

  it('installs nothing until it has marked the records, and then the heads, as its own', async () => {
    const [csv, head] = ['csv', 'head'].map((name) => ({ metadata: { name } }));
    const operator = await operatorWith([bundle('app', '2.0.0')], {}, { inherited: { heads: [head], records: [csv] } });
    const { stages } = await inputOf('confirm operator', operator);
    expect(
      stages.map((stage) =>
        stage.map(({ object, patch }) => [object, patch.metadata.annotations['weir.dev/operator']]),
      ),
    ).to.deep.equal([[[csv, 'team/app']], [[head, 'team/app']]]);
  });
});
