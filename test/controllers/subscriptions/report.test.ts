import { expect } from 'chai';
import { ReportOperator } from '../../../src/controllers/subscriptions/index.js';
import { bundle, chain, validatingWebhook } from '../../olm/support/bundles.js';
import { deleted, inputOf, installed, notReady, operatorWith, through, withSubscription } from './support.js';

describe('report operator', () => {
  const plain = [bundle('app', '1.0.0')];
  const report = async (operator, ...results) => {
    const run = await inputOf('report operator', operator);
    return through(new ReportOperator(), { ...run, attempts: results.map((result) => ({ result })) });
  };

  it('reports each object of an operator at rest, and then finishes', async () => {
    const { events, outcome } = await report(await installed(await operatorWith(plain)));
    const [subscription, csv] = events.filter(({ type }) => type === 'state').map(({ state }) => state);
    expect([subscription.versions.state, csv.phase, outcome.type]).to.deep.equal([
      'AtLatestKnown',
      'Succeeded',
      'done',
    ]);
    expect(events.at(-1).objects).to.deep.equal(['Subscription app', 'ClusterServiceVersion app.v1.0.0']);
  });

  it('says nothing after writes that went through, and reports and retries one that was refused', async () => {
    const operator = await operatorWith(plain);
    expect((await report(operator, { type: 'written' })).events).to.deep.equal([]);
    const { events, outcome } = await report(operator, { type: 'failed', error: new Error('Quota is used up.') });
    expect(events.find(({ type }) => type === 'error')).to.include({
      stage: 'InstallPlanFailed',
      message: 'Quota is used up; fix that, and Weir carries on.',
    });
    expect(outcome.type).to.equal('error');
  });

  it('looks at a certificate again within the hour', async () => {
    const operator = await installed(
      await operatorWith([bundle('app', '1.0.0', { webhooks: [validatingWebhook('app')] })]),
    );
    expect((await report(operator)).outcome).to.deep.equal({ type: 'requeue', after: 3600_000 });
  });

  it('names a cluster that is being left and does not answer', async () => {
    const on = (clusters) => ({ annotations: { 'weir.dev/clusters': clusters } });
    const operator = withSubscription(await installed(await operatorWith(plain, on('east,west'))), on('east'));
    const silent = deleted(notReady(operator.heads[1], 'ClusterSilent', 'The cluster west has not confirmed'));
    const { events } = await report({ ...operator, heads: [operator.heads[0], silent] });
    expect(events.find(({ type }) => type === 'error')?.message).to.match(
      /^app is not fully removed: ResourceSlice operator-app-west-\w+: The cluster west has not confirmed/,
    );
  });

  it("names a pod's reason at once, and a gate's that holds the operator's set", async () => {
    const operator = await installed(await operatorWith(plain));
    const conditionsWith = async (reason, message, csvs = operator.csvs) => {
      const { events } = await report({ ...operator, csvs, heads: [notReady(operator.heads[0], reason, message)] });
      return events[0].state.conditions.slice(1).map(({ type, reason, message }) => [type, reason, message]);
    };
    const fault = 'Pod app-1: ErrImagePull: not found';
    expect(await conditionsWith('NotReady', `Waiting for Deployment.apps team/app (${fault})`)).to.deep.equal([
      ['PodFailed', 'ErrImagePull', `app.v1.0.0 cannot run. ${fault}`],
    ]);
    expect(await conditionsWith('Closed', 'Ask first', [])).to.deep.equal([
      ['InstallPlanPending', 'Closed', 'Ask first'],
    ]);
  });

  it('says what holds the hop that would replace a failed version, beside the failure', async () => {
    const operator = await installed(
      await operatorWith(chain('app', ['1.0.0', '2.0.0']), { startingCSV: 'app.v1.0.0' }),
    );
    const heads = [notReady(operator.heads[0], 'Failed', 'A quota is used up')];
    const { events } = await report(withSubscription({ ...operator, heads }, { installPlanApproval: 'Manual' }));
    expect(events[0].state.conditions.slice(1).map(({ reason }) => reason)).to.deep.equal([
      'RequiresApproval',
      'InstallComponentFailed',
    ]);
  });
});
