import { ApiError } from '../../index.js';
import { isGone, isKept, wavesOf, type Leftover } from '../../slices/deletion.js';
import { condense, type Applied } from '../../slices/drift.js';
import { identityOf, setIdOf } from '../../slices/identity.js';
import { markOf } from '../../slices/mark.js';
import { setLabel } from '../../slices/names.js';
import { nextSetback } from '../../slices/pacing.js';
import { enoPrefix } from '../../slices/rules.js';
import { removalFault } from '../../slices/status.js';
import type { Watched } from './applied-objects.js';
import { isNamespaceGoing, UnnamedAccountError } from './authority.js';
import { passOn } from './pass-on.js';
import { attempts, restless, Superseded, type SetRun } from './set-run.js';

interface Owned extends Leftover<Applied> {
  watch: Watched;
}

/** Removes what a set owns and does not list; or, for a set that is `ending`, all that it owns. */
export class Removal {
  /** What is still there, by identity or kind, with the error if there is one. */
  readonly remaining = new Map<string, string | undefined>();
  readonly #abandoned = new Set<string>();
  #namespaceGoing: Promise<boolean> | undefined;

  constructor(
    private readonly run: SetRun,
    private readonly ending: boolean,
  ) {}

  /** What the caches show. */
  cached(): Owned[] {
    const setId = setIdOf(this.run.on.head.metadata);
    return this.#leftovers(this.#watched(this.run.on.watches.keys()).map((watch) => [watch, watch.bySet.get(setId)]));
  }

  /** What the server shows. Only this can prove that nothing of a kind is left. */
  async live(kindIds: Iterable<string>): Promise<Owned[]> {
    const { client, on } = this.run;
    const labelSelector = `${setLabel}=${setIdOf(on.head.metadata)}`;
    const list = async (watch: Watched): Promise<[Watched, Applied[]]> => [
      watch,
      (await client.list(watch.kind, { labelSelector })).map(condense),
    ];
    return this.#leftovers(await Promise.all(this.#watched(kindIds).map(list)));
  }

  async remove(leftovers: readonly Owned[]): Promise<void> {
    let unfinishedGroup = Infinity;
    for (const { group, leftovers: wave } of wavesOf(leftovers, this.ending)) {
      const ids = wave.map(({ mark }) => mark.id);
      for (const id of ids) this.remaining.set(id, undefined);
      if (group !== undefined && group > unfinishedGroup) continue;
      await this.run.each(wave, (leftover) => this.#remove(leftover));
      if (group !== undefined && ids.some((id) => this.remaining.has(id))) unfinishedGroup = group;
    }
    for (const [name, error] of this.remaining) this.run.on.memory.reporter.error(name, 'prune', error);
  }

  async #remove(leftover: Owned): Promise<void> {
    const { run } = this;
    const { memory, head } = run.on;
    const { id } = leftover.mark;
    let setback = memory.setbacks.get(id);
    try {
      if (!setback && !leftover.object.metadata.deletionTimestamp) run.syncing();
      if (!setback || setback.retryAt <= run.now()) {
        if (await this.#letGo(leftover)) this.remaining.delete(id);
        return void memory.setbacks.delete(id);
      }
    } catch (error) {
      if (error instanceof Superseded) throw error;
      // A namespace that is being deleted takes its accounts' rights along, and would wait for this set for ever.
      const denied = (ApiError.is(error, 401, 403) && (await run.user())) || error instanceof UnnamedAccountError;
      if (this.ending && denied && (await (this.#namespaceGoing ??= isNamespaceGoing(run.client, head)))) {
        this.#abandoned.add(id);
        return void this.remaining.delete(id);
      }
      memory.setbacks.set(id, (setback = nextSetback(setback, (error as Error).message, false, run.now())));
    }
    this.remaining.set(id, removalFault + setback.message);
    run.wake(setback.retryAt);
  }

  /** Returns whether the object is gone, or no longer the set's. */
  async #letGo({ object, mark, kept, watch }: Owned): Promise<boolean> {
    let live: Applied | undefined = object;
    for (let attempt = 0; attempt < attempts; attempt++) {
      if (!live || markOf(live)?.set !== mark.set) return true;
      if (live.metadata.deletionTimestamp) return kept || isGone({ object: live, mark });
      const written = await passOn(this.run, live, kept);
      live = written ? written.object : await this.run.read(watch, live);
    }
    throw new Error(restless);
  }

  /** A kind that cannot be watched may hide objects, so it stays among the remaining. */
  #watched(kindIds: Iterable<string>): Watched[] {
    const { watches, listedKinds } = this.run.on;
    const watched = new Set<Watched>();
    for (const id of kindIds) {
      const watch = watches.get(id);
      if (watch instanceof Error) {
        if (this.ending || !listedKinds.has(id)) this.remaining.set(id, removalFault + watch.message);
        this.run.wake(this.run.now() + 10_000);
      } else if (watch) {
        watched.add(watch);
      }
    }
    return [...watched];
  }

  /** One for each identity, though two versions of a kind may show it. */
  #leftovers(found: [Watched, Applied[]][]): Owned[] {
    const { key, plan, head } = this.run.on;
    const orphaning = head.metadata.annotations?.[`${enoPrefix}deletion-strategy`]?.trim().toLowerCase() === 'orphan';
    const leftovers = new Map<string, Owned>();
    for (const [watch, objects] of found) {
      for (const object of objects) {
        const id = identityOf(object);
        const stored = (this.ending || !plan.listed.has(id)) && !this.#abandoned.has(id) ? markOf(object) : undefined;
        if (stored?.set !== key) continue;
        // The entry may be newer than the mark.
        const entry = plan.entries.get(id);
        const mark = entry?.mark ?? stored;
        const orphan = this.ending && (mark.deletionStrategy === 'orphan' || (orphaning && !entry));
        const kept = isKept(object) || mark.keep === true || orphan || entry?.rules.disabled === true;
        const settled = kept ? object.metadata.deletionTimestamp : isGone({ object, mark });
        if (!settled) leftovers.set(id, { object, mark, kept, watch });
      }
    }
    return [...leftovers.values()];
  }
}
