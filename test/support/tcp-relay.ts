import { connect, createServer, type Socket } from 'node:net';
import { listenOnLoopback } from '../../src/testing/loopback.js';

interface Link {
  client: Socket;
  server: Socket;
  silent: boolean;
}

/** Forwards a loopback port to another, and breaks the connections between them on demand. It knows no protocol. */
export class TcpRelay {
  /** How many connections it has accepted. */
  connections = 0;
  private listeningOn = 0;
  private readonly links = new Set<Link>();
  private readonly listener = createServer({ noDelay: true }, (client) => this.accept(client));
  private silencesNew = false;
  private bytesPerSecond = Infinity;

  private constructor(private readonly targetPort: number) {}

  static async start(targetPort: number): Promise<TcpRelay> {
    const relay = new TcpRelay(targetPort);
    await relay.restore();
    return relay;
  }

  get port(): number {
    return this.listeningOn;
  }

  /** How many connections their clients still hold. */
  get open(): number {
    return this.links.size;
  }

  /** Ends each open connection with a TCP reset. New ones work. */
  reset(): void {
    for (const { client } of this.links) client.resetAndDestroy();
  }

  /**
   * Each open connection stays open and never again carries a byte, as when a router forgets it. New ones work, unless
   * `alsoNew` is set.
   */
  silence({ alsoNew = false } = {}): void {
    for (const link of this.links) link.silent = true;
    this.silencesNew = alsoNew;
  }

  /** Limits each direction of each connection. */
  throttle(bytesPerSecond: number): void {
    this.bytesPerSecond = bytesPerSecond;
  }

  /** Resets the open connections, and refuses new ones. */
  refuse(): void {
    this.listener.close();
    this.reset();
  }

  /** Ends `refuse` and `throttle`, and lets new connections work. A silenced connection stays silent. */
  async restore(): Promise<void> {
    this.silencesNew = false;
    this.bytesPerSecond = Infinity;
    if (!this.listener.listening) this.listeningOn = await listenOnLoopback(this.listener, this.listeningOn);
  }

  close(): void {
    this.refuse();
  }

  private accept(client: Socket): void {
    const server = connect({ host: '127.0.0.1', port: this.targetPort, noDelay: true });
    const link = { client, server, silent: this.silencesNew };
    this.connections++;
    this.links.add(link);
    this.forward(link, client, server);
    this.forward(link, server, client);
    client.on('error', () => server.destroy());
    client.on('close', () => {
      this.links.delete(link);
      server.destroySoon();
    });
    server.on('error', () => link.silent || client.destroyed || client.resetAndDestroy());
    server.on('end', () => link.silent || client.end());
  }

  private forward(link: Link, from: Socket, to: Socket): void {
    from.on('data', (chunk: Buffer) => {
      if (link.silent || !to.writable) return;
      from.pause();
      const allowed = Math.ceil(this.bytesPerSecond / 20);
      if (chunk.length > allowed) from.unshift(chunk.subarray(allowed));
      const sent = chunk.subarray(0, allowed);
      const pause = (sent.length / this.bytesPerSecond) * 1000;
      to.write(sent, () => (pause > 0 ? setTimeout(() => from.resume(), pause) : from.resume()));
    });
  }
}
