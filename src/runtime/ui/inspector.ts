import { Subscription } from 'rxjs';
import { CacheLookup, isFailure, RetryQueue, type Graph, type Store, type Vertex } from '../../graph/index.js';
import { reachable } from '../../graph/topology.js';
import { WritableCache } from '../../kube/cache.js';
import {
  keyHealthOf,
  keyHealths,
  keyStatusOf,
  notesOn,
  peek,
  type KeyHealth,
  type KeyStatus,
  type StatusNote,
} from './key-status.js';
import { History, briefMessage, type KeyHistory, type RunRecord } from './history.js';

export interface Listing {
  total: number;
  failing: number;
  objects: { queue: string; key: string; health: KeyHealth; ranAt: number; failed: boolean }[];
}

/** Why a key ran, and why it is not ready. */
export interface Explanation extends KeyHistory, KeyStatus {
  health: KeyHealth;
  /** For how many milliseconds it has been running, if it is. */
  runningFor: number | undefined;
  errorCount: number;
  notes: StatusNote[];
}

const shown = { objects: 100, errors: 20, notes: 20 };

/** Follows the runs of a graph's queues, and answers the page's questions about them. */
export class Inspector {
  readonly #history = new History();
  readonly #queues = new Map<string, RetryQueue>();
  readonly #stores = new Map<string, Store<unknown>>();
  readonly #subscription = new Subscription();

  constructor(graph: Graph) {
    graph.vertices().forEach((vertex) => this.#follow(vertex));
    this.#subscription.add(graph.starts.subscribe((vertex) => this.#follow(vertex)));
  }

  get queues(): string[] {
    return [...this.#queues.keys()];
  }

  behind(queueId: string): Vertex[] {
    return verticesBehind(this.#queues.get(queueId)!);
  }

  /** What a queue's keys are looked up in. A `Gather` reads several caches, and none of them need hold the keys' objects. */
  storeOf(queueId: string): Store<unknown> | undefined {
    if (!this.#stores.has(queueId)) {
      const lookup = this.behind(queueId).find((vertex) => vertex instanceof CacheLookup);
      if (lookup) this.#stores.set(queueId, lookup.reads[0] as Store<unknown>);
    }
    return this.#stores.get(queueId);
  }

  /** Whether there is evidence that a key which has run has lost its object. */
  isGone(queueId: string, key: string): boolean {
    const store = this.storeOf(queueId);
    if (store instanceof WritableCache || store?.peek) return store.synced && peek(store, key) === undefined;
    const { cause, failure } = this.lastRun(queueId, key) ?? {};
    return cause?.event === 'deleted' && cause.key === key && !failure;
  }

  recentKeys(queueId: string): string[] {
    return this.#history.all().flatMap(({ queue, key }) => (queue === queueId ? key : []));
  }

  lastRun(queueId: string, key: string): RunRecord | undefined {
    return this.#history.get(queueId, key)?.runs[0];
  }

  /** The keys whose name or queue contains the text: the worst first, then by name. */
  list(text: string, onlyQueue?: string): Listing {
    const behind = new Map([...this.#queues].map(([id, queue]) => [id, verticesBehind(queue)]));
    const all = this.#history.all().map(({ queue, key, runs: [last] }) => {
      const health = keyHealthOf(last!.failure !== undefined, keyStatusOf(behind.get(queue)!, key));
      return { queue, key, health, ranAt: last!.startedAt, failed: last!.failure !== undefined };
    });
    const objects = all
      .filter(({ queue }) => queue === (onlyQueue ?? queue))
      .filter(({ queue, key }) => `${key} ${queue}`.toLowerCase().includes(text.toLowerCase()))
      .sort(
        (a, b) =>
          keyHealths.indexOf(a.health) - keyHealths.indexOf(b.health) ||
          a.key.localeCompare(b.key) ||
          a.queue.localeCompare(b.queue),
      );
    const failing = all.filter(({ health }) => health === 'failing').length;
    return { total: objects.length, failing, objects: objects.slice(0, shown.objects) };
  }

  explain(queueId: string, key: string): Explanation | undefined {
    const queue = this.#queues.get(queueId);
    if (!queue) return undefined;
    const runs = this.#history.get(queueId, key)?.runs ?? [];
    const status = keyStatusOf(verticesBehind(queue), key);
    return {
      queue: queueId,
      key,
      runs,
      health: keyHealthOf(runs[0]?.failure !== undefined, status),
      runningFor: queue.active().find((run) => run.key === key)?.elapsed,
      errors: status.errors.slice(0, shown.errors).map((error) => ({ ...error, message: briefMessage(error.message) })),
      errorCount: status.errors.length,
      notes: notesOn(verticesBehind(queue), key).slice(0, shown.notes),
      conditions: status.conditions,
      obstacle: status.obstacle,
    };
  }

  /** The ids of the vertices that feed a queue, and of those that it feeds. */
  around(queueId: string): Set<string> | undefined {
    const queue = this.#queues.get(queueId);
    return queue && new Set([...reachable([queue], 'upstream'), ...verticesBehind(queue)].map(({ id }) => id));
  }

  close(): void {
    this.#subscription.unsubscribe();
  }

  #follow(vertex: Vertex): void {
    if (!(vertex instanceof RetryQueue) || this.#queues.get(vertex.id) === vertex) return;
    const queue = vertex as RetryQueue;
    this.#queues.set(queue.id, queue);
    this.#subscription.add(
      queue.runs.subscribe((run) => {
        const unhealthy = keyHealthOf(isFailure(run.outcome), keyStatusOf(verticesBehind(queue), run.key)) !== 'ok';
        this.#history.add(run, unhealthy);
      }),
    );
  }
}

function verticesBehind(queue: Vertex): Vertex[] {
  return [...reachable([queue], 'downstream')];
}
