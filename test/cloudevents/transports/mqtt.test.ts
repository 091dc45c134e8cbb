import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import mqtt from 'mqtt';
import { toMessage } from '../../../src/cloudevents/transports/mqtt-message.js';
import { Broker } from '../../../src/testing/broker.js';
import { useCertificate } from '../../olm/catalog/support/certificate.js';
import { eventually, mosquitto, root, temporaryFolder, usePrograms } from '../../support/index.js';
import { notes } from '../support/notes.js';
import { useClients } from '../support/pair.js';

describe('The MQTT transport', () => {
  usePrograms(mosquitto);
  const clients = useClients();
  const server = useCertificate('broker');
  const identities = { hub: useCertificate('hub'), east: useCertificate('east'), west: useCertificate('west') };
  let broker: Broker;
  let peers: mqtt.MqttClient[] = [];
  afterEach(async () => {
    await Promise.all(peers.map((peer) => peer.endAsync(true)));
    peers = [];
    await broker.stop();
  });

  const base64 = (text: string) => Buffer.from(text).toString('base64');
  const file = async (content: string) => {
    const path = join(await temporaryFolder(), 'file');
    await writeFile(path, content, { mode: 0o600 });
    return path;
  };
  const tlsSettings = async () => [`certfile ${await file(server.cert)}`, `keyfile ${await file(server.key)}`];
  const peer = async (options = {}, scheme = 'mqtt') => {
    peers.push(
      await mqtt.connectAsync(`${scheme}://127.0.0.1:${broker.port}`, {
        protocolVersion: 5,
        reconnectPeriod: 0,
        ...options,
      }),
    );
    return peers.at(-1)!;
  };
  const status = (clustername: string, seen: string) => ({
    id: '1',
    source: 'someone',
    type: `${notes.dataType}.status.update_request`,
    extensions: { clustername, resourceid: 'a', resourceversion: '1', sequenceid: '1' },
    data: JSON.stringify({ seen }),
  });
  const roundTrip = async (sourceConfig: object, agentConfig = sourceConfig) => {
    const [source, agent] = [await clients.source(sourceConfig), await clients.agent(agentConfig)];
    source.client.publish(source.store.put('east', 'a', 'héllo 世界'));
    await eventually(() => expect(source.store.find('east', 'a')!.seen).to.equal('héllo 世界'));
    return { source, agent };
  };

  it('waits for a broker that is down at the start, and outlives its restart', async () => {
    broker = await Broker.start();
    await broker.kill();
    const [source, agent] = [await clients.source(broker.config()), await clients.agent(broker.config())];
    source.client.publish(source.store.put('east', 'a', 'one'));
    await eventually(() =>
      expect(source.warnings.join()).to.contain('No connection to the broker').and.contain('ECONNREFUSED'),
    );
    await broker.restart();
    await eventually(() => agent.store.rows.has('a'));
    await broker.restart();
    source.client.publish(source.store.remove('east', 'a'));
    await eventually(() => expect([agent.store.rows.size, source.store.list('east')]).to.eql([0, []]));
  });

  it('turns TLS on with a CA alone, and trusts no other', async () => {
    broker = await Broker.start({ settings: ['allow_anonymous true', ...(await tlsSettings())] });
    await roundTrip(
      { ...broker.config(), caFile: await file(server.cert) },
      { ...broker.config(), caData: base64(server.cert) },
    );
    const wary = await clients.agent({ ...broker.config(), caData: base64(identities.hub.cert) }, 'west');
    await eventually(() => expect(wary.warnings.join()).to.contain('self-signed certificate'));
    expect(wary.client.connected).to.equal(false);
  });

  it('takes structured mode, and counts, logs and drops what is malformed, oversized or misaddressed', async () => {
    broker = await Broker.start();
    const { client, store, registry, warnings } = await clients.source(broker.config());
    store.put('east', 'a', 'one');
    await eventually(() => client.connected);
    const other = await peer();
    const publish = (cluster: string, { payload, properties }) =>
      other.publishAsync(`sources/hub/clusters/${cluster}/agentevents`, payload, { qos: 1, properties });
    await publish('east', { payload: 'hunter2', properties: {} });
    await publish('east', { ...toMessage(status('east', '')), payload: '{"seen": hunter2' });
    await publish('east', toMessage(status('east', 'x'.repeat(5_000_000))));
    await publish('west', toMessage(status('east', 'forged')));
    const { extensions, data, ...core } = status('east', 'structured');
    const structured = { specversion: '1.0', ...core, ...extensions, resourceversion: 1, data: JSON.parse(data) };
    await publish('east', {
      payload: JSON.stringify(structured),
      properties: { contentType: 'application/cloudevents+json; charset=utf-8' },
    });

    await eventually(() => expect(store.find('east', 'a')!.seen).to.equal('structured'));
    const { values } = await registry.getSingleMetric('cloudevents_dropped_total')!.get();
    expect(Object.fromEntries(values.map(({ labels, value }) => [labels.reason, value]))).to.eql({
      malformed: 2,
      oversized: 1,
      misaddressed: 1,
    });
    expect(warnings).to.have.length(4);
    expect(warnings.join()).not.to.contain('hunter2');
  });

  it("refuses an event over the broker's packet limit, and keeps the connection for the rest", async () => {
    broker = await Broker.start({ settings: ['allow_anonymous true', 'max_packet_size 10000'] });
    const { source, agent } = await roundTrip(broker.config());
    source.client.publish(source.store.put('east', 'big', 'x'.repeat(20_000)));
    source.client.publish(source.store.put('east', 'small', 'x'));
    await eventually(() => agent.store.rows.has('small') && source.warnings.length > 0);
    expect([...new Set(source.warnings.map((line) => line.replace(/takes \d+/, 'takes N')))]).to.eql([
      'Cannot send spec.create_request: for this broker, the event takes N bytes, and the limit is 10000',
    ]);
  });

  it("under the manual's ACLs, lets each cluster hear and speak for itself alone", async () => {
    const manual = await readFile(join(root, 'docs/fleet.md'), 'utf8');
    const block = (name: string) => new RegExp(`\`\`\`text\\n# ${name}\\n([^\`]+)`).exec(manual)![1]!;
    const acl = await file(block('acl'));
    const paths = {
      acl,
      'ca.crt': await file(
        Object.values(identities)
          .map(({ cert }) => cert)
          .join('\n'),
      ),
      'broker.crt': await file(server.cert),
      'broker.key': await file(server.key),
    };
    const settings = block('mosquitto.conf')
      .replace(/^listener.*\n/m, '')
      .replace(/\/etc\/mosquitto\/(\S+)/g, (_, name) => paths[name]);
    broker = await Broker.start({ settings: [settings] });
    const as = (name: keyof typeof identities) => ({
      ...broker.config(),
      caData: base64(server.cert),
      clientCertData: base64(identities[name].cert),
      clientKeyData: base64(identities[name].key),
    });

    const west = await peer({ ca: server.cert, ...identities.west, clientId: 'hub-client' }, 'mqtts');
    const overheard: string[] = [];
    west.on('message', (topic) => overheard.push(topic));
    await west.subscribeAsync('#');
    const { source } = await roundTrip(as('hub'), as('east'));
    const { payload, properties } = toMessage(status('east', 'forged'));
    for (const topic of ['east/agentevents', 'east/sourceevents', 'west/sourceevents']) {
      const refusal = await west
        .publishAsync(`sources/hub/clusters/${topic}`, payload, { qos: 1, properties })
        .catch((error) => error);
      expect(refusal.message, topic).to.contain('Not authorized');
    }
    source.client.publish(source.store.put('west', 'b', 'yours'));
    await eventually(() => overheard.length > 0);
    expect([...new Set(overheard)]).to.eql(['sources/hub/clusters/west/sourceevents']);
    expect(await peer({ ca: server.cert }, 'mqtts').catch((error) => error)).to.be.an('error');
  });
});
