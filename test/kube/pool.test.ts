import { expect } from 'chai';
import { once } from 'node:events';
import { createServer } from 'node:http';
import { connect, createServer as createTcpServer } from 'node:net';
import { pipeline } from 'node:stream';
import { ConfigMap } from '../../src/index.js';
import { useCluster } from '../support/index.js';
import { failure, useKubeconfigs, whoAmI } from './kubeconfigs.js';

describe('connections through a proxy', () => {
  const cluster = useCluster();
  const { clientFor } = useKubeconfigs(cluster);
  const environment = process.env;
  let server, asked;
  beforeEach(() => (asked = []));
  afterEach(() => {
    process.env = environment;
    server.close();
  });

  const listen = async (made) => {
    await once((server = made).listen(0, '127.0.0.1'), 'listening');
    return `127.0.0.1:${server.address().port}`;
  };
  // Whatever is asked for, a tunnel leads to the control plane.
  const relay = (socket) => pipeline(socket, connect(cluster.plane.port, '127.0.0.1'), socket, () => {});
  const httpProxy = (status = 200) =>
    listen(
      createServer().on('connect', ({ url, headers }, socket) => {
        asked.push([url, headers['proxy-authorization']].filter(Boolean).join(' '));
        socket.write(`HTTP/1.1 ${status} Answer\r\n\r\n`);
        relay(socket);
      }),
    );
  const admin = (settings) => clientFor({ token: cluster.plane.token }, settings);

  it("goes through the kubeconfig's proxy with its login, and keeps the tunnel open", async () => {
    const client = await admin({ 'proxy-url': `http://me:p%40ss@${await httpProxy()}` });
    for (let n = 0; n < 3; n++) expect((await whoAmI(client)).username).to.equal('admin');
    expect(asked).to.eql([`127.0.0.1:${cluster.plane.port} Basic ${btoa('me:p@ss')}`]);
  });

  it('speaks plain HTTP to an HTTPS_PROXY with no scheme, and leaves loopback alone', async () => {
    process.env = { HTTPS_PROXY: await httpProxy() };
    await whoAmI(await admin({}));
    await whoAmI(await admin({ server: 'https://api.corp.test', 'tls-server-name': 'kubernetes' }));
    expect(asked).to.eql(['api.corp.test:443']);
  });

  it("checks the certificate against the server's address, and not the proxy's", async () => {
    const settings = { 'proxy-url': `http://${await httpProxy()}`, server: 'https://[::1]:6443' };
    expect(await failure(whoAmI(await admin(settings))))
      .to.include('does not match')
      .and.include('::1');
    await whoAmI(await admin({ ...settings, 'certificate-authority': null, 'insecure-skip-tls-verify': true }));
    expect(asked).to.eql(['[::1]:6443', '[::1]:6443']);
  });

  it("does not take the proxy's 404 for a missing object", async () => {
    const proxy = await httpProxy(404);
    const client = await admin({ 'proxy-url': `http://${proxy}` });
    const error = await client.get(ConfigMap, { namespace: 'default', name: 'a' }).catch((error) => error);
    expect(String(error))
      .to.match(/^ConnectionError/)
      .and.include(`the proxy ${proxy} answered 404`);
  });

  it('sends plain HTTP to HTTP_PROXY as it is', async () => {
    const proxy = createServer(({ url }, response) => (asked.push(url), response.end('{}')));
    process.env = { HTTP_PROXY: await listen(proxy) };
    const client = await admin({ server: 'http://api.corp.test:8001/prefix/' });
    for (const path of ['/a', '/b']) await client.request({ path });
    expect(asked).to.eql(['http://api.corp.test:8001/prefix/a', 'http://api.corp.test:8001/prefix/b']);
  });

  it('lets a SOCKS5 proxy look the name up', async () => {
    const socks = createTcpServer(async (socket) => {
      await once(socket, 'data');
      socket.write(Buffer.of(5, 0));
      const [request] = await once(socket, 'data');
      asked.push({ addressType: request[3], name: request.subarray(5, -2).toString() });
      socket.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
      relay(socket);
    });
    const client = await admin({
      'proxy-url': `socks5://${await listen(socks)}`,
      server: 'https://localhost',
      'tls-server-name': 'kubernetes',
    });
    for (let n = 0; n < 2; n++) expect((await whoAmI(client)).username).to.equal('admin');
    expect(asked).to.eql([{ addressType: 3, name: 'localhost' }]);
  });
});
