import type { IncomingHttpHeaders, OutgoingHttpHeaders } from 'node:http';
import PQueue from 'p-queue';
import { Subject, type Observable, type SchedulerLike, type Subscription } from 'rxjs';
import { onAbort } from '../graph/lazy-abort.js';
import { Tappable } from '../graph/tappable.js';
import { after, sleep, systemScheduler } from '../graph/time.js';
import { messageOf } from '../types/errors.js';
import { yamlSafe } from '../types/json.js';
import { Credentials, type Access } from './credentials.js';
import { ApiError, ConnectionError, type Status } from './errors.js';
import { impersonationHeaders } from './impersonation.js';
import { findTarget, type KubeconfigOptions, type Target } from './kubeconfig.js';
import type { Listener, Message, Sent } from './message.js';
import type { WatchConnection } from './watch-connection.js';
import { graceSeconds, secondsToWatch } from './watch-duration.js';

export interface ConnectionOptions extends KubeconfigOptions {
  /** Milliseconds that one attempt at a request may take, and an exec plugin too. Default 30 s. */
  timeout?: number;
  userAgent?: string;
  scheduler?: SchedulerLike;
}

export interface Request {
  /** Default `GET`. */
  method?: 'GET' | 'POST' | 'PUT' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | number | boolean | undefined>;
  /** Sent as JSON. */
  body?: unknown;
  contentType?: string;
  accept?: string;
  signal?: AbortSignal | undefined;
  timeout?: number | undefined;
  urgent?: boolean | undefined;
}

export interface Exchange extends Request {
  /** The user to impersonate. */
  user?: string | undefined;
  /** Called just before each attempt, and throws to stop it. */
  guard?: (() => void) | undefined;
  /** Makes this a watch, which the server is to end after `seconds`. By default that suits the connection it gets. */
  watch?: { seconds?: number | undefined };
}

export interface RequestReport {
  readonly method: string;
  readonly host: string;
  /** Undefined when no answer came. */
  readonly code: number | undefined;
  readonly seconds: number;
}

interface Server {
  target: Target;
  credentials: Credentials;
  url: URL;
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
    server?.credentials.close();
  }

  #locate(): Promise<Server> {
    return (this.#server ??= findTarget(this.options).then((target) => {
      this.#credentials = new Credentials(target, this.scheduler, this.#timeout);
      return { target, url: new URL(target.cluster.server), credentials: this.#credentials };
    }));
  }

  async #attempt(server: Server, exchange: Exchange, receive: (chunk: string) => void): Promise<void> {
    const { url, credentials } = server;
    const { method = 'GET', signal } = exchange;
    const { userAgent = 'weir' } = this.options;
    let { timeout = this.#timeout } = exchange;
    const began = performance.now();
    const broken = (why: string, cause?: unknown): Error =>
      new ConnectionError(`${method} ${url.origin}${exchange.path}: ${why}`, { cause });
    let access: Access | undefined;
    let sent: Sent | undefined;
    let code: number | undefined;
    let timer: Subscription | undefined;
    let fail!: (error: Error) => void;
    let succeed!: () => void;
    let settled = false;
    const outcome = new Promise<void>((resolve, reject) => {
      succeed = () => {
        settled = true;
        resolve();
      };
      fail = (error) => {
        settled = true;
        sent?.destroy();
        reject(error);
      };
    });

    const answered: Listener['answered'] = (status, headers, body) => {
      const accepted = (code = status) < 300;
      let refusal = '';
      if (code === 401) credentials.reject(access!);
      body.setEncoding('utf8');
      body.on('data', (chunk: string) => {
        try {
          if (!accepted) refusal += chunk;
          else if (!settled) receive(chunk);
        } catch (error) {
          fail(error as Error);
        }
      });
      body.on('end', () => {
        // The connection is sound, and goes back to the pool.
        sent = undefined;
        if (accepted) succeed();
        else fail(refusalOf(status, headers, refusal));
      });
    };
    const failed = (error: Error): void => {
      if (settled) return;
      // The server may have a certificate from a CA that is newer than the one that was read.
      if (code === undefined) credentials.markStale();
      fail(broken(messageOf(error), error));
    };
    const sendWatch = (pinged?: WatchConnection): void => {
      if (settled) return;
      const timeoutSeconds = exchange.watch!.seconds ?? secondsToWatch({ pinged: pinged !== undefined });
      const awaitEnd = (): void => {
        timer?.unsubscribe();
        timer = after((timeout = (timeoutSeconds + graceSeconds) * 1000), this.scheduler, giveUp);
      };
      const watch = { ...exchange, query: { ...exchange.query, timeoutSeconds } };
      const message = messageFor(server, access!, watch, userAgent);
      // Pings are answered even if the request never is, so a long watch has to begin within the usual time.
      if (!pinged) awaitEnd();
      sent = (pinged ?? access!.pool).send(message, {
        answered(...answer) {
          if (pinged && !settled) awaitEnd();
          answered(...answer);
        },
        failed,
      });
    };
    const send = (granted: Access): void => {
      if (settled) return;
      exchange.guard?.();
      access = granted;
      timer ??= after(timeout, this.scheduler, giveUp);
      if (exchange.watch) access.pool.withWatchConnection(sendWatch).catch(failed);
      else sent = access.pool.send(messageFor(server, access, exchange, userAgent), { answered, failed });
    };
    const giveUp = (): void => {
      if (credentials.pendingIssuer && !access) {
        return fail(new ConnectionError(`${credentials.pendingIssuer} did not answer within ${timeout} ms.`));
      }
      access?.pool.dropIdle();
      fail(broken(`no complete answer within ${timeout} ms`));
    };

    if (!credentials.mayPrompt) timer = after(timeout, this.scheduler, giveUp);
    const stopListening = onAbort(signal, () => fail(signal?.reason as Error));
    if (!settled) Promise.resolve(credentials.get()).then(send).catch(fail);
    try {
      await outcome;
    } finally {
      timer?.unsubscribe();
      stopListening();
      if (access) this.#requests.next({ method, host: url.host, code, seconds: (performance.now() - began) / 1000 });
    }
  }
}

function messageFor(
  { url, target }: Server,
  { authorization }: Access,
  exchange: Exchange,
  userAgent: string,
): Message {
  const {
    method = 'GET',
    path,
    query = {},
    body,
    user,
    accept = 'application/json',
    contentType = 'application/json',
  } = exchange;
  const search = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) if (value !== undefined) search.set(name, String(value));
  // The server reads the body of an apply as YAML.
  const payload = body === undefined ? undefined : Buffer.from(yamlSafe(JSON.stringify(body)));

  const headers: OutgoingHttpHeaders = impersonationHeaders(user === undefined ? target.user : { as: user });
  Object.assign(
    headers,
    { Accept: accept, 'User-Agent': userAgent },
    authorization && { Authorization: authorization },
  );
  if (payload) Object.assign(headers, { 'Content-Type': contentType, 'Content-Length': payload.length });
  const resource = url.pathname.replace(/\/$/, '') + path + (search.size > 0 ? `?${search.toString()}` : '');
  return { method, path: resource, headers, payload };
}

function refusalOf(code: number, headers: IncomingHttpHeaders, body: string): ApiError {
  let status: Status;
  try {
    status = { ...(JSON.parse(body) as Status) };
  } catch {
    // Load balancers, and the server's own overload filter, answer in plain text.
    status = { message: body.trim().slice(0, 500) };
  }
  const retryAfterSeconds = Number(headers['retry-after']);
  if (retryAfterSeconds >= 0) status.details = { ...status.details, retryAfterSeconds };
  return new ApiError(code, status);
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
