import { expect } from 'chai';
import { configMap, deployment, eno, object, overrides, patchOf, secret } from '../../slices/objects.js';
import { eventually, useCluster } from '../../support/index.js';
import { useSlices } from './harness.js';

describe('A Patch', () => {
  const t = useSlices(useCluster('weir'));
  const add = (key, value = 'patched') => ({ op: 'add', path: `/data/${key}`, value });
  const deletion = { op: 'add', path: '/metadata/deletionTimestamp', value: 'any' };
  const dataOf = async (name) => (await t.get(configMap(name)))?.data;
  const errorsOf = async (name) =>
    (await t.settled(name, 'Failed')).status.resources.map((state) => state.reconciliationError);

  it('changes its target once, repairs it, and never owns or deletes it', async () => {
    await t.create(configMap('web', { a: '1', old: '' }));
    await t.create(deployment('web'));
    const side = { name: 'side', image: 'side:1', tty: false, resources: { limits: { cpu: 0.5 } } };
    const sidecar = { op: 'add', path: '/spec/template/spec/containers/-', value: side };
    const patches = [
      patchOf(configMap('web'), [add('b'), { op: 'remove', path: '/data/old' }]),
      patchOf(deployment('web'), [sidecar]),
    ];
    await t.put('app', patches);
    await t.ready('app');
    expect(t.objectWrites()).to.have.members(['PATCH configmaps/web', 'PATCH deployments/web']);
    await t.restart();
    await t.quiet();
    expect(t.writes()).to.eql([]);

    await t.patch(configMap('web'), { data: { b: 'drifted' } });
    t.skip(34_000);
    await eventually(async () => (await dataOf('web')).b === 'patched');
    await t.put('app', [patches[0]], { tombstones: [patches[1]] });
    await t.ready('app');
    await t.deleteSet('app');
    const { data, metadata } = await t.get(configMap('web'));
    expect([data, metadata.labels, metadata.annotations]).to.eql([{ a: '1', b: 'patched' }, undefined, undefined]);
    const { containers } = (await t.get(deployment('web'))).spec.template.spec;
    expect(containers.map(({ name }) => name)).to.eql(['main', 'side']);
  });

  it('is not written again for a value that the server respells', async () => {
    await t.create(deployment('web'));
    const limit = { op: 'add', path: '/spec/template/spec/containers/0/resources/limits', value: { cpu: '0.5' } };
    await t.put('app', [patchOf(deployment('web'), [limit])]);
    await t.ready('app');
    t.forgetRequests();
    t.skip(34_000);
    await eventually(() => t.relay.requests.some(({ path }) => path.endsWith('deployments/web')));
    await t.quiet();
    expect(t.objectWrites()).to.eql([]);
  });

  it('skips a target until it exists, and waits for its own checks', async () => {
    const labels = { op: 'add', path: '/metadata/labels/patched', value: 'yes' };
    await t.put('app', [
      patchOf(configMap('late'), [add('b')]),
      patchOf(configMap('checked'), [], eno({ readiness: 'has(self.data.up)' })),
      patchOf(object('v1', 'Namespace', t.namespace), [labels]),
    ]);
    const head = await t.settled('app', 'NotReady');
    expect(t.stateOf(head).message).to.contain(`Patch of ConfigMap ${t.namespace}/checked`);
    expect(head.status.resources[0]).to.have.keys('reconciled', 'ready', 'deleted');
    expect(await t.kubectl(['get', 'namespace', t.namespace, '--show-labels'])).to.contain('patched=yes');

    await t.create(configMap('late'));
    await t.create(configMap('checked', { up: '' }));
    t.skip(34_000);
    await t.ready('app');
    await eventually(async () => (await dataOf('late')).b === 'patched');
  });

  it("adds to a set's object, and leaves that set's fields and marks alone", async () => {
    await t.put(
      'owner',
      ['a', 'b', 'c', 'd'].map((name) => configMap(name)),
    );
    await t.ready('owner');
    await t.put('app', [
      patchOf(configMap('a'), [add('b')]),
      patchOf(configMap('b'), [add('a')]),
      patchOf(configMap('c'), [{ op: 'remove', path: '/metadata/labels' }]),
      patchOf(configMap('d'), [deletion]),
    ]);
    const [none, field, marks, deleted] = await errorsOf('app');
    expect([none, await dataOf('a'), await dataOf('b')]).to.eql([undefined, { a: '1', b: 'patched' }, { a: '1' }]);
    expect(field).to.contain(`a field that the set ${t.namespace}/owner applies`);
    expect(marks).to.contain('marks');
    expect(deleted).to.contain(`belongs to the set ${t.namespace}/owner`);
    // A set that patches an object does not inherit it.
    await t.deleteSet('owner');
    expect(await t.names('ConfigMap')).to.eql([]);
  });

  it('follows the manifest of its target, and keeps the object when it takes the place of that', async () => {
    await t.put('app', [patchOf(configMap('a'), [add('b')]), configMap('a')]);
    await t.ready('app');
    expect(await dataOf('a')).to.eql({ a: '1', b: 'patched' });
    await t.put('app', [patchOf(configMap('a'), [add('a')])]);
    await t.ready('app');
    const { data, metadata } = await t.get(configMap('a'));
    expect([data, metadata.labels]).to.eql([{ a: 'patched', b: 'patched' }, undefined]);
  });

  it('deletes its target if it says so, by an override or ahead of a new object of that name', async () => {
    const { metadata } = await t.create(configMap('a', { old: '' }));
    for (const name of ['marked', 'other']) await t.create(configMap(name, { [name]: '' }));
    const ifMarked = overrides({ path: 'self.patch.ops', value: [deletion], condition: 'has(self.data.marked)' });
    await t.put('app', [
      patchOf(configMap('a'), [deletion], eno({ 'readiness-group': '1' })),
      configMap('a', { new: '' }, eno({ 'readiness-group': '2' })),
      ...['marked', 'other'].map((name) => patchOf(configMap(name), [], ifMarked)),
    ]);
    await t.ready('app');
    await t.restart();
    await t.quiet();
    expect([t.writes(), await t.names('ConfigMap'), await dataOf('a')]).to.eql([[], ['a', 'other'], { new: '' }]);
    expect((await t.get(configMap('a'))).metadata.uid).not.to.equal(metadata.uid);
  });

  it('deletes its target along with the head only if an override says so, and the set does not orphan', async () => {
    const condition = 'composition.metadata.deletionTimestamp != null';
    const atTheEnd = overrides({ path: 'self.patch.ops', value: [deletion], condition });
    for (const name of ['a', 'b', 'c', 'e']) await t.create(configMap(name));
    await t.put('owner', [configMap('d')]);
    await t.put('app', [
      ...['a', 'd', 'absent'].map((name) => patchOf(configMap(name), [], atTheEnd)),
      patchOf(configMap('e'), [], { ...atTheEnd, ...eno({ 'deletion-strategy': 'orphan' }) }),
      patchOf(configMap('b'), [], overrides({ path: 'self.patch.ops', value: [add('b')] })),
    ]);
    await t.put('orphans', [patchOf(configMap('c'), [], atTheEnd)], { annotations: { 'weir.dev/orphan': 'true' } });
    for (const name of ['owner', 'app', 'orphans']) await t.ready(name);
    expect(await t.names('ConfigMap')).to.eql(['a', 'b', 'c', 'd', 'e']);
    for (const name of ['app', 'orphans']) await t.deleteSet(name);
    expect(await t.names('ConfigMap')).to.eql(['b', 'c', 'd', 'e']);
  });

  it('does not delete along with the head what it would have deleted once its turn had come', async () => {
    await t.create(configMap('old'));
    const ifThere = overrides({ path: 'self.patch.ops', value: [deletion], condition: 'has(self.data)' });
    await t.put('app', [
      configMap('new', {}, eno({ 'readiness-group': '1', readiness: 'false' })),
      patchOf(configMap('old'), [], { ...ifThere, ...eno({ 'readiness-group': '2' }) }),
    ]);
    await t.settled('app', 'Progressing');
    await t.deleteSet('app');
    expect(await t.names('ConfigMap')).to.eql(['old']);
  });

  it('does not quote a value of a Secret that it copies to where it is not valid', async () => {
    await t.create(secret('login', { stringData: { password: 'hunter2' } }));
    await t.put('app', [patchOf(secret('login'), [{ op: 'copy', from: '/data/password', path: '/kind' }])]);
    expect(await errorsOf('app')).to.eql(["it may not change its target's type, name or marks"]);
  });

  it("reads and writes as the set's account, and shows no value of a Secret", async () => {
    for (const name of ['open', 'readable', 'closed']) await t.create(secret(name, { stringData: { a: '1' } }));
    await t.kubectl(['create', 'role', 'read', '--verb=get', '--resource=secrets', '--resource-name=readable']);
    await t.kubectl(['create', 'role', 'write', '--verb=get,patch', '--resource=secrets', '--resource-name=open']);
    for (const role of ['read', 'write'])
      await t.kubectl(['create', 'rolebinding', role, `--role=${role}`, `--serviceaccount=${t.namespace}:deployer`]);
    const put = (value) =>
      t.put(
        'app',
        ['open', 'readable', 'closed'].map((name) => patchOf(secret(name), [add('b', value)])),
        {
          annotations: { 'weir.dev/service-account': 'deployer' },
        },
      );
    await put(btoa('hunter2'));
    await eventually(async () => {
      const [open, readable, closed] = await errorsOf('app');
      expect([open, (await t.get(secret('open'))).data.b]).to.eql([undefined, btoa('hunter2')]);
      expect(readable).to.contain(':deployer" cannot patch');
      expect(closed).to.contain(':deployer" cannot get');
    });
    await put(['hunter2']);
    const errors = await errorsOf('app');
    expect(errors[0]).to.contain('withheld');
    expect([...errors, ...t.logged()].join()).not.to.contain('hunter2');
  });
});
