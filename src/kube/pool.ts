import http from 'node:http';
import https from 'node:https';
import { createSecureContext } from 'node:tls';
import { proxyAgent } from '../formats/proxy-agent.js';
import { parseProxy, proxyFor } from '../formats/proxy.js';
import type { Identity } from './identity.js';
import type { Target } from './kubeconfig.js';

/** An idle connection may have died unnoticed, so it is not kept for longer than this. */
const idleConnectionLifetime = 45_000;

/** Keep-alive connections to a cluster, all with the same certificates. */
export async function poolFor(cluster: Target['cluster'], { ca, cert, key }: Identity): Promise<http.Agent> {
  const url = new URL(cluster.server);
  const options = {
    keepAlive: true,
    timeout: idleConnectionLifetime,
    // Given the certificates themselves, Node would parse them for each connection, and copy them for each request.
    secureContext: createSecureContext({ ca, cert, key }),
    servername: cluster['tls-server-name'] || undefined,
    ...(cluster['insecure-skip-tls-verify'] && { rejectUnauthorized: false }),
  };
  const proxy = cluster['proxy-url'] ? parseProxy(cluster['proxy-url'], 'proxy-url') : proxyFor(url, process.env);
  if (proxy) return proxyAgent(proxy, url, options);
  return new (url.protocol === 'https:' ? https : http).Agent(options);
}
