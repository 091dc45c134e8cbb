import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import type { SchedulerLike } from 'rxjs';
import { onAbort } from '../graph/lazy-abort.js';
import { silent, type Logger } from '../graph/logger.js';
import { sleep, systemScheduler } from '../graph/time.js';
import { Lease } from '../types/builtin.js';
import { messageOf } from '../types/errors.js';
import type { Client } from './client.js';
import { ApiError } from './errors.js';

/** Times are in milliseconds. */
export interface LeaderElectionOptions {
  name: string;
  /** Defaults to the namespace of the pod, or of the kubeconfig's context. */
  namespace?: string | undefined;
  /** Defaults to the host name and a random id. */
  identity?: string;
  /** How long a candidate waits after the last renewal that it saw. Default 15 s. */
  leaseDuration?: number;
  /** How long a leader may go without a renewal before it stops. Default 10 s. */
  renewDeadline?: number;
  /** How often a leader renews. A candidate looks twice as often. Default 2 s. */
  retryPeriod?: number;
}

/** Requests for the Lease never queue behind others, or a busy leader would miss its renewal. */
const urgent = true;

export class NotLeaderError extends Error {
  override name = 'NotLeaderError';
}

/**
 * Leader election on a Lease. Both sides count on their own monotonic clock and never read a time in the record. A
 * leader counts from before it sent a renewal, and a candidate from after it saw one, so the leader always stops first.
 */
export class LeaderElection {
  readonly name: string;
  readonly identity: string;
  /** Why the last attempt failed, if it did. */
  problem: string | undefined;
  readonly #times: { leaseDuration: number; renewDeadline: number; retryPeriod: number };
  readonly #namespace: string | undefined;
  #seen: { lease: Lease; since: number } | undefined;
  #leadsUntil = -Infinity;
  #claimed = false;

  constructor(
    private readonly client: Client,
    options: LeaderElectionOptions,
    private readonly log: Logger = silent,
    private readonly scheduler: SchedulerLike = systemScheduler,
  ) {
    const { leaseDuration = 15_000, renewDeadline = 10_000, retryPeriod = 2000 } = options;
    if (!(leaseDuration > renewDeadline && renewDeadline > 1.2 * retryPeriod && retryPeriod > 0)) {
      throw new RangeError('Leader election needs leaseDuration > renewDeadline > 1.2 × retryPeriod > 0.');
    }
    if (options.identity === '') throw new RangeError('Leader election needs an identity that is not empty.');
    this.name = options.name;
    this.identity = options.identity ?? `${hostname()}_${randomUUID()}`;
    this.#namespace = options.namespace;
    this.#times = { leaseDuration, renewDeadline, retryPeriod };
  }

  /** Computed from the clock, so that it is false at once in a process that was frozen until its Lease expired. */
  get leading(): boolean {
    return this.scheduler.now() < this.#leadsUntil;
  }

  /** Resolves when this process leads, or the signal aborts. */
  async acquire(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      await this.#attempt(signal, this.#times.renewDeadline / 2);
      if (this.leading) return;
      await sleep((this.#times.retryPeriod / 2) * (1 + 1.2 * Math.random()), signal, this.scheduler);
    }
  }

  /** Renews until the signal aborts. Throws if the lease is lost first; it is then never taken up again. */
  async hold(signal: AbortSignal): Promise<void> {
    const left = (): number => this.#leadsUntil - this.scheduler.now();
    while (this.leading) {
      await sleep(Math.min(this.#times.retryPeriod, left()), signal, this.scheduler);
      if (signal.aborted) return;
      if (this.leading) await this.#attempt(signal, Math.min(this.#times.renewDeadline / 3, left()));
    }
    if (signal.aborted) return;
    const holder = this.#seen?.lease.spec?.holderIdentity;
    const why = holder === this.identity ? 'it was not renewed in time.' : `${holder} holds it.`;
    throw new NotLeaderError(`Lost the Lease ${this.name}: ${this.problem ?? why}`);
  }

  /** Stops leading, and leaves the Lease to expire. */
  resign(): void {
    this.#leadsUntil = -Infinity;
  }

  /** Lets a candidate take over at once. Call it only after all work has stopped. */
  async release(): Promise<void> {
    const timeout = this.#times.retryPeriod;
    this.resign();
    // A process that never wrote the Lease has nothing to release, and a request could only delay its stop.
    if (!this.#claimed) return;
    for (let attempt = 1; ; attempt++) {
      try {
        const lease = await this.client.get(Lease, await this.#leaseName(), { timeout, urgent });
        if (lease?.spec?.holderIdentity !== this.identity) return;
        const spec = { ...lease.spec, holderIdentity: '', leaseDurationSeconds: 1 };
        return void (await this.client.update({ ...lease, spec }, { timeout, urgent }));
      } catch (error) {
        if (ApiError.is(error, 409) && attempt < 5) continue;
        return this.log.warn(`The Lease ${this.name} was not released, and will expire: ${messageOf(error)}`);
      }
    }
  }

  async #attempt(stop: AbortSignal, limit: number): Promise<void> {
    // One limit for the whole attempt, since discovery and retries that the server asks for take time too.
    const over = new AbortController();
    const stopListening = onAbort(stop, () => over.abort());
    const expired = sleep(limit, over.signal, this.scheduler).then(() => {
      throw new Error(`${this.client.waitingOn} did not answer within ${Math.round(limit)} ms.`);
    });
    try {
      await Promise.race([this.#claim(over.signal), expired]);
      this.problem = undefined;
    } catch (error) {
      // A conflict means that another candidate was first, which is no failure.
      const problem = ApiError.is(error, 409) || stop.aborted ? undefined : messageOf(error);
      if (problem && problem !== this.problem) this.log.warn(`Cannot use the Lease ${this.name}: ${problem}`);
      this.problem = problem;
    } finally {
      stopListening();
      over.abort();
    }
  }

  /** A leader updates first, and reads only if that fails. */
  async #claim(signal: AbortSignal): Promise<void> {
    if (this.leading) {
      try {
        return await this.#write(this.#seen?.lease, signal);
      } catch (error) {
        if (!ApiError.is(error, 404, 409)) throw error;
      }
    }
    const lease = await this.client.get(Lease, await this.#leaseName(), { signal, urgent });
    if (lease && lease.metadata.resourceVersion !== this.#seen?.lease.metadata.resourceVersion) {
      this.#seen = { lease, since: this.scheduler.now() };
    }
    // The holder of a deleted Lease may not have noticed yet, so its time has to run out first.
    if (this.#isFree()) await this.#write(lease, signal);
    else this.resign();
  }

  #isFree(): boolean {
    const { holderIdentity, leaseDurationSeconds = 0 } = this.#seen?.lease.spec ?? {};
    if (!holderIdentity || holderIdentity === this.identity) return true;
    return this.scheduler.now() >= this.#seen!.since + leaseDurationSeconds * 1000;
  }

  async #write(current: Lease | undefined, signal: AbortSignal): Promise<void> {
    this.#claimed = true;
    const sentAt = this.scheduler.now();
    const wasLeading = this.leading;
    // The server wants six fractional digits.
    const now = new Date().toISOString().replace('Z', '000Z');
    const ours = current?.spec?.holderIdentity === this.identity;
    const spec = {
      ...current?.spec,
      holderIdentity: this.identity,
      leaseDurationSeconds: Math.ceil(this.#times.leaseDuration / 1000),
      renewTime: now,
      ...(!ours && { acquireTime: now, leaseTransitions: current ? (current.spec?.leaseTransitions ?? 0) + 1 : 0 }),
    };
    const lease = current
      ? await this.client.update({ ...current, spec }, { signal, urgent })
      : await this.client.create<Lease>(
          { apiVersion: Lease.apiVersion, kind: 'Lease', metadata: await this.#leaseName(), spec },
          { signal, urgent },
        );
    this.#seen = { lease, since: this.scheduler.now() };
    // A renewal that is answered after the deadline does not bring a leader back.
    if (wasLeading === this.leading) this.#leadsUntil = sentAt + this.#times.renewDeadline;
  }

  async #leaseName(): Promise<{ name: string; namespace: string }> {
    return { name: this.name, namespace: this.#namespace ?? (await this.client.defaultNamespace()) };
  }
}
