export interface ImageReference {
  /** With its port, if any. */
  readonly host: string;
  readonly repository: string;
  /** A digest if the reference has one, and otherwise a tag. */
  readonly version: string;
}

export const digestPattern = /^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$/;
export const hostPattern = /^([a-z0-9]([a-z0-9.-]*[a-z0-9])?|\[[0-9a-f:]+\])(:\d{1,5})?$/i;
const componentPattern = /^[a-z0-9]+(([._]|__|-+)[a-z0-9]+)*$/;
const tagPattern = /^\w[\w.-]{0,127}$/;

/** Reads a reference as Docker does: a name without a host is on Docker Hub, and one without a tag means `latest`. */
export function parseReference(text: string): ImageReference {
  const [tagged = '', digest, ...extra] = text.split('@');
  const colon = tagged.lastIndexOf(':');
  const [name, tag] = colon > tagged.lastIndexOf('/') ? [tagged.slice(0, colon), tagged.slice(colon + 1)] : [tagged];
  const path = name.split('/');
  const host = canonicalHost(path.length > 1 && /[.:]|^localhost$/.test(path[0]!) ? path.shift()! : 'docker.io');
  if (host === 'docker.io' && path.length === 1) path.unshift('library');

  const valid =
    extra.length === 0 &&
    hostPattern.test(host) &&
    path.every((component) => componentPattern.test(component)) &&
    (tag === undefined || tagPattern.test(tag)) &&
    (digest === undefined || digestPattern.test(digest));
  if (!valid) throw new Error(`${JSON.stringify(text)} is not an image reference`);
  return { host, repository: path.join('/'), version: digest ?? tag ?? 'latest' };
}

export function canonicalHost(host: string): string {
  return host.toLowerCase().replace(/^(index|registry-1)\.docker\.io$/, 'docker.io');
}

export const nameOf = ({ host, repository }: ImageReference): string => `${host}/${repository}`;

/** The longest of the prefixes (`host` or `host/path`) that holds the image, by whole path components. */
export function longestPrefix(image: ImageReference, prefixes: Iterable<string>): string | undefined {
  const matching = [...prefixes].filter((prefix) => `${nameOf(image)}/`.startsWith(`${prefix}/`));
  return matching.sort((a, b) => b.length - a.length)[0];
}
