import { expect } from 'chai';
import { planOperatorWrites } from '../../../src/controllers/subscriptions/index.js';
import { planName } from '../../../src/controllers/subscriptions/rules/plans.js';
import { step } from '../../../src/index.js';
import { bundle, conversionWebhook, crdOf, needsPackage } from '../../olm/support/bundles.js';
import { scoped } from '../../olm/support/scoped.js';
import { deleted, inputOf, installed, notReady, operatorWith, through, withSubscription } from './support.js';

describe('plan writes', () => {
  const plan = async (operator) =>
    (await through(planOperatorWrites(), await inputOf('plan writes', operator))).emitted;
  const writesFor = async (operator) =>
    (await plan(operator)).stages.map((stage) => stage.map(({ verb, object }) => `${verb} ${object.kind}`).join());
  const plain = [bundle('app', '1.0.0')];
  const unsubscribed = { subscription: undefined, subscriptions: [] };

  it('makes the plan before the set, no set for a held hop, and nothing for an operator at rest', async () => {
    expect(await writesFor(await operatorWith(plain))).to.deep.equal(['create InstallPlan', 'create ResourceSlice']);
    expect(await writesFor(await operatorWith(plain, { installPlanApproval: 'Manual' }))).to.deep.equal([
      'create InstallPlan',
    ]);
    expect(await writesFor(await installed(await operatorWith(plain)))).to.deep.equal([]);
  });

  it('subscribes to a dependency once, however many clusters need it', async () => {
    const bundles = [bundle('app', '1.0.0', { properties: [needsPackage('db', '1.x')] }), bundle('db', '1.0.0')];
    const operator = await operatorWith(bundles, { annotations: { 'weir.dev/clusters': 'east,west' } });
    expect(await writesFor(operator)).to.deep.equal(['create InstallPlan', 'create Subscription']);
  });

  it("under an OperatorGroup's account, subscribes only to the dependencies of a version whose plan is approved", async () => {
    const app = bundle('app', '1.0.0', { properties: [needsPackage('db', '1.x')] });
    const fresh = await operatorWith([app, bundle('db', '1.0.0')], { installPlanApproval: 'Manual' }, scoped);
    const { heads, csvs } = await installed(await operatorWith([bundle('app', '1.0.0')], {}, scoped));
    const release = { package: 'app', name: 'app.v1.0.0', version: '1.0.0', provides: [] };
    heads[0].metadata.annotations['weir.dev/release'] = JSON.stringify({ ...release, requires: [{}] });
    const metadata = { name: planName(fresh, 'app.v1.0.0'), ownerReferences: [{ uid: 'subscription' }] };
    for (const claimed of [{ heads, csvs }, { csvs }]) {
      expect(await writesFor({ ...fresh, ...claimed })).not.to.include('create Subscription');
      const plans = [{ metadata, spec: { approved: true } }];
      expect(await writesFor({ ...fresh, ...claimed, plans })).to.include('create Subscription');
    }
  });

  it("gives each cluster's step a sequence of its own", async () => {
    const operator = await installed(await operatorWith(plain, { annotations: { 'weir.dev/clusters': 'east' } }));
    const { stages } = await plan(withSubscription(operator, { annotations: { 'weir.dev/clusters': 'north,west' } }));
    expect(stages.flat().map(({ verb, sequence }) => `${verb} ${sequence}`)).to.have.members([
      'delete cluster east',
      'create cluster north',
      'create cluster west',
    ]);
  });

  it('leaves a cluster only after turning conversion off there, even if a transform fails meanwhile', async () => {
    const options = { crd: ['v1'], modes: ['AllNamespaces'], webhooks: [conversionWebhook('app')] };
    const on = (clusters) => ({ annotations: { 'weir.dev/clusters': clusters } });
    const both = await installed(await operatorWith([bundle('app', '1.0.0', options)], on('east,west')));
    const operator = withSubscription(both, on('east'));
    expect(await writesFor(operator)).to.deep.equal(['update ResourceSlice']);
    const failing = step('failing', () => Promise.reject(new Error('Down.')));
    expect((await inputOf('confirm operator', operator, failing)).stages).to.deep.equal([]);
    const heads = [operator.heads[0], notReady(operator.heads[1], 'MissingParts')];
    expect(await writesFor({ ...operator, heads }), 'with a part lost').to.deep.equal([
      'patch Secret',
      'delete ResourceSlice',
    ]);
  });

  it('lets a deleted record of an old version go, whether or not the new one can be made', async () => {
    const operator = await installed(await operatorWith(plain));
    const [csv] = operator.csvs;
    const csvs = [deleted({ ...csv, metadata: { ...csv.metadata, name: 'app.v0.9.0' } })];
    expect(await writesFor({ ...operator, csvs })).to.deep.equal([
      'create ClusterServiceVersion,patch ClusterServiceVersion',
    ]);
  });

  it('lets a Subscription that orphans go before any other write, since only memory says that it orphans', async () => {
    const operator = await installed(await operatorWith(plain));
    const { subscription } = withSubscription(operator, { annotations: { 'weir.dev/uninstall-on-delete': 'true' } });
    subscription.metadata.finalizers = ['weir.dev/uninstall'];
    const orphaning = { subscription: undefined, subscriptions: [deleted(subscription)], orphaned: ['subscription'] };
    expect(await writesFor({ ...operator, ...orphaning, csvs: [] })).to.deep.equal(['patch Subscription']);
  });

  describe('for an operator with a conversion webhook', () => {
    let operator;
    const cleanUp = ['patch CustomResourceDefinition', 'delete Secret'];
    const marked = (uid) =>
      operator.certificates.map((secret) => ({
        ...secret,
        metadata: { ...secret.metadata, annotations: { 'weir.dev/uninstalled': uid } },
      }));
    before(async () => {
      const options = { crd: ['v1'], modes: ['AllNamespaces'], webhooks: [conversionWebhook('app')] };
      const running = await installed(await operatorWith([bundle('app', '1.0.0', options)]));
      operator = { ...running, ...unsubscribed, convertedCrds: [crdOf('app')] };
    });

    it('records the uninstall on the certificate before it deletes the set', async () => {
      expect(await writesFor({ ...operator, csvs: operator.csvs.map(deleted) })).to.deep.equal([
        'patch Secret',
        'delete ResourceSlice',
      ]);
    });

    it('keeps conversion, the certificate and the ClusterServiceVersion until the set has gone', async () => {
      const going = { csvs: operator.csvs.map(deleted), heads: operator.heads.map(deleted) };
      expect(await writesFor({ ...operator, ...going, certificates: marked('app-service-cert') })).to.deep.equal([]);
    });

    it('cleans up on that record or on a deleted ClusterServiceVersion, and never on a missing set alone', async () => {
      const lost = { ...operator, heads: [], csvs: [] };
      expect(await writesFor(lost)).to.deep.equal([]);
      expect(await writesFor({ ...lost, certificates: marked('the UID before the restore') })).to.deep.equal([]);
      expect(await writesFor({ ...lost, certificates: marked('app-service-cert') })).to.deep.equal(cleanUp);
      expect(await writesFor({ ...lost, csvs: operator.csvs.map(deleted) })).to.deep.equal(cleanUp);
    });

    it('takes the record off when the set is in use again', async () => {
      const { stages } = await plan({ ...operator, certificates: marked('app-service-cert') });
      expect(stages.flat().map(({ patch }) => patch.metadata.annotations)).to.deep.equal([
        { 'weir.dev/uninstalled': null },
      ]);
    });

    it('removes nothing for a delete that orphans', async () => {
      expect(await writesFor({ ...operator, csvs: operator.csvs.map(deleted), orphaned: ['csv'] })).to.deep.equal([
        'patch ClusterServiceVersion',
      ]);
      expect(
        await writesFor({ ...operator, heads: operator.heads.map(deleted), orphaned: ['operator-app'] }),
      ).to.deep.equal([]);
      for (const orphaning of [{ 'weir.dev/orphan': 'true' }, { 'eno.azure.io/deletion-strategy': 'Orphan' }]) {
        const head = deleted(operator.heads[0]);
        head.metadata.annotations = { ...head.metadata.annotations, ...orphaning };
        expect(await writesFor({ ...operator, heads: [head] })).to.deep.equal([]);
      }
    });
  });
});
