import { expect } from 'chai';
import { constants, createSecureServer } from 'node:http2';
import { request } from 'node:https';
import { pipeline } from 'node:stream';
import { ConfigMap, ConnectionError } from '../../src/index.js';
import { VirtualTime } from '../../src/testing/index.js';
import { listenOnLoopback } from '../../src/testing/loopback.js';
import { useCertificate } from '../olm/catalog/support/certificate.js';
import { eventually, useCluster } from '../support/index.js';
import { useKubeconfigs } from './kubeconfigs.js';

describe('watches through a load balancer that speaks HTTP/2', () => {
  const cluster = useCluster();
  const { clientFor, save } = useKubeconfigs(cluster);
  const tls = useCertificate('balancer');
  let balancer, port, watches, forwards, time, client;

  function forward(incoming, response) {
    const query = new URL(incoming.url, 'https://balancer').searchParams;
    if (query.has('watch')) watches.push({ incoming, response, seconds: Number(query.get('timeoutSeconds')) });
    if (!forwards) return;
    const headers = { authorization: incoming.headers.authorization };
    const options = { ca: cluster.plane.certificateAuthority, headers, agent: false };
    const upstream = request(cluster.plane.url + incoming.url, options, (answer) =>
      pipeline(answer, response.writeHead(answer.statusCode), () => {}),
    );
    upstream.on('error', () => {}).end();
  }

  beforeEach(async () => {
    [watches, forwards, time] = [[], true, new VirtualTime()];
    port = await listenOnLoopback((balancer = createSecureServer({ ...tls, allowHTTP1: true }, forward)));
    const settings = { server: `https://127.0.0.1:${port}`, 'certificate-authority': await save('lb.crt', tls.cert) };
    client = await clientFor({ token: cluster.plane.token }, settings, { scheduler: time });
    await client.discover(ConfigMap);
  });
  afterEach(() => void balancer.close());

  /** Resolves once the watch has delivered an event, with the promise of its end. */
  async function watch() {
    const namespace = await cluster.namespace();
    const { resourceVersion } = await cluster.client.listAt(ConfigMap, { namespace }, () => {});
    await cluster.client.create({ apiVersion: 'v1', kind: 'ConfigMap', metadata: { namespace, name: 'a' } });
    let heard = false;
    const ended = client.watch(ConfigMap, { namespace, resourceVersion }, () => (heard = true)).catch((error) => error);
    await eventually(() => heard);
    return { ended, ...watches.at(-1) };
  }

  it('last 5 to 10 minutes, and name the host as a URL does', async () => {
    const { incoming, seconds } = await watch();
    expect([incoming.httpVersion, incoming.authority]).to.deep.equal(['2.0', `127.0.0.1:${port}`]);
    expect(seconds).to.be.within(300, 600);
  });

  it('are short for an hour after it has reset one', async () => {
    const { incoming, ended } = await watch();
    incoming.stream.close(constants.NGHTTP2_INTERNAL_ERROR);
    expect(await ended).to.be.instanceOf(ConnectionError);
    expect((await watch()).seconds).to.be.within(30, 45);
    await time.advance(60 * 60_000);
    expect((await watch()).seconds).to.be.within(300, 600);
  });

  it('end well, and move to a new connection, after it has asked for no more streams', async () => {
    const first = await watch();
    const { session } = first.incoming.stream;
    session.goaway();
    await eventually(async () => (await watch()).incoming.stream.session !== session);
    await time.advance(25_000);
    expect(await first.ended).to.equal(undefined);
  });

  it('give up within 30 s if it answers pings and not the request', async () => {
    forwards = false;
    const ended = client.watch(ConfigMap, { resourceVersion: '1' }, () => {}).catch((error) => error);
    await eventually(() => watches.length === 1);
    await time.advance(30_000);
    expect((await ended).message).to.include('no complete answer within 30000 ms');
  });
});
