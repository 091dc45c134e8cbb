import { once } from 'node:events';
import { connect as speakHttp2 } from 'node:http2';
import { isIP } from 'node:net';
import { connect, type ConnectionOptions, type TLSSocket } from 'node:tls';
import type { SchedulerLike } from 'rxjs';
import { hostOf } from '../formats/proxy.js';
import { WatchConnection } from './watch-connection.js';

/** HTTP/2's default of 64 KiB would hold a distant server to that much for each round trip. */
const windowSize = 4 * 2 ** 20;
const handshakeTimeout = 25_000;

/** For how long watches do without HTTP/2 after it was not offered, or a load balancer has cut a quiet one short. */
const avoidanceTime = 60 * 60_000;

/** Opens the HTTP/2 connections that a pool's watches share. Pings show that they work, so a watch can be long. */
export class WatchConnections {
  readonly #sockets = new Set<TLSSocket>();
  #newest: WatchConnection | undefined;
  #connecting: Promise<void> | undefined;
  #avoidedUntil = -Infinity;

  constructor(
    private readonly url: URL,
    private readonly tls: ConnectionOptions,
    private readonly scheduler: SchedulerLike,
    private readonly onSilence: () => void,
  ) {}

  /** Calls back with a connection that has room at that instant, or with none if HTTP/2 is of no use here. */
  async use(send: (connection?: WatchConnection) => void): Promise<void> {
    while (this.scheduler.now() >= this.#avoidedUntil) {
      if (this.#newest?.hasRoom) return send(this.#newest);
      await (this.#connecting ??= this.#connect().finally(() => (this.#connecting = undefined)));
    }
    send();
  }

  destroy(): void {
    for (const socket of this.#sockets) socket.destroy(new Error('the client was closed'));
  }

  #avoid(): void {
    this.#avoidedUntil = this.scheduler.now() + avoidanceTime;
  }

  async #connect(): Promise<void> {
    const host = hostOf(this.url);
    const socket = connect({
      ...this.tls,
      host,
      port: Number(this.url.port || 443),
      servername: this.tls.servername ?? (isIP(host) ? undefined : host),
      ALPNProtocols: ['h2', 'http/1.1'],
    });
    // The timer of each watch keeps the process alive, so the socket need not.
    this.#sockets.add(socket.unref().on('close', () => this.#sockets.delete(socket)));
    const giveUp = (): unknown => socket.destroy(new Error(`no handshake within ${handshakeTimeout} ms`));
    const timer = setTimeout(giveUp, handshakeTimeout).unref();
    await this.#handshake(socket).finally(() => clearTimeout(timer));
  }

  async #handshake(socket: TLSSocket): Promise<void> {
    await once(socket, 'secureConnect');
    if (socket.alpnProtocol !== 'h2') {
      socket.destroy();
      return this.#avoid();
    }
    const settings = { initialWindowSize: windowSize, enablePush: false };
    const session = speakHttp2(this.url.origin, { createConnection: () => socket, settings });
    // Each stream gets the session's error too.
    session.on('error', () => {});
    await Promise.race([once(session, 'remoteSettings'), once(session, 'close')]);

    const { url, scheduler, onSilence } = this;
    const options = { authority: url.host, scheduler, onSilence, onReset: () => this.#avoid() };
    const connection = (this.#newest = new WatchConnection(session, socket, options));
    // All who asked for it may have given up meanwhile.
    setImmediate(() => connection.closeIfUnused());
    if (!connection.hasRoom) throw new Error('the HTTP/2 connection ended before it could be used');
    session.setLocalWindowSize(windowSize);
  }
}
