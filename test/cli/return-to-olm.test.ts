import { expect } from 'chai';
import { obstaclesTo } from '../../src/cli/return-to-olm/obstacles.js';
import { nextWrites } from '../../src/cli/return-to-olm/writes.js';
import { encodeRenderRecord } from '../../src/controllers/subscriptions/rules/records.js';
import { identityOf } from '../../src/slices/identity.js';
import { withMark } from '../../src/slices/mark.js';

const release = { package: 'app', version: '1.0.0', provides: ['example.com/v1/Thing'], requires: [] };
const record = { csv: {}, content: '', source: { name: '', namespace: '' }, objects: [] };
const head = ({ annotations, name = 'app.v1', targets = ['target'], reason = 'NotReady', ...metadata } = {}) => ({
  metadata: {
    ...{ namespace: 'team', name: 'operator-app', generation: 1, ...metadata },
    annotations: {
      'weir.dev/release': JSON.stringify({ ...release, name }),
      'weir.dev/recipe': encodeRenderRecord({ ...record, targets }),
      ...annotations,
    },
  },
  status: { observedGeneration: 1, conditions: [{ type: 'Ready', status: 'False', reason }] },
});
const csv = (install, metadata = {}) => ({ metadata: { name: 'app.v1', ...metadata }, spec: { install } });
const subscription = (annotations = {}, spec = {}) => ({ metadata: { annotations }, spec });
const sound = {
  key: 'team/app',
  subscriptions: [subscription()],
  csvs: [csv({ spec: {} })],
  groups: [{}],
  heads: [head()],
};
const obstacles = (fields, controllers = []) => obstaclesTo([{ ...sound, ...fields }], controllers);
const beside = (targets) =>
  obstaclesTo([sound, { ...sound, key: 'other/app', heads: [head({ namespace: 'other', targets })] }], []);
const staticGroup = (apis) => ({
  metadata: { annotations: { 'olm.providedAPIs': apis } },
  spec: { staticProvidedAPIs: true },
});
const going = (finalizer) => ({ deletionTimestamp: '2026', finalizers: [finalizer] });
const longName = 'a'.repeat(64);

describe('what stands in the way of a return to OLM', () => {
  const weir = (replicas, running) => ({
    metadata: { namespace: 'weir-system', name: 'weir' },
    spec: { replicas },
    status: { replicas: running },
  });

  it('is nothing for a plain operator, or a Manual one that is pinned, once Weir has stopped', () => {
    const pinned = subscription({ 'weir.dev/version': '1.x' }, { installPlanApproval: 'Manual' });
    expect([...obstacles({}, [weir(0)]), ...obstacles({ subscriptions: [pinned] })]).to.eql([]);
  });

  it('is nothing for one API in separate namespaces, or under a static group that lists it', () => {
    expect([...beside(['other']), ...obstacles({ groups: [staticGroup('Thing.v1.example.com')] })]).to.eql([]);
  });

  for (const [cause, found] of Object.entries({
    'scale Deployment weir-system/weir to zero': () => obstacles({}, [weir(0, 1)]),
    'is on a fleet': () => obstacles({ heads: [head({ annotations: { 'weir.dev/cluster': 'east' } })], groups: [] }),
    'has 0 OperatorGroups': () => obstacles({ groups: [] }),
    'has weir.dev/paused': () => obstacles({ subscriptions: [subscription({ 'weir.dev/paused': 'true' })] }),
    'has weir.dev/window': () => obstacles({ subscriptions: [subscription({ 'weir.dev/window': '0 2 * * *' })] }),
    'has weir.dev/on-failure': () =>
      obstacles({ subscriptions: [subscription({ 'weir.dev/on-failure': 'rollback' })] }),
    'is being uninstalled': () => obstacles({ csvs: [csv({ spec: {} }, { deletionTimestamp: '2026' })] }),
    'being uninstalled or': () => obstacles({ heads: [head(going('weir.dev/objects'))], csvs: [] }),
    'let Weir finish': () => obstacles({ subscriptions: [{ metadata: going('weir.dev/uninstall'), spec: {} }] }),
    'has not got all the objects of app.v1': () => obstacles({ heads: [head({ reason: 'Failed' })] }),
    'over 63 characters': () =>
      obstacles({ heads: [head({ name: longName })], csvs: [csv({ spec: {} }, { name: longName })] }),
    'provides Thing.v1.example.com, which': () => obstacles({ groups: [staticGroup('')] }),
    'team/app and other/app both provide example.com/v1/Thing': () => beside(['']),
    'give them different target namespaces': () => beside(['other', 'target']),
    'to one namespace': () => beside(['team']),
    'has no complete ClusterServiceVersion app.v1': () => obstacles({ csvs: [csv({})] }),
  }))
    it(`says "${cause}"`, () =>
      expect(found())
        .to.have.length(1)
        .and.satisfy(([text]) => text.includes(cause)));
});

describe('the owners that a return to OLM gives', () => {
  const csvIn = (namespace, labels = {}) => csv({ spec: {} }, { namespace, uid: namespace, labels });
  const own = csvIn('team');
  const inSet = (apiVersion, kind, namespace, name = 'x', rules = {}) => {
    const object = { apiVersion, kind, metadata: { namespace, name } };
    return withMark(object, { set: 'team/operator-app', id: identityOf(object), ...rules });
  };
  const role = inSet('rbac.authorization.k8s.io/v1', 'Role', 'target');
  const writesFor = (object, ...others) =>
    nextWrites(
      { ...sound, csvs: [own], plans: [], parts: [] },
      { installed: [object], conditionRights: [], namesakes: [own, ...others] },
    ).map(({ verb, patch }) => [verb, patch?.metadata.ownerReferences?.map(({ uid }) => uid)]);

  it('are the CSV in its namespace, and its copy for a role in a target', () => {
    expect(writesFor(inSet('v1', 'ServiceAccount', 'team'))).to.eql([['patch', ['team']]]);
    expect(writesFor(role)).to.eql([['create', undefined]]);
    expect(writesFor(role, csvIn('target', { 'olm.copiedFrom': 'team' }))).to.eql([['patch', ['target']]]);
  });

  for (const [what, found] of Object.entries({
    'the default account': () => writesFor(inSet('v1', 'ServiceAccount', 'team', 'default')),
    'a volume claim': () => writesFor(inSet('v1', 'PersistentVolumeClaim', 'team')),
    'an object that is to be kept': () => writesFor(inSet('v1', 'Secret', 'team', 'x', { keep: true })),
    'what is no role, in a target': () => writesFor(inSet('v1', 'ConfigMap', 'target')),
    'a role outside the targets': () => writesFor(inSet(role.apiVersion, 'Role', 'elsewhere')),
    "a role beside another install's CSV": () => writesFor(role, csvIn('target')),
    "a role beside another install's copy": () => writesFor(role, csvIn('target', { 'olm.copiedFrom': 'other' })),
  }))
    it(`are none for ${what}`, () => expect(found()).to.eql([['patch', undefined]]));
});
