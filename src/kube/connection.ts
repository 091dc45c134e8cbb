import PQueue from 'p-queue';
import { Subject, type Observable, type SchedulerLike } from 'rxjs';
import { Tappable } from '../graph/tappable.js';
import { sleep, systemScheduler } from '../graph/time.js';
import { messageOf } from '../types/errors.js';
import { Attempt, type RequestReport } from './attempt.js';
import { Credentials } from './credentials.js';
import { ApiError, ConnectionError } from './errors.js';
import type { Exchange, Request, Server } from './exchange.js';
import { findTarget, type KubeconfigOptions, type Target } from './kubeconfig.js';

export interface ConnectionOptions extends KubeconfigOptions {
  /** Milliseconds that one attempt at a request may take, and an exec plugin too. Default 30 s. */
  timeout?: number;
  userAgent?: string;
  scheduler?: SchedulerLike;
}

const mostRetries = { onRetryAfter: 10, onReset: 2 };
const longestRetryAfterSeconds = 60;

/** Each request in flight takes a connection, and hundreds of handshakes at once starve everything else. */
const mostInFlight = 64;

/** A client has no logger, so a subscriber's error becomes a process warning. */
export const warnOfFailedTap = (error: unknown): void => process.emitWarning(`A tap failed: ${messageOf(error)}`);

/** Plain JSON over a pool of keep-alive connections. It reads the kubeconfig at the first request. */
export class Connection {
  readonly #requests = new Subject<RequestReport>();
  readonly requests: Observable<RequestReport> = new Tappable(warnOfFailedTap, this.#requests);
  readonly scheduler: SchedulerLike;
  readonly #inFlight = new PQueue({ concurrency: mostInFlight });
  readonly #attempts = new Set<Attempt>();
  readonly #timeout: number;
  #server: Promise<Server> | undefined;
  #credentials: Credentials | undefined;
  /** Aborted by `close`, so that a read which it breaks is not repeated. */
  #closing = new AbortController();

  constructor(private readonly options: ConnectionOptions) {
    this.scheduler = options.scheduler ?? systemScheduler;
    this.#timeout = options.timeout ?? 30_000;
  }

  /** What requests are waiting on, for the message of a timeout. */
  get waitingOn(): string {
    return this.#credentials?.pendingIssuer ?? 'The API server';
  }

  async target(): Promise<Target> {
    return (await this.#locate()).target;
  }

  /** Obeys `Retry-After`. Only a read is repeated after a broken connection, since a write may have happened. */
  async json<T>(exchange: Exchange): Promise<T> {
    const closed = this.#closing.signal;
    for (let attempt = 0; ; attempt++) {
      try {
        let text = '';
        const send = (): Promise<void> => this.stream(exchange, (chunk) => (text += chunk));
        await (exchange.urgent ? send() : this.#inFlight.add(send));
        return JSON.parse(text) as T;
      } catch (error) {
        const delay = retryDelay(error, attempt, exchange);
        if (delay === undefined) throw error;
        if (delay > 0) await sleep(delay, AbortSignal.any([closed, exchange.signal ?? closed]), this.scheduler);
        if (closed.aborted) throw error;
      }
    }
  }

  /** One attempt, or two if the credentials had expired. Resolves when the body has ended. */
  async stream(exchange: Exchange, receive: (chunk: string) => void): Promise<void> {
    const server = await this.#locate();
    try {
      await this.#attempt(server, exchange, receive);
    } catch (error) {
      if (!ApiError.is(error, 401)) throw error;
      await this.#attempt(server, exchange, receive);
    }
  }

  async close(): Promise<void> {
    this.#closing.abort();
    this.#closing = new AbortController();
    const server = await this.#server?.catch(() => undefined);
    // An attempt that began before a certificate was renewed is on a pool that the credentials no longer hold.
    for (const attempt of this.#attempts) attempt.cut();
    server?.credentials.close();
  }

  #locate(): Promise<Server> {
    return (this.#server ??= findTarget(this.options).then((target) => {
      this.#credentials = new Credentials(target, this.scheduler, this.#timeout);
      const { userAgent = 'weir' } = this.options;
      return { target, url: new URL(target.cluster.server), userAgent, credentials: this.#credentials };
    }));
  }

  async #attempt(server: Server, exchange: Exchange, receive: (chunk: string) => void): Promise<void> {
    const attempt = new Attempt(server, exchange, receive, this.scheduler, exchange.timeout ?? this.#timeout);
    this.#attempts.add(attempt);
    try {
      await attempt.run();
    } finally {
      this.#attempts.delete(attempt);
      if (attempt.report) this.#requests.next(attempt.report);
    }
  }
}

function retryDelay(error: unknown, attempt: number, { method = 'GET' }: Request): number | undefined {
  if (error instanceof ConnectionError) {
    const reset = (error.cause as NodeJS.ErrnoException | undefined)?.code === 'ECONNRESET';
    return reset && method === 'GET' && attempt < mostRetries.onReset ? 0 : undefined;
  }
  if (!(error instanceof ApiError) || (error.code !== 429 && error.code < 500)) return undefined;
  const seconds = error.details.retryAfterSeconds;
  return seconds !== undefined && attempt < mostRetries.onRetryAfter
    ? Math.min(seconds, longestRetryAfterSeconds) * 1000
    : undefined;
}
