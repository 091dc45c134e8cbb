import { expect } from 'chai';
import { reportDelivery } from '../../../src/controllers/fleet/index.js';
import { bundlesOf } from '../../../src/controllers/fleet/rules/bundle.js';
import { readSet } from '../../../src/slices/set.js';
import { configMap, eno } from '../../slices/objects.js';
import { condition, deleted, recorded, run, slice, statusOf, withReason } from './slices.js';

describe('The vertex "report delivery"', () => {
  const objects = [configMap('kept', {}, eno({ 'deletion-strategy': 'orphan' })), configMap('a')];
  const kinds = new Map([['ConfigMap', { plural: 'configmaps', namespaced: true }]]);
  const report = async (metadata, { status, missing = [], ...more } = {}) => {
    const resources = objects.map((object) => ({ manifest: JSON.stringify(object) }));
    const head = { ...slice('app', metadata), spec: { resources }, status };
    const bundles = bundlesOf(
      readSet(head, () => undefined),
      { kinds },
    );
    return (await run(reportDelivery(), recorded(head, { missing, bundles, ...more }))).event;
  };
  const resourceStatus = (...conditions) =>
    objects.map(({ kind, metadata: { name } }, ordinal) => ({
      resourceMeta: { ordinal, version: 'v1', kind, group: '', resource: 'configmaps', namespace: 'shop', name },
      conditions,
    }));
  const sent = { delivery: { to: 'east' } };
  const withdrawn = { delivery: { from: ['east'] }, ...deleted };
  const deleting = (status, cluster = 'east') => ({
    statuses: [statusOf('app', { cluster, afterWithdrawal: true, status })],
  });
  const fromWeirAgent = (message) => ({
    conditions: [condition('Deleting'), condition('Stored'), condition('SetSynced', 'False', { message })],
  });

  it('is syncing until the agent answers, and then gives states and a receipt', async () => {
    expect((await report(sent)).syncing).to.equal(true);
    const status = { conditions: [condition('Applied')], resourceStatus: resourceStatus(condition('Applied')) };
    const { syncing, states, annotations } = await report(sent, { statuses: [statusOf('app', { status })] });
    expect([syncing, states.get('app').map(({ reconciled }) => reconciled)]).to.eql([false, [true, true]]);
    expect(annotations.get('app')).to.eql({
      'weir.dev/receipt': '{"cluster":"east","hash":"new","id":"app","revision":"1","settled":true}',
    });
  });

  it("notes on the receipt that OCM's agent has failed to apply an entry", async () => {
    const failing = async (...more) => {
      const failed = condition('Applied', 'False');
      const status = { conditions: [failed, ...more], resourceStatus: resourceStatus(failed) };
      const { annotations } = await report(sent, { statuses: [statusOf('app', { status })] });
      return JSON.parse(annotations.get('app')['weir.dev/receipt']).failing;
    };
    expect([await failing(), await failing(condition('Stored'))]).to.eql([true, undefined]);
  });

  it("passes on what weir agent's deletion waits for, with its errors", async () => {
    const message = 'Waiting for ConfigMap shop/a to be deleted. 1 error:\nConfigMap shop/a: cannot be removed: no';
    expect(await report(withdrawn, deleting(fromWeirAgent(message)))).to.deep.include({
      hold: { reason: 'Deleting', message: 'On the cluster east: Waiting for ConfigMap shop/a to be deleted' },
      errors: ['ConfigMap shop/a: cannot be removed: no'],
    });
  });

  it("names an object that OCM's agent still finds, and not one that is orphaned", async () => {
    const status = { conditions: [condition('Deleting')], resourceStatus: resourceStatus(condition('Available')) };
    expect((await report(withdrawn, deleting(status))).hold.message).to.contain('Waiting for ConfigMap shop/a to be');
  });

  it('names the former cluster of a set that has moved, unless that is silent', async () => {
    const moved = { delivery: { to: 'east', from: ['west'] }, receipt: {} };
    const stuck = deleting(fromWeirAgent('Waiting for a'), 'west');
    expect((await report(moved, stuck)).hold.message).to.equal('On the cluster west: Waiting for a');
    const silent = new Map([['west', true]]);
    expect((await report(moved, { ...stuck, silent })).hold).to.equal(undefined);
  });

  it('says why a deleted set cannot be sent once more, to orphan its objects', async () => {
    const orphaning = (more = {}) => ({ ...sent, ...deleted, annotations: { 'weir.dev/orphan': 'true', ...more } });
    const reports = [
      await report(orphaning(), { missing: ['part'] }),
      await report(orphaning(), { tooLarge: 'app: too large' }),
      await report(orphaning({ 'weir.dev/cluster': 'East' })),
      await report(withdrawn, { missing: ['part'] }),
    ];
    expect(reports.map(({ hold }) => hold.reason)).to.eql(['MissingParts', 'TooLarge', 'InvalidCluster', 'Deleting']);
  });

  it('says which record could not be written', async () => {
    const attempts = [{ write: { object: slice('part') }, result: { type: 'failed', error: new Error('denied') } }];
    expect((await report(sent, { attempts })).hold).to.eql({
      reason: 'RecordFailed',
      message: 'Cannot record the delivery of part: denied',
    });
  });

  it('does not call a cluster silent because the one before it was', async () => {
    const after = (cluster) => withReason({}, 'ClusterSilent', `The cluster ${cluster} does not answer.`);
    expect((await report(sent, after('east'))).hold.reason).to.equal('ClusterSilent');
    expect((await report(sent, after('west'))).hold).to.equal(undefined);
  });
});
