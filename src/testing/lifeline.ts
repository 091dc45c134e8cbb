import type { ApiRelay, RelayedRequest } from './api-relay.js';

/** All that connects a controller to the world during a sweep. */
export interface Lifeline {
  /** The path of a kubeconfig. Once the controller is cut off, no request gets through. */
  readonly kubeconfig: string;
  /** Aborts when the controller is cut off. */
  readonly signal: AbortSignal;
  /** Counts a side effect outside the cluster as a write, so that the controller is cut off after that too. */
  readonly write: <T>(name: string, perform: () => Promise<T>) => Promise<T>;
}

/** How many of these a controller writes depends on time alone. */
const bookkeeping = /^\/(api\/v1|apis\/(events|coordination)\.k8s\.io\/v1)\/namespaces\/[^/]+\/(events|leases)(\/|$)/;

/** Lets `allowed` writes happen. The controller never hears how the last one went. */
export class CountedLifeline implements Lifeline {
  readonly writes: string[] = [];
  readonly kubeconfig: string;
  readonly #cut = new AbortController();
  readonly signal: AbortSignal = this.#cut.signal;

  constructor(
    private readonly relay: ApiRelay,
    private readonly allowed: number,
  ) {
    this.kubeconfig = relay.kubeconfig;
    const isLast = ({ method, path }: RelayedRequest): boolean =>
      !bookkeeping.test(path) && this.writes.push(`${method} ${path}`) === allowed;
    void relay.cutAfterWrites(1, isLast).then(() => this.#end());
  }

  readonly write = async <T>(name: string, perform: () => Promise<T>): Promise<T> => {
    if (this.writes.length >= this.allowed) throw cutOff();
    if (this.writes.push(name) < this.allowed) return perform();
    void this.relay.cutAfterWrites(0);
    await perform().finally(() => this.#end());
    throw cutOff();
  };

  #end(): void {
    this.#cut.abort(cutOff());
  }
}

const cutOff = (): Error => new Error('The sweep has cut this controller off.');
