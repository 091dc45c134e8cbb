import { expect } from 'chai';
import { configMap, deployment, eno, object, secret, times, widget, widgetCrd } from '../../slices/objects.js';
import { describeUnderBothCrds, eventually } from '../../support/index.js';
import { useSlices } from './harness.js';

describeUnderBothCrds('Applying a set', (cluster) => {
  const t = useSlices(cluster);

  it('makes one request for each new object, in order by kind, and reports each entry', async () => {
    const tagged = object(
      'v1',
      'ConfigMap',
      'a',
      { metadata: { labels: eno({ x: 'y' }), uid: 'old' }, status: {} },
      eno({ other: 'z' }),
    );
    await t.putRaw('app', [
      widget('order.test', 'w'),
      tagged,
      object('v1', 'ServiceAccount', 's'),
      widgetCrd('order.test'),
    ]);
    const { status, metadata } = await t.ready('app');

    const requests = t.relay.requests.filter(({ path }) => /\/(w|a|s|widgets.order.test)$/.test(path));
    expect(requests.map(({ method, path }) => `${method} ${path.split('/').at(-1)}`)).to.eql([
      'PATCH widgets.order.test',
      'PATCH s',
      'PATCH a',
      'PATCH w',
    ]);
    for (const state of status.resources) {
      expect(state).to.have.keys('reconciled', 'ready');
      expect(state.ready).to.match(/:\d\dZ$/);
    }
    expect(status.resources).to.have.length(4);
    expect(metadata.finalizers).to.eql(['weir.dev/objects']);
    const live = await t.get(configMap('a'));
    expect(live.metadata.labels).to.have.keys('weir.dev/set');
    expect(live.metadata.annotations).to.have.keys('weir.dev/applied');
    expect(live.metadata).not.to.have.property('ownerReferences');
  });

  it('applies the objects of one stage side by side', async () => {
    let arrived = 0;
    t.relay.intercept(
      ({ isWrite, path }) => isWrite && path.includes('/configmaps/'),
      () => (arrived++, eventually(() => arrived >= 8)),
    );
    await t.put(
      'app',
      times(8, (n) => configMap(`c${n}`)),
    );
    await t.ready('app');
    expect(t.objectWrites()).to.have.length(8);
  });

  it('writes only the object whose manifest changed, and realigns the status', async () => {
    await t.putRaw('app', [configMap('a'), configMap('b'), configMap('Bad')]);
    const before = (await t.settled('app', 'Failed')).status.resources;
    t.forgetRequests();
    await t.putRaw('app', [configMap('Bad'), configMap('c'), configMap('b', { a: '2' }), configMap('a')]);
    const after = (await t.settled('app', 'Failed')).status.resources;
    expect(after.map(({ reconciled }) => reconciled)).to.eql([undefined, true, true, true]);
    expect([after[0], after[3]]).to.eql([before[2], before[0]]);
    expect(t.objectWrites().filter((write) => !write.endsWith('Bad'))).to.have.members([
      'PATCH configmaps/b',
      'PATCH configmaps/c',
    ]);
  });

  it('gives each broken entry its own error, and applies the others', async () => {
    const missing = object('v1', 'ConfigMap', 'lost', { metadata: { namespace: 'nowhere' } });
    await t.putRaw('app', [
      configMap('Bad'),
      '{"not json',
      configMap('b', {}, eno({ 'readiness-group': 'x' })),
      configMap('c', {}, eno({ readiness: 'self.' })),
      configMap('d', {}, eno({ overrides: '[' })),
      object('eno.azure.io/v1', 'Patch', 'e'),
      widget('absent.test', 'f'),
      missing,
      configMap('g', { a: 1 }),
      configMap('good'),
      configMap('good', { a: 'other' }),
    ]);
    const head = await t.settled('app', 'Failed');
    const expected = [
      /RFC 1123/,
      /not JSON/,
      /readiness-group must be/,
      /not valid CEL/,
      /overrides: it is not JSON/,
      /^patch: /,
      /does not serve Widget/,
      /"nowhere" not found/,
      /expected string/,
      /^none$/,
      /listed twice/,
    ];
    head.status.resources.forEach(({ reconciliationError = 'none' }, index) =>
      expect(reconciliationError).to.match(expected[index]),
    );
    expect((await t.get(configMap('good'))).data).to.eql({ a: '1' });
    expect(t.stateOf(head).message).to.match(/^10 errors:/);
  });

  it('heals when the cause of an error goes', async () => {
    await t.put('app', [
      object('v1', 'ConfigMap', 'a', { metadata: { namespace: `${t.namespace}-later` } }),
      widget('later.test', 'w'),
    ]);
    await t.settled('app', 'Failed');
    await t.create(object('v1', 'Namespace', `${t.namespace}-later`));
    await t.create(widgetCrd('later.test'));
    await t.ready('app');
  });

  it('adopts an object that belongs to no set', async () => {
    await t.create(configMap('a', { a: 'old', theirs: 'x' }));
    await t.put('app', [configMap('a')]);
    await t.ready('app');
    expect((await t.get(configMap('a'))).data).to.eql({ a: '1', theirs: 'x' });
  });

  it('removes a key that was dropped from stringData', async () => {
    await t.put('app', [secret('s', { stringData: { a: '1', b: '2' } })]);
    await t.ready('app');
    await t.put('app', [secret('s', { stringData: { a: '1' } })]);
    await t.ready('app');
    expect((await t.get(secret('s'))).data).to.eql({ a: 'MQ==' });
  });

  it('with disable-updates, creates and deletes but never updates', async () => {
    const once = (name, a) => configMap(name, { a }, eno({ 'disable-updates': 'true' }));
    await t.create(configMap('old', { a: 'theirs' }));
    await t.put('app', [once('new', '1'), once('old', '1')]);
    await t.ready('app');
    t.forgetRequests();
    await t.put('app', [once('new', '2'), once('old', '2')]);
    await t.ready('app');
    expect(t.objectWrites()).to.eql([]);
    expect([(await t.get(once('new'))).data, (await t.get(once('old'))).data]).to.eql([{ a: '1' }, { a: 'theirs' }]);
    await t.deleteSet('app');
    expect(await t.names('ConfigMap')).to.eql([]);
  });

  it('with replace, writes the whole object and keeps its UID', async () => {
    const { metadata } = await t.create(configMap('old', { theirs: 'x' }));
    await t.put(
      'app',
      ['old', 'new'].map((name) => configMap(name, { a: '1' }, eno({ replace: 'true' }))),
    );
    await t.ready('app');
    const live = await t.get(configMap('old'));
    expect([live.data, live.metadata.uid]).to.eql([{ a: '1' }, metadata.uid]);
    expect(t.objectWrites()).to.include.members(['PUT configmaps/old']).and.not.include('PATCH configmaps/new');
  });

  it('with disable-reconciliation, neither creates, updates nor deletes', async () => {
    await t.put('app', [configMap('a')]);
    await t.ready('app');
    await t.put(
      'app',
      ['a', 'b'].map((name) => configMap(name, { a: '2' }, eno({ 'disable-reconciliation': 'true' }))),
    );
    for (const state of (await t.ready('app')).status.resources)
      expect(state).to.include({ reconciled: true, deleted: true });
    await t.put('app', []);
    await t.ready('app');
    expect(await t.names('ConfigMap')).to.eql(['a']);
    expect((await t.get(configMap('a'))).data).to.eql({ a: '1' });
  });

  it('with fail-open, counts a refused entry as reconciled', async () => {
    await t.put('app', [configMap('Bad', {}, eno({ 'fail-open': 'true' }))]);
    expect((await t.ready('app')).status.resources[0]).to.have.keys('reconciled', 'ready');
  });

  it('skips an optional object until its kind is served', async () => {
    const optional = widget('optional.test', 'w', { size: 1 }, { 'weir.dev/optional': 'true' });
    await t.put('app', [optional]);
    await t.ready('app');
    await t.create(widgetCrd('optional.test'));
    await eventually(async () => expect((await t.get(optional)).spec).to.eql({ size: 1 }));
  });

  it('makes an object again for a changed immutable field, only where asked', async () => {
    const both = (app) => [
      deployment('asked', {}, { 'weir.dev/recreate': 'true' }, app),
      deployment('plain', {}, undefined, app),
    ];
    await t.put('app', both('one'));
    await t.settled('app', 'NotReady');
    await t.put('app', both('two'));
    const [asked, plain] = (await t.settled('app', 'Failed')).status.resources;
    expect(asked).to.eql({ reconciled: true });
    expect(plain.reconciliationError).to.contain('immutable');
    expect((await t.get(deployment('asked'))).spec.selector.matchLabels).to.eql({ app: 'two' });
  });

  it('with weir.dev/force off, reports a field conflict and takes nothing over', async () => {
    await t.create(configMap('a', { a: 'theirs' }));
    await t.put('app', [configMap('a', { a: '1' }, { 'weir.dev/force': 'false' })]);
    expect(t.stateOf(await t.settled('app', 'Failed')).errors[0]).to.contain('conflict with "rival"');
    expect((await t.get(configMap('a'))).data).to.eql({ a: 'theirs' });
  });

  it('with weir.dev/keep, leaves an object that has left the set', async () => {
    await t.put('app', [configMap('a', { a: '1' }, { 'weir.dev/keep': 'true' })]);
    await t.ready('app');
    await t.put('app', []);
    await t.ready('app');
    expect((await t.get(configMap('a'))).metadata).not.to.have.property('labels');
  });

  it("leaves a Composition's slices to Eno", async () => {
    const ownerReferences = [
      { apiVersion: 'eno.azure.io/v1', kind: 'Composition', name: 'c', uid: '1', controller: true },
    ];
    await t.putRaw('enos', [configMap('a')], { ownerReferences });
    await t.quiet();
    expect(t.writes().filter((write) => /enos|configmaps\/a/.test(write))).to.eql([]);
  });

  it('is not delayed by a set that hangs, fails or never becomes ready', async () => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    t.relay.intercept(
      ({ path }) => path.includes('/configmaps/slow'),
      () => held,
    );
    await t.put(
      'hangs',
      times(100, (n) => configMap(`slow${n}`)),
    );
    await t.put('fails', [configMap('Bad')]);
    await t.put('waits', [deployment('web')]);
    await eventually(() => t.objectWrites().some((write) => write.includes('slow')));
    await t.put('app', [configMap('a')]);
    await t.ready('app');
    release();
    await t.ready('hangs');
  });
});
