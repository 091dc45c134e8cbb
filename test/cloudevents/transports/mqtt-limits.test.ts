import { expect } from 'chai';
import { generate } from 'mqtt-packet';
import { firstValueFrom, shareReplay } from 'rxjs';
import { createTransport } from '../../../src/cloudevents/index.js';
import { parseConfig, type MqttConfig } from '../../../src/cloudevents/transports/config.js';
import { mqttTransport } from '../../../src/cloudevents/transports/mqtt.js';
import { Broker } from '../../../src/testing/broker.js';
import { VirtualTime } from '../../../src/testing/index.js';
import { eventually, mosquitto, usePrograms } from '../../support/index.js';
import { notes } from '../support/notes.js';
import { useClients } from '../support/pair.js';
import { startStrictBroker } from '../support/strict-broker.js';

const names = (count: number, prefix = 'c') => Array.from({ length: count }, (_, index) => `${prefix}${index}`);

function useFleet() {
  const clients = useClients();
  const fleet = async (config: object, size: number) => {
    const clusters = names(size);
    const agents = await Promise.all(clusters.map((cluster) => clients.agent(config, cluster)));
    const source = await clients.source(config);
    await eventually(() => [source, ...agents].every(({ client }) => client.connected));
    const put = (text: string, ids = ['a']) => {
      for (const cluster of clusters) for (const id of ids) source.client.publish(source.store.put(cluster, id, text));
    };
    const confirmed = (text: string) =>
      eventually(() => {
        const done = clusters.filter((cluster) => source.store.list(cluster).every(({ seen }) => seen === text));
        expect(done.length, 'confirmed clusters').to.equal(size);
      });
    const warnings = () => [...new Set([source, ...agents].flatMap(({ warnings }) => warnings))];
    return { source, agents, put, confirmed, warnings };
  };
  return { clients, fleet };
}

describe('Under a broker that enforces its CONNACK', () => {
  const { clients, fleet } = useFleet();
  let broker: Awaited<ReturnType<typeof startStrictBroker>>;
  afterEach(() => broker.stop());

  for (const pubQoS of [1, 2]) {
    it(`20 clusters are confirmed within a Receive Maximum of 10, at QoS ${pubQoS}`, async () => {
      broker = await startStrictBroker({ receiveMaximum: 10 });
      const { put, confirmed, warnings } = await fleet({ ...broker.config, pubQoS }, 20);
      put('one');
      await confirmed('one');
      expect([broker.breaches, broker.connections, warnings()]).to.eql([[], 21, []]);
    });
  }

  it('what is in flight or waiting ends with its connection, and the next one has its own limits', async () => {
    broker = await startStrictBroker({ receiveMaximum: 10 });
    const { put, confirmed, warnings } = await fleet(broker.config, 20);
    broker.frozen = true;
    put('old');
    await eventually(() => [...broker.sessions.values()].some(({ unacknowledged }) => unacknowledged >= 10));
    put('new');
    broker.limits = { receiveMaximum: 2 };
    broker.disconnect(0x8b);
    broker.frozen = false;
    await confirmed('new');
    expect(broker.breaches).to.eql([]);
    expect(broker.published.map(({ payload }) => String(payload))).not.to.include('{"text":"old"}');
    expect(warnings().join()).to.contain('disconnected: Server shutting down (0x8B)');
  });

  it('events that it never acknowledges end the connection, since they would fill the window for good', async () => {
    broker = await startStrictBroker({ receiveMaximum: 1 });
    const [time, ends] = [new VirtualTime(), [] as string[]];
    const transport = mqttTransport(parseConfig(broker.config) as MqttConfig, undefined, time);
    const signals = transport.connect({ role: 'source', id: 'hub', dataType: notes.dataType });
    const connection = signals.pipe(shareReplay({ refCount: true }));
    connection.subscribe({ error: ({ message }) => ends.push(message) });
    const { send } = (await firstValueFrom(connection)) as { send(event: object): Promise<void> };
    const event = { id: '1', source: 'hub', type: 't', extensions: { clustername: 'east' } };
    await send(event);
    await time.advance(1_000_000);

    broker.frozen = true;
    const sends = Promise.allSettled([send(event), send(event)]);
    await eventually(() => [...broker.sessions.values()].some(({ unacknowledged }) => unacknowledged === 1));
    await time.advance(119_999);
    expect(ends).to.eql([]);
    await time.advance(1);
    expect(ends).to.eql([`${broker.config.brokerHost} has acknowledged nothing for 120 s`]);
    expect((await sends).map(({ status }) => status)).to.eql(['rejected', 'rejected']);
  });

  it('no feature that it lacks is used, and each cluster is subscribed to by name', async () => {
    broker = await startStrictBroker({
      maximumQoS: 0,
      retainAvailable: false,
      topicAliasMaximum: 0,
      wildcardSubscriptionAvailable: false,
      sharedSubscriptionAvailable: false,
      subscriptionIdentifiersAvailable: false,
      assignedClientIdentifier: 'given',
      sessionExpiryInterval: 0,
    });
    const topics = {
      ...broker.config.topics,
      agentEvents: `$share/hubs/${broker.config.topics.agentEvents}`,
      sourceBroadcast: 'sources/+/sourcebroadcast',
      agentBroadcast: 'clusters/+/agentbroadcast',
    };
    const { source, put, confirmed } = await fleet({ ...broker.config, topics }, 2);
    put('one');
    await confirmed('one');
    expect(source.warnings).to.eql([
      'The broker has a Maximum QoS of 0, which is used in place of pubQoS 1',
      'The broker has no shared subscriptions, so $share is left out',
    ]);
    broker.disconnect(0x8b);
    put('two');
    await confirmed('two');
    expect(broker.breaches).to.eql([]);
    expect([...broker.sessions.values()].find(({ filters }) => filters.length > 2)!.filters).to.have.members([
      'sources/hub/clusters/c0/agentevents',
      'sources/hub/clusters/c1/agentevents',
      'clusters/c0/agentbroadcast',
      'clusters/c1/agentbroadcast',
    ]);
  });

  it('a refused subscription to one cluster is tried again, on the same connection', async () => {
    broker = await startStrictBroker({ wildcardSubscriptionAvailable: false });
    const { put, confirmed, warnings } = await fleet(broker.config, 1);
    broker.refusals.subscribe = { reasonCode: 0x97 };
    put('one');
    await eventually(() => expect(warnings().join()).to.contain('clusters/c0/agentevents: Quota exceeded (0x97)'));
    broker.refusals = {};
    await confirmed('one');
    expect(broker.connections).to.equal(2);
  });

  it('its Server Keep Alive replaces ours, even if ours is off', async () => {
    broker = await startStrictBroker({ serverKeepAlive: 1 });
    await clients.agent({ ...broker.config, keepAlive: 0 });
    await eventually(() => broker.pings > 0);
  });

  it('a packet of exactly the Maximum Packet Size is sent, and a larger one is refused', async () => {
    broker = await startStrictBroker({ maximumPacketSize: 1_000 });
    const transport = await createTransport(broker.config);
    const signals = transport.connect({ role: 'source', id: 'hub', dataType: notes.dataType });
    const connection = signals.pipe(shareReplay({ refCount: true }));
    const open = connection.subscribe();
    const { send } = (await firstValueFrom(connection)) as { send(event: object): Promise<void> };
    const extensions = { clustername: 'east', metadata: '{"name":"é"}' };
    const sendBytes = (bytes: number) =>
      send({ id: '1', source: 'hub', type: 't', extensions, data: 'x'.repeat(bytes) });
    await sendBytes(100);
    const room = 1_100 - generate(broker.published[0]!, { protocolVersion: 5 }).length;
    await sendBytes(room);
    const refusal = await sendBytes(room + 1).catch((error) => error.message);
    open.unsubscribe();
    expect(refusal).to.equal('for this broker, the event takes 1001 bytes, and the limit is 1000');
    expect([broker.published.length, broker.breaches]).to.eql([2, []]);
  });

  for (const [packet, reasonCode, line] of [
    ['connect', 0x9f, 'refused the connection: Connection rate exceeded (0x9F), "ask\\nlater"'],
    ['subscribe', 0x87, 'subscribe to sources/hub/clusters/east/sourceevents: Not authorized (0x87), "ask\\nlater"'],
    ['publish', 0x97, 'publish on sources/hub/clusters/east/agentevents: Quota exceeded (0x97), "ask\\nlater"'],
  ] as const) {
    it(`a refused ${packet} is logged in words, and tried again`, async () => {
      broker = await startStrictBroker();
      broker.refusals[packet] = { reasonCode, properties: { reasonString: 'ask\nlater' } };
      const { warnings } = await clients.agent(broker.config);
      await eventually(() => expect(warnings.join()).to.contain(line));
      broker.refusals = {};
      await eventually(() => broker.published.length > 0);
    });
  }

  for (const [reasonCode, properties, words] of [
    [0, undefined, 'Normal disconnection (0x00)'],
    [0x9d, { serverReference: 'other:1883' }, 'Server moved (0x9D), and refers to "other:1883"'],
  ] as const) {
    it(`a DISCONNECT is logged as ${words}`, async () => {
      broker = await startStrictBroker();
      const { warnings } = await clients.agent(broker.config);
      await eventually(() => broker.published.length > 0);
      broker.disconnect(reasonCode, properties);
      await eventually(() =>
        expect(warnings).to.include(`No connection to the broker: ${broker.config.brokerHost} disconnected: ${words}`),
      );
    });
  }
});

describe("Under Mosquitto's limits", () => {
  usePrograms(mosquitto);
  const { clients, fleet } = useFleet();
  let broker: Broker;
  afterEach(() => broker.stop());
  const start = async (...settings: string[]) =>
    (broker = await Broker.start({ settings: ['allow_anonymous true', ...settings] }));

  it('20 clusters are confirmed within max_inflight_messages, which it enforces at QoS 2', async () => {
    await start('max_inflight_messages 10');
    const { put, confirmed, warnings } = await fleet({ ...broker.config(), pubQoS: 2 }, 20);
    put('one');
    await confirmed('one');
    expect(warnings()).to.eql([]);
  });

  it('events go at max_qos', async () => {
    await start('max_qos 1', 'retain_available false', 'max_topic_alias 0');
    const { put, confirmed, warnings } = await fleet({ ...broker.config(), pubQoS: 2, subQoS: 2 }, 1);
    put('one');
    await confirmed('one');
    expect(warnings()).to.eql(['The broker has a Maximum QoS of 1, which is used in place of pubQoS 2']);
  });

  it('resyncs that are over max_packet_size still restore what either side has lost', async () => {
    await start('max_packet_size 1500');
    const { source, agents, put, confirmed, warnings } = await fleet(broker.config(), 1);
    const { client, store } = agents[0]!;
    put('one', names(60, 'resource-'));
    await confirmed('one');
    for (const row of source.store.on('c0').values()) row.seen = row.statusHash = undefined;
    source.client.resync('c0');
    await confirmed('one');

    const requests = async () => {
      const { values } = await source.registry.getSingleMetric('cloudevents_received_total')!.get();
      return values.find(({ labels }) => labels.action === 'resync_request')?.value ?? 0;
    };
    const before = await requests();
    store.rows.delete('resource-0');
    client.resync();
    await eventually(async () => (await requests()) > before && store.rows.size === 60);
    expect(warnings()).to.eql([]);
  });

  it('a refused login is logged in words', async () => {
    broker = await Broker.start({ settings: ['allow_anonymous false'] });
    const { warnings } = await clients.agent(broker.config());
    await eventually(() => expect(warnings.join()).to.contain('refused the connection: Not authorized (0x87)'));
  });

  it('an event over message_size_limit is refused, and the rest are delivered', async () => {
    await start('message_size_limit 5000');
    const { source, agents, put, warnings } = await fleet(broker.config(), 1);
    put('x'.repeat(6_000), ['big']);
    await eventually(() => expect(warnings().join()).to.contain('Packet too large (0x95)'));
    put('x', ['small']);
    await eventually(() => agents[0]!.store.rows.has('small'));
    expect(source.client.connected).to.equal(true);
  });
});
