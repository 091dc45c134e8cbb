import { CustomResourceDefinition } from '../../index.js';
import { canonicalJson } from '../../slices/digest.js';
import { unreadyByKind } from '../../slices/kstatus.js';
import type { Entry, Plan } from '../../slices/plan.js';
import type { SetMemory, SetRun, Track } from './set-run.js';
import { cachedFor, EntrySync, type Hold } from './sync-entry.js';

/** Carries what is known of each object over to a new plan. `trusted` says that the stored states describe this plan. */
export function retrack(memory: SetMemory, plan: Plan, trusted: boolean): void {
  const known = memory.planned !== undefined;
  const trackOf = (entry: Entry): Track => {
    const old = memory.tracks.get(entry.id);
    if (old?.entry.tombstone === entry.tombstone && canonicalJson(old.entry.mark) === canonicalJson(entry.mark)) {
      return { ...old, entry, version: undefined, setback: old.setback && { ...old.setback, retryAt: 0 } };
    }
    const { reconciliationError, ...status } = trusted && !known ? entry.stored : {};
    const applied = Boolean(status.reconciled && !status.deleted);
    return { entry, status, error: old?.error ?? (reconciliationError || undefined), applied, dueAt: 0 };
  };
  memory.tracks = new Map([...plan.entries].map(([id, entry]) => [id, trackOf(entry)]));
  memory.setbacks.clear();
  for (const track of memory.tracks.values()) report(memory, track);
  for (const [name, message] of plan.faults) {
    memory.reporter.state(name, {});
    memory.reporter.error(name, 'parse', message);
  }
}

/** Goes through the stages in order. Returns whether every entry has had its turn. */
export async function syncEntries(run: SetRun, stop: Hold | undefined): Promise<boolean> {
  const { plan, memory, now } = run.on;
  let establishing: Hold | undefined;
  // The lowest group that has an entry that is not ready: among all entries, and among those that name their group.
  let [anyUnready, namedUnready] = [plan.brokenGroup, plan.brokenGroup];
  let waited = false;

  for (const { group, entries } of plan.stages) {
    const holdOn = ({ rules }: Entry): Hold | undefined => {
      const lower = rules.readinessGroup === undefined ? namedUnready : anyUnready;
      return stop ?? establishing ?? (lower < group ? { why: `readiness group ${lower} is not ready` } : undefined);
    };
    const tracks = entries.map(({ id }) => memory.tracks.get(id)!);
    const due = tracks.filter(
      (track) => track.dueAt <= now() || track.version !== (cachedFor(run, track)?.metadata.resourceVersion ?? ''),
    );
    await run.each(due, async (track) => {
      await new EntrySync(run, track, holdOn(track.entry)).sync();
      report(memory, track);
    });

    for (const track of tracks) {
      run.wake(track.dueAt);
      waited ||= !track.status.reconciled && holdOn(track.entry) !== undefined;
      if (track.status.ready) continue;
      anyUnready = Math.min(anyUnready, group);
      if (track.entry.rules.readinessGroup !== undefined) namedUnready = Math.min(namedUnready, group);
    }
    const pending = stop ? undefined : tracks.find((track) => isEstablishing(run, track));
    if (pending) [establishing, run.unfinished] = [{ why: `${pending.entry.id} is not established` }, true];
  }
  return !waited && !run.unfinished;
}

/** By the track and not by the cache alone, which may be ahead: the event that is on its way starts another run. */
function isEstablishing(run: SetRun, track: Track): boolean {
  if (!CustomResourceDefinition.matches(track.entry.manifest) || !track.status.reconciled || track.status.ready)
    return false;
  const live = cachedFor(run, track);
  if (live?.metadata.resourceVersion !== track.version) return live !== undefined;
  const unready = live && unreadyByKind(live);
  return unready !== undefined && !unready.failed;
}

function report({ reporter }: SetMemory, { entry, status, error }: Track): void {
  reporter.state(entry.id, status);
  reporter.error(entry.id, 'apply', error);
}
