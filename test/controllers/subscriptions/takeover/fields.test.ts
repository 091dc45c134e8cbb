import { expect } from 'chai';
import { inheritedFields, manifestOf } from '../../../../src/controllers/subscriptions/takeover/fields.js';
import { inSet, manager, object } from './literals.js';

describe("OLM's fields of an object", () => {
  const labels = { 'olm.managed': 'true', app: 'app', team: 'ours' };
  const olms = {
    'f:data': { '.': {}, 'f:user': {} },
    'f:metadata': { 'f:labels': { 'f:olm.managed': {}, 'f:app': {}, 'f:weir.dev/set': {} } },
  };
  const users = manager('kubectl-edit', { 'f:data': { 'f:password': {} } });
  const secretOf = (installer) =>
    object('Secret team/login', { labels, managedFields: [installer, users] }, { data: { user: 'a', password: 'b' } });
  const manifest = object('Secret /login', { labels: { app: 'app' }, annotations: {} }, { data: { user: 'a' } });

  it("are its manifest, without OLM's labels or what others have added", () => {
    expect(manifestOf(secretOf(manager('catalog', olms)))).to.deep.equal(manifest);
  });

  it('are still read once the takeover of another operator has given them to Weir', () => {
    expect(manifestOf(inSet(secretOf(manager('weir', olms, 'Apply'))))).to.deep.equal(manifest);
  });

  it('go to Weir, apart from its owners, and other managers keep theirs', () => {
    const managedFields = [
      manager('olm', { 'f:metadata': { 'f:ownerReferences': {} }, 'f:spec': { 'f:paused': {} } }),
      users,
      manager('weir', { 'f:spec': { 'f:selector': {} } }, 'Apply'),
    ];
    const inherited = inheritedFields(object('Deployment team/app', { managedFields }));
    expect(inherited.map(({ manager, fieldsV1 }) => [manager, fieldsV1])).to.deep.equal([
      ['kubectl-edit', users.fieldsV1],
      ['weir', { 'f:metadata': {}, 'f:spec': { 'f:selector': {}, 'f:paused': {} } }],
    ]);
    expect(inheritedFields(object('Deployment team/app', { managedFields: inherited }))).to.equal(undefined);
  });
});
