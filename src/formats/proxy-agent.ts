import type { Agent, AgentOptions, ClientRequest } from 'node:http';
import { checkServerIdentity, type PeerCertificate } from 'node:tls';
import { hostOf } from './proxy.js';

/** An agent that reaches the host of `url`, and no other, through the proxy. */
export async function proxyAgent(
  proxy: URL,
  url: URL,
  options: AgentOptions & { servername?: string } = {},
): Promise<Agent> {
  const agent = await agentFor(proxy, url, { keepAlive: options.keepAlive });
  // These agents drop their options, and would check the certificate of an IP address against the proxy's name.
  const name = options.servername ?? hostOf(url);
  const verify = (_: string, certificate: PeerCertificate): Error | undefined => checkServerIdentity(name, certificate);
  Object.assign(agent, { options: { ...options, path: undefined, checkServerIdentity: verify } });
  // They would also pass off a refusal to open the tunnel as the server's answer.
  return agent.on('proxyConnect', ({ statusCode }: { statusCode: number }, request: ClientRequest) => {
    if (statusCode !== 200) request.destroy(new Error(`the proxy ${proxy.host} answered ${statusCode}`));
  });
}

async function agentFor(proxy: URL, url: URL, options: AgentOptions): Promise<Agent> {
  if (proxy.protocol.startsWith('socks')) {
    // As in Go, it is the proxy that looks the name up.
    return new (await import('socks-proxy-agent')).SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), options);
  }
  if (url.protocol === 'https:') return new (await import('https-proxy-agent')).HttpsProxyAgent(proxy, options);
  return new (await import('http-proxy-agent')).HttpProxyAgent(proxy, options);
}
