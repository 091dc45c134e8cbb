import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer, type IncomingMessage } from 'node:http';
import { isIP, isIPv6, type AddressInfo } from 'node:net';
import type { Graph } from '../../graph/index.js';
import { systemScheduler } from '../../graph/time.js';
import { Inspector } from './inspector.js';
import { toSvg } from './svg.js';

export interface LivePage {
  readonly url: string;
  close(): Promise<void>;
}

interface Answer {
  status?: number;
  type?: string;
  body: string | Buffer;
}

const files = new Map([
  ['/', { name: 'index.html', type: 'text/html' }],
  ['/style.css', { name: 'style.css', type: 'text/css' }],
  ...['main', 'canvas', 'objects', 'text'].map(
    (name) => [`/${name}.js`, { name: `${name}.js`, type: 'text/javascript' }] as const,
  ),
]);

const headers = {
  allow: 'GET, HEAD',
  'cache-control': 'no-store',
  'content-security-policy': "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'",
  'x-content-type-options': 'nosniff',
};

/** Serves the read-only live picture of a graph. History begins with this call, so make it before the graph starts. */
export async function serveUi(graph: Graph, { host, port }: { host?: string; port: number }): Promise<LivePage> {
  const server = createServer();
  await once(server.listen(port, host), 'listening');
  const bound = server.address() as AddressInfo;
  const onLoopback = bound.address === '::1' || bound.address.startsWith('127.');
  const inspector = new Inspector(graph);

  async function answer({ method, url = '/', headers }: IncomingMessage): Promise<Answer> {
    if (method !== 'GET' && method !== 'HEAD') return { status: 405, body: 'This page is read-only.\n' };
    if (onLoopback && !namesThisMachine(headers.host)) return { status: 403, body: 'Open this page at localhost.\n' };
    const { pathname, searchParams } = new URL(url, 'http://localhost');
    const file = files.get(pathname);
    if (file) return { type: file.type, body: await readFile(new URL(`./page/${file.name}`, import.meta.url)) };
    if (pathname !== '/state') return { status: 404, body: 'Not found.\n' };
    return { type: 'application/json', body: JSON.stringify(stateOf(graph, inspector, searchParams)) };
  }

  server.on('request', (request, response) => {
    void answer(request)
      .catch((error: Error): Answer => ({ status: 500, body: `${error.message}\n` }))
      .then(({ status = 200, type = 'text/plain', body }) => {
        response.writeHead(status, { ...headers, 'content-type': `${type}; charset=utf-8` }).end(body);
      });
  });

  const address = ['::', '0.0.0.0'].includes(bound.address) ? '127.0.0.1' : bound.address;
  return {
    url: `http://${isIPv6(address) ? `[${address}]` : address}:${bound.port}/`,
    async close() {
      inspector.close();
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

/** The picture comes with the numbers that belong to it, and only when the page asks for it. */
function stateOf(graph: Graph, inspector: Inspector, query: URLSearchParams): object {
  const description = graph.describe();
  const [queue, key] = [query.get('queue'), query.get('key')];
  return {
    now: systemScheduler.now(),
    ...description,
    picture: query.has('picture') ? toSvg(description) : undefined,
    waitingFor: graph.waitingFor().map(({ name, problem }) => ({ name, problem })),
    listing: inspector.list(query.get('search') ?? ''),
    explanation: queue === null || key === null ? undefined : inspector.explain(queue, key),
  };
}

/** Any web site can point a name of its own at 127.0.0.1, and would then be allowed to read this page. */
function namesThisMachine(host = ''): boolean {
  const name = host.replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  return name === 'localhost' || isIP(name) !== 0;
}
