import { expect } from 'chai';
import { ConfirmOperator } from '../../../src/controllers/subscriptions/index.js';
import { deleted, through } from './support.js';

describe('confirm operator', () => {
  const csv = { kind: 'ClusterServiceVersion', metadata: { name: 'app.v1.0.0', finalizers: ['weir.dev/uninstall'] } };
  const run = {
    operator: { package: 'app', groups: [], subscriptions: [] },
    removalRequests: [csv],
    leaving: [],
    stages: [['planned']],
  };
  const confirm = (fields, listed = [], crd = { metadata: {} }) =>
    through(new ConfirmOperator({ list: async () => listed, get: async () => crd }), { ...run, ...fields });
  const unseen = { metadata: { name: 'new', resourceVersion: '7' }, spec: { name: 'app' } };

  for (const [action, what] of [
    ['installs', 'OperatorGroup'],
    ['uninstalls', 'Subscription'],
  ]) {
    it(`lets a run that ${action} through, unless the server has one more ${what} than the cache`, async () => {
      expect((await confirm({ [action]: true })).emitted.stages).to.deep.equal([['planned']]);
      const { events, outcome } = await confirm({ [action]: true }, [unseen]);
      expect([events, outcome.type]).to.deep.equal([[], 'requeue']);
    });
  }

  it("only lets go when OLM's CRDs are being removed", async () => {
    const { emitted } = await confirm({ uninstalls: true }, [], deleted({}));
    expect(emitted.stages).to.deep.equal([[{ verb: 'patch', object: csv, patch: { metadata: { finalizers: [] } } }]]);
  });

  it('passes a failed read on to be reported, with no writes', async () => {
    const error = new Error('Forbidden.');
    const vertex = new ConfirmOperator({ list: () => Promise.reject(error) });
    expect((await through(vertex, { ...run, installs: true })).emitted).to.deep.include({ stages: [], error });
  });
});
