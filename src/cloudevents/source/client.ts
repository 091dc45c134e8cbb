import { defer, filter, interval, mergeMap, Subject, type Observable } from 'rxjs';
import {
  observer,
  Port,
  RetryQueue,
  source,
  step,
  TerminalError,
  type Context,
  type Output,
  type Sink,
} from '../../graph/index.js';
import { assertClusterName, isClusterName } from '../../types/cluster-name.js';
import { Client, portTo } from '../client.js';
import { metadataOf, SpecResync, type Codec } from '../codec.js';
import { BadEvent, parseJson, quote, resourceOf } from '../event.js';
import { isOversized, type ReceivedEvent, type ClientOptions } from '../broker-connection.js';
import { parseSequenceId } from '../sequence.js';
import { ClusterState, type Round } from './cluster-state.js';
import type { Change, Contact, ReceivedStatus, ResourceAddress } from './messages.js';
import { specEvents } from './spec-events.js';
import { defaultPace, type Outgoing, type Pace, type SourceStore } from './store.js';

export interface SourceOptions<Spec, Status> extends ClientOptions {
  id: string;
  codec: Codec<Spec, Status>;
  store: SourceStore<Spec>;
  pace?: Partial<Pace> | undefined;
}

/** About 134 KB. A broker with a lower limit gets smaller requests. */
const hashesPerRequest = 1_000;
const queueOptions = { workers: 16, backoff: { first: 100, max: 30_000 }, deadline: 120_000 };
/** A cluster whose resources cannot be read from the store leaves workers for the others. */
const perCluster = { workers: 32, groups: { of: (key: string) => key.split('/', 1)[0], workers: 12 } };

/** Delivers a store's resources to agents, and keeps asking until each agent has confirmed what it holds. */
export class SourceClient<Spec, Status> extends Client {
  /** Statuses of resources that the store knows, without those that are late or already processed. */
  readonly statuses: Output<ReceivedStatus<Status>>;
  /** Emits when a cluster is first heard from, falls silent, or answers again. */
  readonly contact: Output<Contact>;

  readonly #refusals = new Subject<ResourceAddress>();
  /** Emits when a resource turns out to be too large to send. `refusalOf` says why. */
  readonly refusals: Observable<ResourceAddress> = this.#refusals.asObservable();

  /** Every status of a known resource that is not late, processed or not. */
  readonly #heard = new Subject<ReceivedStatus<Status>>();
  readonly #states = new Map<string, ClusterState>();
  readonly #statuses: Port<ReceivedStatus<Status>>;
  readonly #contact: Port<Contact>;
  /** Keyed by `cluster/id`, so that the sends for one resource keep their order. */
  readonly #outbox: RetryQueue;
  /** Keyed by cluster. */
  readonly #rounds: RetryQueue;
  readonly #askAgain: Port<string>;
  readonly #reply: Port<string>;
  readonly #repeat: Port<string>;
  readonly #pace: Pace;
  #changes: Sink<Change> | undefined;

  constructor(private readonly options: SourceOptions<Spec, Status>) {
    const { id, codec, store } = options;
    super({ role: 'source', id, dataType: codec.dataType }, store, options);
    const { scheduler } = this.broker;
    this.#pace = { ...defaultPace, ...options.pace };
    this.#outbox = new RetryQueue('outgoing specs', { ...queueOptions, ...perCluster, scheduler, reads: [store] });
    this.#rounds = new RetryQueue('cluster rounds', { ...queueOptions, scheduler, reads: [store] });

    const inbox = this.broker.to(
      observer<ReceivedEvent | 'connected'>('receive from agents', (incoming, context) =>
        this.#receive(incoming, context),
      ),
    );
    const rounds = this.#rounds.to(
      observer<string>('resync cluster', (cluster, context) => this.#round(cluster, context)),
    );
    const sender = this.#outbox.to(observer<string>('send spec', (key, { signal }) => this.#send(key, signal)));
    const dueClusters = mergeMap<number, string[]>(() => this.#dueClusters());
    source('round timer', interval(this.#pace.retry / 2, scheduler)).to(this.#rounds, dueClusters);
    this.#askAgain = portTo(this.#rounds, inbox, 'clusters');
    this.#reply = portTo(this.#outbox, inbox, 'replies');
    this.#repeat = portTo(this.#outbox, rounds, 'repeats');
    sender.whenDrained(() => this.broker.close());

    this.statuses = this.#statuses = new Port(inbox, 'statuses');
    this.contact = this.#contact = new Port(rounds, 'contact');
  }

  /** `publish` as a vertex, for an edge to lead to. */
  get changes(): Sink<Change> {
    if (this.#changes) return this.#changes;
    const unsent = step('unsent changes', (change: Change) => this.#keyIfUnsent(change));
    unsent.to(this.#outbox);
    return (this.#changes = unsent);
  }

  /** Sends what the store now says about a resource, unless the agent has it or it is on its way. */
  publish(change: Change): void {
    const key = this.#keyIfUnsent(change);
    if (key) this.#outbox.next(key);
  }

  /** Asks a cluster for every status that differs from the store's, as is done at each connection. */
  resync(cluster: string): void {
    assertClusterName(cluster);
    this.#states.get(cluster)?.reconnected();
    this.#rounds.next(cluster);
  }

  /**
   * Asks a cluster for these statuses when subscribed to, and emits each that comes from then on, even if it is already
   * processed. Probes that overlap share a request. One that has no answer is repeated, and counts towards silence.
   */
  probe(cluster: string, ids: readonly string[]): Observable<ReceivedStatus<Status>> {
    return defer(() => {
      const { store } = this.options;
      const known = new Set(ids.filter((id) => store.synced && store.find(cluster, id)));
      const asked = [...known].filter((id) => this.#open(cluster).probe(id, this.#now));
      if (asked.length > 0) this.#rounds.next(cluster);
      return this.#heard.pipe(filter((status) => status.cluster === cluster && known.has(status.id)));
    });
  }

  /** The date of the cluster's last event, in milliseconds. Undefined if this client has had none. */
  lastHeard(cluster: string): number | undefined {
    const at = this.#states.get(cluster)?.answeredAt;
    return at === undefined ? undefined : this.broker.date() - (this.#now - at);
  }

  /** Undefined until the cluster has answered, or has failed to. */
  isSilent(cluster: string): boolean | undefined {
    return this.#states.get(cluster)?.silent;
  }

  refusalOf(cluster: string, id: string): string | undefined {
    return this.#states.get(cluster)?.refusalOf(id);
  }

  get #now(): number {
    return this.broker.scheduler.now();
  }

  #open(cluster: string): ClusterState {
    const known = this.#states.get(cluster);
    if (known) return known;
    const state = new ClusterState([...this.options.store.list(cluster)], this.#now, this.#pace);
    this.#states.set(cluster, state);
    return state;
  }

  #keyIfUnsent({ cluster, id, again = false }: Change): string | undefined {
    assertClusterName(cluster);
    const { store } = this.options;
    if (!store.synced) return `${cluster}/${id}`;
    const record = store.find(cluster, id);
    return record && this.#open(cluster).wants(record, again, this.#now) ? `${cluster}/${id}` : undefined;
  }

  #clusters(): string[] {
    const { store } = this.options;
    return store.synced ? [...new Set([...this.#states.keys(), ...store.clusters()])] : [];
  }

  #dueClusters(): string[] {
    return this.#clusters().filter((cluster) => this.#states.get(cluster)?.isDue(this.#now) ?? true);
  }

  #receive(incoming: ReceivedEvent | 'connected', context: Context): void {
    if (incoming === 'connected') return this.#clusters().forEach((cluster) => this.resync(cluster));
    const { event, type } = incoming;
    const cluster = event.extensions.clustername ?? '';
    const isResync = type.action === 'resync_request';
    // Nothing is kept about a cluster without resources, so no name that a peer invents costs memory or a metric.
    const [served] = this.#states.has(cluster) ? [true] : this.options.store.list(cluster);
    if (!served && isResync && type.subresource === 'spec' && isClusterName(cluster)) return;
    const status = this.broker.accept(incoming, () => {
      if (!isClusterName(cluster)) throw new BadEvent('misaddressed', `${quote(cluster)} is not a cluster name`);
      if (isResync !== (type.subresource === 'spec')) throw new BadEvent('misaddressed', 'only an agent can take it');
      if (!served) throw new BadEvent('unknown', `this source has nothing for the cluster ${cluster}`);
      const result = isResync
        ? this.#receiveVersions(cluster, incoming, context)
        : this.#receiveStatus(cluster, incoming, context);
      if (isResync || this.#open(cluster).announced !== false) void this.#askAgain.emit(cluster, context);
      return result;
    });
    if (status) void this.#statuses.emit(status, context);
  }

  #receiveVersions(cluster: string, { event }: ReceivedEvent, context: Context): undefined {
    const { resourceVersions } = SpecResync.parse(parseJson(event.data));
    const held = new Map(resourceVersions.map(({ resourceID, resourceVersion }) => [resourceID, resourceVersion]));
    const stale = this.#open(cluster).receiveVersions(held, this.options.store.list(cluster), this.#now);
    for (const id of stale) void this.#reply.emit(`${cluster}/${id}`, context);
  }

  #receiveStatus(
    cluster: string,
    { event, type }: ReceivedEvent,
    context: Context,
  ): ReceivedStatus<Status> | undefined {
    const { codec, store } = this.options;
    const { sequenceid, statushash, originalsource } = event.extensions;
    const { id, version } = resourceOf(event);
    const status = codec.parseStatus(parseJson(event.data));
    const metadata = metadataOf(event);
    // The agent's own hash is the one that it compares with, and is exact where JSON.parse has rounded a number.
    const hash = statushash && /^[\w-]{1,128}$/.test(statushash) ? statushash : codec.hash(status);
    const deleted = codec.isDeleted(status);
    const record = store.find(cluster, id);
    const seen = { id, hash, metadata, sequence: parseSequenceId(sequenceid), version: deleted ? undefined : version };
    const origin = {
      isAnswer: deleted || type.action === 'resync_response',
      isOurs: originalsource === this.options.id,
    };

    const { isNew, isLate, reply } = this.#open(cluster).receiveStatus({ ...seen, ...origin }, record, this.#now);
    if (reply === 'send') void this.#reply.emit(`${cluster}/${id}`, context);
    if (reply === 'probe') this.resync(cluster);
    if (!record && !deleted) throw new BadEvent('unknown', `the cluster ${cluster} has no resource ${quote(id)} here`);
    const received = { cluster, id, version, status, hash, deleted, metadata };
    if (record && !isLate) this.#heard.next(received);
    return isNew ? received : undefined;
  }

  async #round(cluster: string, context: Context): Promise<void> {
    const { store } = this.options;
    const state = this.#open(cluster);
    const records = [...store.list(cluster)];
    if (records.length === 0 && state.idle) return void this.#states.delete(cluster);
    const { send, hashes, unknown } = state.round(records, this.#now);
    const { silent } = state;
    if (silent !== undefined && silent !== state.announced) {
      state.announced = silent;
      void this.#contact.emit({ cluster, silent }, context);
    }
    if (!this.connected) return;

    for (const id of send) void this.#repeat.emit(`${cluster}/${id}`, context);
    if (hashes) await this.#askForStatuses(cluster, hashes, context.signal);
    if (hashes?.length === 0) state.fullResyncSent();
    if (unknown.length === 0) return;
    if ((await store.mayWithdraw?.(cluster, unknown, context.signal)) === false) return state.unknown.postpone();
    context.log.info({ cluster, resources: unknown.length }, 'Withdrawing resources that this source no longer knows');
    for (const id of unknown) {
      state.unknown.withdraw(id);
      void this.#repeat.emit(`${cluster}/${id}`, context);
    }
  }

  async #askForStatuses(cluster: string, hashes: NonNullable<Round['hashes']>, signal: AbortSignal): Promise<void> {
    let [start, count] = [0, hashesPerRequest];
    do {
      const statusHashes = hashes.slice(start, start + count);
      try {
        await this.broker.send('status.resync_request', { clustername: cluster }, { statusHashes }, signal);
        start += count;
      } catch (error) {
        if (!isOversized(error) || statusHashes.length <= 1) throw error;
        count = Math.ceil(statusHashes.length / 2);
      }
    } while (start < hashes.length);
  }

  async #send(key: string, signal: AbortSignal): Promise<void> {
    // It stays pending, and the next connection sends it.
    if (!this.connected) return;
    const slash = key.indexOf('/');
    const [cluster, id] = [key.slice(0, slash), key.slice(slash + 1)];
    const state = this.#open(cluster);
    const outgoing = await this.#read(cluster, id, signal);
    if (!outgoing) return state.release(id);

    const cause = state.sending(id, 'spec' in outgoing ? outgoing.version : 'delete', this.#now);
    try {
      for (const { kind, extensions, data } of specEvents({ cluster, id }, outgoing, cause, this.broker.date())) {
        await this.broker.send(kind, extensions, data, signal);
      }
    } catch (error) {
      if (error instanceof TerminalError && state.refused(id, error.message)) this.#refusals.next({ cluster, id });
      throw error;
    }
  }

  async #read(cluster: string, id: string, signal: AbortSignal): Promise<Outgoing<Spec> | undefined> {
    const { store } = this.options;
    if (store.find(cluster, id)) return store.read(cluster, id, signal);
    const resource = this.#open(cluster).unknown.withdrawn(id);
    return resource && { version: resource.version, metadata: resource.metadata, deleting: true };
  }
}
