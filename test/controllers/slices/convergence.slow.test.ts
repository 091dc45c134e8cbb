import { expect } from 'chai';
import { configMap, deployment, eno, object, widget, widgetCrd } from '../../slices/objects.js';
import { eventually, useCluster } from '../../support/index.js';
import { useSlices } from './harness.js';

const alwaysReady = eno({ readiness: 'true' });
function web(spec = {}, container = {}) {
  const manifest = deployment('web', container, alwaysReady);
  return { ...manifest, spec: { ...manifest.spec, ...spec } };
}

describe('Whatever is live', () => {
  const cluster = useCluster('weir');
  const t = useSlices(cluster);
  const put = async (...objects) => (await t.put('app', objects), t.ready('app'));
  const kubectlApply = (manifest, ...flags) =>
    cluster.kubectl(['-n', t.namespace, 'apply', ...flags, '-f', '-'], manifest);
  const containerOf = async () => (await t.get(web())).spec.template.spec.containers[0];

  describe('a valid manifest converges in place', () => {
    afterEach(() => expect(t.objectWrites().filter((write) => write.startsWith('DELETE'))).to.eql([]));

    it('from the default strategy to Recreate, in one rollout and with what others own', async () => {
      await put(web());
      const sidecar = { name: 'proxy', image: 'proxy:1' };
      await t.patch(web(), [{ op: 'add', path: '/spec/template/spec/containers/-', value: sidecar }]);
      await t.patch(web(), { spec: { replicas: 4 } }, { subresource: 'scale', fieldManager: 'autoscaler' });
      const images = new Set();
      t.relay.intercept(
        ({ isWrite, path, body }) => isWrite && path.endsWith('/web') && void images.add(/app:\d/.exec(body)?.[0]),
        () => {},
      );

      await put(web({ strategy: { type: 'Recreate' } }, { image: 'app:2' }));
      const { spec } = await t.get(web());
      expect(spec).to.deep.include({ strategy: { type: 'Recreate' }, replicas: 4 });
      expect(spec.template.spec.containers.map(({ image }) => image)).to.eql(['app:2', 'proxy:1']);
      expect([...images]).to.eql(['app:2']);

      await put(web());
      expect((await t.get(web())).spec.strategy.type).to.equal('RollingUpdate');
    });

    it("after named Service ports were edited by hand, and keeps another controller's port", async () => {
      const ports = [
        { name: 'http', port: 80 },
        { name: 'https', port: 443 },
      ];
      const service = object('v1', 'Service', 'web', { spec: { ports } });
      await put(service);
      await t.patch(service, [{ op: 'add', path: '/spec/ports/0', value: { name: 'mesh', port: 15000 } }]);
      const edits = [8080, 8443].map((value, at) => ({ op: 'replace', path: `/spec/ports/${at + 1}/port`, value }));
      await t.kubectl(['patch', 'service/web', '--type=json', '-p', JSON.stringify(edits)]);
      await eventually(async () =>
        expect((await t.get(service)).spec.ports.map(({ port }) => port)).to.have.members([80, 443, 15000]),
      );
      await t.ready('app');
    });

    it('when a variable or a probe was given another source by hand', async () => {
      const container = {
        env: [{ name: 'NODE', valueFrom: { fieldRef: { fieldPath: 'spec.nodeName' } } }],
        livenessProbe: { httpGet: { port: 80 } },
      };
      await put(web({}, container));
      const at = '/spec/template/spec/containers/0';
      await t.patch(web(), [
        {
          op: 'replace',
          path: `${at}/env`,
          value: [
            { name: 'NODE', value: 'x' },
            { name: 'THEIRS', value: 'y' },
          ],
        },
        { op: 'replace', path: `${at}/livenessProbe`, value: { exec: { command: ['true'] } } },
      ]);
      await eventually(async () => expect((await containerOf()).livenessProbe).to.include.keys('httpGet'));
      expect((await containerOf()).env.map(({ name, value }) => [name, value])).to.eql([
        ['NODE', undefined],
        ['THEIRS', 'y'],
      ]);
    });

    it('for a custom resource whose schema allows one of two fields', async () => {
      const crd = widgetCrd('oneof.test');
      const text = { type: 'string' };
      const rule = 'has(self.git) != has(self.oci)';
      const spec = {
        type: 'object',
        properties: { git: text, oci: text, note: text },
        'x-kubernetes-validations': [{ rule }],
      };
      crd.spec.versions[0].schema.openAPIV3Schema = { type: 'object', properties: { spec } };
      const wanted = widget('oneof.test', 'w', { git: 'a' });
      await put(crd, wanted);
      await t.patch(wanted, { spec: { git: null, oci: 'b', note: 'theirs' } });
      await eventually(async () => expect((await t.get(wanted)).spec).to.eql({ git: 'a', note: 'theirs' }));
    });

    it('for a CRD that gives up its conversion webhook, whose CA another controller injects', async () => {
      const crd = (conversion) => ({
        ...widgetCrd('convert.test'),
        spec: { ...widgetCrd('convert.test').spec, conversion },
      });
      const webhook = { conversionReviewVersions: ['v1'], clientConfig: { service: { namespace: 'a', name: 'b' } } };
      await put(crd({ strategy: 'Webhook', webhook }));
      const caBundle = btoa(cluster.plane.certificateAuthority);
      await t.patch(crd(), { spec: { conversion: { webhook: { clientConfig: { caBundle } } } } });
      await put(crd({ strategy: 'None' }));
      expect((await t.get(crd())).spec.conversion).to.eql({ strategy: 'None' });
    });

    it('and an invalid one changes nothing', async () => {
      await put(web());
      const { metadata } = await t.get(web());
      await t.put('app', [web({ strategy: { type: 'Recreate' }, replicas: -1 })]);
      expect(t.stateOf(await t.settled('app', 'Failed')).errors[0]).to.contain('spec.replicas');
      expect((await t.get(web())).metadata.resourceVersion).to.equal(metadata.resourceVersion);
    });
  });

  describe('what leaves a manifest leaves the object', () => {
    const earlier = {
      'kubectl apply': (manifest) => kubectlApply(manifest),
      'kubectl apply --server-side': (manifest) => kubectlApply(manifest, '--server-side'),
      'another applier': (manifest) => t.apply(manifest),
      'a create': (manifest) => t.create(manifest),
    };
    for (const [writer, write] of Object.entries(earlier)) {
      it(`after ${writer}`, async () => {
        const container = { env: [{ name: 'A', value: '1' }], livenessProbe: { httpGet: { port: 80 } } };
        await write(configMap('a', { a: '1', b: '2', theirs: '3' }));
        await write(web({}, container));
        await put(configMap('a', { a: '1', b: '2' }), web({}, container));
        await t.restart();
        await put(configMap('a', { a: '1' }), web());
        expect((await t.get(configMap('a'))).data).to.eql({ a: '1', theirs: '3' });
        expect(await containerOf()).not.to.have.any.keys('env', 'livenessProbe');
      });
    }

    it('but not a field that another controller has applied since', async () => {
      await put(configMap('a', { a: '1', b: '2' }));
      await t.apply(configMap('a', { b: '2' }));
      await put(configMap('a', { a: '2', b: '2' }));
      await put(configMap('a', { a: '2' }));
      expect((await t.get(configMap('a'))).data).to.eql({ a: '2', b: '2' });
    });
  });

  it('leaves the rules of an aggregated ClusterRole to their controller', async () => {
    const aggregationRule = { clusterRoleSelectors: [{ matchLabels: { a: 'b' } }] };
    const role = (labels) =>
      object('rbac.authorization.k8s.io/v1', 'ClusterRole', t.namespace, {
        aggregationRule,
        rules: [],
        metadata: { labels },
      });
    const rules = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
    await put(role({ version: '1' }));
    await t.patch(role(), { rules });
    await put(role({ version: '2' }));
    expect((await t.get(role())).rules).to.eql(rules);
  });

  describe('replicas', () => {
    const replicas = async () => (await t.get(web())).spec.replicas;
    const autoscale = (count) =>
      t.patch(web(), { spec: { replicas: count } }, { subresource: 'scale', fieldManager: 'kube-controller-manager' });

    for (const annotations of [{}, eno({ replace: 'true' }), { 'weir.dev/force': 'false' }]) {
      it(`stay as they are when they leave the manifest, with ${JSON.stringify(annotations)}`, async () => {
        for (const manifest of [web({ replicas: 5 }), web({}, { image: 'app:2' })]) {
          await t.put('app', [manifest], { annotations });
          await t.ready('app');
        }
        expect([await replicas(), (await containerOf()).image]).to.eql([5, 'app:2']);
      });
    }

    it('are not claimed over and over when the object has gone and the cache is behind', async () => {
      await put(web({ replicas: 3 }));
      const thaw = await t.freezeWatches('deployments');
      await t.remove(web());
      t.forgetRequests();
      await put(web());
      thaw();
      expect(t.objectWrites()).to.eql(['PATCH deployments/web', 'PATCH deployments/web']);
    });

    it('that an autoscaler keeps changing are reported, and left to it', async () => {
      await put(web({ replicas: 1 }));
      await autoscale(3);
      await eventually(async () => expect(await replicas()).to.equal(1));
      await t.quiet();
      t.skip(15_000);
      await autoscale(3);
      const [error] = t.stateOf(await t.settled('app', 'Failed')).errors;
      expect(error).to.match(/"kube-controller-manager" keeps changing .spec.replicas.*take replicas out/);
      t.skip(300_000);
      await t.quiet();
      expect(await replicas()).to.equal(3);

      await put(web());
      expect(await replicas()).to.equal(3);
    });
  });
});
