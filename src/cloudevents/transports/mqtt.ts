import mqtt, { type IClientOptions } from 'mqtt';
import { defer, Observable, switchMap } from 'rxjs';
import { assertSize, type CloudEvent } from '../event.js';
import { receive, type Transport, type TransportSignal } from '../transport.js';
import { readCertificates, type MqttConfig } from './config.js';
import { fromMessage, toMessage } from './mqtt-message.js';
import { routesFor, sourceIn, type Routes } from './topics.js';

export function mqttTransport(config: MqttConfig): Transport {
  return {
    sourceId: sourceIn(config.topics),
    connect(endpoint) {
      const routes = routesFor(config.topics, endpoint);
      return defer(() => readCertificates(config)).pipe(
        switchMap((certificates) =>
          connection(`${certificates ? 'mqtts' : 'mqtt'}://${config.brokerHost}`, routes, config, {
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
          }),
        ),
      );
    },
  };
}

function connection(
  url: string,
  routes: Routes,
  config: MqttConfig,
  options: IClientOptions,
): Observable<TransportSignal> {
  return new Observable((subscriber) => {
    const client = mqtt.connect(url, options);
    const unacknowledged = new Set<(error: Error) => void>();
    const lost = (): Error => new Error(`The connection to ${config.brokerHost} closed`);
    let packetLimit = Infinity;

    const send = (event: CloudEvent): Promise<void> =>
      new Promise((resolve, reject) => {
        if (subscriber.closed) throw lost();
        const topic = routes.topicFor(event);
        const { payload, properties } = toMessage(event);
        // A broker answers a packet over its limit by disconnecting, which would interrupt every other resource's send.
        const bytes = Buffer.byteLength(payload) + Buffer.byteLength(topic + JSON.stringify(properties));
        assertSize('for this broker, the event', bytes, packetLimit);
        unacknowledged.add(reject);
        client.publish(topic, payload, { qos: config.pubQoS, properties }, (error) => {
          unacknowledged.delete(reject);
          if (error) reject(new Error(`Cannot publish on ${topic}: ${error.message}`, { cause: error }));
          else resolve();
        });
      });

    client.on('connect', ({ properties }) => {
      packetLimit = properties?.maximumPacketSize ?? Infinity;
      // Without this, each small packet waits 40 ms for the acknowledgement of the one before.
      if ('setNoDelay' in client.stream) (client.stream.setNoDelay as () => void)();
      // Retained messages are ignored, since a retained spec would bring deleted work back.
      client.subscribe(routes.subscriptions, { qos: config.subQoS, rh: 2 }, (error) => {
        if (error)
          subscriber.error(new Error(`Cannot subscribe to ${routes.subscriptions.join(', ')}: ${error.message}`));
        else subscriber.next({ type: 'connected', send });
      });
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
    client.on('error', (error) => subscriber.error(error));
    client.on('close', () => subscriber.error(lost()));

    return () => {
      for (const reject of unacknowledged) reject(lost());
      client.end(true);
    };
  });
}
