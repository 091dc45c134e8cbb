import { firstValueFrom, race, Subject as RxSubject, type Observable } from 'rxjs';
import { silent, type Logger } from './logger.js';
import { Tappable } from './tappable.js';
import { inEdgeOrder, reachable } from './topology.js';
import type { Counters, Host, Shutdown, Syncable, Vertex } from './vertex.js';
import { cycleFault, wiringFaults } from './wiring-faults.js';

/** The vertices and edges as they are now, as plain data. */
export interface GraphDescription {
  vertices: { id: string; role: string; counters: Counters; gauges: Record<string, number> }[];
  edges: { from: string; to: string; port?: string; events: number }[];
}

/** Checks the wiring of connected vertices, starts them together, and shuts them down in edge order. */
export class Graph implements Host {
  readonly log: Logger;
  readonly #roots = new Set<Vertex>();
  readonly #started = new WeakSet<Vertex>();
  readonly #starts = new RxSubject<Vertex>();
  /** @internal Emits each vertex just before it starts. */
  readonly starts: Observable<Vertex> = new Tappable((err) => this.log.error({ err }, 'A tap failed'), this.#starts);
  readonly #removals = new RxSubject<void>();
  #permission: Promise<void> | undefined;
  #stopping: Promise<void> | undefined;
  #rewiring = false;

  constructor({ log = silent }: { log?: Logger } = {}) {
    this.log = log;
  }

  /** Adds a vertex, and with it all that it is or becomes connected to. */
  add<V extends Vertex>(vertex: V): V {
    this.#roots.add(vertex);
    this.#adopt([vertex]);
    // It will never start, so nobody must be left waiting for it.
    if (this.#stopping) void vertex.drain();
    else this.rewired();
    return vertex;
  }

  /** Completes one vertex and removes its edges, while the rest keeps running. */
  async remove(vertex: Vertex): Promise<void> {
    await vertex.drain();
    for (const edge of [...vertex.inputs, ...vertex.outputs]) edge.unsubscribe();
    this.#roots.delete(vertex);
    this.#removals.next();
  }

  /** In edge order. */
  vertices(): Vertex[] {
    const vertices = inEdgeOrder(reachable(this.#roots, 'connected'));
    this.#adopt(vertices);
    return vertices;
  }

  /** Throws if the wiring is wrong. Sources begin at once; queues also wait for their caches and for `permission`. */
  start(permission: Promise<void> = Promise.resolve()): void {
    const faults = wiringFaults(this.vertices());
    if (faults.length > 0) throw new Error(`The graph cannot start: ${faults.join('; ')}.`);
    this.#permission = permission;
    this.#startNewVertices();
  }

  stop(shutdown: Shutdown = {}): Promise<void> {
    return (this.#stopping ??= this.#drain(shutdown));
  }

  /** The caches that have yet to sync. */
  waitingFor(): Syncable[] {
    return [...new Set(this.vertices().flatMap(({ reads }) => reads))].filter(({ synced }) => !synced);
  }

  describe(): GraphDescription {
    const vertices = this.vertices();
    return {
      vertices: vertices.map((v) => ({ id: v.id, role: v.role, counters: { ...v.counters }, gauges: v.gauges() })),
      edges: vertices
        .flatMap(({ outputs }) => [...outputs])
        .map(({ from, to, port, events }) => ({ from: from.id, to: to.id, ...(port && { port }), events })),
    };
  }

  /** Vertices that join a running graph start one microtask later, when the statement that wires them has ended. */
  rewired(): void {
    if (!this.#permission || this.#rewiring) return;
    this.#rewiring = true;
    queueMicrotask(() => {
      this.#rewiring = false;
      if (this.#stopping) return;
      const cycle = cycleFault(this.vertices());
      if (cycle) this.log.error(`New vertices cannot start: ${cycle}.`);
      else this.#startNewVertices();
    });
  }

  #adopt(vertices: readonly Vertex[]): void {
    const added = vertices.filter(({ host }) => host !== this);
    if (added.length === 0) return;
    const members = [...reachable(this.#roots, 'connected')].filter(({ host }) => host === this);
    const taken = new Set(members.map(({ id }) => id));
    for (const vertex of added) {
      for (let copy = 2; taken.has(vertex.id); copy++) vertex.id = `${vertex.name} #${copy}`;
      taken.add(vertex.id);
      vertex.host = this;
    }
  }

  /** Downstream first, so that a queue is held before its source can emit. */
  #startNewVertices(): void {
    for (const vertex of this.vertices().reverse()) {
      for (const edge of vertex.outputs) edge.open();
      if (this.#started.has(vertex)) continue;
      this.#started.add(vertex);
      // Even if it loses its edges later, it may hold work, and has to complete with the graph.
      this.#roots.add(vertex);
      this.#starts.next(vertex);
      vertex.start?.(this.#whenAllowedToRun(vertex));
    }
  }

  /** Looks again after each removal, since a cache that has left the graph will never sync. */
  async #whenAllowedToRun(vertex: Vertex): Promise<void> {
    const unsynced = (): Syncable | undefined =>
      [...reachable([vertex], 'upstream'), ...reachable([vertex], 'downstream')]
        .flatMap(({ reads }) => reads)
        .find(({ synced }) => !synced);
    for (let cache = unsynced(); cache; cache = unsynced())
      await firstValueFrom(race(cache.whenSynced, this.#removals));
    await this.#permission;
  }

  /** Each vertex waits only for those that feed it, so one slow branch does not keep another's buffer from flushing. */
  async #drain(shutdown: Shutdown): Promise<void> {
    for (const vertex of this.vertices()) vertex.windDown(shutdown);
    const drains = new Map<Vertex, Promise<void>>();
    for (const vertex of this.vertices()) {
      const feeding = [...vertex.inputs].flatMap(({ from }) => drains.get(from) ?? []);
      const drained = Promise.all(feeding).then(() => vertex.drain(shutdown));
      drains.set(
        vertex,
        drained.catch((err: unknown) => this.log.error({ err, vertex: vertex.id }, 'A vertex failed to complete')),
      );
    }
    await Promise.all(drains.values());
    this.#starts.complete();
  }
}
