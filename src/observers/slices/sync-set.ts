import { ApiError, done, hasFinalizer, keyOf, Port, requeueAfter, Subject } from '../../index.js';
import type { Context, Outcome, Output } from '../../index.js';
import { finalizer } from '../../slices/names.js';
import { belongsToEno, clusterOf, isPart, isPaused } from '../../slices/set.js';
import { wholeSet } from '../../slices/status.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { dismantle, paused, prune, recordKinds, type Ending } from './finish-set.js';
import type { ObjectChange } from './object-change.js';
import { SetMemory } from './set-memory.js';
import { SetReporter, type SetEvent } from './set-reporter.js';
import { SetRun, Superseded, type Surroundings } from './set-run.js';
import { syncEntries } from './sync-entries.js';

/** Turns a head into the changes that its objects need, in order, and tells `status` how they went. */
export class SyncSet extends Subject<ResourceSlice, ObjectChange> {
  readonly #status = new Port<SetEvent>(this, 'status');
  readonly status: Output<SetEvent> = this.#status;
  readonly #sets = new Map<string, { life: string; memory: SetMemory }>();

  constructor(private readonly surroundings: Surroundings) {
    super('sync set');
  }

  /** For a set whose head has gone. */
  forget(key: string, context: Context): Promise<Outcome> {
    this.#drop(key);
    return this.#status.emit({ type: 'forget', key }, context);
  }

  protected async handle(head: ResourceSlice, context: Context): Promise<Outcome> {
    const key = keyOf(head.metadata);
    const leaving = Boolean(head.metadata.deletionTimestamp ?? clusterOf(head));
    if (isPart(head) || belongsToEno(head) || (leaving && !hasFinalizer(head, finalizer)))
      return this.#letGo(key, context);

    const memory = this.#memoryOf(head, context);
    const revision = await memory.read(head);
    if (!revision) return done;
    const emit = (change: ObjectChange): Promise<Outcome> => this.emit(change, context);
    const run = new SetRun({ ...this.surroundings, ...revision, key, head, memory, emit });
    try {
      const ending = await (leaving ? dismantle(run) : converge(run));
      if (!ending) return await this.#letGo(key, context);
      conclude(run, ending);
      return run.wakeAt === Infinity ? done : requeueAfter(Math.max(0, run.wakeAt - run.now()));
    } catch (error) {
      // The change is on its way through the watch. The delay is for a watch that has fallen behind.
      if (error instanceof Superseded) return requeueAfter(1000);
      if (ApiError.is(error, 409)) throw error;
      memory.reporter.error(wholeSet, 'apply', (error as Error).message);
      memory.reporter.finish(undefined);
      throw error;
    }
  }

  /** The fold may hold the fleet's word on a set that was never applied here, and that has to stay. */
  async #letGo(key: string, context: Context): Promise<Outcome> {
    if (this.#sets.has(key)) return this.forget(key, context);
    this.#drop(key);
    return done;
  }

  #drop(key: string): void {
    this.surroundings.objects.release(key);
    this.#sets.delete(key);
  }

  /** A head that is made again, or moves to or from another cluster, begins a new life. */
  #memoryOf(head: ResourceSlice, context: Context): SetMemory {
    const key = keyOf(head.metadata);
    const remote = clusterOf(head) !== undefined;
    const life = `${head.metadata.uid} ${remote}`;
    const known = this.#sets.get(key);
    if (known?.life === life) return known.memory;

    const send = (event: SetEvent): void => void this.#status.emit(event, context);
    send({ type: 'forget', key });
    // The fleet reports on a remote set, also while its objects are still being removed here.
    const memory = new SetMemory(this.surroundings, new SetReporter(key, remote ? () => undefined : send));
    this.#sets.set(key, { life, memory });
    return memory;
  }
}

async function converge(run: SetRun): Promise<Ending> {
  const { head, plan, missing } = run.on;
  if (isPaused(head)) {
    await syncEntries(run, { why: 'the set is paused', all: true });
    return { hold: paused };
  }
  if (missing.length > 0) {
    await syncEntries(run, { why: 'a part is missing', all: true });
    return {
      hold: {
        reason: 'MissingParts',
        message: `Waiting for the part ${missing[0]}, which is missing or has been edited`,
      },
    };
  }
  await run.user();
  await recordKinds(run);
  return (await syncEntries(run, undefined)) && plan.complete ? prune(run) : {};
}

function conclude(run: SetRun, { hold, remaining }: Ending): void {
  if (run.unfinished) return run.syncing();
  const { plan, memory } = run.on;
  memory.reporter.error(wholeSet, 'apply', undefined);
  memory.reporter.finish(hold, new Set([...plan.entries.keys(), ...plan.faults.keys(), ...(remaining?.keys() ?? [])]));
}
