import { expect } from 'chai';
import { configMap, deployment, eno, object, secret } from '../../slices/objects.js';
import { eventually, useCluster } from '../../support/index.js';
import { useSlices } from './harness.js';

const recreate = { 'weir.dev/recreate': 'true' };

describe('Nothing old goes before its replacement stands', () => {
  const cluster = useCluster('weir');
  const t = useSlices(cluster);
  const uidOf = async (manifest) => (await t.get(manifest))?.metadata.uid;
  const errorOf = async (name) => t.stateOf(await t.settled(name, 'Failed')).errors[0];

  async function denyImage(image) {
    const admission = 'admissionregistration.k8s.io/v1';
    const resourceRules = [{ apiGroups: ['apps'], apiVersions: ['v1'], operations: ['*'], resources: ['deployments'] }];
    const expression = `object == null || object.spec.template.spec.containers.all(c, c.image != '${image}')`;
    const policy = { matchConstraints: { resourceRules }, validations: [{ expression, message: 'no such image' }] };
    const binding = { policyName: image, validationActions: ['Deny'] };
    await cluster.client.create(object(admission, 'ValidatingAdmissionPolicy', image, { spec: policy }));
    await cluster.client.create(object(admission, 'ValidatingAdmissionPolicyBinding', image, { spec: binding }));
    await refused(deployment('probe', { image }));
  }

  /** Admission hears of a policy or a quota a moment after it is stored. */
  const refused = (manifest) =>
    eventually(() =>
      cluster.client
        .create({ ...manifest, metadata: { ...manifest.metadata, namespace: t.namespace } }, { dryRun: true })
        .then(
          () => false,
          () => true,
        ),
    );

  it('keeps a renamed Deployment while the server refuses the new one, also across a restart', async () => {
    await t.put('app', [deployment('old')]);
    await t.settled('app', 'NotReady');
    await t.put('app', [deployment('new', { name: 'Not Valid' })]);
    await t.settled('app', 'Failed');
    await t.restart();
    t.skip(10_000);
    await t.quiet();
    expect(await uidOf(deployment('old'))).to.be.a('string');

    await t.put('app', [deployment('new')]);
    await t.settled('app', 'NotReady');
    expect(await uidOf(deployment('old'))).to.equal(undefined);
  });

  it('holds a tombstone back in the same way, unless it is in an earlier readiness group', async () => {
    await t.put('app', [configMap('old'), configMap('in-the-way')]);
    await t.ready('app');
    const tombstones = [configMap('old'), configMap('in-the-way', {}, eno({ 'readiness-group': '-200' }))];
    await t.put('app', [configMap('New')], { tombstones });
    await t.settled('app', 'Failed');
    expect(await t.names('ConfigMap')).to.eql(['old']);
    await t.put('app', [configMap('new')], { tombstones });
    await t.ready('app');
    expect(await t.names('ConfigMap')).to.eql(['new']);
  });

  it('keeps what has left while its replacement waits for a readiness group', async () => {
    await t.put('app', [configMap('old')]);
    await t.ready('app');
    const first = configMap('first', {}, eno({ readiness: "self.data.open == 'yes'" }));
    await t.put('app', [first, configMap('new', {}, eno({ 'readiness-group': '1' }))]);
    await t.settled('app', 'Progressing');
    t.skip(10_000);
    await t.quiet();
    expect(await t.names('ConfigMap')).to.eql(['first', 'old']);
  });

  it('does not delete an object to make it again if admission denies the new one', async () => {
    await denyImage('denied');
    await t.put('app', [deployment('web', {}, recreate, 'one')]);
    await t.settled('app', 'NotReady');
    const uid = await uidOf(deployment('web'));
    await t.put('app', [deployment('web', { image: 'denied' }, recreate, 'two')]);
    expect(await errorOf('app')).to.match(/has to be made again.*no such image/);
    expect(await uidOf(deployment('web'))).to.equal(uid);

    await t.put('app', [deployment('web', {}, recreate, 'two')]);
    await t.settled('app', 'NotReady');
    expect((await t.get(deployment('web'))).spec.selector.matchLabels).to.eql({ app: 'two' });
  });

  it('makes a Service again although the old one holds its node port', async () => {
    const service = (clusterIP) =>
      object(
        'v1',
        'Service',
        'web',
        { spec: { type: 'NodePort', clusterIP, ports: [{ port: 80, nodePort: 31234 }] } },
        recreate,
      );
    await t.put('app', [service('127.77.0.20')]);
    await t.ready('app');
    await t.put('app', [service('127.77.0.21')]);
    await t.ready('app');
    expect((await t.get(service())).spec.clusterIP).to.equal('127.77.0.21');
  });

  it('keeps a Service with a node port if the new one is invalid', async () => {
    const service = (loadBalancerClass, name) => {
      const spec = { type: 'LoadBalancer', loadBalancerClass, ports: [{ name, port: 80, nodePort: 30080 }] };
      return object('v1', 'Service', 'web', { spec }, recreate);
    };
    await t.put('app', [service('example.com/a', 'http')]);
    await t.ready('app');
    const uid = await uidOf(service());
    await t.put('app', [service('example.com/b', 'Not_Valid')]);
    expect(await errorOf('app')).to.include('Not_Valid');
    expect(await uidOf(service())).to.equal(uid);
  });

  it('keeps an object whose quota would have no room for the new one even without it', async () => {
    const frozen = (a) => object('v1', 'ConfigMap', 'frozen', { immutable: true, data: { a } }, recreate);
    await t.put('app', [frozen('1'), configMap('other')]);
    await t.ready('app');
    const hard = { 'count/configmaps': '1' };
    const quota = object('v1', 'ResourceQuota', 'quota', { spec: { hard } });
    await t.create(quota);
    await t.patch(quota, { status: { hard, used: { 'count/configmaps': '2' } } }, { subresource: 'status' });
    await refused(configMap('probe'));
    await t.put('app', [frozen('2'), configMap('other')]);
    expect(await errorOf('app')).to.match(/has to be made again.*quota/);
    expect((await t.get(frozen())).data).to.eql({ a: '1' });
  });

  it('makes an immutable Secret again, although its refusals are redacted', async () => {
    const frozen = (a) => secret('frozen', { immutable: true, stringData: { a } }, recreate);
    for (const value of ['1', '2']) {
      await t.put('app', [frozen(value)]);
      await t.ready('app');
    }
    expect((await t.get(frozen())).data).to.eql({ a: btoa('2') });
  });

  it('updates an object that a newer policy refuses, if it accepts the manifest', async () => {
    const old = deployment('web', { image: 'outdated' });
    await t.put('app', [{ ...old, spec: { ...old.spec, replicas: 3 } }]);
    await t.settled('app', 'NotReady');
    await denyImage('outdated');
    await t.put('app', [deployment('web', { image: 'current' })]);
    await t.settled('app', 'NotReady');
    const { replicas, template } = (await t.get(old)).spec;
    expect([replicas, template.spec.containers[0].image]).to.eql([3, 'current']);
  });
});
