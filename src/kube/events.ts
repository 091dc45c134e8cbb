import { createHash } from 'node:crypto';
import type { SchedulerLike } from 'rxjs';
import { ConcurrencyLimit } from '../graph/concurrency-limit.js';
import type { Logger } from '../graph/logger.js';
import { observer } from '../graph/observer.js';
import type { Shutdown } from '../graph/vertex.js';
import { WriteBuffer, type Batch } from '../graph/write-buffer.js';
import { messageOf } from '../types/errors.js';
import { kind } from '../types/kind.js';
import { keyOf, parseKey, timestamp, type KubeObject } from '../types/object.js';
import type { Client } from './client.js';
import { ApiError } from './errors.js';

interface Occurrence {
  type: 'Normal' | 'Warning';
  reason: string;
  message: string;
  involvedObject: object;
}

export const Event = kind<Occurrence & { count?: number; lastTimestamp?: string }>({
  group: '',
  version: 'v1',
  kind: 'Event',
});

const longestMessage = 1024;

/**
 * Records Kubernetes Events. The name of an Event comes from its content, so a repeat raises its count, also after a
 * restart, and a stream of repeats is throttled. Events are best effort: one that cannot be written is only logged.
 */
export class EventRecorder {
  readonly #buffer: WriteBuffer<Occurrence, number>;
  #sequence = 0;

  constructor(
    private readonly client: Client,
    private readonly options: { component: string; log?: Logger; scheduler?: SchedulerLike },
  ) {
    this.#buffer = new WriteBuffer('events', { throttle: { first: 50, max: 60_000 }, scheduler: options.scheduler });
    this.#buffer
      .to(new ConcurrencyLimit(4))
      .to(observer('event writer', (batch, { signal }) => this.#write(batch, signal)));
  }

  normal(object: KubeObject, reason: string, message: string): void {
    this.#record(object, 'Normal', reason, message);
  }

  warning(object: KubeObject, reason: string, message: string): void {
    this.#record(object, 'Warning', reason, message);
  }

  /** Writes what is pending, and takes no more. */
  drain(shutdown?: Shutdown): Promise<void> {
    return this.#buffer.drain(shutdown);
  }

  #record({ apiVersion, kind, metadata }: KubeObject, type: Occurrence['type'], reason: string, text: string): void {
    const { name, namespace, uid } = metadata;
    const involvedObject = { apiVersion, kind, name, namespace, uid };
    const value = { type, reason, message: text.slice(0, longestMessage), involvedObject };
    const digest = createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 16);
    const target = keyOf({ namespace: namespace ?? 'default', name: `${kind.toLowerCase()}.${digest}` });
    this.#buffer.next({ target, slot: this.#sequence++, value });
  }

  async #write({ target, updates }: Batch<Occurrence, number>, signal: AbortSignal): Promise<void> {
    const metadata = parseKey(target);
    const [occurrence] = updates.values();
    const now = timestamp();
    try {
      const latest = { count: updates.size, lastTimestamp: now };
      const origin = { source: { component: this.options.component }, firstTimestamp: now };
      const event = { apiVersion: 'v1', kind: 'Event', metadata, ...occurrence, ...origin, ...latest };
      // Most Events are new, and then cost one request.
      await this.client.create(event, { signal }).catch(async (error: unknown) => {
        if (!ApiError.is(error, 409)) throw error;
        const stored = await this.client.get(Event, metadata, { signal });
        await this.client.patch(Event, metadata, { ...latest, count: (stored?.count ?? 0) + updates.size }, { signal });
      });
    } catch (error) {
      this.options.log?.warn(
        { key: target },
        `The Event "${occurrence?.reason}" was not recorded: ${messageOf(error)}`,
      );
    }
  }
}
