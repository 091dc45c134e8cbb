import { expect } from 'chai';
import { ConfirmWithdrawal } from '../../../src/controllers/operator-groups/confirm.js';
import { GatherTargets } from '../../../src/controllers/operator-groups/gather-targets.js';
import { labelWrites } from '../../../src/controllers/operator-groups/rules/labels.js';
import { groupOfRole, roleWrites } from '../../../src/controllers/operator-groups/rules/roles.js';
import { groupUpdates } from '../../../src/controllers/operator-groups/rules/status.js';
import { providedApis } from '../../../src/olm/operator-group.js';
import { cacheOf } from '../../../src/testing/index.js';
import { run } from '../fleet/slices.js';

const name = { namespace: 'a', name: 'g' };
const group = { metadata: { ...name, uid: 'u' }, spec: { selector: { matchLabels: { team: 'x' } } } };
const api = { group: 'example.com', version: 'v1', kind: 'Widget' };
const gathered = (fields = {}) => ({ name, group, targets: ['a'], apis: [], roles: [], ...fields });

describe("An OperatorGroup's status", () => {
  const update = (fields = {}) => groupUpdates(gathered(fields), 1000)[0];

  it('lists its targets, and keeps the stored time while nothing changes', () => {
    expect(update().status(group)).to.eql({ namespaces: ['a'], lastUpdated: '1970-01-01T00:00:01Z' });
    const status = { namespaces: ['a'], lastUpdated: 'earlier' };
    expect(update().status({ ...group, status })).to.equal(status);
    const none = { lastUpdated: 'earlier' };
    expect(update({ targets: [] }).status({ ...group, status: none })).to.equal(none);
  });

  it('does not follow edits to its account', () => {
    const scoped = { ...group, spec: { serviceAccountName: 's' } };
    const at = (resourceVersion) => update({ account: { metadata: { name: 's', uid: 's1', resourceVersion } } });
    const status = at('1').status(scoped);
    expect(at('2').status({ ...scoped, status })).to.equal(status);
  });

  it('lists the provided APIs, unless they are static or there never were any', () => {
    const listed = { ...group, metadata: { annotations: { 'olm.providedAPIs': 'Old.v1.example.com' } } };
    expect(update({ apis: [api] }).annotations(listed)).to.eql({ 'olm.providedAPIs': 'Widget.v1.example.com' });
    expect(update().annotations(listed)).to.eql({ 'olm.providedAPIs': '' });
    expect(update().annotations({ ...listed, spec: { staticProvidedAPIs: true } })).to.eql({});
    expect(update().annotations(group)).to.eql({});
  });

  it("counts each API once, and none of a copy of another namespace's CSV", () => {
    const owning = (kind, labels = {}) => ({
      metadata: { labels },
      spec: { customresourcedefinitions: { owned: [{ name: 'things.example.com', version: 'v1', kind }] } },
    });
    const csvs = [owning('Widget'), owning('Widget'), owning('Gadget', { 'olm.copiedFrom': 'b' })];
    expect(providedApis(csvs)).to.eql([api]);
  });
});

describe("An OperatorGroup's roles", () => {
  const made = (fields = {}) => roleWrites(gathered(fields)).stages[0].map(({ object }) => object);

  it('have no rules, join no other role, and take no API from what the group claims', () => {
    const metadata = { ...name, annotations: { 'olm.providedAPIs': 'Widget.v1.example.com' } };
    const roles = made({ group: { metadata, spec: { staticProvidedAPIs: true } } });
    expect(roles).to.have.length(3);
    for (const role of roles) {
      expect(role).to.have.keys('apiVersion', 'kind', 'metadata');
      expect(role.metadata.labels).to.have.keys('olm.managed', 'olm.owner', 'olm.owner.kind', 'olm.owner.namespace');
    }
  });

  it('are emptied with the last API, while one of an older name is left alone', () => {
    const roles = [...made({ apis: [api] }), { metadata: { name: 'g-admin' } }];
    expect(roleWrites(gathered({ apis: [api], roles }))).to.eql({ stages: [[]], withdraws: false });
    const { stages, withdraws } = roleWrites(gathered({ roles }));
    expect(stages[0].map(({ patch }) => patch)).to.eql(Array(3).fill({ aggregationRule: null, rules: null }));
    expect(withdraws).to.equal(true);
  });

  it('fit the limits of names and labels, whatever the name of the group', () => {
    const long = 'g'.repeat(253);
    const [role] = made({ name: { namespace: 'a', name: long } });
    expect(role.metadata.name).to.have.length(253);
    expect(role.metadata.labels).not.to.have.property('olm.owner');
    expect(groupOfRole(role)).to.equal(`a/${long}`);
  });
});

describe("An OperatorGroup's label", () => {
  const label = 'olm.operatorgroup.uid/u';
  const namespaces = [
    { metadata: { name: 'a', labels: { team: 'x' } } },
    { metadata: { name: 'b', labels: { [label]: '' } } },
  ];
  const changes = async (group, shard?) => {
    const gather = new GatherTargets({ groups: cacheOf([group]), namespaces: cacheOf(namespaces) }, shard);
    const { event } = await run(gather, 'u');
    return event && labelWrites(event).stages[0].map((w) => [w.object.metadata.name, w.patch.metadata.labels[label]]);
  };

  it('moves to its targets, and is on none for all namespaces', async () => {
    expect(await changes(group)).to.eql([
      ['a', ''],
      ['b', null],
    ]);
    expect(await changes({ ...group, spec: {} })).to.eql([['b', null]]);
  });

  it("is left to the group's own shard", async () => {
    expect(await changes(group, 'elsewhere')).to.equal(undefined);
  });

  it('is not put where it would undo the selection', async () => {
    const selector = { matchExpressions: [{ key: label, operator: 'DoesNotExist' }] };
    expect(await changes({ ...group, spec: { selector } })).to.eql([['b', null]]);
  });
});

describe('Taking away what a group had', () => {
  const writes = { stages: [], withdraws: true, gone: name };
  const confirmed = async (crd, groups) =>
    (await run(new ConfirmWithdrawal({ get: async () => crd, list: async () => groups }), writes)).event;

  it('goes ahead only if the server lacks the group and keeps its kind', async () => {
    expect(await confirmed({ metadata: {} }, [])).to.equal(writes);
    expect(await confirmed({ metadata: {} }, [group])).to.equal(undefined);
    expect(await confirmed({ metadata: { deletionTimestamp: 'now' } }, [])).to.equal(undefined);
    expect(await confirmed(undefined, [])).to.equal(undefined);
  });
});
