import type { SchedulerLike } from 'rxjs';
import { delayAt, sleep, type Backoff } from '../graph/time.js';
import type { Kind } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';
import type { Client } from './client.js';
import { ApiError, ConnectionError, KindNotServedError } from './errors.js';
import type { Listed, Selection, WatchEvent } from './list-watch.js';
import { isNewer } from './versions.js';

/** Receives what a reflector learns. */
export interface Reflection<T> {
  /** The version to resume from. */
  version(): string | undefined;
  keep(object: T): T;
  listing(): void;
  listed(list: Listed<T>): void;
  event(event: WatchEvent<T>): void;
  /** Called with each failure, and with nothing once the server answers again. */
  problem(error?: unknown): void;
}

export interface ReflectorOptions extends Selection {
  backoff: Backoff;
  scheduler: SchedulerLike;
  signal: AbortSignal;
}

/** `verify` asks whether the server still knows our version. After a restore from backup, a watch would stay silent. */
type Step = 'list' | 'verify' | 'watch';

const backoffResetsAfter = 120_000;

/** A missing CRD or role is usually about to be installed, and asking for it is cheap. */
const longestWaitWhenRefused = 2500;

/** Lists and watches until the signal aborts. No failure ends it. */
export async function reflect<T extends KubeObject>(
  client: Client,
  kind: Kind<T>,
  { backoff, scheduler, ...call }: ReflectorOptions,
  reflection: Reflection<T>,
): Promise<void> {
  let failures = 0;
  let lastFailure = -Infinity;

  const steps: Record<Step, () => Promise<Step>> = {
    async list() {
      reflection.listing();
      reflection.listed(await client.listAt(kind, call, (object) => reflection.keep(object)));
      return 'watch';
    },
    async verify() {
      const probe = { ...call, metadataOnly: true, firstOnly: true };
      const { resourceVersion } = await client.listAt(kind, probe, () => undefined);
      return isNewer(reflection.version(), resourceVersion) ? 'list' : 'watch';
    },
    async watch() {
      const began = scheduler.now();
      let heard = false;
      const worked = (): boolean => heard || scheduler.now() - began >= 1000;
      try {
        await client.watch(kind, { ...call, resourceVersion: reflection.version()! }, (event) => {
          heard = true;
          reflection.event(event);
        });
      } catch (error) {
        // The server was well until the connection broke, so a proxy that keeps cutting watches does not lengthen the backoff.
        if (error instanceof ConnectionError && worked()) failures = 0;
        throw error;
      }
      if (!worked()) throw new Error('The watch ended at once, with no event.');
      return heard ? 'watch' : 'verify';
    },
  };

  for (let step: Step = 'list'; !call.signal.aborted;) {
    try {
      step = await steps[step]();
      reflection.problem();
    } catch (error) {
      if (call.signal.aborted) return;
      reflection.problem(error);
      step = step !== 'list' && isTransient(error) ? 'verify' : 'list';
      failures = scheduler.now() - lastFailure > backoffResetsAfter ? 1 : failures + 1;
      lastFailure = scheduler.now();
      await sleep(pauseAfter(error, delayAt(backoff, failures)), call.signal, scheduler);
    }
  }
}

/** A failure that says nothing about the kind or about our version. */
export function isTransient(error: unknown): boolean {
  return error instanceof ConnectionError || ApiError.is(error, 429);
}

function pauseAfter(error: unknown, backoff: number): number {
  const refused = error instanceof KindNotServedError || ApiError.is(error, 403);
  const jittered = (refused ? Math.min(backoff, longestWaitWhenRefused) : backoff) * (1 + Math.random());
  return Math.max(jittered, error instanceof ApiError ? (error.details.retryAfterSeconds ?? 0) * 1000 : 0);
}
