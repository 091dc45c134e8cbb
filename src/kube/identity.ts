import { X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { createSecureContext } from 'node:tls';
import { messageOf } from '../types/errors.js';
import type { Target } from './kubeconfig.js';

/** Whom the client trusts, and how it proves who it is. Certificates and keys are PEM. */
export interface Identity {
  readonly ca?: string | undefined;
  readonly cert?: string | undefined;
  readonly key?: string | undefined;
  /** The value of the header. */
  readonly authorization?: string | undefined;
}

/** What gives credentials to a user who has none in the kubeconfig. */
export interface Issuer {
  readonly name: string;
  /** Whether it may wait for a person to log in. That time does not count against a request. */
  readonly mayPrompt?: boolean;
  readonly expired?: boolean;
  issue(ca: string | undefined, signal: AbortSignal): Promise<Identity>;
  forget(): void;
}

/** What a kubeconfig holds, and what the files that it names hold now. Throws if those are only half written. */
export async function readIdentity({ cluster, user }: Target): Promise<Identity> {
  const [ca, cert, key, token] = await Promise.all([
    pemOf(cluster, 'certificate-authority'),
    pemOf(user, 'client-certificate'),
    pemOf(user, 'client-key'),
    tokenOf(user),
  ]);
  if (ca) check('The certificate-authority', () => new X509Certificate(ca));
  if (cert) checkKeyPair("The kubeconfig's client certificate", { cert, key });
  const basic = user.username && `Basic ${Buffer.from(`${user.username}:${user.password ?? ''}`).toString('base64')}`;
  return { ca, cert, key, authorization: token ? `Bearer ${token}` : basic || undefined };
}

export function checkKeyPair(what: string, { cert, key }: Identity): void {
  if (!cert || !key) throw new Error(`${what} is incomplete: it needs both the certificate and its key.`);
  check(what, () => createSecureContext({ cert, key }));
}

function check(what: string, parse: () => unknown): void {
  try {
    parse();
  } catch (cause) {
    throw new Error(`${what} is not usable: ${messageOf(cause)}`, { cause });
  }
}

async function pemOf<Field extends string>(
  entry: Partial<Record<NoInfer<Field | `${Field}-data`>, string | null>>,
  field: Field,
): Promise<string | undefined> {
  const [path, data] = [entry[field], entry[`${field}-data`]];
  if (path) return contentOf(path, field);
  return data ? Buffer.from(data, 'base64').toString() : undefined;
}

/** The file is the newer of the two, if it can be read. */
async function tokenOf({ token, tokenFile }: Target['user']): Promise<string | null | undefined> {
  if (!tokenFile) return token;
  const reading = contentOf(tokenFile, 'token file').then((content) => content.trim());
  return token ? reading.catch(() => token) : reading;
}

async function contentOf(path: string, what: string): Promise<string> {
  const content = await readFile(path, 'utf8').catch((cause: unknown) => {
    throw new Error(`Cannot read the ${what} ${path}: ${messageOf(cause)}`, { cause });
  });
  if (!content.trim()) throw new Error(`The ${what} ${path} is empty.`);
  return content.replace(/^\uFEFF/, '');
}
