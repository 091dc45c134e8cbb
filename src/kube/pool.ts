import http from 'node:http';
import https from 'node:https';
import { createSecureContext } from 'node:tls';
import { urlToHttpOptions } from 'node:url';
import type { SchedulerLike } from 'rxjs';
import { proxyAgent } from '../formats/proxy-agent.js';
import { parseProxy, proxyFor } from '../formats/proxy.js';
import type { Identity } from './identity.js';
import type { Target } from './kubeconfig.js';
import type { Listener, Message, Sent } from './message.js';
import type { WatchConnection } from './watch-connection.js';
import { WatchConnections } from './watch-connections.js';

/** An idle connection may have died unnoticed, so it is not kept for longer than this. */
const idleConnectionLifetime = 45_000;

/** Connections to a cluster, all with the same certificates: keep-alive ones of HTTP/1.1, and shared ones for watches. */
export class Pool {
  #watchConnections: WatchConnections | undefined;

  private constructor(
    private readonly url: URL,
    private readonly agent: http.Agent,
  ) {}

  static async to(cluster: Target['cluster'], { ca, cert, key }: Identity, scheduler: SchedulerLike): Promise<Pool> {
    const url = new URL(cluster.server);
    const tls = {
      // Given the certificates themselves, Node would parse them for each connection, and copy them for each request.
      secureContext: createSecureContext({ ca, cert, key }),
      servername: cluster['tls-server-name'] || undefined,
      ...(cluster['insecure-skip-tls-verify'] && { rejectUnauthorized: false }),
    };
    const options = { keepAlive: true, timeout: idleConnectionLifetime, ...tls };
    const proxy = cluster['proxy-url'] ? parseProxy(cluster['proxy-url'], 'proxy-url') : proxyFor(url, process.env);
    if (proxy) return new Pool(url, await proxyAgent(proxy, url, options));
    if (url.protocol !== 'https:') return new Pool(url, new http.Agent(options));
    const pool = new Pool(url, new https.Agent(options));
    pool.#watchConnections = new WatchConnections(url, tls, scheduler, () => pool.dropIdle());
    return pool;
  }

  send({ payload, ...message }: Message, { answered, failed }: Listener): Sent {
    const { protocol, hostname, port } = urlToHttpOptions(this.url);
    return (protocol === 'https:' ? https : http)
      .request({ agent: this.agent, protocol, hostname, port, ...message })
      .on('response', (answer) => answered(answer.statusCode!, answer.headers, answer.on('error', failed)))
      .on('error', failed)
      .end(payload);
  }

  /** Calls back with a pinged connection, or with none where HTTP/2 cannot be had, as through a proxy. */
  async withWatchConnection(send: (connection?: WatchConnection) => void): Promise<void> {
    return this.#watchConnections ? this.#watchConnections.use(send) : send();
  }

  /** Whatever has silenced one connection has probably silenced the idle ones too. */
  dropIdle(): void {
    for (const socket of Object.values(this.agent.freeSockets).flat()) socket?.destroy();
  }

  destroy(): void {
    this.agent.destroy();
    this.#watchConnections?.destroy();
  }
}
