import { expect } from 'chai';
import { withSubscription } from '../support.js';
import {
  clustersWith,
  edited,
  fleetWith,
  list,
  reportsOf,
  selector,
  settled,
  setWritesIn,
  uninstalling,
} from './support.js';

describe('hold placement', () => {
  const config = { env: [{ name: 'NEW', value: 'config' }] };

  for (const placement of [list('east,west', uninstalling), selector('tier=prod', uninstalling)]) {
    it(`changes no set when ${Object.keys(placement.annotations)[0]} is lost, and says how to leave`, async () => {
      const lost = withSubscription(await fleetWith(placement), { annotations: uninstalling, config });
      const subscription = { ...lost.subscription, metadata: { ...lost.subscription.metadata, uid: 'made again' } };
      for (const operator of [lost, { ...lost, subscription, subscriptions: [subscription] }]) {
        const run = await settled(operator);
        expect(setWritesIn(run)).to.deep.equal([]);
        const { reason, message } = (await reportsOf(run)).conditions.ResolutionFailed;
        expect(reason).to.equal('PlacementLost');
        expect(message).to.match(/^app is placed on east, west, .* set weir.dev\/clusters to "@hub"/);
      }
    });
  }

  it('moves to the hub when asked, and then needs no annotation', async () => {
    const { operator } = await edited(await fleetWith(list('east,west')), list('@hub'));
    expect(clustersWith(operator)).to.deep.equal(['hub']);
    const plain = await edited(operator, {});
    expect([setWritesIn(plain), plain.unresolved]).to.deep.equal([[], undefined]);
  });

  it('holds a first install whose plan was for a fleet, so that its approval installs nothing on the hub', async () => {
    const waiting = await fleetWith({ ...list('east'), installPlanApproval: 'Manual' });
    waiting.plans[0].spec.approved = true;
    const run = await edited(waiting, {});
    expect([setWritesIn(run), run.unresolved.reason]).to.deep.equal([[], 'PlacementLost']);
  });

  it('takes profiles that cannot be read for no change, and says why', async () => {
    const fleet = withSubscription(await fleetWith(selector('tier=prod')), {
      ...selector('tier=prod', uninstalling),
      config,
    });
    const run = await settled({ ...fleet, inventory: { namespace: 'weir-system', problem: 'it is forbidden' } });
    expect(setWritesIn(run)).to.deep.equal([]);
    expect((await reportsOf(run)).conditions.ResolutionFailed).to.include({
      reason: 'ClusterProfilesUnavailable',
      message: 'weir.dev/cluster-selector needs the ClusterProfiles of weir-system, but it is forbidden.',
    });
  });

  it('writes and reports nothing until the profiles have been read', async () => {
    const fleet = withSubscription(await fleetWith(list('east,west')), { ...list('east,north'), config });
    const run = await settled({ ...fleet, inventory: { namespace: 'weir-system' } });
    expect([run.written, (await reportsOf(run)).subscription]).to.deep.equal([[], undefined]);
  });

  it('lets a list work on a hub that has no profiles, and uninstall where a name is taken out', async () => {
    const fleet = {
      ...(await fleetWith(list('east,west'))),
      inventory: { namespace: 'weir-system', problem: 'no CRD' },
    };
    expect(setWritesIn(await edited(fleet, list('east,north')))).to.have.members(['delete west', 'create north']);
  });
});
