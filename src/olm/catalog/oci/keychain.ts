import { z } from 'zod';
import type { Secret } from '../../../types/builtin.js';
import { matchesGlob } from '../../../types/glob.js';
import { canonicalHost, type ImageReference } from './reference.js';

export interface Keychain {
  /** `Basic` authorization values, by the host, or host and path, that they are for. */
  readonly logins: ReadonlyMap<string, readonly string[]>;
  /** The names of Secrets that are not pull secrets. As in a pod, they fail no pull by themselves. */
  readonly ignored: readonly string[];
}

const text = z.string().nullish();
const Logins = z.record(z.string(), z.object({ auth: text, username: text, password: text }));

/** Reads pull secrets of either type. */
export function keychainOf(secrets: readonly Secret[]): Keychain {
  const logins = new Map<string, string[]>();
  const ignored: string[] = [];
  for (const secret of secrets) {
    const entries = loginsOf(secret);
    if (!entries) ignored.push(secret.metadata.name);
    for (const [registry, { auth, username, password }] of Object.entries(entries ?? {})) {
      const login = auth ? Buffer.from(auth, 'base64') : username && Buffer.from(`${username}:${password ?? ''}`);
      const prefix = prefixOf(registry);
      if (login) logins.set(prefix, [...(logins.get(prefix) ?? []), `Basic ${login.toString('base64')}`]);
    }
  }
  return { logins, ignored };
}

/** In the kubelet's order: a host by its name before one by a wildcard, then the longest path, then the first Secret. */
export function loginsFor(image: ImageReference, { logins }: Keychain): string[] {
  const matching = [...logins.keys()].filter((prefix) => covers(prefix, image));
  const bestFirst = matching.sort().reverse();
  return [...new Set(bestFirst.flatMap((prefix) => logins.get(prefix)!))];
}

/** A `*` stays within one label of the host's name. The port and the path take none. */
function covers(prefix: string, { host, repository }: ImageReference): boolean {
  const [pattern = '', ...path] = prefix.split('/');
  const [[globs, wantedPort], [labels, port]] = [labelsAndPort(pattern), labelsAndPort(host)];
  const components = repository.split('/');
  return (
    port === wantedPort &&
    labels.length === globs.length &&
    globs.every((glob, index) => matchesGlob(glob, labels[index]!)) &&
    path.every((component, index) => component === components[index])
  );
}

function labelsAndPort(host: string): [labels: string[], port: string | undefined] {
  const [name = '', port] = host.split(/:(?=[^:\]]*$)/);
  return [name.split('.'), port];
}

function loginsOf({ data = {} }: Secret): z.output<typeof Logins> | undefined {
  const decode = (key: string): unknown => JSON.parse(Buffer.from(data[key] ?? '', 'base64').toString());
  try {
    if ('.dockercfg' in data) return Logins.parse(decode('.dockercfg'));
    return z.object({ auths: Logins }).parse(decode('.dockerconfigjson')).auths;
  } catch {
    return undefined;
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
