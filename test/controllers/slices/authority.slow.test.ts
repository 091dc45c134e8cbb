import { expect } from 'chai';
import { configMap, eno, object, secret } from '../../slices/objects.js';
import { describeUnderBothCrds } from '../../support/index.js';
import { useSlices } from './harness.js';

const rbac = 'rbac.authorization.k8s.io';

describeUnderBothCrds('Authority', (cluster) => {
  const t = useSlices(cluster, { defaultServiceAccount: 'deployer' });

  async function grant(account, resources, namespace = t.namespace) {
    const metadata = { namespace };
    await t.create(
      object(`${rbac}/v1`, 'Role', account, { metadata, rules: [{ apiGroups: [''], resources, verbs: ['*'] }] }),
    );
    const roleRef = { apiGroup: rbac, kind: 'Role', name: account };
    const subjects = [{ kind: 'ServiceAccount', name: account, namespace }];
    return t.create(object(`${rbac}/v1`, 'RoleBinding', account, { metadata, roleRef, subjects }));
  }
  const errorsOf = async (name) =>
    (await t.settled(name, 'Failed')).status.resources.map((state) => state.reconciliationError);

  it('writes and deletes as the account, so a slice gets no right that the account lacks', async () => {
    await grant('deployer', ['configmaps']);
    const roleRef = { apiGroup: rbac, kind: 'ClusterRole', name: 'cluster-admin' };
    const binding = object(`${rbac}/v1`, 'ClusterRoleBinding', t.namespace, { roleRef });
    await t.create(secret('theirs'));
    await t.put('app', [binding, configMap('a')], { tombstones: [secret('theirs')] });
    const [refused, applied, tombstone] = await errorsOf('app');
    expect(refused).to.contain(`User "system:serviceaccount:${t.namespace}:deployer" cannot`);
    expect([applied, await t.get(binding), await t.names('Secret')]).to.eql([undefined, undefined, ['theirs']]);
    expect(tombstone).to.contain('cannot get');

    await t.deleteSet('app');
    const writers = t.relay.writes
      .filter(({ path }) => !/resourceslices|events/.test(path))
      .map(({ headers }) => headers['impersonate-user']);
    expect([...new Set(writers)]).to.eql([`system:serviceaccount:${t.namespace}:deployer`]);
  });

  it("tells a set nothing about another set's object that its account may not read", async () => {
    const namespace = await cluster.namespace();
    await grant('deployer', ['secrets'], namespace);
    await t.restart(undefined, { namespace: undefined });
    const vault = (body, annotations) => secret('vault', { metadata: { namespace }, ...body }, annotations);
    await t.put('owner', [vault({ stringData: { pin: '1234' } })], { namespace });
    await t.ready('owner', namespace);

    const guesses = ['1234', '9999'].flatMap((pin) => [
      vault({ stringData: { pin } }),
      vault({}, eno({ readiness: `self.data.pin == '${btoa(pin)}'` })),
    ]);
    const answers = new Set();
    for (const guess of guesses) {
      await t.put('app', [guess]);
      answers.add(JSON.stringify((await t.settled('app', 'Failed')).status.resources));
    }
    expect([...answers]).to.have.length(1);
    expect([...answers][0])
      .to.contain('cannot get')
      .and.not.contain('owner');
  });

  it('passes an object to no set whose account may not write it', async () => {
    const namespace = await cluster.namespace();
    await grant('deployer', ['configmaps'], namespace);
    await t.restart(undefined, { namespace: undefined });
    const theirs = object('v1', 'ConfigMap', 'a', { metadata: { namespace } });
    await t.put('owner', [theirs], { namespace });
    await t.ready('owner', namespace);
    await t.put('app', [theirs]);
    await t.settled('app', 'Failed');
    await t.put('owner', [], { namespace });
    await t.ready('owner', namespace);
    expect(await t.get(theirs)).to.equal(undefined);
  });

  it('takes another account only if an OperatorGroup names it', async () => {
    await grant('installer', ['configmaps']);
    await t.put('app', [configMap('a')], { annotations: { 'weir.dev/service-account': 'installer' } });
    expect(t.stateOf(await t.settled('app', 'Failed')).message).to.contain('no OperatorGroup');
    await t.create(
      object('operators.coreos.com/v1', 'OperatorGroup', 'group', { spec: { serviceAccountName: 'installer' } }),
    );
    await t.ready('app');
  });

  it('holds a set whose account may not delete, until its namespace is being deleted', async () => {
    const binding = await grant('deployer', ['configmaps']);
    await t.put('app', [configMap('a')]);
    await t.ready('app');
    await t.remove(binding);
    await t.denied('deployer', 'delete', 'configmaps');
    await t.remove(t.slice('app'));
    expect(t.stateOf(await t.settled('app', 'Deleting')).errors[0]).to.contain('cannot delete');
    await t.remove(object('v1', 'Namespace', t.namespace));
    await t.gone('app');
    expect(await t.names('ConfigMap')).to.eql(['a']);
  });

  it('reports a terminating namespace as the error of the entry', async () => {
    await grant('deployer', ['configmaps']);
    await t.put('app', []);
    await t.remove(object('v1', 'Namespace', t.namespace));
    await t.put('app', [configMap('a')]);
    expect((await errorsOf('app'))[0]).to.contain('being terminated');
  });

  it("lets no Secret's value reach a status or the log, whoever quotes it", async () => {
    await grant('deployer', ['secrets']);
    const value = 'hunter2-hunter2';
    const message = `admission webhook "policy.example.com" denied the request: ${value}, ${btoa(value)}`;
    t.relay.intercept(({ path }) => path.endsWith('/secrets/denied'), { code: 403, reason: 'Forbidden', message });
    await t.putRaw('app', [
      secret('typed', { immutable: value }),
      secret('nested', { data: { a: [value] } }),
      secret('denied', { stringData: { a: value } }),
      secret('docker', { type: 'kubernetes.io/dockerconfigjson', stringData: { '.dockerconfigjson': value } }),
      secret('encoding', { data: { a: `${value}!` } }),
      `{"kind": "Secret", "stringData": {"a": ${value}}}`,
    ]);
    const errors = await errorsOf('app');
    [
      /expected boolean/,
      /data.a must be a string/,
      /policy.example.com/,
      /dockerconfigjson\]: Invalid/,
      /base64/,
      /not JSON/,
    ].forEach((cause, index) => expect(errors[index]).to.match(cause));
    const { status, metadata } = await t.head('app');
    const shown = JSON.stringify([status, metadata.annotations, t.logged()]);
    expect(shown).to.contain('Secret').and.not.contain('hunter').and.not.contain(btoa(value).slice(0, 8));
  });
});
