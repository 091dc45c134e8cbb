import { z } from 'zod';
import type { Secret } from '../../../types/builtin.js';
import { canonicalHost, longestPrefix, type ImageReference } from './reference.js';

/** `Basic` authorization values, by the host, or host and path, that each is for. */
export type Keychain = ReadonlyMap<string, string>;

const text = z.string().optional();
const Logins = z.record(z.string(), z.object({ auth: text, username: text, password: text }));

/** Reads pull secrets of either type. Where two name one registry, the first wins. */
export function keychainOf(secrets: readonly Secret[]): Keychain {
  const keychain = new Map<string, string>();
  for (const [registry, { auth, username, password = '' }] of secrets.flatMap((one) => Object.entries(loginsOf(one)))) {
    const login = auth ? Buffer.from(auth, 'base64') : username && Buffer.from(`${username}:${password}`);
    const prefix = prefixOf(registry);
    if (login && !keychain.has(prefix)) keychain.set(prefix, `Basic ${login.toString('base64')}`);
  }
  return keychain;
}

export function loginFor(image: ImageReference, keychain: Keychain): string | undefined {
  const prefix = longestPrefix(image, keychain.keys());
  return prefix === undefined ? undefined : keychain.get(prefix);
}

function loginsOf({ metadata, data = {} }: Secret): z.output<typeof Logins> {
  const decode = (key: string): unknown => JSON.parse(Buffer.from(data[key] ?? '', 'base64').toString());
  try {
    if ('.dockercfg' in data) return Logins.parse(decode('.dockercfg'));
    return z.object({ auths: Logins }).parse(decode('.dockerconfigjson')).auths;
  } catch {
    // The parser's own message would quote the secret.
    throw new Error(`Secret ${metadata.name} is not a pull secret: it has no valid .dockerconfigjson`);
  }
}

/** Docker writes `https://index.docker.io/v1/` for what images call `docker.io`. */
function prefixOf(registry: string): string {
  const [host = '', ...path] = registry
    .replace(/^https?:\/\//, '')
    .replace(/(\/v[12])?\/?$/, '')
    .split('/');
  return [canonicalHost(host), ...path].join('/');
}
