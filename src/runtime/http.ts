import { once } from 'node:events';
import { createServer, type RequestListener, type Server } from 'node:http';
import type { AddressInfo, Socket } from 'node:net';
import { messageOf } from '../types/errors.js';

export interface Listening {
  readonly url: string;
  /** Takes no more connections, and cuts those that it has once `idle` has resolved. */
  close(idle?: Promise<unknown>): Promise<void>;
}

export type Page = () => Reply | Promise<Reply>;

export interface Reply {
  status?: number;
  type?: string;
  body: string;
}

/** As in controller-runtime, `0` turns a server off. */
export function isOn(address: string | undefined): address is string {
  return address !== undefined && address !== '' && address !== '0';
}

/** `HOST:PORT`, `:PORT` for every interface, or a bare port for loopback. */
export function parseAddress(address: string): { host: string | undefined; port: number } {
  const { host = '127.0.0.1', port } = /^(?:\[?(?<host>.*?)\]?:)?(?<port>\d+)$/.exec(address)?.groups ?? {};
  if (!(Number(port) <= 65_535)) throw new Error(`"${address}" is not an address. Use HOST:PORT, :PORT or PORT.`);
  return { host: host || undefined, port: Number(port) };
}

export function listen(address: string, listener: RequestListener): Promise<Listening> {
  return bind(createServer(listener), address, 'http');
}

export async function bind(server: Server, address: string, scheme: 'http' | 'https'): Promise<Listening> {
  // `closeAllConnections` would miss one that has yet to finish its TLS handshake.
  const sockets = new Set<Socket>();
  server.on('connection', (socket: Socket) => sockets.add(socket.once('close', () => sockets.delete(socket))));
  await once(server.listen(parseAddress(address)), 'listening').catch((cause: unknown) => {
    throw new Error(`Cannot listen on ${address}: ${messageOf(cause)}`, { cause });
  });
  const bound = server.address() as AddressInfo;
  const anywhere = bound.address === '::' || bound.address === '0.0.0.0';
  const host = anywhere ? '127.0.0.1' : bound.family === 'IPv6' ? `[${bound.address}]` : bound.address;
  return {
    url: `${scheme}://${host}:${bound.port}`,
    async close(idle) {
      const closed = once(server.close(), 'close');
      await idle;
      for (const socket of sockets) socket.destroy();
      await closed;
    },
  };
}

/** A request handler that serves these paths. */
export function routes(pages: Record<string, Page>): RequestListener {
  const answer = async (url = ''): Promise<Reply> => {
    const page = new Map(Object.entries(pages)).get(url.split('?')[0]!);
    return page ? page() : { status: 404, body: `Not found. Try ${Object.keys(pages).join(' or ')}.\n` };
  };
  return (request, response) => {
    void answer(request.url)
      .catch((error: unknown): Reply => ({ status: 500, body: `${messageOf(error)}\n` }))
      .then(({ status = 200, type = 'text/plain; charset=utf-8', body }) => {
        response.writeHead(status, { 'Content-Type': type }).end(body);
      });
  };
}
