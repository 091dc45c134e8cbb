import { expect } from 'chai';
import { bulky, configMap, deployment, eno, object, secret, times, widget, widgetCrd } from '../../slices/objects.js';
import { describeUnderBothCrds, eventually } from '../../support/index.js';
import { useSlices } from './harness.js';

const rule = (verb) => ({ apiGroups: [''], resources: ['pods'], verbs: [verb] });
const gate = (name, group) =>
  configMap(name, {}, eno({ readiness: "self.data.open == 'yes'", ...(group && { 'readiness-group': group }) }));

describeUnderBothCrds('Drift and readiness', (cluster) => {
  const t = useSlices(cluster);
  const holds = (manifest, check) => eventually(async () => check(await t.get(manifest)));

  it('repairs an edit, a removed field, a removed label and a deletion', async () => {
    const a = configMap('a', { a: '1', empty: '' });
    await t.put('app', [a]);
    await t.ready('app');
    for (const change of [{ data: { a: '2' } }, { data: { empty: null } }, { metadata: { labels: null } }, undefined]) {
      await (change ? t.patch(a, change) : t.remove(a));
      await holds(a, ({ data, metadata }) =>
        expect([data, Object.keys(metadata.labels)]).to.eql([a.data, ['weir.dev/set']]),
      );
    }
  });

  it('repairs an addition to a list that is one value, and a change inside a keyed list or a custom object', async () => {
    const role = object('rbac.authorization.k8s.io/v1', 'Role', 'r', { rules: [rule('get')] });
    const custom = widget('drift.test', 'w');
    await t.put('app', [role, deployment('web'), widgetCrd('drift.test'), custom]);
    await t.settled('app', 'NotReady');
    await t.patch(role, { rules: [rule('get'), rule('delete')] });
    await t.kubectl(['set', 'image', 'deployment/web', 'main=other']);
    await t.patch(custom, { spec: { size: null } });
    await holds(role, ({ rules }) => expect(rules).to.eql(role.rules));
    await holds(deployment('web'), ({ spec }) => expect(spec.template.spec.containers[0].image).to.equal('app:1'));
    await holds(custom, ({ spec }) => expect(spec).to.eql({ size: 1 }));
  });

  it("writes nothing for defaults, respelled values or others' fields, nor after a restart", async () => {
    const container = {
      resources: { limits: { cpu: 0.5 } },
      env: [{ name: 'A', value: '' }],
      ports: [{ containerPort: 80 }],
      tty: false,
    };
    const objects = [
      deployment('web', container),
      secret('s', { stringData: { a: 'b' } }),
      configMap('a'),
      ...times(4, (n) => bulky(`b${n}`)),
    ];
    await t.create(configMap('gone'));
    await t.put('app', objects, { tombstones: [configMap('gone')] });
    await t.settled('app', 'NotReady');
    t.forgetRequests();
    await t.kubectl(['set', 'env', 'deployment/web', 'THEIRS=1']);
    await t.patch(configMap('a'), { data: { theirs: 'x' }, metadata: { labels: { theirs: 'x' } } });
    await t.rollOut('web');
    await t.ready('app');
    expect(t.objectWrites()).to.eql([]);

    await t.restart();
    await t.quiet();
    const named = t.relay.requests.filter(({ path }) => new RegExp(`/namespaces/${t.namespace}/\\w+/`).test(path));
    expect(named.map(({ method, path }) => `${method} ${path}`)).to.eql([]);
  });

  it('repairs what changed while it was down', async () => {
    await t.put('app', [configMap('a'), configMap('b'), configMap('c')]);
    await t.ready('app');
    await t.restart(async () => {
      await t.patch(configMap('a'), { data: { a: '2' } });
      await t.remove(configMap('b'));
    });
    await holds(configMap('a'), ({ data }) => expect(data).to.eql({ a: '1' }));
    await holds(configMap('b'), ({ data }) => expect(data).to.eql({ a: '1' }));
    expect(t.objectWrites()).to.have.members(['PATCH configmaps/a', 'PATCH configmaps/b']);
  });

  it('slows a fight down, names the other manager, and recovers when it ends', async () => {
    await t.put('app', [configMap('a')]);
    await t.ready('app');
    const fight = async () => {
      await t.patch(configMap('a'), { data: { a: 'theirs' } });
      expect(t.stateOf(await t.head('app')).errors[0]).to.match(/ConfigMap .*\/a: "rival" keeps changing \.data\.a/);
    };
    await eventually(fight);
    t.forgetRequests();
    for (let round = 0; round < 20; round++) await fight();
    expect(t.objectWrites().length).to.be.below(6);
    await t.skip(120_000);
    await holds(configMap('a'), ({ data }) => expect(data).to.eql({ a: '1' }));
    await eventually(async () => (await t.skip(120_000), t.stateOf(await t.head('app')).ready));
  });

  it('while paused, neither applies, repairs, prunes nor deletes, and says so', async () => {
    await t.put('app', [configMap('a'), configMap('b')]);
    await t.ready('app');
    await t.annotate('app', { 'weir.dev/paused': 'true' });
    await t.settled('app', 'Paused');
    t.forgetRequests();
    await t.patch(configMap('a'), { data: { a: '2' } });
    await t.put('app', [configMap('a'), configMap('c')]);
    expect((await t.settled('app', 'Paused')).status.resources).to.eql([{}, {}]);
    await t.quiet();
    expect(t.objectWrites()).to.eql([]);

    await t.annotate('app', { 'weir.dev/paused': null });
    await t.ready('app');
    expect(await t.names('ConfigMap')).to.eql(['a', 'c']);
    expect((await t.get(configMap('a'))).data).to.eql({ a: '1' });
  });

  it('follows readiness both ways by watching, and not from the previous rollout', async () => {
    await t.put('app', [deployment('web')]);
    expect(t.stateOf(await t.settled('app', 'NotReady')).message).to.match(
      /Waiting for Deployment.apps .*\/web \(0 of 1/,
    );
    await t.rollOut('web');
    await t.ready('app');
    await t.rollOut('web', { availableReplicas: 0 });
    expect((await t.settled('app', 'NotReady')).status.resources).to.eql([{ reconciled: true }]);
    await t.rollOut('web');
    await t.ready('app');
    await t.put('app', [deployment('web', { image: 'app:2' }, eno({ readiness: 'self.status.readyReplicas == 1' }))]);
    await t.settled('app', 'NotReady');
    await t.rollOut('web');
    await t.ready('app');
    expect(t.relay.requests.filter(({ method, path }) => method === 'GET' && path.endsWith('/web'))).to.eql([]);
  });

  it('starts a readiness group when all lower ones are ready, and orders tombstones with it', async () => {
    const last = eno({ 'readiness-group': '5' });
    await t.create(configMap('old'));
    await t.put('app', [configMap('last', {}, last), gate('second', '1'), gate('first')], {
      tombstones: [configMap('old', {}, last)],
    });
    await t.settled('app', 'Progressing');
    expect(await t.names('ConfigMap')).to.eql(['first', 'old']);
    await t.patch(gate('first'), { data: { open: 'yes' } });
    await eventually(async () => expect(await t.names('ConfigMap')).to.eql(['first', 'old', 'second']));
    await t.patch(gate('second'), { data: { open: 'yes' } });
    await t.ready('app');
    expect(await t.names('ConfigMap')).to.eql(['first', 'last', 'second']);

    await t.patch(gate('first'), { data: { open: 'no' } });
    await t.settled('app', 'NotReady');
    await t.remove(configMap('last'));
    await holds(configMap('last'), (live) => expect(live).to.be.an('object'));
  });

  it('holds a later group back for an entry that cannot be carried out', async () => {
    const broken = configMap('broken', {}, eno({ readiness: '(' }));
    await t.put('app', [broken, configMap('plain'), configMap('later', {}, eno({ 'readiness-group': '1' }))]);
    await t.settled('app', 'Failed');
    expect(await t.names('ConfigMap')).to.eql(['plain']);
  });

  it('does not let order by kind wait for readiness, so a claim that binds on first use holds up nothing', async () => {
    const spec = { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } };
    await t.put('app', [
      object('v1', 'PersistentVolumeClaim', 'data', { spec }, eno({ readiness: "self.status.phase == 'Bound'" })),
      deployment('web'),
    ]);
    expect((await t.settled('app', 'NotReady')).status.resources).to.eql([{ reconciled: true }, { reconciled: true }]);
  });

  it('at a reconcile interval, reads past a watch that has gone silent, and writes only for drift', async () => {
    const objects = [
      configMap('a', { a: '1' }, eno({ 'reconcile-interval': '1m' })),
      configMap('b', { a: '1' }, eno({ 'use-default-reconcile-interval': 'true' })),
    ];
    await t.put('app', objects);
    await t.ready('app');
    await t.freezeWatches('configmaps');
    t.forgetRequests();
    await t.patch(configMap('b'), { data: { a: '2' } });
    const reads = () =>
      t.relay.requests
        .filter(({ method, path }) => method === 'GET' && /configmaps\/\w$/.test(path))
        .map(({ path }) => path.at(-1));
    await t.skip(70_000);
    await eventually(() => expect(reads()).to.eql(['a']));
    await t.skip(270_000);
    await holds(configMap('b'), ({ data }) => expect(data).to.eql({ a: '1' }));
    expect(t.objectWrites()).to.eql(['PATCH configmaps/b']);
  });
});
