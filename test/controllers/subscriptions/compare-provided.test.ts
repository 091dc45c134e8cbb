import { expect } from 'chai';
import { CompareProvided } from '../../../src/controllers/subscriptions/compare-provided.js';
import { OfferRepair } from '../../../src/controllers/subscriptions/offer-repair.js';
import { planName } from '../../../src/controllers/subscriptions/rules/plans.js';
import { asProvided, mayBeProvided } from '../../../src/controllers/subscriptions/rules/provided.js';
import { identityOf } from '../../../src/slices/identity.js';
import { withMark } from '../../../src/slices/mark.js';
import { bundle, crdOf } from '../../olm/support/bundles.js';
import { scoped } from '../../olm/support/scoped.js';
import { inputOf, installed, nobodyElse, operatorWith, through, withSubscription } from './support.js';

const fresh = () => operatorWith([bundle('app', '2.0.0', { crd: ['v1'] })], {}, scoped);
const crd = (metadata = {}, description = 'Other.', versions = ['v1']) => {
  const object = crdOf('app', versions, description);
  return { ...object, metadata: { ...object.metadata, resourceVersion: '7', ...metadata } };
};
const provided = (by, ...rest) => crd({ annotations: { 'weir.dev/provided': by } }, ...rest);
const owned = (set, name, version) => withMark(crd(), { set, id: identityOf(crd()), shared: { name, version } });

describe('compare provided', () => {
  /** The kinds that are written, or else the refusal. `live` may be made from the CRD as Weir would write it. */
  async function compare(live, { plan, ...fields } = {}) {
    const run = await inputOf('pack set', await fresh());
    const [hop] = run.candidates;
    const objects = hop.rendered.objects.filter((each) => mayBeProvided(each, hop.bundle.csv));
    const written = asProvided(
      objects.find(({ spec }) => spec),
      hop,
    );
    const stored = typeof live === 'function' ? live(written) : live;
    const client = {
      get: async (kind) => (stored && kind.matches(stored) ? stored : undefined),
      apply: async (object) => object,
    };
    const metadata = { name: planName(run.operator, 'app.v2.0.0'), ownerReferences: [{ uid: 'subscription' }] };
    const { emitted } = await through(new CompareProvided(nobodyElse, client), {
      ...run,
      operator: { ...run.operator, plans: plan ? [{ metadata, spec: plan }] : [] },
      clusters: [{ name: undefined, installed: { rendered: { content: fields.content ?? hop.bundle.content } } }],
      candidates: [{ ...hop, provided: objects, ...fields }],
    });
    const { refusal, provisions = emitted.repairs } = emitted.candidates[0] ?? {};
    return refusal?.message ?? [...new Set(provisions.map(({ object }) => object.kind))].sort();
  }
  const both = ['ClusterRole', 'CustomResourceDefinition'];
  const edited = (written) => ({ ...written, spec: crd().spec });

  it("writes a CRD that is absent, or is the package's own and not newer", async () => {
    const olms = crd({ labels: { 'operators.coreos.com/app.other': '' } });
    for (const live of [undefined, provided('app@1.0.0'), olms, owned('team/operator-app', 'app', '1.0.0')])
      expect(await compare(live)).to.eql(both);
    for (const live of [provided('app@3.0.0'), (written) => written])
      expect(await compare(live)).to.eql(['ClusterRole']);
    expect(await compare(provided('app@3.0.0', 'Other.', ['v2']))).to.include(
      'whose version v1 is not served by app 3.0.0',
    );
  });

  it("writes no CRD of the cluster's, another package's or another set's, nor roles for the first two", async () => {
    const labels = { 'operators.coreos.com/app.team': '', 'operators.coreos.com/rival.team': '' };
    expect(await compare(crd())).to.include('was not installed for this package');
    for (const live of [provided('rival@1.0.0'), owned('a/b', 'rival', '1.0.0'), crd({ labels })])
      expect(await compare(live)).to.include('belongs to the package rival');
    expect(await compare(owned('a/operator-app', 'app', '1.0.0'))).to.include('the set a/operator-app keeps at 1.0.0');
    expect(await compare(crd({}, 'From 2.0.0.'))).to.eql([]);
  });

  it('without an approved plan, only puts back what it wrote', async () => {
    for (const fields of [{ needsPlan: false }, { purpose: 'installed' }]) {
      expect(await compare(provided('app@1.0.0'), { ...fields, plan: { approved: false } })).to.eql([]);
      expect(await compare(edited, fields)).to.eql(['CustomResourceDefinition']);
      expect(await compare(undefined, { ...fields, plan: { approved: true } })).to.eql(both);
    }
    expect(await compare(undefined, { needsPlan: false })).to.include('no approved InstallPlan has that version');
    expect(await compare(undefined, { purpose: 'installed' })).to.eql([]);
  });

  it('writes nothing that was read from a set, nor anything new from a bundle that is not the installed one', async () => {
    expect(await compare(edited, { purpose: 'installed', offer: undefined })).to.eql([]);
    const other = { purpose: 'installed', content: 'another', plan: { approved: true } };
    const labels = { 'operators.coreos.com/app.team': '' };
    for (const live of [undefined, owned('team/operator-app', 'app', '2.0.0'), crd({ labels })])
      expect(await compare(live, other)).to.eql([]);
    for (const live of [edited, crd({ labels }, 'From 2.0.0.')])
      expect(await compare(live, other)).to.eql(['CustomResourceDefinition']);
  });
});

describe('offer repair', () => {
  const offer = async (vertex, operator) => {
    const { emitted, outcome } = await through(vertex, await inputOf('fetch bundle', operator));
    return [emitted.candidates.flatMap(({ offer }) => offer?.record.name ?? []), outcome.after];
  };

  it('fetches the installed version again, at most every 5 seconds and at least every 5 minutes', async () => {
    const [vertex, operator] = [new OfferRepair('olm'), await installed(await fresh())];
    const after = (delay) => offer(vertex, { ...operator, now: operator.now + delay });
    expect(await after(0)).to.eql([['app.v2.0.0'], 300_000]);
    expect(await after(1000)).to.eql([[], 4000]);
    expect(await after(5000)).to.eql([['app.v2.0.0'], 300_000]);
  });

  it('offers none without a global catalog, a group with an account, or while paused', async () => {
    const operator = await installed(await fresh());
    const paused = withSubscription(operator, { annotations: { 'weir.dev/paused': 'true' } });
    expect(await offer(new OfferRepair('elsewhere'), operator)).to.eql([[], undefined]);
    for (const each of [{ ...operator, groups: [] }, paused])
      expect(await offer(new OfferRepair('olm'), each)).to.eql([[], undefined]);
  });
});
