import type { Subscription } from 'rxjs';
import type { Graph } from '../../graph/index.js';
import { systemScheduler } from '../../graph/time.js';
import type { Client } from '../../kube/client.js';
import { ApiError } from '../../kube/errors.js';
import { Informer } from '../../kube/informer.js';
import { messageOf } from '../../types/errors.js';
import type { State } from './protocol.js';

/** After this long with no answer the server is asked, and after as long again it counts as lost. */
const answerWithin = 4000;

/**
 * Tells whether a controller's caches can be trusted. A watch that has gone silent is found only within a minute, so
 * while the page is open the server is also asked for its version.
 */
export class Freshness {
  #answeredAt = systemScheduler.now();
  #askedAt: number | undefined;
  #failure: { askedAt: number; message: string } | undefined;
  readonly #answers: Subscription;
  readonly #closed = new AbortController();

  constructor(
    private readonly graph: Graph,
    private readonly client: Client,
  ) {
    this.#answers = client.requests.subscribe(({ code, seconds }) => {
      // A watch is reported when it ends, and its answer may have come minutes before.
      const began = systemScheduler.now() - 1000 * seconds;
      if (code !== undefined && code < 500) this.#answeredAt = Math.max(this.#answeredAt, began);
    });
  }

  check(): State['stale'] {
    const now = systemScheduler.now();
    if (this.#askedAt === undefined && now - this.#answeredAt > answerWithin) void this.#ask(now);
    const isLate =
      this.#askedAt !== undefined && this.#answeredAt < this.#askedAt && now - this.#askedAt > answerWithin;
    const failure =
      this.#failure && this.#failure.askedAt > this.#answeredAt ? `: ${this.#failure.message}` : undefined;
    if (failure ?? isLate)
      return { age: now - this.#answeredAt, cause: `The controller has lost the API server${failure ?? '.'}` };

    const broken = this.graph
      .vertices()
      .filter((vertex) => vertex instanceof Informer)
      .filter(({ cache }) => cache.synced && cache.problem);
    const [oldest] = broken.sort((a, b) => b.unconfirmedFor() - a.unconfirmedFor());
    return (
      oldest && {
        age: oldest.unconfirmedFor(),
        cause: `The controller cannot watch ${oldest.name}: ${oldest.cache.problem}`,
      }
    );
  }

  close(): void {
    this.#answers.unsubscribe();
    this.#closed.abort();
  }

  async #ask(now: number): Promise<void> {
    this.#askedAt = now;
    const { signal } = this.#closed;
    await this.client
      .request({ path: '/version', urgent: true, timeout: answerWithin, signal })
      .catch((error: unknown) => {
        // Even a refusal is an answer.
        if (!(error instanceof ApiError && error.code < 500))
          this.#failure = { askedAt: now, message: messageOf(error) };
      });
    this.#askedAt = undefined;
  }
}
