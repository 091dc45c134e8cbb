import { BlockList, isIP, isIPv6 } from 'node:net';
import { domainToASCII } from 'node:url';

/** The proxy that a Go program would use for this URL, since that is what a cluster's variables are written for. */
export function proxyFor(url: URL, env: NodeJS.ProcessEnv): URL | undefined {
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const [variable, usualPort] = url.protocol === 'https:' ? ['HTTPS_PROXY', '443'] : ['HTTP_PROXY', '80'];
  const host = hostOf(url);
  if (!read(variable) || host === 'localhost') return undefined;
  const exempt = ['127.0.0.0/8', '::1', ...read('NO_PROXY').toLowerCase().split(',')];
  if (exempt.some((entry) => covers(entry.trim(), host, url.port || usualPort))) return undefined;
  return parseProxy(read(variable), variable);
}

/** An error names `source` and never quotes the text, which may hold a password. */
export function parseProxy(text: string, source: string): URL {
  const proxy = URL.parse(text.includes('://') ? text : `http://${text}`);
  if (proxy?.host && /^(https?|socks(4a?|5h?)?):$/.test(proxy.protocol)) return proxy;
  throw new Error(`${source} is neither host:port nor an http, https or socks5 URL.`);
}

/** The name or address, without the brackets of IPv6. */
export const hostOf = (url: URL): string => url.hostname.replace(/^\[|\]$/g, '');

/** Whether one entry of NO_PROXY exempts the host. Names are never looked up, and a malformed entry exempts nothing. */
function covers(entry: string, host: string, port: string): boolean {
  if (entry === '*') return true;
  const [, network, bits] = /^(.+)\/(\d+)$/.exec(entry) ?? [];
  if (network) return contains(network, Number(bits), host);

  const [, name = entry, onlyPort] = /^\[(.+)\]:(\d*)$/.exec(entry) ?? /^([^:]+):(\d*)$/.exec(entry) ?? [];
  if (onlyPort && onlyPort !== port) return false;
  if (isIP(host)) return contains(name, widthOf(name), host);

  const domain = domainToASCII(name.replace(/^\*?\./, ''));
  return domain !== '' && (host.endsWith(`.${domain}`) || (host === domain && !/^\*?\./.test(name)));
}

const widthOf = (address: string): number => (isIPv6(address) ? 128 : 32);
const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIPv6(address) ? 'ipv6' : 'ipv4');

function contains(network: string, bits: number, address: string): boolean {
  if (!isIP(network) || !isIP(address) || bits > widthOf(network)) return false;
  // BlockList would count all of IPv4 as a part of ::/0.
  if (isIPv6(network) && !isIPv6(address) && bits < 96) return false;
  const range = new BlockList();
  range.addSubnet(network, bits, familyOf(network));
  return range.check(address, familyOf(address));
}
