import { Subscription } from 'rxjs';
import type { Graph, Vertex } from '../../graph/index.js';
import { Informer } from '../../kube/informer.js';
import type { KubeObject } from '../../types/object.js';
import { idOf } from './rows.js';

const remembered = 10_000;

/** Remembers the objects that have lately left a graph's caches, to tell one that is gone from one that never was. */
export class Deletions {
  readonly #ids = new Set<string>();
  readonly #subscription = new Subscription();

  /** Make it before the graph starts. */
  constructor(graph: Graph) {
    this.#subscription.add(graph.starts.subscribe((vertex) => this.#follow(vertex)));
  }

  has(id: string): boolean {
    return this.#ids.has(id);
  }

  close(): void {
    this.#subscription.unsubscribe();
  }

  #follow(vertex: Vertex): void {
    if (!(vertex instanceof Informer)) return;
    const following = (vertex as Informer<KubeObject>).subscribe(({ type, object: { kind, metadata } }) => {
      if (type !== 'deleted') return;
      this.#ids.add(idOf({ object: { kind, ...metadata } }));
      if (this.#ids.size > remembered) this.#ids.delete(this.#ids.values().next().value!);
    });
    this.#subscription.add(following);
  }
}
