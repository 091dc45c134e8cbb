import type { IConnackPacket, MqttClient } from 'mqtt';
import { generate, type IPublishPacket, type QoS } from 'mqtt-packet';
import PQueue from 'p-queue';
import type { SchedulerLike, Subscription } from 'rxjs';
import { after } from '../../graph/time.js';
import { assertSize, BadEvent, type CloudEvent } from '../event.js';
import type { MqttConfig } from './config.js';
import { toMessage } from './mqtt-message.js';
import { inWords, packetTooLarge, type Reason } from './mqtt-reasons.js';
import { forCluster, unshared, type Routes } from './topics.js';

type Limits = NonNullable<IConnackPacket['properties']>;

export interface SessionOptions {
  readonly config: MqttConfig;
  readonly scheduler: SchedulerLike;
  readonly warn: (message: string) => void;
}

const longestSilence = 120_000;

/**
 * Subscribes and publishes on one connection, within the limits of its CONNACK. A broker answers a breach by
 * disconnecting, which would interrupt every other resource's send. Retained messages, topic aliases and subscription
 * identifiers are never used, so their limits always hold.
 */
export class MqttSession {
  readonly #pubQoS: QoS;
  readonly #subQoS: QoS;
  /** One place for each PUBLISH that the broker will hold unacknowledged. First in, first out. */
  readonly #window: PQueue;
  readonly #filters: string[];
  /** The filters with a `+`, if the broker takes none. Each is subscribed to for one cluster at a time. */
  readonly #wildcards: string[];
  readonly #subscribedClusters = new Map<string, Promise<void>>();
  readonly #unsettled = new Set<(error: Error) => void>();
  #silence: Subscription | undefined;
  #ended: Error | undefined;

  constructor(
    private readonly client: MqttClient,
    private readonly routes: Routes,
    private readonly limits: Limits,
    private readonly options: SessionOptions,
  ) {
    const { config, warn } = options;
    const { pubQoS, subQoS } = config;
    const { maximumQoS = 2, receiveMaximum, sharedSubscriptionAvailable, wildcardSubscriptionAvailable } = limits;
    this.#pubQoS = Math.min(pubQoS, maximumQoS) as QoS;
    this.#subQoS = Math.min(subQoS, maximumQoS) as QoS;
    if (pubQoS > maximumQoS) {
      warn(`The broker has a Maximum QoS of ${maximumQoS}, which is used in place of pubQoS ${pubQoS}`);
    }
    this.#window = new PQueue({ concurrency: receiveMaximum || 65_535 });

    let filters = routes.subscriptions;
    if (sharedSubscriptionAvailable === false && filters.some((filter) => filter !== unshared(filter))) {
      warn('The broker has no shared subscriptions, so $share is left out');
      filters = filters.map(unshared);
    }
    this.#wildcards = wildcardSubscriptionAvailable === false ? filters.filter((filter) => filter.includes('+')) : [];
    this.#filters = filters.filter((filter) => !this.#wildcards.includes(filter));
  }

  async open(): Promise<void> {
    if (this.#filters.length > 0) await this.#subscribe(this.#filters);
  }

  async send(event: CloudEvent): Promise<void> {
    const topic = this.routes.topicFor(event);
    const packet = {
      cmd: 'publish',
      topic,
      qos: this.#pubQoS,
      dup: false,
      retain: false,
      ...toMessage(event),
    } as const;
    if (this.limits.maximumPacketSize) {
      const { length } = generate({ ...packet, messageId: 1 }, { protocolVersion: 5 });
      assertSize('for this broker, the event', length, this.limits.maximumPacketSize);
    }
    if (this.#wildcards.length > 0) await this.#subscribeTo(event.extensions.clustername!);
    await this.#window.add(() => this.#publish(packet));
  }

  /** Fails what is in flight or waiting. None of it is replayed, since the next connection sends what is then current. */
  end(reason: Error): void {
    this.#ended = reason;
    this.#silence?.unsubscribe();
    for (const reject of this.#unsettled) reject(reason);
  }

  /** A source speaks first to each of its clusters on each connection, so it misses no answer. */
  #subscribeTo(cluster: string): Promise<void> {
    let subscribed = this.#subscribedClusters.get(cluster);
    if (!subscribed) {
      subscribed = this.#subscribe(this.#wildcards.map((filter) => forCluster(filter, cluster)));
      subscribed.catch(() => this.#subscribedClusters.delete(cluster));
      this.#subscribedClusters.set(cluster, subscribed);
    }
    return subscribed;
  }

  #subscribe(filters: string[]): Promise<void> {
    return this.#request((settle) => {
      // Retained messages are ignored, since a retained spec would bring deleted work back.
      this.client.subscribe(filters, { qos: this.#subQoS, rh: 2 }, (error, _, suback) => {
        if (!error) return settle();
        const refusals = ((suback?.granted ?? []) as number[]).flatMap((reasonCode, index) =>
          reasonCode < 0x80 ? [] : `${filters[index]}: ${inWords({ ...suback, reasonCode })}`,
        );
        settle(new Error(`Cannot subscribe to ${refusals.join('; ') || `${filters.join(', ')}: ${error.message}`}`));
      });
    });
  }

  #publish({ topic, payload, qos, properties }: IPublishPacket): Promise<void> {
    return this.#request((settle) => {
      this.client.publish(topic, payload, { qos, properties }, (error, answer) => {
        if (!error) return settle();
        const why = answer ? inWords(answer as Reason) : error.message;
        const tooLarge = (answer as Reason | undefined)?.reasonCode === packetTooLarge;
        settle(
          tooLarge
            ? new BadEvent('oversized', `the broker answered ${why}`)
            : new Error(`Cannot publish on ${topic}: ${why}`),
        );
      });
    });
  }

  #request(start: (settle: (error?: Error) => void) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.#ended) throw this.#ended;
      this.#unsettled.add(reject);
      if (this.#unsettled.size === 1) this.#expectAnswer();
      start((error) => {
        this.#unsettled.delete(reject);
        this.#expectAnswer();
        if (error) reject(error);
        else resolve();
      });
    });
  }

  /** A broker may drop a PUBLISH and go on answering pings. Only a new connection frees that place in the window. */
  #expectAnswer(): void {
    this.#silence?.unsubscribe();
    if (this.#ended || this.#unsettled.size === 0) return;
    const { config, scheduler } = this.options;
    this.#silence = after(longestSilence, scheduler, () => {
      this.client.emit(
        'error',
        new Error(`${config.brokerHost} has acknowledged nothing for ${longestSilence / 1000} s`),
      );
    });
  }
}
