import { isDeepStrictEqual } from 'node:util';
import { hasFinalizer, keyOf, type Cache, type Manager } from '../../index.js';
import { loadCel } from '../../slices/cel.js';
import { finalizer } from '../../slices/names.js';
import type { Setback } from '../../slices/pacing.js';
import { hasChecks, kindIdOf, planSet, type Plan } from '../../slices/plan.js';
import { clusterOf, partNamesOf, readSet, recordedKinds, type SetContent } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import { Track } from '../../slices/track.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { AppliedObjects, Watch } from './applied-objects.js';
import type { SetReporter } from './set-reporter.js';
import { inFull, intentOf } from './slice-cache.js';

export interface Sources {
  manager: Manager;
  slices: Cache<ResourceSlice>;
  objects: AppliedObjects;
}

/** One revision of a set, read. */
export interface Revision extends Pick<SetContent, 'parts' | 'missing'> {
  plan: Plan;
  /** The kinds that its entries name. */
  listedKinds: ReadonlySet<string>;
  /** When it was first seen. Undefined if the last process had already finished with it. */
  seenAt: number | undefined;
}

/** What is remembered about one set between runs. */
export class SetMemory {
  /** The kinds of which the set may own objects. This outlasts a head that is replaced without its record. */
  kinds = new Set<string>();
  tracks = new Map<string, Track>();
  /** Failed removals, by identity. */
  readonly setbacks = new Map<string, Setback>();
  #last: { revision: Revision; basis: unknown; scopes: string } | undefined;

  constructor(
    private readonly sources: Sources,
    readonly reporter: SetReporter,
  ) {}

  /**
   * Has the set's kinds watched. Manifests are parsed again only when the set, or how its kinds are served, has changed.
   * Undefined if a shutdown came before the caches had filled.
   */
  async read(head: ResourceSlice): Promise<(Revision & { watches: ReadonlyMap<string, Watch> }) | undefined> {
    const { manager, slices, objects } = this.sources;
    const { namespace } = head.metadata;
    const cached = clusterOf(head) ? [] : partNamesOf(head).map((name) => slices.get({ namespace, name }));
    const basis = [intentOf(head), cached.map((part) => part && [part.metadata.uid, part.metadata.generation])];
    const same = isDeepStrictEqual(basis, this.#last?.basis) ? this.#last : undefined;
    let content = same ? undefined : await this.#content(head, cached);

    const listedKinds =
      same?.revision.listedKinds ?? new Set(content?.entries.flatMap(({ object }) => (object ? kindIdOf(object) : [])));
    for (const id of [...recordedKinds(head), ...listedKinds]) this.kinds.add(id);
    const watches = await objects.watch(keyOf(head.metadata), this.kinds);
    const unseen = objects.stoppedAt !== undefined && [...watches.values()].some((watch) => watch instanceof Error);
    if (unseen) return undefined;
    const namespaced = (id: string): boolean | undefined => {
      const watch = watches.get(id);
      return watch instanceof Error ? undefined : watch?.namespaced;
    };
    const scopes = [...listedKinds].map(namespaced).join();
    if (same?.scopes === scopes) return { ...same.revision, watches };

    content ??= await this.#content(head, cached);
    const plan = planSet(content, { namespaced, compile: hasChecks(content) ? await loadCel() : undefined });
    const fresh = this.#last !== undefined || readState(head).syncing;
    const seenAt = same ? same.revision.seenAt : fresh ? manager.scheduler.now() : undefined;
    this.#adopt(plan, content);
    this.#last = {
      revision: { plan, parts: content.parts, missing: content.missing, listedKinds, seenAt },
      basis,
      scopes,
    };
    return { ...this.#last.revision, watches };
  }

  report({ entry, status, error }: Track): void {
    this.reporter.state(entry.id, status);
    this.reporter.error(entry.id, 'apply', error);
  }

  async #content(head: ResourceSlice, cached: (ResourceSlice | undefined)[]): Promise<SetContent> {
    const parts = await Promise.all(cached.map((part) => inFull(this.sources.manager.client, part)));
    const byKey = new Map(parts.map((part) => [part && keyOf(part.metadata), part]));
    return readSet(head, (key) => byKey.get(key));
  }

  /** Carries what is known of each object over to a new plan, and lays the status out anew. */
  #adopt(plan: Plan, { head, parts }: SetContent): void {
    const { reporter } = this;
    // Without the finalizer, the stored states are those of another cluster.
    const trusted = !this.#last && readState(head).current && hasFinalizer(head, finalizer);
    const now = (): number => this.sources.manager.scheduler.now();
    this.tracks = new Map(
      [...plan.entries].map(([id, entry]) => [id, Track.of(entry, this.tracks.get(id), trusted, now)]),
    );
    this.setbacks.clear();

    const slices = [...parts, head].map(({ metadata: { name, uid = '' } }) => ({
      name,
      uid,
      entries: plan.layout.get(name)!,
    }));
    reporter.begin(head.metadata.generation ?? 0, { slices });
    for (const track of this.tracks.values()) this.report(track);
    for (const [name, message] of plan.faults) {
      reporter.state(name, {});
      reporter.error(name, 'parse', message);
    }
  }
}
