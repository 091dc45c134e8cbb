import type { Observable } from 'rxjs';
import { Graph, Port, type Logger, type Sink, type Syncable, type Vertex } from '../graph/index.js';
import { Link, type ClientOptions } from './link.js';
import type { Endpoint } from './transport.js';

/** What a source and an agent share: a connection, and a life inside someone's graph or in one of their own. */
export abstract class Client {
  /** Adding this to a graph adds the whole client. So does any edge between the two. */
  readonly vertex: Vertex;
  /** Emits at each connection after the first. The client resyncs by itself. */
  readonly reconnects: Observable<void>;
  protected readonly link: Link;
  #graph: Graph | undefined;

  constructor(endpoint: Endpoint, store: Syncable, options: ClientOptions) {
    this.vertex = this.link = new Link(endpoint, store, options);
    this.reconnects = this.link.reconnects;
  }

  get connected(): boolean {
    return this.link.online;
  }

  /** Runs the client, and all that is wired to it, without a manager. */
  start(log?: Logger): void {
    this.#graph = new Graph({ log });
    this.#graph.add(this.vertex);
    this.#graph.start();
  }

  /** After `start`: sends what is due, and disconnects. */
  async stop(): Promise<void> {
    await this.#graph?.stop();
  }
}

/** An edge from a vertex that has several things to say, to the queue that takes one of them. */
export function portTo<T>(target: Sink<T>, from: Vertex, name: string): Port<T> {
  const port = new Port<T>(from, name);
  port.to(target);
  return port;
}
