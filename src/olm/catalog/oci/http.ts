import http, { type IncomingMessage } from 'node:http';
import https from 'node:https';
import { rootCertificates } from 'node:tls';
import { proxyAgent } from '../../../formats/proxy-agent.js';
import { proxyFor } from '../../../formats/proxy.js';
import { listedHost, settingsOf, type Registries } from './registries.js';

const defaultIdleTimeout = 60_000;
const redirectLimit = 5;

export interface Get {
  readonly registries: Registries;
  readonly accept?: string | undefined;
  readonly method?: 'HEAD' | undefined;
  /** By origin. Each is sent there alone, wherever redirects lead. */
  readonly authorizations: ReadonlyMap<string, string | undefined>;
  /** How many milliseconds a host may be silent for. */
  readonly idleTimeout?: number | undefined;
  readonly signal?: AbortSignal | undefined;
}

/** Follows redirects, and returns the last response with the URL that gave it. */
export async function get(first: URL, options: Get): Promise<{ url: URL; response: IncomingMessage }> {
  let url = first;
  for (let redirects = 0; redirects <= redirectLimit; redirects++) {
    if (url.protocol !== 'https:' && !mayBePlain(url, first, options.registries)) {
      throw new Error(`refusing to use ${url.protocol}//${url.host}, which is not listed as a plain-HTTP host`);
    }
    const response = await send(url, options);
    const { location } = response.headers;
    if (!location || ![301, 302, 303, 307, 308].includes(response.statusCode!)) return { url, response };
    response.destroy();
    url = new URL(location, url);
  }
  throw new Error(`${first.host} redirected more than ${redirectLimit} times`);
}

/** A plain-HTTP registry may hand over to plain-HTTP storage. One that uses TLS may not drop it. */
function mayBePlain(url: URL, first: URL, registries: Registries): boolean {
  if (url.protocol !== 'http:') return false;
  if (url !== first && first.protocol === 'https:')
    return registries.hosts?.[listedHost(url, registries)]?.plainHttp === true;
  return settingsOf(listedHost(first, registries), registries).plainHttp === true;
}

async function send(url: URL, asked: Get): Promise<IncomingMessage> {
  const { registries, method = 'GET', accept, idleTimeout = defaultIdleTimeout, signal } = asked;
  const authorization = asked.authorizations.get(url.origin);
  const { ca } = settingsOf(listedHost(url, registries), registries);
  const proxy = proxyFor(url, process.env);
  const options = {
    headers: { 'user-agent': 'weir', ...(accept && { accept }), ...(authorization && { authorization }) },
    agent: proxy && (await proxyAgent(proxy, url)),
    ca: ca && [...rootCertificates, ca],
    method,
    timeout: idleTimeout,
    signal,
  };
  return new Promise((resolve, reject) => {
    let reply: IncomingMessage | undefined;
    const request = (url.protocol === 'https:' ? https : http).get(url, options, (response) => {
      clearTimeout(unanswered);
      resolve((reply = response));
    });
    const fail = (error: Error): void => {
      clearTimeout(unanswered);
      reject(error);
    };
    const giveUp = (): void => {
      const error = new Error(`${url.host} was silent for ${idleTimeout / 1000} s`);
      (reply ?? request).destroy(error);
      fail(error);
    };
    // A request that waits for a proxy's tunnel has no socket, so it neither times out nor reports its end.
    const unanswered = setTimeout(giveUp, idleTimeout).unref();
    request.on('error', fail).on('timeout', giveUp);
  });
}
