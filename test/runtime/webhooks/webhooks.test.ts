import { expect } from 'chai';
import { ConfigMap, CustomResourceDefinition, defineKind, z } from '../../../src/index.js';
import { recordingLog } from '../../graph/support.js';
import { eventually, run, useCluster } from '../../support/index.js';
import { configMap } from '../support.js';
import { box, Box, BoxV2 } from './kinds.js';

describe('webhooks, behind a real API server', () => {
  const cluster = useCluster();
  let manager;
  const program = {
    name: 'boxes',
    kinds: [Box],
    flags: z.object({ team: z.string() }),
    setup(manager, { team }) {
      manager.informer(BoxV2);
      manager.webhook(Box, {
        operations: ['CREATE'],
        validate: ({ metadata }) => void (metadata.name === 'throws' && JSON.parse('')),
      });
      manager.webhook(ConfigMap, {
        operations: ['CREATE'],
        objectSelector: { matchLabels: { hooked: 'yes' } },
        default: async (map) => ({
          ...map,
          metadata: { ...map.metadata, finalizers: map.metadata.finalizers?.slice(1) },
          data: { ...map.data, team },
        }),
      });
    },
  };
  const options = () => ({ flags: { team: 'blue' }, log: recordingLog(), healthProbeBindAddress: '127.0.0.1:0' });
  before(async () => (manager = await cluster.plane.run(program, options())));
  after(() => cluster.plane.stopHelpers());
  const refusalOf = (request) =>
    request.then(
      () => 'allowed',
      ({ code, message }) => `${code} ${message}`,
    );

  it('default an object in either version, and serve it in both', async () => {
    await cluster.client.create(box('one', { inches: 1 }));
    await cluster.client.create(box('two', { size: { inches: 2 } }, BoxV2));
    const seen = async (kind) => (await cluster.client.list(kind)).map(({ metadata, spec }) => [metadata.labels, spec]);
    const labels = ['1', '2'].map((size) => ({ 'hooks.example/size': size }));
    expect(await seen(Box)).to.deep.equal([
      [labels[0], { inches: 1 }],
      [labels[1], { inches: 2 }],
    ]);
    expect(await seen(BoxV2)).to.deep.equal([
      [labels[0], { size: { inches: 1 } }],
      [labels[1], { size: { inches: 2 } }],
    ]);
  });

  it('refuse with the faults, a refinement, or what was thrown', async () => {
    const { metadata } = await cluster.client.create(box('grown', { inches: 5 }));
    expect(await refusalOf(cluster.client.patch(Box, metadata, { spec: { inches: 4 } }))).to.equal(
      '403 admission webhook "vbox.v1.hooks.example" denied the request: it cannot shrink',
    );
    expect(await refusalOf(cluster.client.create(box('a', { size: { inches: 100 } }, BoxV2)))).to.match(/: too large$/);
    expect(await refusalOf(cluster.client.create(box('a', { inches: 13 })))).to.match(/Invalid Box: spec: is unlucky$/);
    expect(await refusalOf(cluster.client.create(box('throws', { inches: 1 })))).to.match(/^403 .*end of JSON input/);
  });

  it('name the bad field when a hook trips over an object that the server has yet to check', async () => {
    expect(await refusalOf(cluster.client.create(box('a', { inches: 'x' })))).to.include('Invalid Box: spec.inches');
    expect(await refusalOf(cluster.client.create(box('a', {}, BoxV2)))).to.include('Invalid Box: spec.size');
  });

  it('warn, judge a deletion, and take a generated name', async () => {
    const large = { ...box('', { inches: 60 }), metadata: { generateName: 'large-', annotations: { keep: 'yes' } } };
    const stdin = JSON.stringify(large);
    const { stdout, stderr } = await run(cluster.plane.kubectlPath, ['create', '-f-', '-oname'], {
      env: cluster.plane.env,
      stdin,
    });
    expect(stderr).to.equal('Warning: That is large.\n');
    expect(await cluster.kubectl(['delete', stdout.trim()]).catch(String)).to.include('kept from admin');
  });

  it("hook someone else's kind, but not in the program's own namespace or kube-system", async () => {
    const teamIn = async (namespace, labels) =>
      (await cluster.client.create(configMap(namespace, 'a', {}, labels), { dryRun: true })).data?.team;
    expect([await teamIn('default', { hooked: 'yes' }), await teamIn('default')]).to.deep.equal(['blue', undefined]);
    for (const namespace of ['boxes', 'kube-system'])
      expect(await teamIn(namespace, { hooked: 'yes' })).to.equal(undefined);
  });

  it('change a list', async () => {
    const map = configMap('default', 'a', {}, { hooked: 'yes' });
    map.metadata.finalizers = ['a.example/1', 'a.example/2'];
    expect((await cluster.client.create(map, { dryRun: true })).metadata.finalizers).to.deep.equal(['a.example/2']);
  });

  it("count under controller-runtime's names", async () => {
    await cluster.client.create(box('counted', { inches: 1 }), { dryRun: true });
    expect(await manager.registry.metrics())
      .to.match(
        /^controller_runtime_webhook_requests_total\{webhook="\/mutate-hooks-example-v1-box",code="200"\} \d+$/m,
      )
      .and.match(/^controller_runtime_webhook_latency_seconds_count\{webhook="\/validate-hooks-example-v1-box"\}/m);
  });

  it('are served, and the process ready, on a standby whose caches cannot sync', async () => {
    await cluster.client.create(box('stored', { inches: 7 }));
    const lease = { holderIdentity: 'other', leaseDurationSeconds: 3600 };
    await cluster.client.create({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { namespace: 'boxes', name: 'boxes' },
      spec: lease,
    });
    await manager.stop();
    const Absent = defineKind({ group: 'absent.example', version: 'v1', kind: 'Thing', spec: z.object({}) });
    const setup = (each, flags) => [program.setup(each, flags), each.informer(Absent)];
    manager = await cluster.plane.run({ ...program, setup }, { ...options(), leaderElection: true });

    expect([manager.leading, (await fetch(`${manager.urls.probes}/readyz`)).status]).to.deep.equal([false, 200]);
    await eventually(() => expect(manager.informer(BoxV2).cache.get('default/stored').spec.size.inches).to.equal(7));
    expect(await refusalOf(cluster.client.create(box('a', { inches: 100 })))).to.match(/too large$/);
  });

  it('keep, with the rights, to the namespaces that the program watches, though printed manifests were there', async () => {
    await manager.stop();
    await cluster.client.patch(CustomResourceDefinition, Box.crd().metadata, {
      spec: {
        conversion: { webhook: { clientConfig: { url: null, service: { namespace: 'boxes', name: 'absent' } } } },
      },
    });
    await cluster.kubectl(['delete', 'clusterrolebinding', 'boxes']);
    manager = await cluster.plane.run(program, { ...options(), namespace: 'one,two' });
    const inNamespace = (namespace) => ({ ...box('a', { inches: 100 }), metadata: { namespace, name: 'a' } });
    expect(await refusalOf(cluster.client.create(inNamespace('two')))).to.match(/too large$/);
    expect(await refusalOf(cluster.client.create(inNamespace('default')))).to.equal('allowed');
    await eventually(async () => expect(await manager.client.list(BoxV2, { namespace: 'one,two' })).to.deep.equal([]));
    await eventually(async () => expect(await refusalOf(manager.client.list(BoxV2))).to.match(/^403/));
    expect(await cluster.plane.run(program, { flags: { taem: 'a' } }).catch(String)).to.include(
      'boxes has no flag taem',
    );
  });
});

describe('the versions of a kind', () => {
  const [id, spec] = [{ group: 'hooks.example', kind: 'Box' }, z.object({})];
  const version = (version, changes = {}) => defineKind({ ...id, version, spec, ...changes });
  const served = ({ spec }) => [
    spec.versions.map(({ name, storage }) => `${name} ${storage}`),
    spec.conversion?.strategy,
  ];

  it('are served only if they need no converter, or it has an address', () => {
    expect(served(Box.crd())).to.deep.equal([['v1 true'], undefined]);
    expect(served(Box.crd({ url: 'https://example.com' }))).to.deep.equal([['v1 true', 'v2 false'], 'Webhook']);
    const renamed = version('v1').withVersion(version('v1beta1'));
    expect(served(renamed.crd({ url: 'https://example.com' }))).to.deep.equal([
      ['v1 true', 'v1beta1 false'],
      undefined,
    ]);
  });

  it('convert by way of the stored one, and leave the given object alone', () => {
    const V3 = version('v3', { spec: z.object({ feet: z.number() }) });
    const fromStorage = (each) => Object.assign(each, { spec: { feet: each.spec.inches / 12 } });
    const given = box('a', { size: { inches: 24 } }, BoxV2);
    expect(Box.withVersion(V3, { fromStorage }).convert(given, V3)).to.deep.equal(box('a', { feet: 2 }, V3));
    expect(given).to.deep.equal(box('a', { size: { inches: 24 } }, BoxV2));
    expect(() => Box.convert(given, V3)).to.throw('Box.hooks.example has no version hooks.example/v3.');
  });

  it('are refused if they do not belong together', () => {
    expect(() => version('v1').withVersion(version('v1'))).to.throw('has the version v1 already');
    expect(() => version('v1').withVersion(version('v2', { scope: 'Cluster' }))).to.throw('needs the same scope');
    expect(() => version('v1').withVersion(BoxV2)).to.throw('give withVersion a fromStorage and a toStorage');
    expect(() => version('v0').withVersion(Box)).to.throw(
      'Add each version of Box.hooks.example to the one that is stored',
    );
  });
});
