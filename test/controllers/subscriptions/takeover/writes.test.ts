import { expect } from 'chai';
import { decideTakeover } from '../../../../src/controllers/subscriptions/takeover/decide.js';
import { keptCertificate, sweepWrites } from '../../../../src/controllers/subscriptions/takeover/writes.js';
import { csvOf, inSet, installOf, labelled, manager, object, owned, scope } from './literals.js';
import { idOf } from './support.js';

describe('The writes of a takeover', () => {
  const headAt = (version) => {
    const release = { package: 'app', name: `app.v${version}`, version, provides: [], requires: [] };
    return { metadata: { annotations: { 'weir.dev/release': JSON.stringify(release) } } };
  };
  const sweep = (objects, { version = '1.0.0', ...fields } = {}) =>
    sweepWrites(decideTakeover(installOf(objects, fields), { scope }), {
      key: 'team/app',
      heads: [headAt(version)],
      subscriptions: [{ metadata: { uid: 'own' } }],
    }).filter(({ length }) => length > 0);
  const managedFields = [manager('olm', { 'f:spec': { 'f:paused': {} } })];
  const deployment = inSet(object('Deployment team/app', { ...labelled(), ...owned(), managedFields }));
  const alongside = { 'operatorframework.io/installed-alongside-a': 'team/app.v1.0.0' };
  const crd = object('CustomResourceDefinition /things', {
    annotations: { ...alongside, 'operatorframework.io/installed-alongside-b': 'other/app.v1.0.0' },
  });

  it('take the webhooks first, and last what everything else is found by', () => {
    const stages = sweep([
      crd,
      object('ClusterServiceVersion target/app.v1.0.0', { labels: { 'olm.copiedFrom': 'team' } }),
      deployment,
      object('ClusterRole /app.v1.0.0-olm', labelled()),
      object('ValidatingWebhookConfiguration /check-abcde', labelled()),
    ]);
    expect(stages.map((stage) => stage.map(({ verb, object }) => `${verb} ${idOf(object)}`))).to.deep.equal([
      ['delete ValidatingWebhookConfiguration /check-abcde'],
      ['patch Deployment team/app', 'delete ClusterRole /app.v1.0.0-olm'],
      ['delete ClusterServiceVersion target/app.v1.0.0'],
      ['patch CustomResourceDefinition /things'],
      ['patch ClusterServiceVersion team/app.v1.0.0'],
    ]);
    expect(stages[3][0].patch.metadata.annotations).to.deep.equal({ [Object.keys(alongside)[0]]: null });
  });

  it("delete none of Weir's own, which have OLM's labels too", () => {
    const verbs = sweep([inSet(object('ClusterRole /app.v1.0.0-weir', labelled()))]).flatMap((stage) =>
      stage.map(({ verb }) => verb),
    );
    expect(verbs).to.deep.equal(['patch', 'patch']);
  });

  it("free a Deployment of its CSV, and have it applied again only if OLM's fields are another version's", () => {
    const [same, later] = ['1.0.0', '2.0.0'].map((version) => sweep([deployment], { version })[0][0].patch.metadata);
    expect([same.ownerReferences, same.annotations]).to.deep.equal([[], {}]);
    expect(JSON.parse(Object.values(later.annotations)[0])).to.have.keys('set', 'id');
  });

  it('leave an annotation that the bundle itself ships, which the set would put back', () => {
    const own = { 'f:metadata': { 'f:annotations': { [`f:${Object.keys(alongside)[0]}`]: {} } } };
    const shipped = { ...crd, metadata: { ...crd.metadata, managedFields: [manager('weir', own, 'Apply')] } };
    expect(sweep([shipped], { csvs: [], formerCsvs: ['app.v1.0.0'] })).to.deep.equal([]);
  });

  it("delete one of OLM's plans only with the last of its Subscriptions", () => {
    const planOf = (...uids) => ({
      metadata: { ownerReferences: uids.map((uid) => ({ uid })) },
      spec: { clusterServiceVersionNames: [csvOf('1.0.0').metadata.name] },
    });
    const [writes] = sweep([], { plans: [planOf('own', 'other'), planOf('other'), planOf('own')] });
    expect(writes.map(({ verb, patch }) => patch?.metadata ?? verb)).to.deep.equal([
      { ownerReferences: [{ uid: 'other' }] },
      'delete',
    ]);
  });

  it("keep OLM's certificate, unless Weir has found fault with it", () => {
    const data = { 'tls.crt': 'Y3J0', 'tls.key': 'a2V5', olmCAKey: 'Y2E=' };
    const generated = [object('Secret team/app-service-cert', {}, { data })];
    const request = { metadata: generated[0].metadata, dnsNames: ['app-service.team'] };
    expect(keptCertificate({ generated }, request).data).to.deep.equal({ ...data, 'ca.crt': 'Y2E=' });
    expect(keptCertificate({ generated }, { ...request, previous: generated[0] })).to.equal(undefined);
  });
});
