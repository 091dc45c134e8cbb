import { expect } from 'chai';
import {
  ApiError,
  Client,
  ConfigMap,
  CustomResourceDefinition,
  defineKind,
  kind,
  Namespace,
  z,
} from '../../src/index.js';
import { VirtualTime } from '../../src/testing/index.js';
import { configMap } from '../runtime/support.js';
import { eventually, useCluster } from '../support/index.js';

const failure = (call) =>
  call.then(
    () => expect.fail('It succeeded.'),
    (error) => error,
  );
const onMaps = ({ path }) => path.includes('/configmaps');

describe('Client', () => {
  const cluster = useCluster();
  let namespace, relay, client, time;
  beforeEach(async () => {
    [namespace, relay] = await Promise.all([cluster.namespace(), cluster.plane.relay()]);
    time = new VirtualTime();
    client = new Client({ kubeconfig: relay.kubeconfig, scheduler: time });
  });
  afterEach(() => client.close());

  it('sends many requests over one connection', async () => {
    for (let n = 0; n < 51; n++) await client.get(ConfigMap, { namespace, name: 'absent' });
    expect([relay.requests.length, relay.connections]).to.deep.equal([52, 1]);
  });

  for (const verb of ['create', 'apply']) {
    it(`drops no field on ${verb}: a NetworkPolicy's from, a LimitRange's default, a CRD's keywords`, async () => {
      const metadata = { namespace, name: 'kept' };
      const ingress = [{ from: [{ podSelector: { matchLabels: { app: 'web' } } }] }];
      const policy = await client[verb]({
        apiVersion: 'networking.k8s.io/v1',
        kind: 'NetworkPolicy',
        metadata,
        spec: { podSelector: {}, ingress },
      });
      expect(policy.spec.ingress).to.deep.equal(ingress);
      const range = await client[verb]({
        apiVersion: 'v1',
        kind: 'LimitRange',
        metadata,
        spec: { limits: [{ type: 'Container', default: { cpu: '1' } }] },
      });
      expect(range.spec.limits[0].default).to.deep.equal({ cpu: '1' });
      const spec = z.object({
        mode: z.enum(['a', 'b']).default('a'),
        port: z.union([z.int(), z.string()]),
        rest: z.looseObject({}),
      });
      const crd = defineKind({ group: `${verb}.example`, version: 'v1', kind: 'Thing', spec }).crd();
      expect(
        (await client[verb](crd)).spec.versions[0].schema.openAPIV3Schema.properties.spec.properties,
      ).to.deep.equal({
        mode: { type: 'string', enum: ['a', 'b'], default: 'a' },
        port: { 'x-kubernetes-int-or-string': true },
        rest: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
      });
    });

    it(`keeps every character on ${verb}`, async () => {
      const text = `${String.fromCharCode(...Array(256).keys())} \u2028 \u2029 \ufeff\ufffe\uffff 🌊`;
      expect((await client[verb](configMap(namespace, 'a', { text }))).data).to.deep.equal({ text });
    });

    it(`lets the server refuse an unknown field on ${verb}`, async () => {
      expect((await failure(client[verb]({ ...configMap(namespace, 'a'), dtaa: {} }))).message).to.include('dtaa');
    });

    it(`lets the server refuse an unknown field of a custom resource on ${verb}`, async () => {
      const spec = z.object({ size: z.number().optional() });
      const Part = defineKind({ group: `${verb}.example`, version: 'v1', kind: 'Part', spec });
      await client.create(Part.crd());
      await eventually(() => cluster.client.list(Part, { namespace }));
      const part = { apiVersion: Part.apiVersion, kind: 'Part', metadata: { namespace, name: 'a' }, spec: {} };
      const misspelt = [
        { ...part, spec: { szie: 1 } },
        { ...part, metadata: { ...part.metadata, szie: 1 } },
      ];
      for (const each of misspelt) expect((await failure(client[verb](each))).message).to.include('szie');
    });
  }

  it('repeats a request after Retry-After, up to ten times, and parses the refusal', async () => {
    relay.intercept(onMaps, { code: 429, reason: 'TooManyRequests', retryAfter: 3 }, { times: 1 });
    await client.discover(ConfigMap);
    const codes = [];
    client.requests.subscribe(({ code }) => codes.push(code));
    const created = client.create(configMap(namespace, 'a'));
    await eventually(() => codes.length === 1);
    await time.advance(2999);
    expect(relay.writes).to.have.length(1);
    await time.advance(1);
    expect([(await created).metadata.name, codes]).to.deep.equal(['a', [429, 201]]);

    relay.requests.length = 0;
    relay.intercept(onMaps, { code: 429, reason: 'TooManyRequests', retryAfter: 0 });
    expect(await failure(client.list(ConfigMap)))
      .to.be.instanceOf(ApiError)
      .and.include({ code: 429, reason: 'TooManyRequests' });
    expect(relay.requests).to.have.length(11);
  });

  it('stops waiting for Retry-After when it is closed, though the request has a signal of its own', async () => {
    relay.intercept(onMaps, { code: 429, retryAfter: 30 });
    await client.discover(ConfigMap);
    const codes = [];
    client.requests.subscribe(({ code }) => codes.push(code));
    const listed = failure(client.list(ConfigMap, { signal: new AbortController().signal }));
    await eventually(() => codes.length === 1);
    await client.close();
    expect([(await listed).code, codes]).to.deep.equal([429, [429]]);
  });

  it('repeats a read after a broken connection, and never a write', async () => {
    relay.intercept(onMaps, 'reset', { times: 1 });
    expect(await client.list(ConfigMap, { namespace })).to.deep.equal([]);
    relay.intercept(onMaps, 'reset', { times: 1 });
    expect((await failure(client.create(configMap(namespace, 'a')))).name).to.equal('ConnectionError');
    expect(relay.writes).to.have.length(1);
  });

  it('gives up on a server that never answers, and when its signal aborts', async () => {
    relay.intercept(onMaps, 'silence');
    const stop = new AbortController();
    const [late, aborted] = [failure(client.list(ConfigMap)), failure(client.list(ConfigMap, { signal: stop.signal }))];
    await eventually(() => relay.requests.filter(onMaps).length === 2);
    stop.abort(new Error('enough'));
    expect((await aborted).message).to.equal('enough');
    await time.advance(30_000);
    expect((await late).message).to.match(/^GET https:.*\/api\/v1\/configmaps: no complete answer within 30000 ms$/);
  });

  it('learns of a CRD that is added, and of one that is removed', async () => {
    const Sprocket = defineKind({ group: 'passing.example', version: 'v1', kind: 'Sprocket', spec: z.object({}) });
    const where = { namespace, name: 'a' };
    expect((await failure(client.get(Sprocket, where))).name).to.equal('KindNotServedError');
    await cluster.plane.installCrds([Sprocket]);
    expect(await client.get(Sprocket, where)).to.equal(undefined);
    await client.delete(CustomResourceDefinition, Sprocket.crd().metadata);
    await eventually(async () => (await failure(client.get(Sprocket, where))).name === 'KindNotServedError');
  });

  it('keeps a name from addressing anything else', async () => {
    for (const name of ['../secrets/x', 'a/status', '..', '', 'a%2Fb']) {
      expect((await failure(client.get(ConfigMap, { namespace, name }))).message).to.equal(
        `"${name}" is not a valid name.`,
      );
    }
    expect((await failure(client.get(ConfigMap, { name: 'a' }))).message).to.equal('ConfigMap "a" needs a namespace.');
    expect((await failure(client.list(kind({ group: '..', version: 'v1', kind: 'X' })))).message).to.include(
      'not a valid API group',
    );
    await client.get(ConfigMap, { namespace, name: 'a?watch=1#' });
    expect(relay.requests.at(-1)).to.include({
      isWatch: false,
      path: `/api/v1/namespaces/${namespace}/configmaps/a%3Fwatch%3D1%23`,
    });
  });

  it('creates an object with a generated name', async () => {
    const { metadata } = await client.create({ ...configMap(), metadata: { namespace, generateName: 'made-' } });
    expect(metadata.name).to.match(/^made-\w{5}$/);
  });

  it('deletes only what its preconditions name, and takes absence as success', async () => {
    const { metadata } = await client.create(configMap(namespace, 'a'));
    expect((await failure(client.delete(ConfigMap, metadata, { uid: 'another' }))).code).to.equal(409);
    await client.delete(ConfigMap, metadata, { uid: metadata.uid, resourceVersion: metadata.resourceVersion });
    expect([await client.get(ConfigMap, metadata), await client.delete(ConfigMap, metadata)]).to.deep.equal([
      undefined,
      undefined,
    ]);
  });

  it('changes nothing in a dry run, and can apply an object that it has read', async () => {
    const object = await client.create(configMap(namespace, 'a', { n: '1' }));
    await client.delete(ConfigMap, object.metadata, { dryRun: true });
    await client.apply({ ...object, data: { n: '2' } }, { dryRun: true });
    expect(await client.get(ConfigMap, object.metadata)).to.deep.equal(object);
  });

  it('applies under an owner, in its namespace and nowhere else', async () => {
    const owner = await client.create(configMap(namespace, 'owner'));
    const { metadata } = await client.apply(configMap(undefined, 'child'), { owner });
    expect(metadata.namespace).to.equal(namespace);
    expect(metadata.ownerReferences).to.deep.equal([
      { apiVersion: 'v1', kind: 'ConfigMap', name: 'owner', uid: owner.metadata.uid, controller: true },
    ]);
    expect(metadata.managedFields[0]).to.include({ manager: 'weir', operation: 'Apply' });
    expect((await failure(client.apply(configMap('default', 'child'), { owner }))).message).to.include(
      `outside ${namespace}`,
    );
  });

  it('impersonates, and asks its guard before each write', async () => {
    expect((await failure(client.as('nobody').list(Namespace))).message).to.include('User "nobody" cannot list');
    const guarded = client.guarded(() => expect.fail('not now'));
    expect(await guarded.list(ConfigMap, { namespace })).to.deep.equal([]);
    expect((await failure(guarded.as('someone').create(configMap(namespace, 'a')))).message).to.equal('not now');
    expect(relay.writes).to.deep.equal([]);
  });
});
