import { readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import type { Graph } from '../../graph/index.js';
import { systemScheduler } from '../../graph/time.js';
import { listen, routes, type Listening, type Reply } from '../http.js';
import { Inspector } from './inspector.js';
import { toSvg } from './svg.js';

const scripts = ['main.js', 'canvas.js', 'objects.js', 'text.js'];

const headers = new Map([
  ['allow', 'GET, HEAD'],
  ['cache-control', 'no-store'],
  ['content-security-policy', "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"],
  ['x-content-type-options', 'nosniff'],
]);

/** Serves the read-only live picture of a graph. History begins with this call, so make it before the graph starts. */
export async function serveUi(graph: Graph, address: string): Promise<Listening> {
  const inspector = new Inspector(graph);
  const file = (name: string, type: string) => async (): Promise<Reply> => ({
    type: `${type}; charset=utf-8`,
    body: await readFile(new URL(`./page/${name}`, import.meta.url), 'utf8'),
  });
  const pages = {
    '/': file('index.html', 'text/html'),
    '/style.css': file('style.css', 'text/css'),
    ...Object.fromEntries(scripts.map((name) => [`/${name}`, file(name, 'text/javascript')])),
  };

  const server = await listen(address, (request, response) => {
    response.setHeaders(headers);
    if (request.method !== 'GET' && request.method !== 'HEAD') return void response.writeHead(405).end('Read-only.\n');
    if (isRebound(request)) return void response.writeHead(403).end('Open this page at localhost.\n');
    const query = new URLSearchParams(request.url?.split('?')[1]);
    const state = (): Reply => ({ type: 'application/json', body: JSON.stringify(stateOf(graph, inspector, query)) });
    routes({ ...pages, '/state': state })(request, response);
  });
  return { url: server.url, close: () => server.close().finally(() => inspector.close()) };
}

/** The picture is of one queue's part of the graph, or of all of it. It is sent only when the page asks for it. */
function stateOf(graph: Graph, inspector: Inspector, query: URLSearchParams): object {
  const description = graph.describe();
  const [queue, key] = [query.get('queue'), query.get('key')];
  const around = inspector.around(queue ?? '');
  const shown = (id: string): boolean => around?.has(id) ?? true;
  const vertices = description.vertices.filter(({ id }) => shown(id));
  const edges = description.edges.filter(({ from, to }) => shown(from) && shown(to));
  return {
    now: systemScheduler.now(),
    ...description,
    shown: vertices.map(({ id }) => id),
    picture: query.has('picture') ? toSvg({ vertices, edges }) : undefined,
    waitingFor: graph.waitingFor().map(({ name, problem }) => ({ name, problem })),
    listing: inspector.list(query.get('search') ?? ''),
    explanation: queue === null || key === null ? undefined : inspector.explain(queue, key),
  };
}

/** Any web site can point a name of its own at 127.0.0.1, and its scripts would then be allowed to read this page. */
function isRebound({ socket, headers }: IncomingMessage): boolean {
  const name = (headers.host ?? '').replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  return /^(::1$|(::ffff:)?127\.)/.test(socket.localAddress ?? '') && name !== 'localhost' && !isIP(name);
}
