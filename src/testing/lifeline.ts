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

/** Picks the write to cut after, from the writes so far. */
export type CutPoint = (writes: readonly string[]) => boolean;

export const never: CutPoint = () => false;

/** Lets writes happen up to a point. The controller never hears how the last one went. */
export class CountedLifeline implements Lifeline {
  readonly writes: string[] = [];
  /** The write at the cut point, from when it begins. */
  last: string | undefined;
  readonly kubeconfig: string;
  readonly #cut = new AbortController();
  readonly signal: AbortSignal = this.#cut.signal;

  constructor(
    private readonly relay: ApiRelay,
    private readonly point: CutPoint,
  ) {
    this.kubeconfig = relay.kubeconfig;
    const isLast = ({ method, path }: RelayedRequest): boolean =>
      !bookkeeping.test(path) && this.#count(`${method} ${path}`);
    void relay.cutAfterWrites(1, isLast).then(() => this.#cut.abort(cutOff()));
  }

  readonly write = async <T>(name: string, perform: () => Promise<T>): Promise<T> => {
    if (this.last !== undefined) throw cutOff();
    if (!this.#count(name)) return perform();
    void this.relay.cutAfterWrites(0);
    await perform().finally(() => this.#cut.abort(cutOff()));
    throw cutOff();
  };

  /** Returns whether this write is the last. */
  #count(name: string): boolean {
    this.writes.push(name);
    if (this.point(this.writes)) this.last = name;
    return this.last !== undefined;
  }
}

const cutOff = (): Error => new Error('The sweep has cut this controller off.');
