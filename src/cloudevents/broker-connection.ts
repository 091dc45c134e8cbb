import { hash, randomUUID } from 'node:crypto';
import type { Registry } from 'prom-client';
import { retry, Subject as RxSubject, timer, type Observable, type SchedulerLike, type Subscription } from 'rxjs';
import { Source, TokenBucket, TerminalError, type Syncable } from '../graph/index.js';
import { onAbort } from '../graph/lazy-abort.js';
import { dateOn, delayAt, sleep, systemScheduler } from '../graph/time.js';
import { messageOf } from '../types/errors.js';
import {
  asBadEvent,
  assertSendable,
  BadEvent,
  parseEventType,
  quote,
  type CloudEvent,
  type EventType,
} from './event.js';
import { ClientMetrics } from './metrics.js';
import type { Endpoint, Transport, TransportSignal } from './transport.js';

export interface ClientOptions {
  transport: Transport;
  /** Spaces all sends out. Default none; Go's is 50 a second with a burst of 100. */
  rateLimit?: { perSecond: number; burst: number } | undefined;
  /** Where to keep the metrics. */
  registry?: Registry | undefined;
  /** Called just before each send, and may throw to stop it: a leader checks its lease here. */
  beforeSend?: (() => void) | undefined;
  scheduler?: SchedulerLike | undefined;
}

export interface ReceivedEvent {
  event: CloudEvent;
  type: EventType;
}

const reconnectBackoff = { first: 250, max: 10_000 };

/**
 * The connection, as a source of the events that arrive and of `connected`. It connects once its graph may run and the
 * store has synced, so a standby neither hears nor sends, and it tries again for ever.
 */
export class BrokerConnection extends Source<ReceivedEvent | 'connected'> {
  override readonly reads: readonly Syncable[];
  readonly scheduler: SchedulerLike;
  readonly #reconnects = new RxSubject<void>();
  readonly reconnects: Observable<void> = this.#reconnects.asObservable();
  readonly #metrics: ClientMetrics;
  readonly #connections: Observable<TransportSignal>;
  readonly #bucket: TokenBucket | undefined;
  #subscription: Subscription | undefined;
  #send: ((event: CloudEvent) => Promise<void>) | undefined;
  #connectedAt: number | undefined;
  #failures = 0;
  #listening = true;

  constructor(
    private readonly endpoint: Endpoint,
    store: Syncable,
    private readonly options: ClientOptions,
  ) {
    super('broker');
    const scheduler = (this.scheduler = options.scheduler ?? systemScheduler);
    this.reads = [store];
    this.#metrics = new ClientMetrics(endpoint, options.registry);
    this.#connections = options.transport.connect(endpoint, (message) => this.log.warn({}, message));
    this.#bucket = options.rateLimit && new TokenBucket({ ...options.rateLimit, scheduler });
  }

  get online(): boolean {
    return this.#send !== undefined;
  }

  /** For every time that a peer sees. `scheduler.now()` is only for delays. */
  date(): number {
    return dateOn(this.scheduler);
  }

  override gauges(): Record<string, number> {
    return { connected: Number(this.online) };
  }

  override start(cleared: Promise<void>): void {
    void cleared.then(() => {
      if (!this.#listening) return;
      this.#subscription = this.#connections
        .pipe(retry({ delay: (error: Error) => timer(this.#lost(error), this.scheduler) }))
        .subscribe((signal) => this.#onSignal(signal));
    });
  }

  /** `kind` is the end of the event's type, such as `spec.update_request`. */
  async send(kind: string, extensions: Record<string, string>, data: unknown, signal: AbortSignal): Promise<void> {
    const wait = this.#bucket?.reserve();
    if (wait) await sleep(wait, signal, this.scheduler);
    signal.throwIfAborted();
    const event: CloudEvent = {
      id: randomUUID(),
      source: this.endpoint.id,
      type: `${this.endpoint.dataType}.${kind}`,
      time: new Date(this.date()).toISOString(),
      extensions: { originalsource: '', ...extensions },
      data: JSON.stringify(data),
    };
    try {
      assertSendable(event);
      this.options.beforeSend?.();
      if (!this.#send) throw new Error('Not connected to the broker');
      await unlessAborted(this.#send(event), signal);
    } catch (error) {
      throw error instanceof BadEvent
        ? new TerminalError(`Cannot send ${kind}: ${error.message}`, { cause: error })
        : error;
    }
    this.#metrics.sent(event, parseEventType(event.type));
  }

  /** Reads an event with `read`, and counts it as received, or as dropped if that throws. */
  accept<T>({ event, type }: ReceivedEvent, read: () => T): T | undefined {
    const began = performance.now();
    try {
      const result = read();
      this.#metrics.received(event, type);
      if (type.action === 'resync_request') this.#metrics.resynced(event, type, (performance.now() - began) / 1000);
      return result;
    } catch (error) {
      this.#drop(asBadEvent(error), event);
    }
  }

  /** Intake stops first, like that of any source. The connection stays until `close`, for what is still to be sent. */
  protected finish(): Promise<void> {
    this.#listening = false;
    this.#reconnects.complete();
    return Promise.resolve();
  }

  close(): void {
    this.#subscription?.unsubscribe();
    this.#send = undefined;
  }

  #onSignal(signal: TransportSignal): void {
    if (!this.#listening) return;
    if (signal.type === 'dropped') return this.#drop(signal.error);
    if (signal.type === 'received') return this.#receive(signal.event);
    if (signal.send === this.#send) return void this.announce('connected', { event: 'connected' });
    const isReconnect = this.#connectedAt !== undefined;
    this.#send = signal.send;
    this.#connectedAt = this.scheduler.now();
    this.log.info({ client: this.endpoint.id }, 'Connected to the broker');
    void this.announce('connected', { event: 'connected' });
    if (!isReconnect) return;
    this.#metrics.reconnected();
    this.#reconnects.next();
  }

  #receive(event: CloudEvent): void {
    try {
      const type = parseEventType(event.type);
      if (type.dataType !== this.endpoint.dataType) throw new BadEvent('misaddressed', 'it is of another data type');
      void this.announce({ event, type }, { event: `${type.subresource} ${type.action}` });
    } catch (error) {
      this.#drop(asBadEvent(error), event);
    }
  }

  #drop({ reason, message }: BadEvent, event?: CloudEvent): void {
    this.#metrics.dropped(reason);
    const what = event ? `${quote(event.type)} from ${quote(event.source)}` : 'an event';
    this.log.warn({ reason }, `Dropped ${what}: ${message}`);
  }

  /** Returns how long to wait. A short connection, as when two clients share an id, does not reset the backoff. */
  #lost(error: Error): number {
    if (this.online && this.scheduler.now() - this.#connectedAt! > reconnectBackoff.max) this.#failures = 0;
    this.#send = undefined;
    // Jitter from the client's id, so that a fleet's agents do not all reconnect at once.
    const jitter = 0.5 + hash('sha256', this.endpoint.id, 'buffer')[0]! / 512;
    const delay = Math.round(delayAt(reconnectBackoff, ++this.#failures) * jitter);
    this.log.warn({ retryIn: delay }, `No connection to the broker: ${messageOf(error)}`);
    return delay;
  }
}

/** Whether `send` failed because the event is over a limit, so that a smaller one might pass. */
export function isOversized(error: unknown): boolean {
  return error instanceof TerminalError && error.cause instanceof BadEvent && error.cause.reason === 'oversized';
}

/** A frozen broker acknowledges nothing, and must not hold up a shutdown until the keep-alive notices. */
function unlessAborted(sending: Promise<void>, signal: AbortSignal): Promise<void> {
  return new Promise((resolve, reject) => {
    const stopListening = onAbort(signal, () => reject(signal.reason as Error));
    void sending.then(resolve, reject).finally(stopListening);
  });
}
