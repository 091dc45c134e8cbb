import { ApiError, KindNotServedError } from '../../index.js';
import { isGone, isKept } from '../../slices/deletion.js';
import { differences, type Applied } from '../../slices/drift.js';
import { markOf, withMark } from '../../slices/mark.js';
import { kindFromId, kindIdOf } from '../../slices/plan.js';
import type { Track } from '../../slices/track.js';
import { judge } from '../../slices/verdict.js';
import type { Listing } from './listings.js';
import type { Write } from './object-change.js';
import { passOn } from './pass-on.js';
import { attempts, restless, Superseded, type SetRun } from './set-run.js';

/** Why an entry may not be written now. With `all`, that goes for a repair too. */
export interface Hold {
  why: string;
  all?: boolean;
}

/** The object changed between being judged and being written. */
const changed = Symbol('changed');
type Attempt = Promise<typeof changed | void>;

/** Brings one entry's object in line, and leaves the result in its track. Only `Superseded` escapes. */
export class EntrySync {
  readonly #cached: Applied | undefined;

  constructor(
    private readonly run: SetRun,
    private readonly track: Track,
    private readonly hold: Hold | undefined,
  ) {
    this.#cached = run.cached(track.entry);
  }

  async sync(): Promise<void> {
    this.track.look(this.#cached);
    try {
      await this.#sync();
    } catch (error) {
      if (!(error instanceof Superseded)) return this.#fail(error as Error);
      this.track.version = undefined;
      throw error;
    }
  }

  async #sync(): Promise<void> {
    const { run, track, hold } = this;
    const { kindId, manifest, tombstone, rules } = track.entry;
    const watch = run.on.watches.get(kindId);
    const wanted = !tombstone && !rules.disabled;
    if (watch instanceof Error) throw watch;
    if (!watch && !wanted) return track.rests();
    if (!watch || (wanted && kindIdOf(watch.kind) !== kindId)) {
      if (hold) return this.#wait(hold);
      throw new KindNotServedError(kindFromId(kindId));
    }

    let live = this.#cached;
    if (!rules.disabled && (await this.#mustRead())) {
      if (track.backingOff()) return;
      live = await run.read(watch, manifest);
    }
    for (let attempt = 1; attempt <= attempts; attempt++) {
      if ((await (wanted ? this.#apply(live) : rules.disabled ? this.#leave(live) : this.#bury(live))) !== changed)
        return;
      live = await run.read(watch, manifest);
    }
    throw new Error(restless);
  }

  async #mustRead(): Promise<boolean> {
    const { run, track, hold } = this;
    if (track.entry.tombstone && !this.#cached) return !track.status.deleted && !hold;
    if (track.intervalPassed()) return true;
    // The cache is filled with Weir's rights, so it may hold what the set's account must not see.
    const mark = this.#cached && markOf(this.#cached);
    return this.#cached !== undefined && !(mark?.set === run.on.key && mark.hash) && (await run.user()) !== undefined;
  }

  async #apply(live: Applied | undefined): Attempt {
    const { run, track, hold } = this;
    const { entry, settled } = track;
    const abandoned = live && markOf(live) && !(await this.#ownerOf(live));
    const verdict = judge(entry, live, { settled, abandoned, rivals: () => this.#rivals() });
    if (verdict.type === 'applied') return track.holds(live!);
    if (verdict.type === 'conflict') throw new Error(verdict.message);
    if (verdict.type === 'terminating') return this.#waitUntilGone();
    const drift = verdict.type === 'write' ? verdict.drift : undefined;
    const repair = track.applied || drift !== undefined;
    if (hold && (hold.all || !repair)) return this.#wait(hold);
    if (track.backingOff() || (repair && !track.mayRepair(live, drift))) return;

    if (!track.error && !track.setback) run.syncing();
    const written = await this.#write(live, verdict.type === 'mark');
    if (!written) return changed;
    const left = entry.rules.createOnly ? [] : differences(written, entry.manifest, true);
    track.settled = left.length > 0 ? new Set(left.map(({ print }) => print)) : undefined;
    track.look(written);
    track.intervalPassed();
    track.holds(written);
  }

  async #write(live: Applied | undefined, onlyMark: boolean): Promise<Applied | undefined> {
    const { manifest, mark, rules } = this.track.entry;
    const write: Write =
      live && onlyMark
        ? { type: 'mark', object: live, mark }
        : {
            type: rules.replace ? 'replace' : 'apply',
            object: withMark(manifest, mark),
            over: live,
            force: rules.force,
          };
    try {
      return (await this.run.write(write))?.object;
    } catch (error) {
      if (!live || !rules.recreate || isKept(live) || !refusesOnlyImmutable(error)) throw error;
      await this.run.write({ type: 'delete', object: live });
      return undefined;
    }
  }

  async #bury(live: Applied | undefined): Attempt {
    const { run, track, hold } = this;
    if (!live && hold && !track.status.deleted) return this.#wait(hold);
    if (!live || isGone({ object: live, mark: track.entry.mark })) return track.rests();
    if (live.metadata.deletionTimestamp) return this.#waitUntilGone();
    const owner = (await this.#ownerOf(live)) ?? this.#rivals()[0]?.set;
    if (owner && owner !== run.on.key)
      throw new Error(`it belongs to the set ${owner}, so this tombstone does not delete it`);
    if (hold) return this.#wait(hold);
    if (track.backingOff()) return;

    if (!track.error && !track.setback) run.syncing();
    const written = await passOn(run, live, false);
    if (!written) return changed;
    return written.object ? this.#bury(written.object) : track.rests();
  }

  /** Nothing but Weir's own mark is touched. It comes off, or the object would be pruned along with its entry. */
  async #leave(live: Applied | undefined): Attempt {
    if (live && markOf(live)?.set === this.run.on.key) {
      if (this.hold?.all) this.track.version = undefined;
      else if (!(await passOn(this.run, live, true))) return changed;
    }
    this.track.rests();
  }

  /** A set that no longer exists owns nothing. */
  async #ownerOf(live: Applied): Promise<string | undefined> {
    const owner = markOf(live)?.set;
    return owner && (await this.run.exists(owner)) ? owner : undefined;
  }

  #rivals(): Listing[] {
    return this.run.on.listings.others(this.track.entry.id, this.run.on.key);
  }

  #fail(error: Error): void {
    const { run, track } = this;
    track.setBack(error.message, ApiError.is(error, 400, 413, 422) || /typed patch/.test(error.message));
    if (!(error instanceof KindNotServedError)) return track.fails(error.message);
    if (!track.error && track.setback!.count <= 5 && run.on.plan.defined.has(error.kind.name)) {
      // Discovery follows a moment behind a CRD that has just been established.
      run.unfinished = true;
      track.version = undefined;
    } else if (track.entry.rules.optional) {
      track.rests();
    } else {
      track.fails(error.message);
    }
  }

  /** No watch tells of an object that has no label, so that one is asked after. */
  #waitUntilGone(): void {
    const why = 'it is being deleted';
    if (!this.#cached) this.track.setBack(why);
    this.track.waits(why);
  }

  /** A set that is stopped has mended nothing, so its errors stay. */
  #wait({ why, all }: Hold): void {
    this.track.version = undefined;
    if (!all || !this.track.error) this.track.waits(why);
  }
}

/** With any other fault in the manifest, deleting the old object would leave nothing in its place. */
function refusesOnlyImmutable(error: unknown): boolean {
  const causes = ApiError.is(error, 422) ? (error.details.causes ?? []) : [];
  const immutable = /immutable|cannot change roleRef|may not change once set|updates to statefulset spec/;
  return causes.length > 0 && causes.every(({ message = '' }) => immutable.test(message));
}
