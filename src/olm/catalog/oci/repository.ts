import { createHash } from 'node:crypto';
import type { IncomingMessage } from 'node:http';
import { z } from 'zod';
import { checked } from '../errors.js';
import { ByteBudget, limits, type Bytes } from '../limits.js';
import { get } from './http.js';
import { loginFor, type Keychain } from './keychain.js';
import { digestPattern, type ImageReference } from './reference.js';
import { settingsOf, type Registries } from './registries.js';

export interface Access {
  readonly registries: Registries;
  /** Asked only when a registry wants a login, and each time, so that a rotated secret is picked up. */
  readonly keychain?: () => Promise<Keychain>;
}

const manifestTypes = [
  'application/vnd.oci.image.index.v1+json',
  'application/vnd.oci.image.manifest.v1+json',
  'application/vnd.docker.distribution.manifest.list.v2+json',
  'application/vnd.docker.distribution.manifest.v2+json',
].join(', ');

const Token = z.object({ token: z.string().optional(), access_token: z.string().optional() });

/** One repository of one registry. Whatever is asked for by digest is checked against it. */
export class Repository {
  readonly #base: URL;
  #authorization: string | undefined;

  constructor(
    private readonly image: ImageReference,
    private readonly access: Access,
  ) {
    const scheme = settingsOf(image.host, access.registries).plainHttp ? 'http' : 'https';
    const host = image.host === 'docker.io' ? 'registry-1.docker.io' : image.host;
    this.#base = new URL(`${scheme}://${host}/v2/${image.repository}/`);
  }

  async manifest(version: string, signal?: AbortSignal): Promise<{ digest: string; value: unknown }> {
    const response = await this.#get(`manifests/${version}`, signal, manifestTypes);
    const claims = [version, String(response.headers['docker-content-digest'])];
    const claimed = claims.find((claim) => digestPattern.test(claim));
    const body = await readSmall(claimed ? verified(response, claimed) : response, 'the manifest');
    const digest = claimed ?? `sha256:${createHash('sha256').update(body).digest('hex')}`;
    return { digest, value: parseJson(body, 'the manifest') };
  }

  /** The digest is checked after the last chunk, so nothing read from a blob counts until it has ended. */
  async *blob(digest: string, signal?: AbortSignal): AsyncGenerator<Buffer> {
    yield* verified(await this.#get(`blobs/${digest}`, signal), digest);
  }

  async json(digest: string, what: string, signal?: AbortSignal): Promise<unknown> {
    return parseJson(await readSmall(this.blob(digest, signal), what), what);
  }

  async #get(path: string, signal?: AbortSignal, accept?: string): Promise<IncomingMessage> {
    const { registries } = this.access;
    const target = new URL(`./${path}`, this.#base);
    const send = () => get(target, { registries, accept, signal, authorization: this.#authorization });
    let { url, response } = await send();
    // A challenge from a host that the registry redirected to is not the registry's.
    if (response.statusCode === 401 && url.origin === target.origin) {
      response.destroy();
      this.#authorization = await this.#answer(response.headers['www-authenticate'] ?? '', signal);
      if (this.#authorization) ({ url, response } = await send());
    }
    return accepted(response, url, `${this.image.repository}/${path}`);
  }

  async #answer(challenge: string, signal?: AbortSignal): Promise<string | undefined> {
    const { registries, keychain } = this.access;
    const login = keychain && loginFor(this.image, await keychain());
    if (!/^bearer /i.test(challenge)) return login;

    const parameter = (name: string) => new RegExp(`[ ,]${name}="([^"]*)"`, 'i').exec(challenge)?.[1];
    const realm = new URL(parameter('realm') ?? '', this.#base);
    if (this.#base.protocol === 'https:' && realm.protocol !== 'https:') {
      throw new Error(`${this.image.host} asks for a login over plain HTTP, at ${realm.host}`);
    }
    const service = parameter('service');
    if (service) realm.searchParams.set('service', service);
    realm.searchParams.set('scope', `repository:${this.image.repository}:pull`);
    const { url, response } = await get(realm, { registries, signal, authorization: login });
    const body = await readSmall(accepted(response, url, 'a token'), 'the token');
    const { token, access_token } = checked(Token, parseJson(body, 'the token'), 'the token');
    return `Bearer ${token ?? access_token}`;
  }
}

/** The body of a refusal is left unread: it is a stranger's text, and would end up in a status. */
function accepted(response: IncomingMessage, url: URL, what: string): IncomingMessage {
  const status = response.statusCode!;
  if (status === 200) return response;
  response.destroy();
  const advice =
    status === 401 || status === 403
      ? "; name a pull secret for it in the CatalogSource's spec.secrets, or correct its login"
      : '';
  throw new Error(status === 404 ? `${url.host} does not have ${what}` : `${url.host} answered ${status}${advice}`);
}

async function* verified(chunks: Bytes, digest: string): AsyncGenerator<Buffer> {
  const [algorithm, expected] = digest.split(':');
  const hash = createHash(algorithm!);
  for await (const chunk of chunks) {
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
