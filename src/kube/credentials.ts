import type { SchedulerLike } from 'rxjs';
import { messageOf } from '../types/errors.js';
import { AuthProvider } from './auth-provider.js';
import { ConnectionError } from './errors.js';
import { ExecPlugin } from './exec-plugin.js';
import { readIdentity, type Identity, type Issuer } from './identity.js';
import type { Target } from './kubeconfig.js';
import { Pool } from './pool.js';

/** All that a request needs to reach the server and prove who sends it. */
export interface Access extends Identity {
  readonly pool: Pool;
}

/** Token and certificate files rotate, so they are read again this often. */
const lifetime = 60_000;

/** Keeps a kubeconfig's credentials fresh. All requests share one load, so one exec plugin runs at a time. */
export class Credentials {
  readonly #issuer: Issuer | undefined;
  #stored: Identity | undefined;
  #current: Access | undefined;
  #staleAt = -Infinity;
  #loading: { access: Promise<Access>; stop: AbortController } | undefined;

  constructor(
    private readonly target: Target,
    private readonly scheduler: SchedulerLike,
    timeout: number,
  ) {
    this.#issuer = issuerFor(target, scheduler, timeout);
  }

  /** The issuer that requests are waiting for, if any. */
  get pendingIssuer(): string | undefined {
    return this.#loading && this.#issuer?.name;
  }

  get mayPrompt(): boolean {
    return this.#issuer?.mayPrompt ?? false;
  }

  get(): Access | Promise<Access> {
    if (this.#loading) return this.#loading.access;
    if (this.#current && this.scheduler.now() < this.#staleAt && !this.#issuer?.expired) return this.#current;
    const stop = new AbortController();
    this.#loading = { stop, access: this.#load(stop.signal) };
    return this.#loading.access;
  }

  /** The next request reads the files again. */
  markStale(): void {
    this.#staleAt = -Infinity;
  }

  /** The server refused these. */
  reject(access: Access): void {
    if (access !== this.#current) return;
    this.#issuer?.forget();
    this.#stored = undefined;
    this.markStale();
  }

  close(): void {
    this.#loading?.stop.abort();
    this.#current?.pool.destroy();
  }

  async #load(signal: AbortSignal): Promise<Access> {
    this.markStale();
    try {
      const stored = await this.#read();
      const identity = { ...stored, ...(await this.#issuer?.issue(stored.ca, signal)) };
      this.#current = await this.#accessWith(identity);
      this.#staleAt = this.scheduler.now() + lifetime;
      return this.#current;
    } catch (cause) {
      // This says nothing about the object that a request was for, so callers try again as for any broken connection.
      throw new ConnectionError(messageOf(cause), { cause });
    } finally {
      this.#loading = undefined;
    }
  }

  /** Files are renewed one at a time. While they make no sense, the last that did stay in use, until they are refused. */
  async #read(): Promise<Identity> {
    try {
      return (this.#stored = await readIdentity(this.target));
    } catch (error) {
      if (!this.#stored) throw error;
      process.emitWarning(`The last good credentials stay in use. ${messageOf(error)}`);
      return this.#stored;
    }
  }

  /** A connection keeps the certificate that it began with, so new certificates need a new pool. */
  async #accessWith(identity: Identity): Promise<Access> {
    const old = this.#current;
    if (!old || old.ca !== identity.ca || old.cert !== identity.cert || old.key !== identity.key) {
      return { ...identity, pool: await Pool.to(this.target.cluster, identity, this.scheduler) };
    }
    return old.authorization === identity.authorization ? old : { ...identity, pool: old.pool };
  }
}

/** As in client-go, any credential in the kubeconfig itself wins over an exec plugin. */
function issuerFor({ cluster, user }: Target, scheduler: SchedulerLike, timeout: number): Issuer | undefined {
  if (user.token || user.tokenFile || user.username) return undefined;
  if (user['auth-provider']) return new AuthProvider(user['auth-provider']);
  if (!user.exec || user['client-certificate'] || user['client-certificate-data']) return undefined;
  return new ExecPlugin(user.exec, cluster, { scheduler, timeout });
}
