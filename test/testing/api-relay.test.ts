import { expect } from 'chai';
import { Client } from '../../src/kube/client.js';
import { ConfigMap } from '../../src/types/builtin.js';
import { eventually, useCluster } from '../support/index.js';

describe('ApiRelay', () => {
  const cluster = useCluster();
  let relay, client, namespace;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    relay = await cluster.plane.relay();
    client = new Client({ kubeconfig: relay.kubeconfig });
  });

  afterEach(() => Promise.all([client.close(), relay.close()]));

  const create = (name, options?) =>
    client.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name } }, options);
  const stored = async () => (await cluster.client.list(ConfigMap, { namespace })).map(({ metadata }) => metadata.name);
  const failure = (promise) =>
    promise.then(
      () => expect.fail('It succeeded'),
      (error) => error,
    );
  const isWrite = (request) => request.isWrite;

  it('records each request with its body and its answer', async () => {
    await create('a');
    expect(relay.writes).to.have.length(1);
    expect(relay.writes[0]).to.include({
      method: 'POST',
      path: `/api/v1/namespaces/${namespace}/configmaps`,
      status: 201,
    });
    expect(JSON.parse(relay.writes[0].body).metadata.name).to.equal('a');
  });

  it('answers the given number of requests itself', async () => {
    relay.intercept(isWrite, { code: 429, retryAfter: 0 }, { times: 2 });
    await create('a');
    expect(relay.writes.map(({ status }) => status)).to.deep.equal([429, 429, 201]);
  });

  it('keeps silenced and reset requests from the server until their rule ends', async () => {
    const end = relay.intercept(isWrite, 'silence');
    expect((await failure(create('silenced', { timeout: 200 }))).message).to.include('no complete answer');
    end();
    relay.intercept(isWrite, 'reset', { times: 1 });
    expect((await failure(create('reset'))).name).to.equal('ConnectionError');
    await create('passed');
    expect(await stored()).to.deep.equal(['passed']);
  });

  it('runs a hook before it forwards a request', async () => {
    const rival = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name: 'a' } };
    relay.intercept(isWrite, () => cluster.client.create(rival));
    expect((await failure(create('a'))).code).to.equal(409);
  });

  it('ends a watch with an ERROR event', async () => {
    const seen = [];
    const { resourceVersion } = (await create('a')).metadata;
    const ended = failure(
      client.watch(ConfigMap, { namespace, resourceVersion, timeoutSeconds: 300 }, ({ object }) =>
        seen.push(object.metadata.name),
      ),
    );
    await create('b');
    await eventually(() => expect(seen).to.deep.equal(['b']));
    relay.endWatches(undefined, { code: 410, reason: 'Expired' });
    expect((await ended).code).to.equal(410);
    expect(relay.watches).to.deep.equal([]);
  });

  it('stores the last allowed write, withholds its answer, and passes nothing after it', async () => {
    const cut = relay.cutAfterWrites(2);
    await create('a');
    expect((await failure(create('b'))).name).to.equal('ConnectionError');
    await cut;
    await failure(create('c'));
    await failure(client.list(ConfigMap, { namespace }));
    expect(await stored()).to.deep.equal(['a', 'b']);

    relay.restore();
    await create('d');
  });
});
