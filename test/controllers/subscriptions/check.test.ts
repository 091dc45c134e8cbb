import { expect } from 'chai';
import { CheckCluster } from '../../../src/controllers/subscriptions/index.js';
import { ApiError } from '../../../src/index.js';
import { apiOf, bundle, crdOf, validatingWebhook } from '../../olm/support/bundles.js';
import { inputOf, nobodyElse, operatorWith, through } from './support.js';

describe('check', () => {
  const refusalOf = async (check, options, subscribing = {}) => {
    const run = await inputOf('check', await operatorWith([bundle('app', '2.0.0', options)], subscribing));
    return (await through(check, run)).emitted.candidates[0].refusal?.reason;
  };
  const checking = (others, client = {}) => new CheckCluster({ ...nobodyElse, ...others }, client);

  it("compares minKubeVersion with the cluster's version", async () => {
    const at = (gitVersion) => checking({}, { request: async () => ({ gitVersion }) });
    const needy = { spec: { minKubeVersion: '1.30.0' } };
    expect(await refusalOf(at('v1.29.0'), needy)).to.equal('RequirementsNotMet');
    expect(await refusalOf(at('v1.30.0-gke.1'), needy)).to.equal(undefined);
  });

  it('asks for each of the nativeAPIs that the bundle does not bring itself', async () => {
    const request = async ({ path }) => {
      if (path !== '/api/v1') throw new ApiError(404, {});
      return { resources: [{ kind: 'Pod' }] };
    };
    const needing = (api) => refusalOf(checking({}, { request }), { crd: ['v1'], spec: { nativeAPIs: [api] } });
    const core = { group: '', version: 'v1' };
    for (const api of [{ ...core, kind: 'Pod' }, apiOf('app')]) expect(await needing(api)).to.equal(undefined);
    for (const api of [{ ...core, kind: 'Nope' }, apiOf('other'), { group: '../api', version: 'v1', kind: 'Pod' }])
      expect(await needing(api)).to.equal('RequirementsNotMet');
  });

  it('refuses the name of a set that a renamed package has kept', async () => {
    expect(await refusalOf(checking({ setHolder: () => 'renamed' }))).to.equal('OwnerConflict');
  });

  it('refuses to drop a stored version of a CRD, on this cluster only', async () => {
    const check = checking(
      { hasCrd: () => true },
      { get: async () => ({ ...crdOf('app'), status: { storedVersions: ['v1'] } }) },
    );
    expect(await refusalOf(check, { crd: ['v2'] })).to.equal('StoredVersionDropped');
    expect(await refusalOf(check, { crd: ['v1', 'v2'] })).to.equal(undefined);
    expect(await refusalOf(check, { crd: ['v2'] }, { annotations: { 'weir.dev/clusters': 'east' } })).to.equal(
      undefined,
    );
  });

  it("refuses to take another operator's certificate, or a CRD version that another namespace uses", async () => {
    const holding = checking({ certificateHolder: () => 'other' });
    expect(await refusalOf(holding, { webhooks: [validatingWebhook('app')] })).to.equal('OwnerConflict');
    const release = { version: '1.0.0', provides: [Object.values(apiOf('app')).join('/')] };
    const sharing = checking(
      { hasCrd: () => true, installsElsewhere: () => [{ namespace: 'other', release }] },
      { get: async () => crdOf('app') },
    );
    expect(await refusalOf(sharing, { crd: ['v2'] })).to.equal('OwnerConflict');
  });
});
