import { expect } from 'chai';
import fc from 'fast-check';
import { clusterOf } from '../../../../src/slices/set.js';
import { chain } from '../../../olm/support/bundles.js';
import { withSubscription } from '../support.js';
import {
  afterWrite,
  clustersWith,
  edited,
  fleetWith,
  list,
  reportsOf,
  runOf,
  settled,
  setWritesIn,
} from './support.js';

describe('approve clusters', () => {
  const changesOf = (plan) => plan.metadata.annotations['weir.dev/cluster-changes'];
  const approve = (operator, object) =>
    afterWrite(operator, { verb: 'patch', object, patch: { spec: { approved: true } } });
  const referred = async (run) => (await reportsOf(run)).subscription.plan;
  const approved = async (run) => settled(approve(run.operator, await referred(run)));
  const waiting = (clusters, bundles?) =>
    fleetWith({ ...list(clusters), installPlanApproval: 'Manual', startingCSV: 'app.v1.0.0' }, bundles);
  const installed = async (clusters, bundles?) =>
    (await approved(await settled(await waiting(clusters, bundles)))).operator;

  it('needs one approval for a first install, of a plan that follows the list while it waits', async () => {
    const run = await edited(await waiting('east'), list('east,west'));
    expect([run.operator.plans.map(changesOf), run.operator.heads]).to.deep.equal([['install east, install west'], []]);
    const { operator } = await approved(run);
    expect([clustersWith(operator), operator.plans.length]).to.deep.equal([['east', 'west'], 1]);
  });

  it("does not stretch a first install's approval to a cluster that was added after it", async () => {
    const first = await waiting('east');
    const run = await edited(approve(first, first.plans[0]), list('east,west'));
    expect([setWritesIn(run), changesOf(await referred(run))]).to.deep.equal([['create east'], 'install west']);
  });

  it('has a join and an uninstall wait for a plan that names them, ahead of an upgrade that waits', async () => {
    const run = await edited(await installed('east,west', chain('app', ['1.0.0', '2.0.0'])), list('east,north'));
    const { subscription, conditions, plans } = await reportsOf(run);
    const { name } = subscription.plan.metadata;
    expect([setWritesIn(run), changesOf(subscription.plan)]).to.deep.equal([[], 'install north, uninstall west']);
    expect(conditions.InstallPlanPending.reason).to.equal('RequiresApproval');
    expect(conditions.InstallPlanPending.message)
      .to.include(`On cluster north: The install waits for approval of InstallPlan ${name}.`)
      .and.include(`On cluster west: The uninstall waits for approval of InstallPlan ${name}.`);
    const { phase, steps } = plans.find(({ object }) => object === subscription.plan);
    expect([phase, ...steps.map(({ status }) => status)]).to.deep.equal([
      'RequiresApproval',
      'NotPresent',
      'WillDelete',
    ]);

    const done = await approved(run);
    expect(setWritesIn(done)).to.have.members(['create north', 'delete west']);
    expect((await reportsOf(done)).plans.find(({ object }) => object.metadata.name === name).phase).to.equal(
      'Complete',
    );
    expect((await referred(done)).spec.clusterServiceVersionNames).to.deep.equal(['app.v2.0.0']);
  });

  it('asks again each time that the same change is repeated, and keeps five plans that are used up', async () => {
    let operator = await installed('east,west');
    for (let round = 0; round < 8; round++) {
      const run = await edited(operator, list(round % 2 ? 'east,west' : 'east'));
      expect(setWritesIn(run)).to.deep.equal([]);
      const done = await approved(run);
      expect(setWritesIn(done)).to.deep.equal([round % 2 ? 'create west' : 'delete west']);
      ({ operator } = done);
    }
    expect(operator.plans).to.have.length(1 + 5);
  });

  it('drops an approval whose change was called off before it was made', async () => {
    const asked = await edited(await installed('east,west'), list('east'));
    const undone = await edited(approve(asked.operator, await referred(asked)), list('east,west'));
    expect(setWritesIn(await edited(undone.operator, list('east')))).to.deep.equal([]);
  });

  it('keeps an approval through a pause, and while a restarted hub reads its profiles', async () => {
    const asked = await edited(await installed('east,west'), list('east'));
    const paused = await edited(
      approve(asked.operator, await referred(asked)),
      list('east', { 'weir.dev/paused': 'true' }),
    );
    const loading = await edited({ ...paused.operator, inventory: { namespace: 'weir-system' } }, list('east'));
    expect(clustersWith(loading.operator)).to.deep.equal(['east', 'west']);
    const { inventory } = asked.operator;
    expect(setWritesIn(await settled({ ...loading.operator, inventory }))).to.deep.equal(['delete west']);
  });

  it('has a move to the hub wait too, and lets it go when the Subscription turns Automatic', async () => {
    const run = await edited(await installed('east'), list('@hub'));
    expect([setWritesIn(run), changesOf(await referred(run))]).to.deep.equal([[], 'install @hub, uninstall east']);
    const { operator } = await edited(run.operator, { ...list('@hub'), installPlanApproval: 'Automatic' });
    expect([clustersWith(operator), operator.plans.length]).to.deep.equal([['hub'], 1]);
  });

  it('makes each change at most once for each approval, wherever its runs are cut off', async () => {
    const start = await waiting('a');
    const action = fc.oneof(
      fc.record({ clusters: fc.subarray(['a', 'b', 'c'], { minLength: 1 }) }),
      fc.constant({ approves: true }),
      { weight: 3, arbitrary: fc.record({ cutAfter: fc.nat(4) }) },
    );
    let made = 0;
    const property = fc.asyncProperty(fc.array(action, { minLength: 25, maxLength: 40 }), async (actions) => {
      let operator = start;
      const allowed = [];
      for (const { clusters, approves, cutAfter } of actions) {
        if (clusters) operator = withSubscription(operator, list(clusters.join()));
        for (const plan of approves ? operator.plans.filter(({ spec }) => !spec.approved) : []) {
          allowed.push(...changesOf(plan).split(', '));
          operator = approve(operator, plan);
        }
        for (const write of cutAfter ? (await runOf(operator)).stages.flat().slice(0, cutAfter) : []) {
          operator = afterWrite(operator, write);
          const verb = write.object.kind === 'ResourceSlice' && { create: 'install', delete: 'uninstall' }[write.verb];
          if (!verb) continue;
          const change = `${verb} ${clusterOf(write.object)}`;
          expect(allowed).to.include(change);
          allowed.splice(allowed.indexOf(change), 1);
          made++;
        }
      }
    });
    await fc.assert(property, { seed: 16, numRuns: 12 });
    expect(made).to.be.above(12);
  });
});
