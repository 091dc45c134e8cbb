import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { checked } from '../errors.js';
import { ByteBudget, limits, type Bytes } from '../limits.js';
import { get, type Get } from './http.js';
import { loginsFor, type Keychain } from './keychain.js';
import { digestPattern, type ImageReference } from './reference.js';
import { settingsOf, type Registries } from './registries.js';
import type { PullBackoff } from './pull-backoff.js';

export interface Access {
  readonly registries: Registries;
  /** Asked only when a registry wants a login, and each time, so that a rotated secret is picked up. */
  readonly keychain?: () => Promise<Keychain>;
  readonly backoff?: PullBackoff | undefined;
  readonly idleTimeout?: Get['idleTimeout'];
}

type Request = Pick<Get, 'method' | 'accept' | 'signal'>;
type Reply = Awaited<ReturnType<typeof get>>;

const manifestTypes = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');

const challengeLimit = 3;
const Token = z.object({ token: z.string().optional(), access_token: z.string().optional() });

class AccessDenied extends Error {}

/** One repository of one registry. Whatever is asked for by digest is checked against it. */
export class Repository {
  readonly #base: URL;
  readonly #authorizations = new Map<string, string | undefined>();
  #ignoredSecrets: readonly string[] = [];
  #unverified = 0;

  constructor(
    private readonly image: ImageReference,
    private readonly access: Access,
  ) {
    const scheme = settingsOf(image.host, access.registries).plainHttp ? 'http' : 'https';
    const host = image.host === 'docker.io' ? 'registry-1.docker.io' : image.host;
    this.#base = new URL(`${scheme}://${host}/v2/${image.repository}/`);
  }

  /** Whether all that was asked for has arrived whole. Only then is a failure known to lie in the image itself. */
  get deliveredAll(): boolean {
    return this.#unverified === 0;
  }

  /** Asks by HEAD, which registries do not count as a pull. Undefined if that does not tell. */
  async digest(version: string, signal?: AbortSignal): Promise<string | undefined> {
    const reply = await this.#get(`manifests/${version}`, { method: 'HEAD', accept: manifestTypes, signal });
    if (isThrottled(reply.response)) throw this.#refusal(reply, version);
    reply.response.resume();
    return reply.response.statusCode === 200 ? claimedDigest(version, reply.response) : undefined;
  }

  async manifest(version: string, signal?: AbortSignal): Promise<{ digest: string; value: unknown }> {
    this.#unverified++;
    const response = await this.#body(`manifests/${version}`, { accept: manifestTypes, signal });
    const claimed = claimedDigest(version, response);
    const body = await readSmall(claimed ? verified(response, claimed) : response, 'the manifest');
    this.#unverified--;
    const digest = claimed ?? `sha256:${createHash('sha256').update(body).digest('hex')}`;
    return { digest, value: parseJson(body, 'the manifest') };
  }

  /** The digest is checked after the last chunk, so nothing read from a blob counts until it has ended. */
  async *blob(digest: string, signal?: AbortSignal, size?: number): AsyncGenerator<Buffer> {
    this.#unverified++;
    yield* verified(await this.#body(`blobs/${digest}`, { signal }), digest, size);
    this.#unverified--;
  }

  async json(digest: string, what: string, signal?: AbortSignal): Promise<unknown> {
    return parseJson(await readSmall(this.blob(digest, signal), what), what);
  }

  async #body(path: string, request: Request): Promise<IncomingMessage> {
    const reply = await this.#get(path, request);
    if (reply.response.statusCode !== 200) throw this.#refusal(reply, `${this.image.repository}/${path}`);
    return reply.response;
  }

  /** Answers one challenge from each origin on the way, with each login in turn until one is accepted. */
  async #get(path: string, request: Request): Promise<Reply> {
    const { registries, idleTimeout, backoff } = this.access;
    backoff?.throwIfPaused(this.image.host);
    const target = new URL(`./${path}`, this.#base);
    const send = () => get(target, { ...request, registries, idleTimeout, authorizations: this.#authorizations });
    const answered = new Set<string>();
    let reply = await send();
    while (reply.response.statusCode === 401 && !answered.has(reply.url.origin) && answered.size < challengeLimit) {
      const challenge = reply;
      const { origin, href } = challenge.url;
      answered.add(origin);
      const logins = await this.#loginsAt(origin);
      for (const login of logins) {
        reply.response.destroy();
        const authorization = await this.#answer(challenge, login, href !== target.href, request.signal).catch(
          (error: unknown) => {
            if (!(error instanceof AccessDenied) || login === logins.at(-1)) throw error;
            return undefined;
          },
        );
        this.#authorizations.set(origin, authorization);
        if (authorization) reply = await send();
        if (!isDenied(reply.response) || reply.url.origin !== origin) break;
      }
    }
    return reply;
  }

  /** A host that the registry redirected to is never sent a login. With no login, there is one anonymous attempt. */
  async #loginsAt(origin: string): Promise<(string | undefined)[]> {
    const keychain = origin === this.#base.origin ? await this.access.keychain?.() : undefined;
    if (!keychain) return [undefined];
    this.#ignoredSecrets = keychain.ignored;
    const logins = loginsFor(this.image, keychain);
    return logins.length > 0 ? logins : [undefined];
  }

  async #answer(
    { url, response }: Reply,
    login: string | undefined,
    redirected: boolean,
    signal?: AbortSignal,
  ): Promise<string | undefined> {
    const challenge = response.headers['www-authenticate'] ?? '';
    if (!/^bearer /i.test(challenge)) return login;

    const parameter = (name: string) => new RegExp(`[ ,]${name}="([^"]*)"`, 'i').exec(challenge)?.[1];
    const realm = new URL(parameter('realm') ?? '', url);
    if (url.protocol === 'https:' && realm.protocol !== 'https:') {
      throw new Error(`${url.host} asks for a login over plain HTTP, at ${realm.host}`);
    }
    const service = parameter('service');
    if (service) realm.searchParams.set('service', service);
    // Behind a redirect, the repository may have another name.
    const repository = /^\/v2\/(.+)\/(?:manifests|blobs)\/[^/]+$/.exec(url.pathname)?.[1] ?? this.image.repository;
    realm.searchParams.set('scope', (redirected && parameter('scope')) || `repository:${repository}:pull`);

    const { registries, idleTimeout } = this.access;
    const reply = await get(realm, {
      registries,
      idleTimeout,
      signal,
      authorizations: new Map([[realm.origin, login]]),
    });
    if (reply.response.statusCode !== 200) throw this.#refusal(reply, 'a token', url);
    const body = await readSmall(reply.response, 'the token');
    const { token, access_token } = checked(Token, parseJson(body, 'the token'), 'the token');
    return `Bearer ${token ?? access_token}`;
  }

  /** The body of a refusal is left unread: it is untrusted text, and would end up in a status. */
  #refusal({ url, response }: Reply, what: string, challenger = url): Error {
    response.destroy();
    const status = response.statusCode!;
    if (status === 404) return new Error(`${url.host} does not have ${what}`);
    const answer = `${url.host} answered ${status}`;
    if (isDenied(response)) return new AccessDenied(`${answer}; ${this.#loginAdvice(challenger)}`);
    const retryAfter = response.headers['retry-after'];
    if (!retryAfter) return new Error(answer);
    const error = new Error(`${answer}, and is left alone for as long as its Retry-After asks`);
    this.access.backoff?.pause(this.image.host, retryAfter, error);
    return error;
  }

  #loginAdvice({ origin, host }: URL): string {
    if (origin !== this.#base.origin) {
      return `no login follows the redirect from ${this.#base.host}, so name ${host} as the image's host or its mirror`;
    }
    const notes = this.#ignoredSecrets.map((name) => ` (Secret ${name} has no valid .dockerconfigjson)`);
    return `name a pull secret for it in the CatalogSource's spec.secrets, or correct its login${notes.join('')}`;
  }
}

const isDenied = ({ statusCode }: IncomingMessage): boolean => statusCode === 401 || statusCode === 403;

const isThrottled = ({ statusCode, headers }: IncomingMessage): boolean =>
  statusCode === 429 || (statusCode! >= 500 && 'retry-after' in headers);

function claimedDigest(version: string, { headers }: IncomingMessage): string | undefined {
  return [version, String(headers['docker-content-digest'])].find((claim) => digestPattern.test(claim));
}

async function* verified(chunks: Bytes, digest: string, size = Infinity): AsyncGenerator<Buffer> {
  const [algorithm, expected] = digest.split(':');
  const hash = createHash(algorithm!);
  let received = 0;
  for await (const chunk of chunks) {
    received += chunk.length;
    if (received > size) throw new Error(`what the registry sent for ${digest} is longer than its manifest says`);
    hash.update(chunk);
    yield chunk;
  }
  if (hash.digest('hex') !== expected) throw new Error(`what the registry sent for ${digest} has another digest`);
}

const readSmall = (chunks: Bytes, what: string) => new ByteBudget(limits.descriptor, what).read(chunks);

function parseJson(body: Buffer, what: string): unknown {
  try {
    return JSON.parse(body.toString());
  } catch {
    // The parser's own message quotes the text, which may be a token.
    throw new Error(`${what} is not JSON`);
  }
}
