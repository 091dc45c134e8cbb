import { setImmediate } from 'node:timers/promises';
import { isFailure, parseKey, type Client, type KubeObject, type Outcome } from '../../index.js';
import { condense, type Applied } from '../../slices/drift.js';
import type { Entry } from '../../slices/plan.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import type { Watch, Watched } from './applied-objects.js';
import type { Listings } from './listings.js';
import { redacted, type ObjectChange, type Write } from './object-change.js';
import type { Revision, SetMemory, Sources } from './set-memory.js';
import { sameIntent } from './slice-cache.js';
import type { WatchLag } from './watch-lag.js';

/** What all runs share. */
export interface Surroundings extends Sources {
  listings: Listings;
  watchLag: WatchLag;
  /** The user that a set acts as, if not Weir. */
  userOf: (head: ResourceSlice) => Promise<string | undefined>;
}

interface Setting extends Surroundings, Revision {
  key: string;
  head: ResourceSlice;
  memory: SetMemory;
  watches: ReadonlyMap<string, Watch>;
  emit: (change: ObjectChange) => Promise<Outcome>;
}

/** The object as a write left it. Undefined if nothing was written, because it was no longer as it had been judged. */
export type Written = { object: Applied | undefined } | undefined;

/** How often an object is judged again in one run, and the error after that. */
export const attempts = 5;
export const restless = 'it keeps changing between being read and being written';

/** The run has to give way: to the run for a head that has changed, to a watch that lags, or to the next leader. */
export class Superseded extends Error {}

/** At a shutdown, what a run has not written after this many milliseconds is left to the next leader. */
const timeToFinish = 1000;

/** So that one large or slow set leaves room at the shared gate for others. */
const writesInFlight = 16;

/** Entries that need no request never leave the microtask queue. After this many milliseconds, others get a turn. */
const longestTurn = 20;

/** One pass over one set: its requests, and when it has to run again. */
export class SetRun {
  /** The run has more to do in a moment, so the set is still syncing when it ends. */
  unfinished = false;
  wakeAt = Infinity;
  /** Acts as Weir. */
  readonly client: Client;
  #confirmed: Promise<void> | undefined;
  #syncing = false;
  readonly #users = new Map<ResourceSlice, Promise<string | undefined>>();
  readonly #owners = new Map<string, Promise<unknown>>();

  constructor(readonly on: Setting) {
    this.client = on.manager.client;
  }

  now(): number {
    return this.on.manager.scheduler.now();
  }

  wake(at: number): void {
    this.wakeAt = Math.min(this.wakeAt, at);
  }

  syncing(): void {
    if (!this.#syncing) this.on.memory.reporter.syncing();
    this.#syncing = true;
  }

  /** Works on the items side by side. It returns, or throws, only when nothing is under way any more. */
  async each<T>(items: readonly T[], work: (item: T) => Promise<void>): Promise<void> {
    let next = 0;
    const worker = async (): Promise<void> => {
      for (let turnBegan = performance.now(); next < items.length;) {
        await work(items[next++]!);
        if (performance.now() - turnBegan < longestTurn) continue;
        await setImmediate();
        turnBegan = performance.now();
      }
    };
    const workers = await Promise.allSettled(Array.from({ length: Math.min(writesInFlight, items.length) }, worker));
    for (const result of workers) if (result.status === 'rejected') throw result.reason;
  }

  user(head = this.on.head): Promise<string | undefined> {
    if (!this.#users.has(head)) this.#users.set(head, this.on.userOf(head));
    return this.#users.get(head)!;
  }

  cached({ kindId, manifest }: Entry): Applied | undefined {
    const watch = this.on.watches.get(kindId);
    return watch instanceof Error ? undefined : watch?.informer.cache.get(manifest.metadata);
  }

  /** Reads an object from the server, as the set's account. */
  async read({ kind }: Watched, object: KubeObject): Promise<Applied | undefined> {
    const account = await this.#accountOf(this.on.head);
    const live = await account.get(kind, object.metadata).catch((error: unknown) => {
      throw redacted(error, object);
    });
    return live && condense(live);
  }

  /** Writes as the account of this set, or of the one given. Nothing is deleted or let go on a cached head alone. */
  async write(write: Write, as = this.on.head): Promise<Written> {
    const client = await this.#accountOf(as);
    if (write.type === 'delete' || write.type === 'mark') await this.confirm();
    this.current();
    let result: Written;
    const outcome = await this.on.emit({ ...write, client, written: (object) => (result = { object }) });
    if (isFailure(outcome)) throw outcome.error;
    return result;
  }

  /** The head as the cache has it now. Throws if it asks for something else by now. */
  current(): ResourceSlice {
    const head = this.on.slices.get(this.on.key);
    const outOfTime = this.now() > (this.on.objects.stoppedAt ?? Infinity) + timeToFinish;
    if (sameIntent(this.on.head, head) && !outOfTime) return head;
    throw new Superseded();
  }

  /** Reads the head from the server, once in a run. */
  confirm(): Promise<void> {
    const { head } = this.on;
    return (this.#confirmed ??= this.client.get(ResourceSlice, head.metadata).then((live) => {
      if (!sameIntent(head, live)) throw new Superseded();
    }));
  }

  /** Whether a set's head exists, here or in another Deployment's share of the work. */
  async exists(set: string): Promise<boolean> {
    if (this.on.slices.get(set)) return true;
    if (!this.#owners.has(set)) this.#owners.set(set, this.client.get(ResourceSlice, parseKey(set)));
    return (await this.#owners.get(set)) !== undefined;
  }

  async #accountOf(head: ResourceSlice): Promise<Client> {
    const user = await this.user(head);
    return user ? this.client.as(user) : this.client;
  }
}
