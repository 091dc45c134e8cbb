import { expect } from 'chai';
import { clusterOf } from '../../../../src/slices/set.js';
import { bundle, chain, validatingWebhook } from '../../../olm/support/bundles.js';
import { notReady, today, withSubscription } from '../support.js';
import { clustersWith, edited, fleetWith, inventoryOf, prod, reportsOf, selector } from './support.js';
import { runOf, settled, setWritesIn, uninstalling } from './support.js';

describe('keep unselected', () => {
  const config = { env: [{ name: 'NEW', value: 'config' }] };
  const departures = {
    'stops matching': inventoryOf({ east: prod, west: {} }),
    'is deleted': inventoryOf({ east: prod }),
  };
  const onCluster = (run, name) => run.clusters.find((each) => each.name === name);

  for (const [how, inventory] of Object.entries(departures)) {
    it(`keeps a cluster whose profile ${how} as it is, until it matches again`, async () => {
      const fleet = await fleetWith(
        selector('tier=prod', { 'weir.dev/version': '1.0.0' }),
        chain('app', ['1.0.0', '2.0.0']),
      );
      const run = await edited({ ...fleet, inventory }, { ...selector('tier=prod'), config });
      expect(setWritesIn(run)).to.deep.equal(['update east']);
      const { subscription, conditions } = await reportsOf(run);
      expect(subscription.versions).to.include({ state: 'AtLatestKnown', installedCSV: 'app.v2.0.0' });
      expect(conditions).to.have.keys('ClustersUnselected');
      expect(conditions.ClustersUnselected.message).to.include(': west (app.v1.0.0).');

      const back = onCluster(await settled({ ...run.operator, inventory: fleet.inventory }), 'west');
      expect([back.installed.release.name, back.installed.rendered.config]).to.deep.equal(['app.v2.0.0', config]);
    });

    it(`uninstalls from a cluster whose profile ${how}, if the Subscription uninstalls on delete`, async () => {
      const fleet = await fleetWith(selector('tier=prod', uninstalling));
      expect(setWritesIn(await settled({ ...fleet, inventory }))).to.deep.equal(['delete west']);
    });
  }

  it('lets no kept cluster that has fallen silent fail the Subscription or its version', async () => {
    const fleet = await fleetWith(selector('tier=prod'));
    const heads = fleet.heads.map((head) => (clusterOf(head) === 'west' ? notReady(head, 'ClusterSilent') : head));
    const { conditions, csvs } = await reportsOf(
      await settled({ ...fleet, heads, inventory: departures['is deleted'] }),
    );
    expect([Object.keys(conditions), csvs[0].phase]).to.deep.equal([['ClustersUnselected'], 'Succeeded']);
  });

  it("renews a kept cluster's certificate, with the config that it had", async () => {
    const fleet = await fleetWith(selector('tier=prod'), [
      bundle('app', '1.0.0', { webhooks: [validatingWebhook('app')] }),
    ]);
    const later = { ...fleet, inventory: departures['is deleted'], now: today + 5 * 365 * 24 * 3600_000 };
    const run = await edited(later, { ...selector('tier=prod'), config });
    const secrets = run.written
      .filter(({ object }) => object.kind === 'Secret')
      .map(({ object }) => object.metadata.name);
    expect(secrets).to.include('app-service-cert.west');
    expect(setWritesIn(run)).to.include('update west');
    expect(onCluster(run, 'west').installed.rendered.config).to.equal(undefined);
  });

  it('removes a kept cluster with the operator', async () => {
    const { operator } = await settled({
      ...(await fleetWith(selector('tier=prod'))),
      inventory: departures['is deleted'],
    });
    const csvs = operator.csvs.map((csv) => ({ ...csv, metadata: { ...csv.metadata, deletionTimestamp: 'now' } }));
    const { leaving } = await runOf({ ...operator, subscription: undefined, subscriptions: [], csvs });
    expect(leaving.map(({ name }) => name)).to.have.members(['east', 'west']);
  });

  it('uninstalls nothing for profiles that were lost with their CRD or namespace, however few are back', async () => {
    const fleet = await fleetWith(selector('tier=prod', uninstalling));
    for (const back of [{}, { east: prod }])
      expect(setWritesIn(await settled({ ...fleet, inventory: inventoryOf(back, 'second') }))).to.deep.equal([]);
  });

  it('takes an edit that picks nothing for a slip, but lets the last clusters leave by their labels', async () => {
    const fleet = await fleetWith(selector('tier=prod', uninstalling));
    const slip = await edited(fleet, selector('teir=prod', uninstalling));
    expect(setWritesIn(slip)).to.deep.equal([]);
    expect((await reportsOf(slip)).conditions.ResolutionFailed).to.include({ reason: 'NoClustersSelected' });
    const relabelled = await settled({ ...fleet, inventory: inventoryOf({ east: {}, west: {} }) });
    expect(clustersWith(relabelled.operator)).to.deep.equal([]);
  });

  it('moves an operator off the hub only once the selector picks a cluster', async () => {
    const local = await fleetWith({});
    expect(clustersWith((await edited(local, selector('tier=none'))).operator)).to.deep.equal(['hub']);
    expect(clustersWith((await edited(local, selector('tier=prod'))).operator)).to.deep.equal(['east', 'west']);
  });

  it('names a profile that matches and cannot be a cluster', async () => {
    const inventory = inventoryOf({ east: prod, 'east.eu': prod, 'lab.eu': {} });
    const run = await settled({ ...withSubscription(await fleetWith({}), selector('tier=prod')), inventory });
    expect((await reportsOf(run)).conditions.ClusterProfilesIgnored.message).to.include('passed over: east.eu. ');
  });
});
