import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as send, type Server } from 'node:https';
import { createInterface } from 'node:readline';
import { pipeline } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { listenOnLoopback } from './loopback.js';

export interface RelayedRequest {
  method: string;
  /** Without the query. */
  path: string;
  query: URLSearchParams;
  headers: IncomingHttpHeaders;
  body: string;
  isWatch: boolean;
  /** Anything but a GET. */
  isWrite: boolean;
  /** Set once an answer has begun. */
  status?: number;
}

export type RequestFilter = (request: RelayedRequest) => boolean;

/**
 * What happens to a request in place of its being forwarded: a failure `Status` with this code, no answer at all, a
 * dropped connection, or a function that is awaited before the request goes on as usual.
 */
export type Fault =
  | { code: number; reason?: string; message?: string; retryAfter?: number; details?: object }
  | 'silence'
  | 'reset'
  | ((request: RelayedRequest) => unknown);

interface Upstream {
  port: number;
  tls: { cert: string; key: string };
  kubeconfigAt(port: number): string;
}

const any: RequestFilter = () => true;

/** Stands between a client and the real API server. It records each request, and fails the ones that it is told to. */
export class ApiRelay {
  /** Every request so far, oldest first. Empty it to start counting anew. */
  readonly requests: RelayedRequest[] = [];
  /** How many connections it has accepted. */
  connections = 0;
  private rules: { filter: RequestFilter; fault: Fault; times: number }[] = [];
  private readonly openWatches = new Map<ServerResponse, RelayedRequest>();
  private cutoff?: { filter: RequestFilter; writesLeft: number; reached: () => void };

  private constructor(
    readonly port: number,
    /** The path of a kubeconfig that leads through this relay. */
    readonly kubeconfig: string,
    private readonly server: Server,
    private readonly agent: Agent,
    private readonly upstreamPort: number,
  ) {
    server.on('connection', () => this.connections++);
    server.on('request', (incoming, response) => void this.handle(incoming, response).catch(() => response.destroy()));
  }

  /** @internal */
  static async start(upstream: Upstream): Promise<ApiRelay> {
    const server = createServer({ ...upstream.tls, keepAliveTimeout: 0 });
    const port = await listenOnLoopback(server);
    const agent = new Agent({ keepAlive: true, ca: upstream.tls.cert });
    return new ApiRelay(port, upstream.kubeconfigAt(port), server, agent, upstream.port);
  }

  get writes(): RelayedRequest[] {
    return this.requests.filter(({ isWrite }) => isWrite);
  }

  /** The watches that are open now. */
  get watches(): RelayedRequest[] {
    return [...this.openWatches.values()];
  }

  /** Gives the next `times` matching requests a fault, by default all of them. Returns a function that ends the rule. */
  intercept(filter: RequestFilter, fault: Fault, { times = Infinity } = {}): () => void {
    const rule = { filter, fault, times };
    this.rules.push(rule);
    return () => void (rule.times = 0);
  }

  /** Ends the matching open watches: cleanly, or after an ERROR event that carries this `Status`. */
  endWatches(filter = any, error?: { code: number; reason?: string; message?: string }): void {
    for (const [response, request] of this.openWatches) {
      if (!filter(request)) continue;
      this.openWatches.delete(response);
      response.end(error && `${JSON.stringify({ type: 'ERROR', object: failure(error) })}\n`);
    }
  }

  /**
   * Lets `count` more matching writes reach the server. The client never hears the answer to the last one, and from
   * then on nothing of its own gets through, as if it had died. Resolves once the server has answered that write.
   */
  cutAfterWrites(count: number, filter = any): Promise<void> {
    return new Promise((reached) => {
      this.cutoff = { filter, writesLeft: count, reached };
      if (count === 0) this.cut();
    });
  }

  /** Ends every rule and any cut. */
  restore(): void {
    this.rules = [];
    this.cutoff = undefined;
  }

  /** Drops every open connection. New ones work. */
  reset(): void {
    this.server.closeAllConnections();
  }

  async close(): Promise<void> {
    if (!this.server.listening) return;
    const closed = once(this.server.close(), 'close');
    this.reset();
    this.agent.destroy();
    await closed;
  }

  private async handle(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const body = await buffer(incoming);
    const request = describe(incoming, body);
    this.requests.push(request);

    const rule = this.rules.find(({ filter, times }) => times > 0 && filter(request));
    if (rule) rule.times--;
    const fault = rule?.fault;
    if (fault === 'silence') return;
    if (typeof fault === 'object') {
      const { retryAfter, ...status } = fault;
      request.status = status.code;
      if (retryAfter !== undefined) response.setHeader('retry-after', retryAfter);
      response.writeHead(status.code, { 'content-type': 'application/json' }).end(JSON.stringify(failure(status)));
      return;
    }
    if (typeof fault === 'function') await fault(request);

    const { cutoff } = this;
    if (fault === 'reset' || cutoff?.writesLeft === 0) return void response.destroy();
    const isLastWrite = cutoff && request.isWrite && cutoff.filter(request) && --cutoff.writesLeft === 0;
    const outgoing = this.forward(incoming, body);
    if (isLastWrite) return void (await outgoing.then(buffer).finally(() => this.cut()));
    this.answer(request, await outgoing, response);
  }

  private forward({ method, url: path, headers }: IncomingMessage, body: Buffer): Promise<IncomingMessage> {
    const options = { host: '127.0.0.1', port: this.upstreamPort, agent: this.agent, method, path, headers };
    return new Promise((resolve, reject) => send(options, resolve).on('error', reject).end(body));
  }

  private answer(request: RelayedRequest, answer: IncomingMessage, response: ServerResponse): void {
    request.status = answer.statusCode!;
    if (response.destroyed) return void answer.destroy();
    response.writeHead(request.status, answer.headers).flushHeaders();
    if (!request.isWatch || request.status !== 200) return void pipeline(answer, response, () => {});

    // Whole lines only, so that an injected event never lands inside a real one.
    this.openWatches.set(response, request);
    createInterface({ input: answer })
      .on('line', (line) => response.writableEnded || response.write(`${line}\n`))
      .on('error', () => response.writableEnded || response.destroy())
      .on('close', () => response.end());
    response.on('close', () => {
      this.openWatches.delete(response);
      answer.destroy();
    });
  }

  private cut(): void {
    this.reset();
    this.cutoff?.reached();
  }
}

function describe({ method = 'GET', url = '/', headers }: IncomingMessage, body: Buffer): RelayedRequest {
  const { pathname: path, searchParams: query } = new URL(url, 'https://127.0.0.1');
  const isWatch = ['1', 'true'].includes(query.get('watch') ?? '');
  return { method, path, query, headers, body: body.toString(), isWatch, isWrite: method !== 'GET' };
}

function failure(status: { code: number }): object {
  return { apiVersion: 'v1', kind: 'Status', status: 'Failure', message: 'injected by the relay', ...status };
}
