import { setMaxListeners } from 'node:events';

/** An AbortController that is made only if someone asks for its signal: making one costs more than a whole run. */
export class LazyAbort {
  #controller: AbortController | undefined;

  constructor(private readonly parent?: LazyAbort) {}

  get aborted(): boolean {
    return this.#controller?.signal.aborted ?? this.parent?.aborted ?? false;
  }

  get signal(): AbortSignal {
    return this.#made().signal;
  }

  abort(reason: unknown): void {
    this.#made().abort(reason);
  }

  #made(): AbortController {
    if (this.#controller) return this.#controller;
    const controller = (this.#controller = new AbortController());
    // One run may have many requests in flight.
    setMaxListeners(0, controller.signal);
    const parent = this.parent?.signal;
    onAbort(parent, () => controller.abort(parent?.reason));
    return controller;
  }
}

/** Calls back when the signal aborts, or now if it already has. Returns the way to stop listening. */
export function onAbort(signal: AbortSignal | undefined, callback: () => void): () => void {
  if (signal?.aborted) callback();
  else signal?.addEventListener('abort', callback, { once: true });
  return () => signal?.removeEventListener('abort', callback);
}
