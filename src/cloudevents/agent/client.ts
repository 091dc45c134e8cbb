import {
  isFailure,
  observer,
  Port,
  RetryQueue,
  type Context,
  type Outcome,
  type Output,
  type Sink,
  type Syncable,
} from '../../graph/index.js';
import { assertClusterName } from '../../types/cluster-name.js';
import { Client, portTo } from '../client.js';
import { metadataOf, resourceExtensions, StatusResync, type Codec, type Metadata } from '../codec.js';
import { BadEvent, parseJson, quote, resourceOf } from '../event.js';
import { isOversized, type ReceivedEvent, type ClientOptions } from '../broker-connection.js';
import { sequenceIds } from '../sequence.js';
import { SpecOrder } from './spec-order.js';

export interface Origin {
  version: number;
  /** The id of the source that sent the resource. */
  source: string;
  metadata?: Metadata | undefined;
}

export type HeldStatus<Status> = Origin & { status: Status };

/** A spec to store, or without one, a resource to delete. */
export type ReceivedSpec<Spec> = Origin & { id: string; metadata: Metadata; spec: Spec | undefined };

/** It is asked nothing before it has synced. */
export interface AgentStore<Status> extends Syncable {
  list(): Iterable<{ id: string; version: number }>;
  find(id: string): { version: number } | undefined;
  /** Called just before each send. Undefined means that the resource is gone, with all that it made. */
  read(id: string, signal: AbortSignal): HeldStatus<Status> | undefined | Promise<HeldStatus<Status> | undefined>;
}

export interface AgentOptions<Spec, Status> extends ClientOptions {
  cluster: string;
  /** Default `<cluster>-agent`. */
  id?: string | undefined;
  codec: Codec<Spec, Status>;
  store: AgentStore<Status>;
}

const queueOptions = { workers: 8, backoff: { first: 100, max: 10_000 }, deadline: 120_000 };

/** Receives one cluster's resources from a source, and reports their status. It deletes only when told to. */
export class AgentClient<Spec, Status> extends Client {
  /** The latest instruction for each resource, one at a time. If a handler fails, it is offered again. */
  readonly specs: Output<ReceivedSpec<Spec>>;
  /** Takes the ids of resources whose status may have changed. It is `publish` as a vertex. */
  readonly changes: Sink<string>;

  readonly #order = new SpecOrder();
  readonly #pending = new Map<string, ReceivedSpec<Spec>>();
  /** The last status sent, or for a resource that is to be deleted, what its confirmation needs. */
  readonly #reported = new Map<string, Origin & { hash?: string; deleting?: boolean }>();
  /** The hash that the source has, for each resource that it asked about. */
  readonly #asked = new Map<string, string>();
  readonly #specs: Port<ReceivedSpec<Spec>>;
  readonly #ports: Record<'connected' | 'instructed' | 'asked' | 'stored' | 'held', Port<string>>;
  readonly #outbox: RetryQueue;
  readonly #resyncs: RetryQueue;
  readonly #nextSequenceId = sequenceIds(() => this.broker.date());

  constructor(private readonly options: AgentOptions<Spec, Status>) {
    const { cluster, id = `${cluster}-agent`, codec, store } = options;
    assertClusterName(cluster);
    super({ role: 'agent', id, cluster, dataType: codec.dataType }, store, options);
    const queue = (name: string): RetryQueue =>
      new RetryQueue(name, { ...queueOptions, scheduler: this.broker.scheduler, reads: [store] });
    const inbox = queue('incoming specs');
    this.changes = this.#outbox = queue('outgoing statuses');
    this.#resyncs = queue('spec resyncs');

    const receiver = this.broker.to(
      observer<ReceivedEvent | 'connected'>('receive from source', (incoming, context) =>
        this.#receive(incoming, context),
      ),
    );
    const offer = inbox.to(observer<string>('offer spec', (id, context) => this.#offer(id, context)));
    const ask = this.#resyncs.to(observer<string>('request spec resync', (_, context) => this.#askForSpecs(context)));
    const sender = this.#outbox.to(observer<string>('send status', (id, { signal }) => this.#report(id, signal)));
    this.#ports = {
      connected: portTo(this.#resyncs, receiver, 'connected'),
      instructed: portTo(inbox, receiver, 'instructed'),
      asked: portTo(this.#outbox, receiver, 'asked'),
      stored: portTo(this.#outbox, offer, 'stored'),
      held: portTo(this.#outbox, ask, 'held'),
    };
    sender.whenDrained(() => this.broker.close());
    this.specs = this.#specs = new Port(offer, 'specs');
  }

  /** Sends a resource's status if it has changed, and confirms its deletion if it is gone. */
  publish(id: string): void {
    this.#outbox.next(id);
  }

  /** Tells the source which versions are here, as is done at each connection. */
  resync(): void {
    this.#resyncs.next(this.options.cluster);
  }

  #receive(incoming: ReceivedEvent | 'connected', context: Context): void {
    if (incoming === 'connected') return void this.#ports.connected.emit(this.options.cluster, context);
    this.broker.accept(incoming, () => {
      const { event, type } = incoming;
      const cluster = event.extensions.clustername ?? '';
      const isResync = type.action === 'resync_request';
      if (isResync !== (type.subresource === 'status')) throw new BadEvent('misaddressed', 'only a source can take it');
      if (cluster !== this.options.cluster && !(isResync && cluster === '')) {
        throw new BadEvent('misaddressed', `it is for the cluster ${quote(cluster)}`);
      }
      if (isResync) this.#receiveHashes(incoming, context);
      else this.#receiveSpec(incoming, context);
    });
  }

  #receiveSpec({ event }: ReceivedEvent, context: Context): void {
    const { codec, store } = this.options;
    const { id, version } = resourceOf(event);
    const deleting = event.extensions.deletiontimestamp !== undefined;
    const spec = deleting ? undefined : codec.parseSpec(parseJson(event.data));
    const received = { id, version, source: event.source, metadata: metadataOf(event), spec };
    const held = (this.#pending.get(id) ?? store.find(id))?.version;
    const sentAt = Date.parse(event.time ?? '');
    if (!this.#order.admit({ id, version, deleting, sentAt }, held, this.broker.scheduler.now())) return;
    this.#pending.set(id, received);
    void this.#ports.instructed.emit(id, context);
  }

  #receiveHashes({ event }: ReceivedEvent, context: Context): void {
    const { store } = this.options;
    const { statusHashes } = StatusResync.parse(parseJson(event.data));
    const all = (): typeof statusHashes => [...store.list()].map(({ id }) => ({ resourceID: id, statusHash: '' }));
    for (const { resourceID: id, statusHash } of statusHashes.length > 0 ? statusHashes : all()) {
      if (statusHash === this.#reported.get(id)?.hash || !store.find(id)) continue;
      if (this.#asked.get(id) !== '') this.#asked.set(id, statusHash);
      void this.#ports.asked.emit(id, context);
    }
  }

  async #offer(id: string, context: Context): Promise<Outcome | undefined> {
    const received = this.#pending.get(id);
    if (!received) return;
    const outcome = await this.#specs.emit(received, context);
    if (outcome.type === 'error' || outcome.type === 'requeue') return outcome;
    if (this.#pending.get(id) === received) this.#pending.delete(id);
    if (isFailure(outcome)) return outcome;
    // The last hash is forgotten, so that even a repeated spec or delete is answered with a status.
    const { version, source, metadata, spec } = received;
    this.#reported.set(id, { version, source, metadata, deleting: spec === undefined });
    return this.#ports.stored.emit(id, context);
  }

  /** Every status is offered too, since those of the time without a connection were not sent. */
  async #askForSpecs(context: Context): Promise<void> {
    if (!this.connected) return;
    const held = [...this.options.store.list()];
    const resourceVersions = held.map(({ id, version }) => ({ resourceID: id, resourceVersion: version }));
    for (const id of [...held.map(({ id }) => id), ...this.#reported.keys()]) void this.#ports.held.emit(id, context);
    await this.#listVersions(resourceVersions, context.signal);
  }

  /**
   * A source resends whatever the list lacks. So an oversized list cannot be sent in pieces, but it can be cut short.
   */
  async #listVersions(resourceVersions: object[], signal: AbortSignal): Promise<void> {
    try {
      await this.broker.send(
        'spec.resync_request',
        { clustername: this.options.cluster },
        { resourceVersions },
        signal,
      );
    } catch (error) {
      if (!isOversized(error) || resourceVersions.length === 0) throw error;
      await this.#listVersions(resourceVersions.slice(0, Math.floor(resourceVersions.length / 2)), signal);
    }
  }

  async #report(id: string, signal: AbortSignal): Promise<void> {
    if (!this.connected) return;
    const { codec, store, cluster } = this.options;
    const [last, asked] = [this.#reported.get(id), this.#asked.get(id)];
    const now = this.broker.scheduler.now();
    const held = await store.read(id, signal);
    const current = held ?? (last && { ...last, status: codec.deleted(this.broker.date()) });
    if (!current) return void this.#asked.delete(id);

    const { version, source, metadata, status } = current;
    const hash = codec.hash(status);
    const known = asked === undefined ? last?.hash === hash && last.version === version : asked === hash;
    if (!known) {
      const extensions = {
        ...resourceExtensions(cluster, id, version, metadata),
        originalsource: source,
        sequenceid: String(this.#nextSequenceId()),
        statushash: hash,
      };
      await this.broker.send(
        `status.${asked === undefined ? 'update_request' : 'resync_response'}`,
        extensions,
        status,
        signal,
      );
    }
    if (this.#asked.get(id) === asked) this.#asked.delete(id);
    // An instruction that was carried out meanwhile has yet to be answered.
    if (this.#reported.get(id) !== last) return;
    if (held) return void this.#reported.set(id, { version, source, metadata, hash, deleting: last?.deleting });
    this.#reported.delete(id);
    if (!last?.deleting && !this.#pending.has(id)) this.#order.vanished(id, now);
  }
}
