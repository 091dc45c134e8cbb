import { expect } from 'chai';
import { Client, ConfigMap, ConnectionError } from '../../src/index.js';
import { VirtualTime } from '../../src/testing/index.js';
import { configMap, useManagers } from '../runtime/support.js';
import { eventually, useCluster } from '../support/index.js';
import { TcpRelay } from '../support/tcp-relay.js';

describe('watches over HTTP/2', () => {
  const cluster = useCluster();
  const managerFor = useManagers(cluster);
  let tcp, time, kubeconfig, client, namespace, resourceVersion, stop;

  beforeEach(async () => {
    [tcp, time, stop] = [await TcpRelay.start(cluster.plane.port), new VirtualTime(), new AbortController()];
    kubeconfig = cluster.plane.writeKubeconfig({ port: tcp.port });
    client = new Client({ kubeconfig, scheduler: time });
    namespace = await cluster.namespace();
    ({ resourceVersion } = await client.listAt(ConfigMap, { namespace }, () => {}));
    tcp.connections = 0;
  });
  afterEach(async () => {
    await client.close();
    tcp.close();
  });

  const put = (name) => cluster.client.apply(configMap(namespace, name));

  function watch({ on = client, ...options } = {}) {
    const names = [];
    const receive = ({ type, object }) => type === 'BOOKMARK' || names.push(object.metadata.name);
    const call = { namespace, resourceVersion, signal: stop.signal, ...options };
    const watching = { names, outcome: undefined };
    on.watch(ConfigMap, call, receive).then(
      () => (watching.outcome = 'ended'),
      (error) => (watching.outcome = error),
    );
    return watching;
  }

  async function hear(name, ...watches) {
    await put(name);
    await eventually(() => watches.every(({ names }) => names.includes(name)));
  }

  it('share one connection, which is closed with the last of them', async () => {
    const others = tcp.open;
    await hear('a', watch(), watch(), watch());
    expect(tcp.connections).to.equal(1);
    stop.abort();
    await eventually(() => tcp.open === others);
  });

  it('get a second connection past the 100 streams that the server allows on one', async () => {
    const watches = Array.from({ length: 120 }, () => watch());
    await hear('a', ...watches);
    expect(tcp.connections).to.equal(2);
  });

  it('last for minutes with no request, while the server answers pings', async () => {
    const watching = watch();
    await hear('first', watching);
    for (let ping = 0; ping < 11; ping++) {
      await time.advance(25_000);
      // The server answers the ping before it reads this request, so the answer is in once the request has ended.
      const probe = watch({ resourceVersion: 'invalid' });
      await eventually(() => probe.outcome !== undefined);
    }
    expect([watching.outcome, tcp.connections]).to.deep.equal([undefined, 1]);
  });

  it('end well when the server ends them, and badly when the connection is cut', async () => {
    const [short, long] = [watch({ timeoutSeconds: 1 }), watch()];
    await eventually(() => expect([short.outcome, long.outcome]).to.deep.equal(['ended', undefined]));
    tcp.reset();
    await eventually(() => expect(long.outcome).to.be.instanceOf(ConnectionError));
  });

  it('end badly when the server dies, so that the informer checks its version', async () => {
    const watching = watch();
    await hear('a', watching);
    await cluster.plane.restartApiServer(() =>
      eventually(() => expect(watching.outcome).to.be.instanceOf(ConnectionError)),
    );
  });

  it('carry the user to impersonate, and report a refusal', async () => {
    const refused = watch({ on: client.as('nobody') });
    await eventually(() => expect(refused.outcome).to.include({ code: 403 }));
    expect(refused.outcome.message).to.include('User "nobody"');
  });

  it('end when the client is closed', async () => {
    const watching = watch();
    await hear('a', watching);
    await client.close();
    await eventually(() => expect(watching.outcome).to.be.instanceOf(ConnectionError));
  });

  it('say that no answer came when a new connection is silent from the start', async () => {
    tcp.silence({ alsoNew: true });
    const watching = watch();
    await eventually(() => tcp.connections === 1);
    await time.advance(30_000);
    expect(watching.outcome.message).to.include('no complete answer within 30000 ms');
  });

  it('let an informer replace a silent connection within 52 s, and say how old its cache may be', async () => {
    const manager = managerFor({ kubeconfig, scheduler: time, watchBackoff: undefined });
    const informer = manager.informer(ConfigMap, { namespace });
    await manager.start();
    await put('before');
    await eventually(() => informer.cache.size === 1);
    await time.advance(25_000);
    await put('pinged');
    await eventually(() => informer.cache.size === 2);
    tcp.silence();
    await put('after');

    await time.advance(50_000);
    expect(informer.cache.problem).to.include('no answer to a ping');
    expect(informer.unconfirmedFor()).to.equal(55_000);
    await time.advance(1600);
    await eventually(() => expect(informer.cache.get(`${namespace}/after`)).to.exist);
  });
});
