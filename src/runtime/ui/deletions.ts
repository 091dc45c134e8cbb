import { Subscription } from 'rxjs';
import type { Graph, Vertex } from '../../graph/index.js';
import type { Client } from '../../kube/client.js';
import { Informer } from '../../kube/informer.js';
import { keyOf, type KubeObject } from '../../types/object.js';
import { idOf } from './rows.js';

const remembered = 15_000;

/** Remembers the objects that have lately left a graph's caches, to tell one that is gone from one that never was. */
export class Deletions {
  readonly #ids = new Set<string>();
  readonly #subscription = new Subscription();

  /** Make it before the graph starts. */
  constructor(graph: Graph, client: Client | undefined) {
    // The watch on a kind may end with its last object, before it has reported that.
    this.#subscription.add(client?.writes.subscribe(({ object, gone }) => gone && this.#add(object)));
    this.#subscription.add(graph.starts.subscribe((vertex) => this.#follow(vertex)));
  }

  /** Takes a row's id, or a key. */
  has(id: string): boolean {
    return this.#ids.has(id);
  }

  close(): void {
    this.#subscription.unsubscribe();
  }

  #follow(vertex: Vertex): void {
    if (!(vertex instanceof Informer)) return;
    this.#subscription.add(
      (vertex as Informer<KubeObject>).subscribe(({ type, object }) => type === 'deleted' && this.#add(object)),
    );
  }

  /** A set's manifest may leave its namespace out, and its row then does too. */
  #add({ kind, metadata }: KubeObject): void {
    for (const id of [
      idOf({ object: { kind, ...metadata } }),
      idOf({ object: { kind, name: metadata.name } }),
      keyOf(metadata),
    ])
      this.#ids.add(id);
    while (this.#ids.size > remembered) this.#ids.delete(this.#ids.values().next().value!);
  }
}
