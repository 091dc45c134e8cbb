import { createServer, type Socket } from 'node:net';
import { generate, parser, type IConnackPacket, type IPublishPacket, type Packet } from 'mqtt-packet';
import { listenOnLoopback } from '../../../src/testing/loopback.js';

type Limits = NonNullable<IConnackPacket['properties']>;
const v5 = { protocolVersion: 5 };
const matches = (filter: string, topic: string) =>
  new RegExp(`^${filter.replace(/^\$share\/[^/]+\//, '').replaceAll('+', '[^/]+')}$`).test(topic);

/** An MQTT 5 broker on loopback that disconnects a client for each breach of its CONNACK, where Mosquitto is lenient. */
export async function startStrictBroker(limits: Limits = {}) {
  const sessions = new Map<Socket, { filters: string[]; unacknowledged: number; write(packet: object): void }>();
  const broker = {
    /** For the connections that are made from now on. */
    limits,
    /** What to answer a kind of packet with, in place of success. */
    refusals: {} as Partial<Record<'connect' | 'subscribe' | 'publish', { reasonCode: number; properties?: object }>>,
    /** While set, a PUBLISH is neither passed on nor acknowledged. */
    frozen: false,
    breaches: [] as number[],
    published: [] as IPublishPacket[],
    connections: 0,
    pings: 0,
    sessions,
    disconnect(reasonCode: number, properties?: object) {
      for (const [socket, { write }] of sessions) {
        write({ cmd: 'disconnect', reasonCode, properties });
        socket.end();
      }
    },
  };

  const server = createServer({ noDelay: true }, (socket) => {
    const { limits } = broker;
    const write = (packet: object) => void (socket.writable && socket.write(generate(packet as Packet, v5)));
    const session = { filters: [] as string[], unacknowledged: 0, write };
    const breachIn = (packet: Packet) => {
      if (generate(packet, v5).length > (limits.maximumPacketSize ?? Infinity)) return 0x95;
      if (packet.cmd === 'subscribe') {
        const filters = packet.subscriptions.map(({ topic }) => topic).join(' ');
        if (limits.wildcardSubscriptionAvailable === false && /[+#]/.test(filters)) return 0xa2;
        if (limits.sharedSubscriptionAvailable === false && filters.includes('$share/')) return 0x9e;
        if (limits.subscriptionIdentifiersAvailable === false && packet.properties?.subscriptionIdentifier) return 0xa1;
      }
      if (packet.cmd !== 'publish') return;
      if (packet.qos > (limits.maximumQoS ?? 2)) return 0x9b;
      if (packet.retain && limits.retainAvailable === false) return 0x9a;
      if ((packet.properties?.topicAlias ?? 0) > (limits.topicAliasMaximum ?? 0)) return 0x94;
      if (packet.qos > 0 && ++session.unacknowledged > (limits.receiveMaximum ?? 65_535)) return 0x93;
    };
    const acknowledge = (packet: object) =>
      setTimeout(() => {
        session.unacknowledged--;
        write(packet);
      }, 5);

    const packets = parser(v5).on('packet', (packet) => {
      if (!socket.writable) return;
      const { messageId } = packet;
      const [breach, refusal] = [breachIn(packet), broker.refusals[packet.cmd]];
      if (breach) {
        broker.breaches.push(breach);
        write({ cmd: 'disconnect', reasonCode: breach });
        socket.end();
      } else if (packet.cmd === 'connect') {
        broker.connections++;
        write({ cmd: 'connack', reasonCode: 0, properties: limits, ...refusal });
      } else if (packet.cmd === 'subscribe') {
        if (!refusal) session.filters.push(...packet.subscriptions.map(({ topic }) => topic));
        const granted = packet.subscriptions.map(() => refusal?.reasonCode ?? 0);
        write({ cmd: 'suback', messageId, granted, properties: refusal?.properties });
      } else if (packet.cmd === 'publish' && !broker.frozen) {
        if (packet.qos === 1) acknowledge({ cmd: 'puback', messageId, reasonCode: 0, ...refusal });
        if (packet.qos === 2) write({ cmd: 'pubrec', messageId, reasonCode: 0 });
        if (refusal) return;
        broker.published.push(packet);
        for (const other of sessions.values())
          if (other.filters.some((filter) => matches(filter, packet.topic))) other.write({ ...packet, qos: 0 });
      } else if (packet.cmd === 'pubrel') {
        acknowledge({ cmd: 'pubcomp', messageId, reasonCode: 0 });
      } else if (packet.cmd === 'pingreq') {
        broker.pings++;
        write({ cmd: 'pingresp' });
      }
    });
    sessions.set(socket, session);
    socket.on('data', (bytes) => packets.parse(bytes));
    socket.on('error', () => {}).on('close', () => sessions.delete(socket));
  });

  const port = await listenOnLoopback(server);
  return Object.assign(broker, {
    config: {
      brokerHost: `127.0.0.1:${port}`,
      topics: {
        sourceEvents: 'sources/hub/clusters/+/sourceevents',
        agentEvents: 'sources/hub/clusters/+/agentevents',
      },
    },
    stop() {
      server.close();
      for (const socket of sessions.keys()) socket.destroy();
    },
  });
}
