import { readdir, readFile } from 'node:fs/promises';
import type { IncomingMessage } from 'node:http';
import { isIP } from 'node:net';
import type { Graph } from '../../graph/index.js';
import { listen, routes, type Listening, type Page, type Reply } from '../http.js';
import { PageState, type PageHost } from './state.js';

const folder = new URL('./page/', import.meta.url);

const headers = new Map([
  ['allow', 'GET, HEAD'],
  ['cache-control', 'no-store'],
  ['content-security-policy', "default-src 'self'; img-src data:; base-uri 'none'; frame-ancestors 'none'"],
  ['x-content-type-options', 'nosniff'],
]);

/** Serves the read-only live page. History begins with this call, so make it before the graph starts. */
export async function serveUi(graph: Graph, address: string, host: PageHost = {}): Promise<Listening> {
  const files = Object.fromEntries((await readdir(folder)).flatMap(routeOf));
  const state = new PageState(graph, host);
  const server = await listen(address, (request, response) => {
    response.setHeaders(headers);
    if (request.method !== 'GET' && request.method !== 'HEAD') return void response.writeHead(405).end('Read-only.\n');
    if (isRebound(request)) return void response.writeHead(403).end('Open this page at localhost.\n');
    const choice = Object.fromEntries(new URLSearchParams(request.url?.split('?')[1]));
    const read = (): Reply => ({ type: 'application/json', body: JSON.stringify(state.read(choice)) });
    routes({ ...files, '/state': read })(request, response);
  });
  return { url: server.url, close: () => server.close().finally(() => state.close()) };
}

/** The scripts are TypeScript, and lose their types as they are served. */
function routeOf(name: string): [path: string, page: Page][] {
  const serving =
    (type: string, prepare = (text: string): string | Promise<string> => text) =>
    async (): Promise<Reply> => ({
      type: `${type}; charset=utf-8`,
      body: await prepare(await readFile(new URL(name, folder), 'utf8')),
    });
  if (name === 'index.html') return [['/', serving('text/html')]];
  if (name.endsWith('.css')) return [[`/${name}`, serving('text/css')]];
  return name.endsWith('.ts') ? [[`/${name.replace(/ts$/, 'js')}`, serving('text/javascript', withoutTypes)]] : [];
}

async function withoutTypes(source: string): Promise<string> {
  const { transform } = await import('sucrase');
  return transform(source, { transforms: ['typescript'], disableESTransforms: true }).code;
}

/** Any web site can point a name of its own at 127.0.0.1, and its scripts would then be allowed to read this page. */
function isRebound({ socket, headers }: IncomingMessage): boolean {
  const name = (headers.host ?? '').replace(/:\d+$/, '').replace(/^\[|\]$/g, '');
  return /^(::1$|(::ffff:)?127\.)/.test(socket.localAddress ?? '') && name !== 'localhost' && !isIP(name);
}
