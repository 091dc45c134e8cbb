import { readFile } from 'node:fs/promises';
import type { Agent, OutgoingHttpHeaders } from 'node:http';
import type { RequestOptions } from 'node:https';
import { createSecureContext, type SecureContext, type SecureContextOptions } from 'node:tls';
import { isDeepStrictEqual } from 'node:util';
import type { TimestampProvider } from 'rxjs';
import { proxyFor } from '../formats/proxy.js';
import type { KubeConfig } from './client-node.js';
import type { Target } from './kubeconfig.js';

/** All that a request needs to reach the server and prove who sends it. */
export interface Access extends RequestOptions {
  headers: OutgoingHttpHeaders;
  agent: Agent;
  secureContext: SecureContext;
}

/** Token and certificate files rotate, so they are read again this often. */
const lifetime = 60_000;

/** An idle connection may have died unnoticed, so it is not kept for longer than this. */
const idleConnectionLifetime = 45_000;

/** Turns a kubeconfig's credentials into request options, and keeps them fresh. */
export class Credentials {
  #config: KubeConfig | undefined;
  #current: Access | undefined;
  #identity: SecureContextOptions | undefined;
  #expiresAt = -Infinity;
  #loading: Promise<Access> | undefined;

  constructor(
    private readonly target: Target,
    private readonly clock: TimestampProvider,
  ) {}

  get(): Access | Promise<Access> {
    if (this.#current && this.clock.now() < this.#expiresAt) return this.#current;
    if (this.#loading) return this.#loading;
    const loading = this.#load().finally(() => this.#loading === loading && this.abandon());
    return (this.#loading = loading);
  }

  /** Stops waiting for a load, so that an exec plugin that hangs is run anew for the next request. */
  abandon(): void {
    this.#loading = undefined;
  }

  /** The server refused these. Forgetting the KubeConfig also forgets what an exec plugin returned. */
  reject(access: Access): void {
    if (access !== this.#current) return;
    this.#config = undefined;
    this.#expiresAt = -Infinity;
  }

  close(): void {
    this.#current?.agent.destroy();
  }

  async #load(): Promise<Access> {
    const { tokenFile, 'as-groups': groups } = this.target.user;
    const options: RequestOptions = {};
    await (this.#config ??= await kubeConfigFor(this.target)).applyToHTTPSOptions(options);
    const { ca, cert, key, ...access } = options as Access;
    // client-node ignores these two settings.
    if (tokenFile) access.headers.Authorization = `Bearer ${(await readFile(tokenFile, 'utf8')).trim()}`;
    if (groups?.length) access.headers['Impersonate-Group'] = groups;

    const identity = { ca, cert, key };
    const pool =
      this.#current && isDeepStrictEqual(identity, this.#identity) ? this.#current : poolOf(access, identity);
    this.#identity = identity;
    this.#expiresAt = this.clock.now() + lifetime;
    return (this.#current = { ...access, agent: pool.agent, secureContext: pool.secureContext });
  }
}

/**
 * client-node picks the right agent for a proxy, but makes it with keep-alive off. It also leaves the certificates in
 * its options, where Node would parse them for each connection and copy them into the pool's key for each request.
 */
function poolOf({ agent }: Access, identity: SecureContextOptions): Pick<Access, 'agent' | 'secureContext'> {
  const { ca, cert, key, ...options } = (agent as Agent & { options: SecureContextOptions }).options;
  Object.assign(agent, { keepAlive: true, options: { ...options, keepAlive: true, timeout: idleConnectionLifetime } });
  return { agent, secureContext: createSecureContext(identity) };
}

async function kubeConfigFor({ cluster, user }: Target): Promise<KubeConfig> {
  const { KubeConfig } = await import('./client-node.js');
  const proxy = cluster['proxy-url'] || proxyFor(new URL(cluster.server), process.env)?.href;
  const config = new KubeConfig();
  config.loadFromString(
    JSON.stringify({
      'current-context': 'chosen',
      contexts: [{ name: 'chosen', context: { cluster: 'chosen', user: 'chosen' } }],
      clusters: [{ name: 'chosen', cluster: { ...cluster, 'proxy-url': proxy } }],
      users: [{ name: 'chosen', user: { ...user, exec: user.exec && withExecInfo(user.exec) } }],
    }),
  );
  return config;
}

/** Plugins read the protocol's version from this variable, which client-node does not set. */
function withExecInfo(exec: NonNullable<Target['user']['exec']>): object {
  const value = JSON.stringify({ apiVersion: exec.apiVersion, kind: 'ExecCredential', spec: { interactive: false } });
  return { ...exec, env: [...(exec.env ?? []), { name: 'KUBERNETES_EXEC_INFO', value }] };
}
