import type { ClientHttp2Session, ClientHttp2Stream } from 'node:http2';
import type { TLSSocket } from 'node:tls';
import { interval, type SchedulerLike, type Subscription } from 'rxjs';
import type { Listener, Message, Sent } from './message.js';
import { pingPeriod } from './watch-duration.js';

export interface WatchConnectionOptions {
  /** The host and any port, as in a URL. */
  readonly authority: string;
  readonly scheduler: SchedulerLike;
  readonly onSilence: () => void;
  /** The other side has reset one watch that it had accepted, and kept the connection. */
  readonly onReset: () => void;
}

/** One HTTP/2 connection, which is pinged while it carries watches, and closed with the last of them. */
export class WatchConnection {
  readonly #watches = new Set<ClientHttp2Stream>();
  #pings: Subscription | undefined;
  #bytesAtPing: number | undefined;

  constructor(
    private readonly session: ClientHttp2Session,
    private readonly socket: TLSSocket,
    private readonly options: WatchConnectionOptions,
  ) {}

  /** A stream past the server's limit would wait, unsent, until another ends. */
  get hasRoom(): boolean {
    const { closed, destroyed, remoteSettings } = this.session;
    return !closed && !destroyed && this.#watches.size < remoteSettings.maxConcurrentStreams!;
  }

  send({ path, headers }: Message, { answered, failed }: Listener): Sent {
    const { authority, scheduler, onReset } = this.options;
    const stream = this.session.request({ ...headers, ':authority': authority, ':path': path });
    this.#watches.add(stream);
    this.#pings ??= interval(pingPeriod, scheduler).subscribe(() => this.#ping());

    // Node gives a stream no error when its connection breaks. After a clean end, `failed` does nothing.
    const cut = (): void => failed(new Error('the connection was cut'));
    return stream
      .on('response', (answer) => {
        stream.on('error', () => this.session.destroyed || onReset());
        answered(answer[':status']!, answer, stream);
      })
      .on('error', failed)
      .on('end', () => (stream.rstCode || stream.destroyed) && cut())
      .on('close', () => {
        cut();
        this.#watches.delete(stream);
        this.closeIfUnused();
      });
  }

  closeIfUnused(): void {
    if (this.#watches.size > 0) return;
    this.#pings?.unsubscribe();
    this.session.destroy();
    // The session alone would wait for the other side, which may be dead.
    this.socket.destroy();
  }

  #ping(): void {
    if (this.session.destroyed) return;
    // Once the server has asked for no more streams, Node sends no pings. So the watches move to a new connection.
    if (this.session.closed) return this.#watches.forEach((stream) => stream.close());
    if (this.socket.bytesRead === this.#bytesAtPing) {
      this.options.onSilence();
      return this.session.destroy(new Error(`no answer to a ping within ${pingPeriod} ms`));
    }
    this.#bytesAtPing = this.socket.bytesRead;
    this.session.ping(() => {});
  }
}
