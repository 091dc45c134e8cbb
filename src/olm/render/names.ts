import { createHash } from 'node:crypto';

/** `base-suffix`, with the base cut as OLM v1 cuts it. That can leave 64 characters. */
export function join(base: string, suffix: string): string {
  return `${base.length + suffix.length > 63 ? base.slice(0, 62 - suffix.length) : base}-${suffix}`;
}

/** OLM v1's hash: SHA-224 of the JSON as Go's encoder writes it, as an integer in base 36. */
export function goHash(data: unknown): string {
  const json = JSON.stringify(data).replace(
    /[<>&\u2028\u2029]/g,
    (char) => `\\u${char.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  return BigInt(`0x${createHash('sha224').update(`${json}\n`).digest('hex')}`).toString(36);
}

export function serviceName(deployment: string): string {
  // A Service's name is a DNS label, so the 64th character that v1 allows itself is refused by the server.
  return join(deployment.replaceAll('.', '-').slice(0, 55), 'service');
}

export function certificateName(deployment: string): string {
  return join(serviceName(deployment), 'cert');
}
