import { readFile } from 'node:fs/promises';
import { basename, dirname, resolve } from 'node:path';
import { z } from 'zod';
import { readDocuments } from '../../../formats/documents.js';
import { at, checked } from '../errors.js';
import { canonicalHost, hostPattern, longestPrefix, nameOf, type ImageReference } from './reference.js';

export interface HostSettings {
  readonly plainHttp?: boolean | undefined;
  /** PEM certificates to trust, as well as the usual ones. */
  readonly ca?: string | undefined;
}

/** Where images are really pulled from, and how each host is reached. */
export interface Registries {
  /** From a host, or a host and a path, to the places that stand in for it. */
  readonly mirrors?: Readonly<Record<string, readonly string[]>>;
  readonly hosts?: Readonly<Record<string, HostSettings>>;
}

const host = z.string().regex(hostPattern, 'expected a host, with no scheme or path');
const prefix = z
  .string()
  .refine(
    (text) => hostPattern.test(text.split('/')[0]!) && /^[^/]+(\/[a-z0-9][\w.-]*)*$/.test(text),
    'expected a host, or a host and a path, with no scheme or tag',
  );
const RegistriesFile = z.strictObject({
  mirrors: z.record(prefix, z.array(prefix).min(1)).default({}),
  hosts: z
    .record(host, z.strictObject({ plainHttp: z.boolean().optional(), caFile: z.string().optional() }))
    .default({}),
});

/** Reads the file that `--registries-config` names. A `caFile` is relative to it. */
export function readRegistries(file: string): Promise<Registries> {
  return at(`Cannot read ${file}`, async () => {
    const documents = readDocuments(await readFile(file), basename(file));
    if (documents.length > 1) throw new Error(`it has ${documents.length} documents, where one was expected`);
    const { mirrors, hosts } = checked(RegistriesFile, documents[0]?.value ?? {}, 'it');
    const settings: Record<string, HostSettings> = {};
    for (const [name, { plainHttp, caFile }] of Object.entries(hosts)) {
      const ca = caFile && (await readFile(resolve(dirname(file), caFile), 'utf8'));
      if (ca !== undefined && !ca.includes('BEGIN CERTIFICATE')) throw new Error(`${caFile} holds no PEM certificate`);
      settings[name.toLowerCase()] = { plainHttp, ca };
    }
    // An image's host is made canonical when it is parsed, so a key in another spelling would match nothing.
    const canonical = Object.entries(mirrors).map(([from, to]) => [from.replace(/^[^/]+/, canonicalHost), to] as const);
    return { mirrors: Object.fromEntries(canonical), hosts: settings };
  });
}

/** The places to try, in order. Mirrors replace the origin, so that a closed network never reaches out to it. */
export function locationsOf(image: ImageReference, { mirrors = {} }: Registries): ImageReference[] {
  const matched = longestPrefix(image, Object.keys(mirrors));
  if (matched === undefined) return [image];
  return mirrors[matched]!.map((mirror) => {
    const [host, ...path] = (mirror + nameOf(image).slice(matched.length)).split('/');
    return { host: host!.toLowerCase(), repository: path.join('/'), version: image.version };
  });
}

/** A URL's host as `hosts` lists it. `URL` drops a scheme's default port, which the list may spell out. */
export function listedHost(url: URL, { hosts = {} }: Registries): string {
  const withPort = `${url.hostname}:${url.port || (url.protocol === 'https:' ? 443 : 80)}`;
  return Object.hasOwn(hosts, withPort) ? withPort : url.host;
}

const isLoopback = (host: string): boolean => /^(localhost|127(\.\d+){3}|\[::1\])(:\d+)?$/.test(host);

/** A loopback host speaks plain HTTP unless it has been given a CA. Every other host needs `plainHttp` for that. */
export function settingsOf(host: string, { hosts = {} }: Registries): HostSettings {
  const { ca, plainHttp } = hosts[host] ?? {};
  return { ca, plainHttp: plainHttp ?? (isLoopback(host) && !ca) };
}
