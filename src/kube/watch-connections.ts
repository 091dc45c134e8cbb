import { once } from 'node:events';
import { connect as speakHttp2, type ClientHttp2Session, type ClientHttp2Stream } from 'node:http2';
import { isIP } from 'node:net';
import { connect, type ConnectionOptions, type TLSSocket } from 'node:tls';
import { interval, type SchedulerLike, type Subscription } from 'rxjs';
import { hostOf } from '../formats/proxy.js';
import type { Listener, Message, Sent } from './message.js';
import { pingPeriod } from './watch-duration.js';

/** HTTP/2's default of 64 KiB would hold a distant server to that much for each round trip. */
const windowSize = 4 * 2 ** 20;

/** One HTTP/2 connection, which is pinged while it carries watches, and closed with the last of them. */
export class WatchConnection {
  #watches = 0;
  #pings: Subscription | undefined;
  #bytesAtPing: number | undefined;

  constructor(
    private readonly session: ClientHttp2Session,
    private readonly socket: TLSSocket,
    private readonly scheduler: SchedulerLike,
    private readonly onSilence: () => void,
  ) {
    session.on('close', () => this.#pings?.unsubscribe());
  }

  /** A stream past the server's limit would wait, unsent, until another ends. */
  get hasRoom(): boolean {
    const { closed, destroyed, remoteSettings } = this.session;
    return !closed && !destroyed && this.#watches < remoteSettings.maxConcurrentStreams!;
  }

  send({ path, headers }: Message, { answered, failed }: Listener): Sent {
    const stream: ClientHttp2Stream = this.session.request({ ...headers, ':path': path });
    const cut = (): void => failed(new Error('the connection was cut'));
    this.#watches++;
    this.#pings ??= interval(pingPeriod, this.scheduler).subscribe(() => this.#ping());
    return stream
      .on('response', (answer) => answered(answer[':status']!, answer, stream))
      .on('error', failed)
      .on('end', () => stream.rstCode && cut())
      .on('close', () => {
        cut();
        if (--this.#watches === 0) this.session.destroy();
      });
  }

  #ping(): void {
    if (this.session.destroyed) return;
    if (this.socket.bytesRead === this.#bytesAtPing) {
      this.onSilence();
      return this.session.destroy(new Error(`no answer to a ping within ${pingPeriod} ms`));
    }
    this.#bytesAtPing = this.socket.bytesRead;
    this.session.ping(() => {});
  }
}

/** The HTTP/2 connections that a pool's watches share. Pings show that they work, so an idle watch costs no requests. */
export class WatchConnections {
  readonly #sockets = new Set<TLSSocket>();
  #newest: WatchConnection | undefined;
  #connecting: Promise<void> | undefined;
  #isOffered = true;

  constructor(
    private readonly url: URL,
    private readonly tls: ConnectionOptions,
    private readonly scheduler: SchedulerLike,
    private readonly onSilence: () => void,
  ) {}

  /** Calls back with a connection that has room at that instant, or with none if the server does not offer HTTP/2. */
  async use(send: (connection?: WatchConnection) => void): Promise<void> {
    while (this.#isOffered && !this.#newest?.hasRoom) {
      await (this.#connecting ??= this.#connect().finally(() => (this.#connecting = undefined)));
    }
    send(this.#isOffered ? this.#newest : undefined);
  }

  destroy(): void {
    for (const socket of this.#sockets) socket.destroy(new Error('the client was closed'));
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
    const giveUp = setTimeout(() => socket.destroy(new Error(`no handshake within ${pingPeriod} ms`)), pingPeriod);
    giveUp.unref();
    await this.#greet(socket).finally(() => clearTimeout(giveUp));
  }

  async #greet(socket: TLSSocket): Promise<void> {
    await once(socket, 'secureConnect');
    this.#isOffered = socket.alpnProtocol === 'h2';
    if (!this.#isOffered) return void socket.destroy();

    const settings = { initialWindowSize: windowSize, enablePush: false };
    const session = speakHttp2(this.url.origin, { createConnection: () => socket, settings });
    // Each stream gets the session's error too.
    session.on('error', () => {});
    await Promise.race([once(session, 'remoteSettings'), once(session, 'close')]);
    this.#newest = new WatchConnection(session, socket, this.scheduler, this.onSilence);
    if (!this.#newest.hasRoom) throw new Error('the HTTP/2 connection ended before it could be used');
    session.setLocalWindowSize(windowSize);
  }
}
