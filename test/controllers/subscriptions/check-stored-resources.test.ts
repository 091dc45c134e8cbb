import { expect } from 'chai';
import { CheckStoredResources } from '../../../src/controllers/subscriptions/index.js';
import { identityOf } from '../../../src/slices/identity.js';
import { withMark } from '../../../src/slices/mark.js';
import { bundle, crdOf } from '../../olm/support/bundles.js';
import { inputOf, nobodyElse, operatorWith, through, today } from './support.js';

describe('check stored resources', () => {
  const closed = crdOf('app');
  closed.spec.versions[0].schema.openAPIV3Schema = { type: 'object' };
  const thing = (at) => ({
    kind: 'Thing',
    metadata: { namespace: 'shop', name: `t${at}` },
    a: 'secret',
    b: 1,
    c: 1,
    d: 1,
  });

  async function checked({ count = 1, live = crdOf('app'), failure, subscribing, account, edit = (run) => run } = {}) {
    const lists = [];
    const reader = (user) => ({
      async request({ query: { limit, continue: from = 0 } }) {
        lists.push(user);
        if (failure) throw failure;
        const items = Array.from({ length: Math.min(limit, count - from) }, (_, at) => thing(from + at));
        return { items, metadata: { continue: from + limit < count ? from + limit : undefined } };
      },
    });
    const client = { ...reader('weir'), as: reader, get: async () => live };
    const run = await inputOf(
      'choose hop',
      await operatorWith([bundle('app', '1.0.0', { objects: [closed] })], subscribing),
    );
    const check = new CheckStoredResources(
      { ...nobodyElse, hasCrd: () => true, installsElsewhere: () => [{ release: { version: '9.0.0' } }] },
      client,
      account,
    );
    return { ...(await through(check, edit(run))).emitted.candidates[0], lists };
  }

  it('reads every page, names a few resources and fields, and asks to look again', async () => {
    const { hold, lists, recheckAt } = await checked({ count: 600 });
    expect([hold.reason, lists.length]).to.deep.equal(['StoredResourcesAtRisk', 3]);
    expect(recheckAt).to.be.above(today);
    expect(hold.message)
      .to.include(
        '600 stored resources. Thing shop/t0: a would be erased, b would be erased, c would be erased and 1 more;',
      )
      .and.include('; and 595 more.')
      .and.not.match(/secret|t5/);
  });

  it('passes when there are no resources', async () => {
    expect((await checked({ count: 0 })).hold).to.equal(undefined);
  });

  it('lists nothing for the same schema, an accepted hop, one that is not approved, or a fleet', async () => {
    for (const options of [
      { live: closed },
      { subscribing: { annotations: { 'weir.dev/accept-data-loss': 'app.v1.0.0' } } },
      { subscribing: { installPlanApproval: 'Manual' } },
      { subscribing: { annotations: { 'weir.dev/clusters': 'east' } } },
    ]) {
      const { hold, lists } = await checked(options);
      expect([hold, lists]).to.deep.equal([undefined, []]);
    }
  });

  it('leaves a CRD unchecked only if it is kept at a higher version of the package, by another set or by Weir', async () => {
    const crd = crdOf('app');
    const marked = (set, name, version) => withMark(crd, { set, id: identityOf(crd), shared: { name, version } });
    const provided = (by) => ({ ...crd, metadata: { ...crd.metadata, annotations: { 'weir.dev/provided': by } } });
    for (const [live, isHeld] of [
      [marked('other/operator-app', 'app', '9.0.0'), false],
      [provided('app@9.0.0'), false],
      [crd, true],
      [provided('app@0.9.0'), true],
      [marked('other/operator-app', 'app', '0.9.0'), true],
      [marked('team/operator-giver', 'giver', '9.0.0'), true],
      [marked('team/operator-app', 'app', '9.0.0'), true],
    ])
      expect((await checked({ live })).hold !== undefined, JSON.stringify(live.metadata)).to.equal(isHeld);
  });

  it('takes no acceptance of another hop', async () => {
    for (const value of ['true', 'app.v0.9.0']) {
      const { hold } = await checked({ subscribing: { annotations: { 'weir.dev/accept-data-loss': value } } });
      expect(hold.reason).to.equal('StoredResourcesAtRisk');
    }
  });

  it('holds when it cannot list', async () => {
    const { hold } = await checked({ failure: new Error('conversion webhook failed') });
    expect(hold.reason).to.equal('StoredResourcesUnchecked');
    expect(hold.message).to.match(/conversion webhook failed.*accept-data-loss=app.v1.0.0/);
  });

  it("lists with a limited namespace's own rights, if the catalog is its own", async () => {
    const edit = (run) => {
      run.candidates[0].bundle.source.namespace = 'team';
      return run;
    };
    expect((await checked({ account: 'installer' })).lists).to.deep.equal(['weir']);
    expect((await checked({ account: 'installer', edit })).lists).to.deep.equal([
      'system:serviceaccount:team:installer',
    ]);
  });
});
