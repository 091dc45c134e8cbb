import { ApiError, KindNotServedError } from '../../index.js';
import { isGone, isKept } from '../../slices/deletion.js';
import { differences, type Applied } from '../../slices/drift.js';
import { markOf, withMark } from '../../slices/mark.js';
import { fightEndsAt, nextRepairAt, nextSetback, repaired, undone } from '../../slices/pacing.js';
import { kindFromId, kindIdOf } from '../../slices/plan.js';
import { readinessOf } from '../../slices/readiness.js';
import type { EntryStatus } from '../../slices/status.js';
import { judge, type Verdict } from '../../slices/verdict.js';
import { timestamp } from '../../types/object.js';
import type { Watched } from './applied-objects.js';
import { passOn } from './remove-objects.js';
import { Superseded, type SetRun, type Track } from './set-run.js';

/** Why an entry may not be written now. With `all`, that goes for a repair too. */
export interface Hold {
  why: string;
  all?: boolean;
}

/** The object changed between being judged and being written. */
const changed = Symbol('changed');
const attempts = 4;

/** The object of an entry, as the cache has it. */
export function cachedFor({ on }: SetRun, { entry }: Track): Applied | undefined {
  const watch = on.watches.get(entry.kindId);
  return watch instanceof Error ? undefined : watch?.informer.cache.get(entry.manifest.metadata);
}

/** Brings one entry's object in line, and leaves the result in its track. Only `Superseded` escapes. */
export class EntrySync {
  readonly #cached: Applied | undefined;
  #version: string | undefined;

  constructor(
    private readonly run: SetRun,
    private readonly track: Track,
    private readonly hold: Hold | undefined,
  ) {
    this.#cached = cachedFor(run, track);
    this.#version = this.#cached?.metadata.resourceVersion ?? '';
  }

  async sync(): Promise<void> {
    const { track } = this;
    track.dueAt = Infinity;
    track.version = undefined;
    try {
      await this.#sync();
    } catch (error) {
      if (error instanceof Superseded) throw error;
      this.#fail(error as Error);
    }
    track.version = this.#version;
  }

  get #now(): number {
    return this.run.on.now();
  }

  async #sync(): Promise<void> {
    const { run, track } = this;
    const { kindId, manifest, tombstone, rules } = track.entry;
    const watch = run.on.watches.get(kindId);
    if (watch instanceof Error) throw watch;
    if (!watch && (tombstone || rules.disabled)) return this.#found(this.#done({ deleted: true }));
    if (!watch || (kindIdOf(watch.kind) !== kindId && !tombstone && !rules.disabled)) {
      if (this.hold) return this.#wait(this.hold.why);
      throw new KindNotServedError(kindFromId(kindId));
    }

    let live = this.#cached;
    if (!rules.disabled && (await this.#mustRead())) {
      if (this.#backingOff()) return;
      live = await run.read(watch, manifest);
    }
    for (let attempt = 1; ; attempt++) {
      const work = rules.disabled ? this.#leave(live) : tombstone ? this.#bury(live) : this.#apply(live, watch);
      if ((await work) !== changed) return;
      if (attempt === attempts) throw new Error('it keeps changing between being read and being written');
      live = await run.read(watch, manifest);
    }
  }

  async #mustRead(): Promise<boolean> {
    const { run, track, hold } = this;
    const { tombstone, rules } = track.entry;
    if (tombstone && !this.#cached) return !track.status.deleted && !hold;
    if (rules.interval && !tombstone) {
      const due = this.#now >= (track.recheckAt ?? Infinity);
      if (due || !track.recheckAt) track.recheckAt = this.#now + rules.interval * (1 + Math.random() / 10);
      track.dueAt = track.recheckAt;
      if (due) return true;
    }
    // The cache is filled with Weir's rights, so it may hold what the set's account must not see.
    const mark = this.#cached && markOf(this.#cached);
    return this.#cached !== undefined && !(mark?.set === run.on.key && mark.hash) && (await run.user()) !== undefined;
  }

  async #apply(live: Applied | undefined, watch: Watched): Promise<typeof changed | void> {
    const { run, track, hold } = this;
    const { id, manifest, mark, rules } = track.entry;
    const rivals = (): ReturnType<typeof run.on.listings.others> => run.on.listings.others(id, run.on.key);
    const verdict = judge(track.entry, live, {
      settled: track.settled,
      abandoned: await this.#abandoned(live),
      rivals,
    });
    if (verdict.type === 'applied') return this.#applied(live!);
    if (verdict.type === 'conflict') throw new Error(verdict.message);
    if (verdict.type === 'terminating') return this.#waitUntilGone();
    const repair = track.applied || (verdict.type === 'write' && verdict.drift !== undefined);
    if (hold && (hold.all || !repair)) return this.#wait(hold.why);
    if (this.#backingOff() || (repair && !this.#mayRepair(verdict, live))) return;

    if (!track.error && !track.setback) run.syncing();
    const object = withMark(manifest, mark);
    const written = await run
      .write(
        verdict.type === 'mark'
          ? { type: 'mark', object: live!, mark }
          : { type: rules.replace ? 'replace' : 'apply', object, over: live, force: rules.force },
      )
      .catch(async (error: unknown) => {
        if (!live || !rules.recreate || isKept(live) || !refusesOnlyImmutable(error)) throw error;
        await run.write({ type: 'delete', object: live });
      });
    if (!written?.object) return changed;
    if (track.repairs?.undoneAt !== undefined) track.repairs = repaired(track.repairs, this.#now);
    const left = rules.createOnly ? [] : differences(written.object, manifest, true);
    track.settled = left.length > 0 ? new Set(left.map(({ print }) => print)) : undefined;
    // If the cache shows anything but this reply, the next run looks again.
    const { resourceVersion } = written.object.metadata;
    this.#version =
      watch.informer.cache.get(manifest.metadata)?.metadata.resourceVersion === resourceVersion
        ? resourceVersion
        : undefined;
    this.#applied(written.object);
  }

  async #bury(live: Applied | undefined): Promise<typeof changed | void> {
    const { run, track, hold } = this;
    const { id, mark } = track.entry;
    if (!live && hold && !track.status.deleted) return this.#wait(hold.why);
    if (!live || isGone({ object: live, mark })) return this.#found(this.#done({ deleted: true }));
    if (live.metadata.deletionTimestamp) return this.#waitUntilGone();
    const owner = (await this.#abandoned(live)) ? undefined : markOf(live)?.set;
    const wanted = run.on.listings.others(id, run.on.key).length > 0;
    // Another set's object is not this one's to delete, and the tombstone has nothing left to do.
    if (owner ? owner !== run.on.key : wanted) return this.#found(this.#done());
    if (hold) return this.#wait(hold.why);
    if (this.#backingOff()) return;
    if (!track.error) run.syncing();
    const written = await passOn(run, live, false);
    return written
      ? written.object
        ? this.#bury(written.object)
        : this.#found(this.#done({ deleted: true }))
      : changed;
  }

  /** Nothing but Weir's own mark is touched. It comes off, or the object would be pruned along with its entry. */
  async #leave(live: Applied | undefined): Promise<typeof changed | void> {
    if (live && markOf(live)?.set === this.run.on.key) {
      if (this.hold?.all) this.#version = undefined;
      else if (!(await passOn(this.run, live, true))) return changed;
    }
    this.#found(this.#done({ deleted: true }));
  }

  #applied(live: Applied): void {
    const { track } = this;
    track.applied = true;
    // Drift that went away before it was repaired still counts towards a fight.
    if (track.repairs?.undoneAt !== undefined) track.repairs = repaired(track.repairs, this.#now);
    const peaceAt = track.repairs ? fightEndsAt(track.repairs) : 0;
    if (peaceAt > this.#now) return this.#fighting(peaceAt);
    const readiness = readinessOf(live, track.entry.checks);
    if (readiness.ready) return this.#found(this.#done(readiness.since ? { ready: readiness.since } : {}));
    if (readiness.failed && track.entry.checks.length > 0) throw new Error(readiness.why);
    this.#found({ reconciled: true, waiting: readiness.why });
  }

  #mayRepair(verdict: Verdict, live: Applied | undefined): boolean {
    const { track } = this;
    const paths = verdict.type === 'write' ? verdict.drift?.slice(0, 3).map(({ path }) => path) : undefined;
    const rival = live?.metadata.rival ? JSON.stringify(live.metadata.rival) : 'something else';
    if (!track.error)
      track.fight = `${rival} keeps ${live ? `changing ${paths?.join(', ') ?? 'it'}` : 'deleting it or its label'}`;
    track.repairs = undone(track.repairs, this.#now);
    const repairAt = nextRepairAt(track.repairs);
    if (repairAt > this.#now) this.#fighting(repairAt);
    return repairAt <= this.#now;
  }

  #fighting(until: number): void {
    const { track } = this;
    track.dueAt = Math.min(track.dueAt, until);
    this.#failed(`${track.fight}, so repairs are being slowed down`);
  }

  async #abandoned(live: Applied | undefined): Promise<boolean> {
    const owner = live && markOf(live)?.set;
    return owner !== undefined && !(await this.run.exists(owner));
  }

  /** An object that has been deleted or made again is worth a new try at once. */
  #backingOff(): boolean {
    const { setback, dueAt } = this.track;
    if (!setback || setback.retryAt <= this.#now || setback.uid !== this.#cached?.metadata.uid) return false;
    this.track.dueAt = Math.min(dueAt, setback.retryAt);
    return true;
  }

  #setBack(message: string, lasting: boolean): void {
    const { track } = this;
    track.setback = { ...nextSetback(track.setback, message, lasting, this.#now), uid: this.#cached?.metadata.uid };
    track.dueAt = Math.min(track.dueAt, track.setback.retryAt);
  }

  #fail(error: Error): void {
    const { run, track } = this;
    if (!this.#backingOff())
      this.#setBack(error.message, ApiError.is(error, 400, 413, 422) || /typed patch/.test(error.message));
    if (!(error instanceof KindNotServedError)) return this.#failed(error.message);
    if (track.setback!.count <= 5 && run.on.plan.defined.has(error.kind.name)) {
      // Discovery follows a moment behind a CRD that has just been established.
      run.unfinished = true;
      this.#version = undefined;
    } else if (track.entry.rules.optional) {
      [track.status, track.error] = [this.#done({ deleted: true }), undefined];
    } else {
      this.#failed(error.message);
    }
  }

  #failed(message: string): void {
    const { track } = this;
    const { rules, checks, mark, tombstone } = track.entry;
    const open = rules.failOpen && !(tombstone && mark.deletionStrategy === 'foreground');
    const status = checks.length > 0 ? { reconciled: true, waiting: message } : this.#done();
    [track.status, track.error] = open ? [status, undefined] : [{}, message];
  }

  /** No watch tells of an object that has no label, so that one is asked after. */
  #waitUntilGone(): void {
    const waiting = 'it is being deleted';
    if (!this.#cached) this.#setBack(waiting, false);
    [this.track.status, this.track.error] = [{ waiting }, undefined];
  }

  #wait(why: string): void {
    this.#version = undefined;
    this.track.status = { waiting: why };
    if (!this.hold?.all) this.track.error = undefined;
  }

  #done(more: EntryStatus = {}): EntryStatus {
    return { reconciled: true, ready: this.track.status.ready ?? timestamp(this.#now), ...more };
  }

  #found(status: EntryStatus): void {
    Object.assign(this.track, { status, error: undefined, setback: undefined });
  }
}

/** With any other fault in the manifest, deleting the old object would leave nothing in its place. */
function refusesOnlyImmutable(error: unknown): boolean {
  const causes = ApiError.is(error, 422) ? (error.details.causes ?? []) : [];
  const immutable = /immutable|cannot change roleRef|may not change once set|updates to statefulset spec/;
  return causes.length > 0 && causes.every(({ message = '' }) => immutable.test(message));
}
