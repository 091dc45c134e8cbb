import { expect } from 'chai';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { connect } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { useCertificate } from '../../olm/catalog/support/certificate.js';
import { eventually, temporaryFolder } from '../../support/index.js';
import { startGrpcRelay } from '../support/grpc-relay.js';
import { notes } from '../support/notes.js';
import { useClients } from '../support/pair.js';

describe('The gRPC transport', () => {
  const clients = useClients();
  const tls = useCertificate('localhost');
  const brokerTls = useCertificate('broker.test');
  let relay: Awaited<ReturnType<typeof startGrpcRelay>>;
  afterEach(() => relay.stop());

  it('carries specs, statuses and deletes, with typed attributes', async () => {
    relay = await startGrpcRelay();
    const [source, agent] = [await clients.source({ url: relay.url }), await clients.agent({ url: relay.url })];
    source.client.publish(source.store.put('east', 'a', 'héllo', 0));
    await eventually(() => expect(source.store.find('east', 'a')!.seen).to.equal('héllo'));
    source.client.publish(source.store.remove('east', 'a'));
    await eventually(() => expect([agent.store.rows.size, source.store.list('east')]).to.eql([0, []]));

    const { dataType } = notes;
    expect([...relay.streams].map(({ request }) => request)).to.have.deep.members([
      { source: 'hub', dataType },
      { clusterName: 'east', dataType },
    ]);
    const { attributes, binaryData } = relay.published.find(({ type }) => type!.endsWith('delete_request'))!;
    expect(attributes).to.deep.include({ 'ce-resourceversion': { integer: 0 }, 'ce-originalsource': { string: '' } });
    expect([attributes!['ce-deletiontimestamp']!.timestamp!.seconds! > 1e9, binaryData]).to.eql([true, undefined]);
  });

  it('does not wait for headers that an idle server never sends, and asks again once they come', async () => {
    relay = await startGrpcRelay(undefined, { headers: false });
    const { client, warnings } = await clients.agent({ url: relay.url });
    let reconnects = 0;
    client.reconnects.subscribe(() => reconnects++);
    await eventually(() => relay.published.length === 1, { timeout: 20_000 });
    const [stream] = relay.streams;
    stream!.write({ id: '1', specVersion: '1.0', type: 'io.open-cluster-management.cloudevents.heartbeat' });
    await eventually(() => relay.published.length === 2);
    expect(relay.published.map(({ type }) => type)).to.eql(Array(2).fill(`${notes.dataType}.spec.resync_request`));
    expect([warnings, reconnects]).to.eql([[], 0]);
  });

  it('turns TLS on with a CA, and sends its token with every call', async () => {
    relay = await startGrpcRelay(tls);
    const url = relay.url.replace('127.0.0.1', 'localhost');
    await clients.agent({ url, caData: Buffer.from(tls.cert).toString('base64'), token: 'secret' });
    await eventually(() => relay.published.length > 0);
    expect([...relay.tokens]).to.eql(['Bearer secret']);
  });

  it('reads the token from its file when the config leaves `token` empty', async () => {
    relay = await startGrpcRelay(tls);
    const [url, tokenFile] = [relay.url.replace('127.0.0.1', 'localhost'), join(temporaryFolder(), 'token')];
    writeFileSync(tokenFile, 'filed');
    await clients.agent({ url, caData: Buffer.from(tls.cert).toString('base64'), token: '', tokenFile });
    await eventually(() => relay.published.length > 0);
    expect([...relay.tokens]).to.eql(['Bearer filed']);
  });

  it('goes through HTTPS_PROXY with its login, to a name that only the proxy can look up', async () => {
    relay = await startGrpcRelay(brokerTls);
    const asked = new Set();
    const proxy = createServer().on('connect', ({ url, headers }, socket) => {
      asked.add(`${url} ${headers['proxy-authorization']}`);
      socket.write('HTTP/1.1 200 OK\r\n\r\n');
      pipeline(socket, connect(Number(relay.url.split(':')[1]), '127.0.0.1'), socket, () => {});
    });
    await once(proxy.listen(0, '127.0.0.1'), 'listening');
    const environment = process.env;
    process.env = { HTTPS_PROXY: `me:p%40ss@127.0.0.1:${proxy.address().port}` };
    try {
      await clients.agent({ url: 'broker.test:8090', caData: Buffer.from(brokerTls.cert).toString('base64') });
      await eventually(() => relay.published.length > 0);
    } finally {
      process.env = environment;
      proxy.close();
    }
    expect([...asked]).to.eql([`broker.test:8090 Basic ${btoa('me:p@ss')}`]);
  });

  it('subscribes and resyncs again when the stream ends, and takes heartbeats and bad events in its stride', async () => {
    relay = await startGrpcRelay();
    const { warnings } = await clients.agent({ url: relay.url });
    await eventually(() => relay.published.length === 1);
    const [stream] = relay.streams;
    stream!.write({ id: '1', specVersion: '1.0', type: 'io.open-cluster-management.cloudevents.heartbeat' });
    stream!.write({ id: '2' });
    relay.streams.delete(stream!.end());
    await eventually(() => relay.published.length === 2);
    expect(warnings).to.eql([
      'Dropped an event: it is not a CloudEvent of version 1.0',
      `No connection to the broker: ${relay.url} ended the stream`,
    ]);
  });

  it('gives up on a server without heartbeats, if told to expect them', async () => {
    relay = await startGrpcRelay();
    const { warnings } = await clients.agent({ url: relay.url, serverHealthinessTimeout: '300ms' });
    await eventually(() => expect(warnings.join()).to.contain('went silent'));
  });
});
