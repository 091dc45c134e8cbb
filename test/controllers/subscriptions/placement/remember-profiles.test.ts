import { expect } from 'chai';
import { step } from '../../../../src/index.js';
import { edited, fleetWith, inventoryOf, list, prod, selector, settled, setWritesIn } from './support.js';

describe('remember profiles', () => {
  let seen;
  const transform = () =>
    step('label', (rendering) => {
      seen.push([rendering.cluster, rendering.clusterLabels]);
      rendering.objects[0].metadata.labels = rendering.clusterLabels;
      return rendering;
    });
  const start = async (placement) => {
    seen = [];
    const fleet = await fleetWith(placement, undefined, { transform });
    seen = [];
    return fleet;
  };
  const canary = { tier: 'canary' };

  it('shows transforms an installed set again when its labels change, and only then', async () => {
    const fleet = await start(list('east,west'));
    expect((await settled(fleet, { transform })).written).to.deep.equal([]);
    const run = await settled({ ...fleet, inventory: inventoryOf({ east: prod, west: canary }) }, { transform });
    expect([seen, setWritesIn(run)]).to.deep.equal([[['west', canary]], ['update west']]);
  });

  it('rewrites no set for a change of labels while there is no transform', async () => {
    const fleet = await fleetWith(list('east,west'));
    expect(setWritesIn(await settled({ ...fleet, inventory: inventoryOf({ east: canary }) }))).to.deep.equal([]);
  });

  it('keeps the last labels of a profile that has gone, also across a restart', async () => {
    const fleet = { ...(await start(list('east,west'))), hints: { lookahead: 0, transformed: [] } };
    for (const inventory of [inventoryOf({}), { namespace: 'weir-system', problem: 'no CRD' }]) {
      seen = [];
      expect((await settled({ ...fleet, inventory }, { transform })).written).to.deep.equal([]);
      expect(seen).to.have.deep.members([
        ['east', prod],
        ['west', prod],
      ]);
    }
  });

  it('gives a cluster that is not selected no config from its new labels, until it is selected', async () => {
    const fleet = await start(selector('tier=prod'));
    const run = await settled({ ...fleet, inventory: inventoryOf({ east: prod, west: canary }) }, { transform });
    expect([run.written, run.clusters[1].labels]).to.deep.equal([[], prod]);
    expect(setWritesIn(await edited(run.operator, selector('tier'), { transform }))).to.deep.equal(['update west']);
  });

  it('gives gates the labels', async () => {
    const hops = [];
    const gate = () => step('note', (hop) => (hops.push([hop.cluster, hop.clusterLabels]), hop));
    await fleetWith(list('east,north'), undefined, { gate });
    expect(hops).to.deep.equal([
      ['east', prod],
      ['north', undefined],
    ]);
  });
});
