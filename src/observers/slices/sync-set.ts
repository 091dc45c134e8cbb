import { isDeepStrictEqual } from 'node:util';
import { ApiError, done, hasFinalizer, keyOf, Port, requeueAfter, Subject } from '../../index.js';
import type { Cache, Context, Manager, Outcome, Output } from '../../index.js';
import { loadCel } from '../../slices/cel.js';
import { finalizer } from '../../slices/names.js';
import { kindIdOf, planSet, type Plan } from '../../slices/plan.js';
import {
  belongsToEno,
  clusterOf,
  isPart,
  isPaused,
  partNamesOf,
  readSet,
  recordedKinds,
  type SetContent,
} from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import { wholeSet } from '../../slices/status.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { AppliedObjects, Watch } from './applied-objects.js';
import { dismantle, paused, prune, recordKinds, type Ending } from './finish-set.js';
import type { Listings } from './listings.js';
import type { ObjectChange } from './object-change.js';
import { SetReporter, type SetEvent } from './set-reporter.js';
import { SetRun, Superseded, type SetMemory } from './set-run.js';
import { inFull, intentOf } from './slice-cache.js';
import { retrack, syncEntries } from './sync-entries.js';

export interface SyncSetOptions {
  manager: Manager;
  slices: Cache<ResourceSlice>;
  objects: AppliedObjects;
  listings: Listings;
  userOf: (head: ResourceSlice) => Promise<string | undefined>;
}

/** Turns a head into the changes that its objects need, in order, and tells `status` how they went. */
export class SyncSet extends Subject<ResourceSlice, ObjectChange> {
  readonly #status = new Port<SetEvent>(this, 'status');
  readonly status: Output<SetEvent> = this.#status;
  readonly #sets = new Map<string, SetMemory>();

  constructor(private readonly options: SyncSetOptions) {
    super('sync set');
  }

  /** For a set whose head has gone, or is not applied here. */
  forget(key: string, context: Context): void {
    this.options.objects.release(key);
    if (this.#sets.delete(key)) void this.#status.emit({ type: 'forget', key }, context);
  }

  protected async handle(head: ResourceSlice, context: Context): Promise<Outcome> {
    const key = keyOf(head.metadata);
    const leaving = Boolean(head.metadata.deletionTimestamp ?? clusterOf(head));
    const ours = !isPart(head) && !belongsToEno(head) && (!leaving || hasFinalizer(head, finalizer));
    const known = this.#sets.get(key);
    if (!ours || (known && known.uid !== head.metadata.uid)) this.forget(key, context);
    if (!ours) return done;

    const memory = this.#sets.get(key) ?? this.#remember(key, head, context);
    const { plan, content, watches } = await this.#plan(head, memory);
    const { manager, slices, listings, userOf } = this.options;
    const now = (): number => manager.scheduler.now();
    const emit = (change: ObjectChange): Promise<Outcome> => this.emit(change, context);
    const run = new SetRun({
      key,
      head,
      plan,
      memory,
      watches,
      slices,
      listings,
      client: manager.client,
      user: () => userOf(head),
      now,
      emit,
    });
    try {
      const ending = leaving ? await dismantle(run, content.parts) : await this.#sync(run, content.missing);
      if (!ending) this.forget(key, context);
      else if (run.unfinished) run.syncing();
      else this.#finish(memory, plan, ending);
      return run.wakeAt === Infinity ? done : requeueAfter(Math.max(0, run.wakeAt - now()));
    } catch (error) {
      if (error instanceof Superseded) return requeueAfter(1000);
      if (!ApiError.is(error, 409)) {
        memory.reporter.error(wholeSet, 'apply', (error as Error).message);
        memory.reporter.finish(undefined);
      }
      throw error;
    }
  }

  async #sync(run: SetRun, missing: string[]): Promise<Ending> {
    const waiting = {
      reason: 'MissingParts',
      message: `Waiting for the part ${missing[0]}, which is missing or has been edited`,
    };
    const hold = isPaused(run.on.head) ? paused : missing.length > 0 ? waiting : undefined;
    if (!hold) await Promise.all([run.user(), recordKinds(run)]);
    const allTried = await syncEntries(
      run,
      hold && { why: hold.reason === 'Paused' ? 'the set is paused' : 'a part is missing', all: true },
    );
    return !hold && allTried && run.on.plan.complete ? prune(run) : { hold };
  }

  #finish({ reporter }: SetMemory, plan: Plan, { hold, remaining }: Ending): void {
    reporter.error(wholeSet, 'apply', undefined);
    reporter.finish(hold, new Set([...plan.entries.keys(), ...plan.faults.keys(), ...(remaining?.keys() ?? [])]));
  }

  #remember(key: string, head: ResourceSlice, context: Context): SetMemory {
    // The fleet reports on a set that has gone to another cluster, while its objects are still being removed here.
    const send = (event: SetEvent): void => {
      const current = this.options.slices.get(key);
      if (current && !clusterOf(current)) void this.#status.emit(event, context);
    };
    const memory = {
      uid: head.metadata.uid,
      reporter: new SetReporter(key, send),
      kinds: new Set<string>(),
      tracks: new Map(),
      setbacks: new Map(),
    };
    this.#sets.set(key, memory);
    return memory;
  }

  /** Manifests are parsed again only when the set has changed, or the server serves one of its kinds differently. */
  async #plan(
    head: ResourceSlice,
    memory: SetMemory,
  ): Promise<{ plan: Plan; content: Pick<SetContent, 'parts' | 'missing'>; watches: Map<string, Watch> }> {
    const { manager, slices, objects } = this.options;
    const { namespace, generation = 0 } = head.metadata;
    const cached = clusterOf(head) ? [] : partNamesOf(head).map((name) => slices.get({ namespace, name }));
    const basis = [intentOf(head), cached.map((part) => part && [part.metadata.uid, part.metadata.generation])];
    const read = async (): Promise<SetContent> => {
      const parts = await Promise.all(cached.map((part) => inFull(manager.client, part)));
      const byKey = new Map(parts.map((part) => [part && keyOf(part.metadata), part]));
      return readSet(head, (key) => byKey.get(key));
    };

    const same = isDeepStrictEqual(basis, memory.planned?.basis) ? memory.planned : undefined;
    let content = same ? undefined : await read();
    const kinds = same?.kinds ?? new Set(content!.entries.flatMap(({ object }) => (object ? kindIdOf(object) : [])));
    for (const id of [...recordedKinds(head), ...kinds]) memory.kinds.add(id);
    const watches = await objects.watch(keyOf(head.metadata), memory.kinds);
    const namespaced = (id: string): boolean | undefined => {
      const watch = watches.get(id);
      return watch instanceof Error ? undefined : watch?.namespaced;
    };
    const scopes = [...kinds].map(namespaced).join();
    if (same?.scopes === scopes) return { plan: same.plan, content: same.content, watches };

    content ??= await read();
    const checked = content.entries.some(({ object }) =>
      Object.keys(object?.metadata.annotations ?? {}).some((name) => name.includes('/readiness')),
    );
    const plan = planSet(content, { namespaced, compile: checked ? await loadCel() : undefined });
    const { parts, missing } = content;
    const { current, syncing } = readState(head);
    const outline = [...parts, head].map(({ metadata: { name, uid = '' } }) => ({
      name,
      uid,
      entries: plan.layout.get(name),
    }));
    memory.reporter.begin(generation, { slices: outline });
    retrack(memory, plan, current);
    const fresh = memory.planned !== undefined || syncing;
    memory.planned = {
      plan,
      content: { parts, missing },
      basis,
      scopes,
      kinds,
      fresh,
      since: same?.since ?? manager.scheduler.now(),
    };
    return { plan, content, watches };
  }
}
