import http, { type ClientRequest, type IncomingMessage } from 'node:http';
import https from 'node:https';
import { urlToHttpOptions } from 'node:url';
import PQueue from 'p-queue';
import { Subject, type Observable, type SchedulerLike } from 'rxjs';
import { onAbort } from '../graph/lazy-abort.js';
import { Tappable } from '../graph/tappable.js';
import { after, sleep, systemScheduler } from '../graph/time.js';
import { messageOf } from '../types/errors.js';
import { yamlSafeJson } from '../types/json.js';
import { Credentials, type Access } from './credentials.js';
import { ApiError, ConnectionError, type Status } from './errors.js';
import { findTarget, type KubeconfigOptions, type Target } from './kubeconfig.js';

export interface ConnectionOptions extends KubeconfigOptions {
  /** Milliseconds that one attempt at a request may take. Default 30 s. */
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

const retries = { told: 10, broken: 2 };
const longestRetryAfter = 60;

/** Each request in flight takes a connection, and hundreds of handshakes at once starve everything else. */
const mostInFlight = 64;

/** A client has no logger, so a subscriber's error becomes a process warning. */
export const warnOfTap = (error: unknown): void => process.emitWarning(`A tap failed: ${messageOf(error)}`);

const never = new AbortController().signal;

/** Plain JSON over a pool of keep-alive connections. It reads the kubeconfig at the first request. */
export class Connection {
  readonly #requests = new Subject<RequestReport>();
  readonly requests: Observable<RequestReport> = new Tappable(warnOfTap, this.#requests);
  readonly scheduler: SchedulerLike;
  readonly #inFlight = new PQueue({ concurrency: mostInFlight });
  #server: Promise<Server> | undefined;

  constructor(private readonly options: ConnectionOptions) {
    this.scheduler = options.scheduler ?? systemScheduler;
  }

  async target(): Promise<Target> {
    return (await this.#locate()).target;
  }

  /** Obeys `Retry-After`. Only a read is repeated after a broken connection, since a write may have happened. */
  async json<T>(exchange: Exchange): Promise<T> {
    for (let attempt = 0; ; attempt++) {
      try {
        let text = '';
        const send = (): Promise<void> => this.stream(exchange, (chunk) => (text += chunk));
        await (exchange.urgent ? send() : this.#inFlight.add(send));
        return JSON.parse(text) as T;
      } catch (error) {
        const delay = retryDelay(error, attempt, exchange);
        if (delay === undefined) throw error;
        if (delay > 0) await sleep(delay, exchange.signal ?? never, this.scheduler);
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
    const server = await this.#server?.catch(() => undefined);
    server?.credentials.close();
  }

  #locate(): Promise<Server> {
    return (this.#server ??= findTarget(this.options).then((target) => {
      const url = URL.parse(target.cluster.server);
      if (!url?.protocol.startsWith('http')) throw new Error(`The server "${target.cluster.server}" is not a URL.`);
      return { target, url, credentials: new Credentials(target, this.scheduler) };
    }));
  }

  async #attempt({ url, credentials }: Server, exchange: Exchange, receive: (chunk: string) => void): Promise<void> {
    const { method = 'GET', signal, timeout = this.options.timeout ?? 30_000 } = exchange;
    const began = performance.now();
    const broken = (why: string, cause?: unknown): Error =>
      new ConnectionError(`${method} ${url.origin}${exchange.path}: ${why}`, { cause });
    let access: Access | undefined;
    let request: ClientRequest | undefined;
    let code: number | undefined;
    let fail!: (error: Error) => void;
    let succeed!: () => void;
    let settled = false;
    const outcome = new Promise<void>((resolve, reject) => {
      succeed = resolve;
      fail = (error) => {
        settled = true;
        request?.destroy();
        reject(error);
      };
    });

    const read = (response: IncomingMessage): void => {
      const accepted = (code = response.statusCode!) < 300;
      let refusal = '';
      if (code === 401) credentials.reject(access!);
      response.setEncoding('utf8');
      response.on('data', (chunk: string) => {
        try {
          if (!accepted) refusal += chunk;
          else if (!settled) receive(chunk);
        } catch (error) {
          fail(error as Error);
        }
      });
      response.on('error', (error) => fail(broken(error.message, error)));
      response.on('end', () => {
        // The connection is sound, and goes back to the pool.
        request = undefined;
        if (accepted) succeed();
        else fail(refusalOf(response, refusal));
      });
    };
    const send = (granted: Access): void => {
      if (settled) return;
      exchange.guard?.();
      request = open(url, (access = granted), exchange, this.options.userAgent);
      request.on('response', read).on('error', (error) => fail(broken(messageOf(error), error)));
    };

    const timer = after(timeout, this.scheduler, () => {
      // Whatever silenced this connection has probably silenced the idle ones too.
      for (const socket of Object.values(access?.agent.freeSockets ?? {}).flat()) socket?.destroy();
      if (!access) credentials.abandon();
      fail(broken(`no complete answer within ${timeout} ms`));
    });
    const stopListening = onAbort(signal, () => fail(signal?.reason as Error));
    Promise.resolve(credentials.get()).then(send).catch(fail);
    try {
      await outcome;
    } finally {
      timer.unsubscribe();
      stopListening();
      if (access) this.#requests.next({ method, host: url.host, code, seconds: (performance.now() - began) / 1000 });
    }
  }
}

function open(url: URL, access: Access, exchange: Exchange, userAgent = 'weir'): ClientRequest {
  const {
    method,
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
  const payload = body === undefined ? undefined : Buffer.from(yamlSafeJson(body));

  const headers: http.OutgoingHttpHeaders = { ...access.headers, Accept: accept, 'User-Agent': userAgent };
  if (payload) Object.assign(headers, { 'Content-Type': contentType, 'Content-Length': payload.length });
  if (user !== undefined) {
    headers['Impersonate-User'] = user;
    delete headers['Impersonate-Group'];
  }
  const { protocol, hostname, port } = urlToHttpOptions(url);
  const target = url.pathname.replace(/\/$/, '') + path + (search.size > 0 ? `?${search.toString()}` : '');
  const options = { ...access, protocol, hostname, port, method, path: target, headers };
  return (protocol === 'https:' ? https : http).request(options).end(payload);
}

function refusalOf({ statusCode, headers }: IncomingMessage, body: string): ApiError {
  let status: Status;
  try {
    status = { ...(JSON.parse(body) as Status) };
  } catch {
    // Load balancers, and the server's own overload filter, answer in plain text.
    status = { message: body.trim().slice(0, 500) };
  }
  const retryAfterSeconds = Number(headers['retry-after']);
  if (retryAfterSeconds >= 0) status.details = { ...status.details, retryAfterSeconds };
  return new ApiError(statusCode!, status);
}

function retryDelay(error: unknown, attempt: number, { method = 'GET' }: Request): number | undefined {
  if (error instanceof ConnectionError) {
    const reset = (error.cause as NodeJS.ErrnoException | undefined)?.code === 'ECONNRESET';
    return reset && method === 'GET' && attempt < retries.broken ? 0 : undefined;
  }
  if (!(error instanceof ApiError) || (error.code !== 429 && error.code < 500)) return undefined;
  const seconds = error.details.retryAfterSeconds;
  return seconds !== undefined && attempt < retries.told ? Math.min(seconds, longestRetryAfter) * 1000 : undefined;
}
