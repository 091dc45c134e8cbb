import { Registry } from 'prom-client';
import type { ObservableInput, SchedulerLike, Subscription } from 'rxjs';
import type { Context } from '../graph/context.js';
import { Graph } from '../graph/graph.js';
import type { Logger } from '../graph/logger.js';
import { source, type Source } from '../graph/source.js';
import { dateOn, systemScheduler, type Backoff } from '../graph/time.js';
import type { Syncable } from '../graph/vertex.js';
import { Client } from '../kube/client.js';
import { Event, EventRecorder } from '../kube/events.js';
import type { Informer, InformerOptions } from '../kube/informer.js';
import type { KubeconfigOptions } from '../kube/kubeconfig.js';
import { LeaderElection, NotLeaderError, type LeaderElectionOptions } from '../kube/lease.js';
import { kubeObservers, type KubeObservers } from '../observers/index.js';
import type { AdmissionHooks } from '../types/admission.js';
import type { Kind } from '../types/kind.js';
import { namespacesIn } from '../types/namespace-list.js';
import type { KubeObject, MetadataOf } from '../types/object.js';
import { ControllerBuilder, type ControllerOptions } from './builder.js';
import { Endpoints, type Addresses } from './endpoints.js';
import type { HealthSource } from './health-source.js';
import { InformerPool } from './informer-pool.js';
import { createLogger, type LogLevel } from './log.js';
import { measureClient, measureElection, measureVertices } from './metrics.js';
import { notReady, stuckRuns } from './probes.js';
import { measureQueues } from './queue-metrics.js';
import { Permissions, type Verb } from './install/rbac.js';
import { shutDown } from './shutdown.js';
import { Task, type TaskOptions } from './task.js';
import { Webhooks, type WebhookSettings } from './webhooks/registry.js';

export interface ManagerOptions extends KubeconfigOptions, Addresses {
  /** The field manager, the source of Events, and by default the name of the Lease. Default `weir`. */
  name?: string;
  /** In place of a kubeconfig. */
  client?: Client;
  /** The namespace that informers watch, or a comma list, unless they name their own. Default all. */
  namespace?: string | undefined;
  /** A label selector for the objects that the builder's controllers are `for`. */
  selector?: string | undefined;
  /** Off by default. Until it leads, a process fills its caches, runs nothing and cannot write. */
  leaderElection?: boolean | Partial<LeaderElectionOptions> | undefined;
  /** A logger, or a level for JSON lines on standard error. Default `info`. */
  log?: Logger | LogLevel | undefined;
  /** Milliseconds after `stop` at which running work is aborted. Default 25 s, inside a pod's 30 s of grace. */
  shutdownGrace?: number;
  /** `/healthz` fails while a run is older than this. Default 15 minutes. */
  stuckAfter?: number;
  /** An informer's wait after a failure. Default 800 ms, doubling to 30 s. */
  watchBackoff?: Backoff;
  /** Whether the live page shows the messages of conditions, which may quote what is secret. Default false. */
  showMessages?: boolean | undefined;
  scheduler?: SchedulerLike;
}

/** Runs graphs against one cluster: shared informers, leader election, metrics, probes, and a clean stop. */
export class Manager {
  readonly name: string;
  /** Refuses to write unless this process leads. */
  readonly client: Client;
  readonly graph: Graph;
  readonly log: Logger;
  /** This manager's own, not prom-client's global one. */
  readonly registry = new Registry();
  readonly scheduler: SchedulerLike;
  readonly events: EventRecorder;
  /** The general observers, which all graphs share. Each joins the graph when an edge first leads to it. */
  readonly observers: KubeObservers;
  /** @internal */
  readonly permissions = new Permissions();
  /** @internal */
  readonly webhooks = new Webhooks();
  /** @internal */
  readonly healthSources: HealthSource[] = [];
  /** @internal */
  readonly showMessages: boolean;
  #ended!: (error?: Error) => void;
  /** Settles when the manager has stopped. It rejects if the Lease was lost, if a task failed, or if work would not end. */
  readonly stopped = new Promise<void>(
    (resolve, reject) => (this.#ended = (error) => (error ? reject(error) : resolve())),
  );

  readonly #informers: InformerPool;
  readonly #election: LeaderElection | undefined;
  readonly #endpoints: Endpoints;
  readonly #requestMetrics: Subscription;
  readonly #campaign = new AbortController();
  readonly #lost = new AbortController();
  /** The caches that the graphs were wired with. An informer that a run asks for later does not count for readiness. */
  #needed: Syncable[] | undefined;
  #taskFailure: Error | undefined;
  #starting: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;

  constructor(private readonly options: ManagerOptions = {}) {
    const { name = 'weir', log, scheduler = systemScheduler, kubeconfig, context, leaderElection } = options;
    const client = options.client ?? new Client({ kubeconfig, context, fieldManager: name, scheduler });
    this.name = name;
    this.showMessages = options.showMessages ?? false;
    this.scheduler = scheduler;
    this.log = typeof log === 'object' ? log : createLogger(log);
    this.graph = new Graph({ log: this.log });
    this.client = client.guarded(() => this.assertLeading());
    this.events = new EventRecorder(this.client, { component: name, log: this.log, scheduler });
    this.observers = kubeObservers(this.client, this.events);
    this.#informers = new InformerPool(client, this.graph, { scheduler, backoff: options.watchBackoff });
    this.#endpoints = new Endpoints(this, options);
    this.permit(Event, ['get', 'create', 'patch']);
    this.stopped.catch(() => undefined);

    if (leaderElection) {
      const lease = { name, ...(leaderElection === true ? {} : leaderElection) };
      this.#election = new LeaderElection(client, lease, this.log, scheduler);
      measureElection(this.registry, this.#election);
    }
    measureVertices(this.registry, this.graph);
    measureQueues(this.registry, this.graph);
    this.#requestMetrics = measureClient(this.registry, client);
  }

  /** The shared informer for this kind and these options. One that is asked for after `start` starts at once. */
  informer<T extends KubeObject>(
    kind: Kind<T>,
    options: InformerOptions<MetadataOf<T>> & { metadataOnly: true },
  ): Informer<MetadataOf<T>>;
  informer<T extends KubeObject>(kind: Kind<T>, options?: InformerOptions<T>): Informer<T>;
  informer<T extends KubeObject>(kind: Kind<T>, options: InformerOptions<T> = {}): Informer<T> {
    this.permissions.add(kind, ['get', 'list', 'watch'], { clusterWide: options.namespace !== undefined });
    return this.#informers.acquire(kind, { ...options, namespace: options.namespace ?? this.options.namespace });
  }

  /** Undoes one call of `informer`. After the last, the informer stops and its edges go. */
  release<T extends KubeObject>(informer: Informer<T>): Promise<void> {
    return this.#informers.release(informer);
  }

  /** A source outside the cluster: a timer, a webhook, a message queue. */
  source<T>(name: string, input: ObservableInput<T>): Source<T> {
    return this.graph.add(source(name, input));
  }

  /** Builds the usual graph: informers, a queue, a lookup and a reconciler. */
  controller(name: string, options: ControllerOptions = {}): ControllerBuilder {
    const taken = this.graph.vertices().some((vertex) => vertex.role === 'queue' && vertex.name === name);
    if (taken)
      throw new Error(`There is a controller named ${name} already. Metrics and logs tell them apart by name.`);
    return new ControllerBuilder(this, name, options, this.options.selector);
  }

  /** Serves a kind's own hooks and conversions, and any that are given here. Every replica does, whether or not it leads. */
  webhook<T extends KubeObject>(kind: Kind<T>, options?: AdmissionHooks<T> & WebhookSettings): void {
    if (this.#starting) throw new Error(`Add the webhook for ${kind.name} before the manager starts.`);
    this.webhooks.add(kind, options);
  }

  /**
   * Calls `work` once the caches have synced and this process leads, and aborts its signal when the manager stops. A
   * failure stops the manager.
   */
  task(name: string, work: (context: Context) => unknown, options: TaskOptions = {}): void {
    const synced = (): Promise<unknown> => Promise.all(this.#needed!.map(({ whenSynced }) => whenSynced));
    const fail = (error: Error): void => {
      this.#taskFailure ??= error;
      void this.stop();
    };
    this.graph.add(new Task(name, work, options, { synced, fail }));
  }

  /** Has the live page list these objects, in place of the rows that it would make from the source's queues. */
  showHealth(source: HealthSource): void {
    this.healthSources.push(source);
  }

  /** Adds to the RBAC rules that the `rbac` command prints. Informers and the builder add their own. */
  permit(kind: Kind, verbs: readonly Verb[], subresource?: string): void {
    this.permissions.add(kind, verbs, { subresource });
  }

  /** The date in milliseconds, for timestamps. `scheduler.now()` is monotonic, and is for delays. */
  date(): number {
    return dateOn(this.scheduler);
  }

  /** @internal The namespaces that it was told to watch. None stands for all. */
  get watched(): string[] {
    return namespacesIn(this.options.namespace).filter((name) => name !== undefined);
  }

  /** Always true without leader election. */
  get leading(): boolean {
    return this.#election?.leading ?? true;
  }

  /** Call it just before a side effect that does not go through `client`. */
  assertLeading(): void {
    if (!this.leading) throw new NotLeaderError(`This process does not hold the Lease ${this.#election?.name}.`);
  }

  /** Where the servers listen, once started. */
  get urls(): Readonly<Partial<Record<'metrics' | 'probes' | 'ui' | 'webhooks', string>>> {
    return this.#endpoints.urls;
  }

  /** What `/readyz` reports. Empty when ready. */
  waitingFor(): string[] {
    if (this.#stopping) return ['stopping'];
    // Only a ready pod gets a webhook's requests, and a cache may be waiting for this process to convert its objects.
    if (this.urls.webhooks) return [];
    const needed = this.graph.waitingFor().filter((cache) => this.#needed?.includes(cache) ?? true);
    return notReady(needed, this.#election);
  }

  /** What `/healthz` reports. Empty when healthy. */
  stuck(): string[] {
    return stuckRuns(this.graph, this.options.stuckAfter ?? 900_000);
  }

  /** Rejects if the wiring, the kubeconfig or an address is wrong. Resolves when each cache has synced or been refused. */
  async start(): Promise<void> {
    try {
      await (this.#starting ??= this.#start());
    } catch (error) {
      await this.stop();
      throw error;
    }
    await Promise.race([this.#informers.fill(), this.stopped]);
  }

  /** Stops intake, finishes running work, flushes buffers, and then releases the Lease. */
  stop(): Promise<void> {
    return (this.#stopping ??= this.#stop());
  }

  async #start(): Promise<void> {
    await this.client.defaultNamespace();
    await this.#endpoints.open();
    if (this.#stopping) return;
    let grant!: () => void;
    this.#needed = this.graph.waitingFor();
    this.graph.start(new Promise((resolve) => (grant = resolve)));
    if (this.#election) void this.#lead(this.#election, grant);
    else grant();
  }

  async #lead(election: LeaderElection, grant: () => void): Promise<void> {
    const { signal } = this.#campaign;
    this.log.info({ identity: election.identity }, `Waiting for the Lease ${election.name}`);
    await election.acquire(signal);
    if (signal.aborted || this.#stopping) return;
    this.log.info({ identity: election.identity }, `Leading, with the Lease ${election.name}`);
    grant();
    try {
      await election.hold(signal);
    } catch (error) {
      this.log.error((error as Error).message);
      this.#lost.abort(error);
      await this.stop();
    }
  }

  /** The Lease is renewed for as long as work goes on, and released only if all of it has ended. */
  async #stop(): Promise<void> {
    await this.#starting?.catch(() => undefined);
    const limits = { grace: this.options.shutdownGrace, lost: this.#lost.signal, scheduler: this.scheduler };
    const finished = await shutDown(limits, (shutdown) =>
      this.graph.stop(shutdown).then(() => this.events.drain(shutdown)),
    );
    const unfinished = finished
      ? undefined
      : new Error(`Work ignored its abort signal. ${stuckRuns(this.graph, 0).join('; ')}`.trim());
    const failure = (this.#lost.signal.reason as Error | undefined) ?? unfinished;

    this.#campaign.abort();
    this.#election?.resign();
    if (this.#starting && !failure) await this.#election?.release();
    this.#requestMetrics.unsubscribe();
    await this.#endpoints.close();
    if (!this.options.client) await this.client.close();
    this.#ended(failure ?? this.#taskFailure);
  }
}
