import { expect } from 'chai';
import { deleted, withSubscription } from '../support.js';
import { fleetWith, list, reportsOf, settled, setWritesIn, uninstalling } from './support.js';

describe('approve uninstall', () => {
  async function deleting(placement, installPlanApproval) {
    const fleet = withSubscription(await fleetWith(placement), { ...placement, installPlanApproval });
    return { ...fleet, subscription: undefined, subscriptions: [deleted(fleet.subscription)] };
  }

  it('keeps a fleet whose Manual Subscription is deleted until a plan that names its clusters is approved', async () => {
    const run = await settled(await deleting(list('east,west', uninstalling), 'Manual'));
    const { subscription, conditions, plans } = await reportsOf(run);
    expect([setWritesIn(run), run.operator.csvs.length, plans[0].phase]).to.deep.equal([[], 1, 'RequiresApproval']);
    expect(subscription.plan.metadata.annotations['weir.dev/cluster-changes']).to.equal(
      'uninstall east, uninstall west',
    );
    expect(conditions.InstallPlanPending.message).to.include(
      `approval of InstallPlan ${subscription.plan.metadata.name}`,
    );

    subscription.plan.spec.approved = true;
    const done = await settled(run.operator);
    expect(setWritesIn(done)).to.have.members(['delete east', 'delete west']);
    expect([done.operator.csvs, done.operator.subscriptions[0].metadata.finalizers]).to.deep.equal([[], []]);
  });

  it('asks nothing under Automatic, or for an operator on this cluster alone', async () => {
    expect(setWritesIn(await settled(await deleting(list('east', uninstalling), 'Automatic')))).to.deep.equal([
      'delete east',
    ]);
    expect(setWritesIn(await settled(await deleting({ annotations: uninstalling }, 'Manual')))).to.deep.equal([
      'delete hub',
    ]);
  });
});
