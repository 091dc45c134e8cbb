import type { Observable } from 'rxjs';
import { Graph, Port, type Logger, type Sink, type Syncable, type Vertex } from '../graph/index.js';
import { BrokerConnection, type ClientOptions } from './broker-connection.js';
import type { Endpoint } from './transport.js';

/** What a source and an agent share: a connection, and running either in a manager's graph or in a graph of their own. */
export abstract class Client {
  /** Adding this to a graph adds the whole client. So does any edge between the two. */
  readonly vertex: Vertex;
  /** Emits at each connection after the first. The client resyncs by itself. */
  readonly reconnects: Observable<void>;
  protected readonly broker: BrokerConnection;
  #graph: Graph | undefined;

  constructor(endpoint: Endpoint, store: Syncable, options: ClientOptions) {
    this.vertex = this.broker = new BrokerConnection(endpoint, store, options);
    this.reconnects = this.broker.reconnects;
  }

  get connected(): boolean {
    return this.broker.online;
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

/** Makes a named output on a vertex, with an edge to the target. */
export function portTo<T>(target: Sink<T>, from: Vertex, name: string): Port<T> {
  const port = new Port<T>(from, name);
  port.to(target);
  return port;
}
