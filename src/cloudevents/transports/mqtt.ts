import mqtt, { type MqttClient } from 'mqtt';
import { Observable } from 'rxjs';
import { systemScheduler } from '../../graph/time.js';
import { receive, type Transport, type TransportSignal } from '../transport.js';
import type { MqttConfig } from './config.js';
import { fromMessage } from './mqtt-message.js';
import { inWords } from './mqtt-reasons.js';
import { MqttSession, type SessionOptions } from './mqtt-session.js';
import type { Certificates } from './settings.js';
import { routesFor, sourceIn, type Routes } from './topics.js';

export function mqttTransport(
  config: MqttConfig,
  certificates: Certificates | undefined,
  scheduler = systemScheduler,
): Transport {
  return {
    sourceId: sourceIn(config.topics),
    connect(endpoint, warn = () => undefined) {
      const dial = (): MqttClient =>
        mqtt.connect(`${certificates ? 'mqtts' : 'mqtt'}://${config.brokerHost}`, {
          ...certificates,
          // One id for all replicas, so that the broker cuts an old leader off when a new one connects.
          clientId: `${endpoint.id}-client`,
          protocolVersion: 5,
          username: config.username,
          password: config.password,
          keepalive: config.keepAlive,
          connectTimeout: config.dialTimeout,
          // The library's own reconnect would replay old specs after newer ones.
          reconnectPeriod: 0,
          // It would hold a Buffer for each 16-bit number, 6 MiB in all.
          writeCache: false,
        });
      return connection(dial, routesFor(config.topics, endpoint), { config, scheduler, warn });
    },
  };
}

function connection(dial: () => MqttClient, routes: Routes, options: SessionOptions): Observable<TransportSignal> {
  const { config } = options;
  return new Observable((subscriber) => {
    const client = dial();
    const closed = new Error(`The connection to ${config.brokerHost} closed`);
    let session: MqttSession | undefined;
    const fail = (error: Error): void => subscriber.error(error);

    client.on('packetreceive', (packet) => {
      if (packet.cmd === 'disconnect') fail(new Error(`${config.brokerHost} disconnected: ${inWords(packet)}`));
      if (packet.cmd !== 'connack') return;
      if (packet.reasonCode) fail(new Error(`${config.brokerHost} refused the connection: ${inWords(packet)}`));
      // The library follows a Server Keep Alive only if it has one of its own.
      client.options.keepalive ||= packet.properties?.serverKeepAlive ?? 0;
    });
    client.on('connect', ({ properties = {} }) => {
      // Without this, each small packet waits 40 ms for the acknowledgement of the one before.
      if ('setNoDelay' in client.stream) (client.stream.setNoDelay as () => void)();
      session = new MqttSession(client, routes, properties, options);
      const send = session.send.bind(session);
      session.open().then(() => subscriber.next({ type: 'connected', send }), fail);
    });
    client.on('message', (topic, payload, { properties }) => {
      subscriber.next(
        receive(() => {
          const event = fromMessage(payload, properties);
          routes.check(topic, event);
          return event;
        }),
      );
    });
    client.on('error', fail);
    client.on('close', () => fail(closed));

    return () => {
      session?.end(closed);
      client.end(true);
    };
  });
}
