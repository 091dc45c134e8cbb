import type { Graph } from '../graph/graph.js';
import type { Client } from '../kube/client.js';
import { Informer, type InformerOptions, type InformerSettings } from '../kube/informer.js';
import type { Kind } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';

interface Share {
  readonly selection: string;
  readonly transform: unknown;
  users: number;
}

/** One informer for each kind and selection, for as long as anyone uses it. */
export class InformerPool {
  readonly #shares = new Map<Informer<KubeObject>, Share>();
  #open!: () => void;
  readonly #opened = new Promise<void>((resolve) => (this.#open = resolve));

  constructor(
    private readonly client: Client,
    private readonly graph: Graph,
    private readonly settings: InformerSettings,
  ) {}

  acquire<T extends KubeObject>(kind: Kind<T>, options: InformerOptions<T>): Informer<T> {
    const { namespace, labelSelector, fieldSelector, metadataOnly, managedFields, transform } = options;
    const parts = [kind.apiVersion, kind.kind, namespace, labelSelector, fieldSelector, metadataOnly, managedFields];
    const selection = JSON.stringify(parts.map((part) => part || ''));
    for (const [informer, share] of this.#shares) {
      if (share.selection !== selection || share.transform !== transform) continue;
      share.users++;
      return informer as unknown as Informer<T>;
    }
    const informer = new Informer(this.client, kind, options, { ...this.settings, after: this.#opened });
    this.#shares.set(informer as unknown as Informer<KubeObject>, { selection, transform, users: 1 });
    return this.graph.add(informer);
  }

  async release<T extends KubeObject>(released: Informer<T>): Promise<void> {
    const informer = released as unknown as Informer<KubeObject>;
    const share = this.#shares.get(informer);
    if (!share || --share.users > 0) return;
    this.#shares.delete(informer);
    await this.graph.remove(informer);
  }

  /** Lets the informers emit once each has synced or been refused, so that an edge's operators may read any cache. */
  async fill(): Promise<void> {
    await Promise.all([...this.#shares.keys()].map(({ settled }) => settled));
    this.#open();
  }
}
