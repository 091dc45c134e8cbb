import { isFailure, type Cache, type Client, type KubeObject, type Outcome } from '../../index.js';
import { condense, type Applied } from '../../slices/drift.js';
import type { Repairs, Setback } from '../../slices/pacing.js';
import type { Entry, Plan } from '../../slices/plan.js';
import type { SetContent } from '../../slices/set.js';
import type { EntryStatus } from '../../slices/status.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import type { Watch, Watched } from './applied-objects.js';
import type { Listings } from './listings.js';
import { redacted, type ObjectChange, type Write } from './object-change.js';
import type { SetReporter } from './set-reporter.js';
import { sameIntent } from './slice-cache.js';

/** What is remembered about one entry between runs. Losing it costs a request at most. */
export interface Track {
  entry: Entry;
  status: EntryStatus;
  error?: string | undefined;
  /** The cached version, or '' for none, at which `status` was found. It stands while that does, until `dueAt`. */
  version?: string | undefined;
  dueAt: number;
  /** When to read past the cache. */
  recheckAt?: number;
  /** This manifest has been applied, so a write is a repair and waits for no readiness group. */
  applied: boolean;
  settled?: ReadonlySet<string> | undefined;
  setback?: (Setback & { uid: string | undefined }) | undefined;
  repairs?: Repairs | undefined;
  /** What the last repair undid. */
  fight?: string;
}

export interface SetMemory {
  uid: string | undefined;
  reporter: SetReporter;
  /** The kinds of which the set may own objects. It outlasts a head that is replaced without its record. */
  kinds: Set<string>;
  tracks: Map<string, Track>;
  /** Failed removals, by identity. */
  setbacks: Map<string, Setback>;
  planned?: Planned;
}

export interface Planned {
  plan: Plan;
  content: Pick<SetContent, 'parts' | 'missing'>;
  /** The kinds that the entries name. */
  kinds: Set<string>;
  /** What the plan was made from: the slices, and how the server served those kinds. */
  basis: unknown;
  scopes: string;
  /** When these slices were first seen. */
  since: number;
  /** False for what the last process had already finished with. */
  fresh: boolean;
}

/** The head has changed since the run began. The change starts the next run. */
export class Superseded extends Error {}

export interface RunSetting {
  key: string;
  head: ResourceSlice;
  plan: Plan;
  memory: SetMemory;
  watches: ReadonlyMap<string, Watch>;
  slices: Cache<ResourceSlice>;
  listings: Listings;
  /** Acts as Weir. */
  client: Client;
  /** The user that the set acts as, if not Weir. */
  user: () => Promise<string | undefined>;
  now: () => number;
  emit: (change: ObjectChange) => Promise<Outcome>;
}

/** So that one large or slow set leaves room at the shared gate for others. */
const writesInFlight = 16;

/** One pass over one set: its requests, and when it has to run again. */
export class SetRun {
  /** The run has more to do in a moment, so the set is still syncing when it ends. */
  unfinished = false;
  wakeAt = Infinity;
  #user: Promise<string | undefined> | undefined;
  #confirmed: Promise<void> | undefined;
  #syncing = false;
  readonly #owners = new Map<string, Promise<unknown>>();

  constructor(readonly on: RunSetting) {}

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
      while (next < items.length) await work(items[next++]!);
    };
    const workers = await Promise.allSettled(Array.from({ length: Math.min(writesInFlight, items.length) }, worker));
    for (const result of workers) if (result.status === 'rejected') throw result.reason;
  }

  user(): Promise<string | undefined> {
    return (this.#user ??= this.on.user());
  }

  /** Reads an object from the server, as the set's account. */
  async read({ kind }: Watched, object: KubeObject): Promise<Applied | undefined> {
    const live = await (await this.#account()).get(kind, object.metadata).catch((error: unknown) => {
      throw redacted(error, object);
    });
    return live && condense(live);
  }

  /** Undefined if the object was not as it had been judged. No delete rests on a cached head alone. */
  async write(write: Write): Promise<{ object: Applied | undefined } | undefined> {
    const client = await this.#account();
    if (write.type === 'delete' || write.type === 'mark') await this.confirm();
    this.current();
    let result: { object: Applied | undefined } | undefined;
    const outcome = await this.on.emit({ ...write, client, written: (object) => (result = { object }) });
    if (isFailure(outcome)) throw outcome.error;
    return result;
  }

  /** The head as the cache has it now. Throws if it asks for something else by now. */
  current(): ResourceSlice {
    const head = this.on.slices.get(this.on.key);
    if (sameIntent(this.on.head, head)) return head;
    throw new Superseded();
  }

  /** Reads the head from the server, once in a run. */
  confirm(): Promise<void> {
    const { client, head } = this.on;
    return (this.#confirmed ??= client.get(ResourceSlice, head.metadata).then((live) => {
      if (!sameIntent(head, live)) throw new Superseded();
    }));
  }

  /** Whether a set's head exists, here or in another Deployment's share of the work. */
  async exists(set: string): Promise<boolean> {
    if (this.on.slices.get(set)) return true;
    const [namespace, name = ''] = set.split('/');
    if (!this.#owners.has(set)) this.#owners.set(set, this.on.client.get(ResourceSlice, { namespace, name }));
    return (await this.#owners.get(set)) !== undefined;
  }

  async #account(): Promise<Client> {
    const user = await this.user();
    return user ? this.on.client.as(user) : this.on.client;
  }
}
