import { expect } from 'chai';
import { bundle, subscriptionTo } from '../../../olm/support/bundles.js';
import { nobodyElse, operatorWith } from '../support.js';
import { inventoryOf, list, prod, reportsOf, runOf, selector, settled, uninstalling } from './support.js';

describe('place dependencies', () => {
  const needsBase = { type: 'olm.package.required', value: { packageName: 'base', versionRange: '>=1.0.0' } };
  const bundles = [bundle('app', '1.0.0', { properties: [needsBase] }), bundle('base', '1.0.0')];
  const inventory = inventoryOf({ east: prod, west: { tier: 'canary' } });
  const madeForApp = { 'weir.dev/dependency-of': 'app' };
  const writesOf = ({ stages }) => stages.flat().filter(({ object }) => object.kind === 'Subscription');

  async function beside(dependency, subscribing) {
    const subscription = subscriptionTo('base', dependency);
    const neighbourhood = ({ catalogs }) => ({
      catalogs,
      offering: (name) => (name === 'base' ? [{ subscription, applied: false }] : []),
      requiring: () => [],
    });
    return runOf(await operatorWith(bundles, subscribing, { inventory }), { others: { ...nobodyElse, neighbourhood } });
  }

  it("gives a new dependency its dependent's selector, and not its uninstall-on-delete", async () => {
    const operator = await operatorWith(bundles, selector('tier', uninstalling), { inventory });
    operator.subscription.metadata.finalizers = ['weir.dev/uninstall'];
    const [{ object }] = writesOf(await runOf(operator));
    expect(object.metadata.annotations).to.deep.equal(selector('tier', madeForApp).annotations);
  });

  it('gives it only the approved clusters under Manual', async () => {
    const subscribing = { ...selector('tier'), installPlanApproval: 'Manual' };
    const { operator, written } = await settled(await operatorWith(bundles, subscribing, { inventory }));
    expect(written.map(({ object }) => object.kind)).to.deep.equal(['InstallPlan']);
    operator.plans[0].spec.approved = true;
    const [{ object }] = writesOf(
      await runOf({ ...operator, inventory: inventoryOf({ east: prod, west: prod, late: prod }) }),
    );
    expect(object.metadata.annotations).to.deep.equal(list('east,west', madeForApp).annotations);
  });

  it('adds to the list of one that it made, and has its selector follow', async () => {
    const patchFor = async (...given) => writesOf(await beside(...given)).map(({ patch }) => patch.metadata);
    expect(await patchFor(list('north', madeForApp), list('east,west'))).to.deep.equal([list('north,east,west')]);
    expect(await patchFor(selector('tier=prod', madeForApp), selector('tier'))).to.deep.equal([selector('tier')]);
    expect(await patchFor(selector('tier', madeForApp), selector('tier=prod'))).to.deep.equal([]);
  });

  it('edits no other, and names it', async () => {
    for (const dependency of [
      list('east'),
      selector('tier=prod', { 'weir.dev/dependency-of': 'other' }),
      selector('tier=prod', { ...madeForApp, ...uninstalling }),
    ]) {
      const run = await beside(dependency, selector('tier'));
      expect(writesOf(run)).to.deep.equal([]);
      expect((await reportsOf(run)).conditions.InstallPlanFailed.message).to.match(
        /^On cluster west: It needs base, which Subscription base does not install there; [^:]*$/,
      );
    }
  });
});
