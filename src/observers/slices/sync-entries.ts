import { CustomResourceDefinition } from '../../index.js';
import { unreadyByKind } from '../../slices/kstatus.js';
import type { Track } from '../../slices/track.js';
import type { SetRun } from './set-run.js';
import { EntrySync, type Hold } from './sync-entry.js';

/** Goes through the stages in order. Returns whether every entry has had its turn. */
export async function syncEntries(run: SetRun, stop: Hold | undefined): Promise<boolean> {
  const { plan, memory } = run.on;
  let establishing: Hold | undefined;
  // The lowest group that has an entry that is not ready: among all entries, and among those that name their group.
  let { any: anyUnready, named: namedUnready } = plan.broken;
  let waited = false;

  for (const { group, entries } of plan.stages) {
    const holdOn = ({ entry }: Track): Hold | undefined => {
      const lower = entry.rules.readinessGroup === undefined ? namedUnready : anyUnready;
      return stop ?? establishing ?? (lower < group ? { why: `readiness group ${lower} is not ready` } : undefined);
    };
    const tracks = entries.map(({ id }) => memory.tracks.get(id)!);
    const due = tracks.filter((track) => track.isDue(run.cached(track.entry)));
    await run.each(due, async (track) => {
      await new EntrySync(run, track, holdOn(track)).sync();
      memory.report(track);
    });

    for (const track of tracks) {
      run.wake(track.dueAt);
      waited ||= !track.status.reconciled && holdOn(track) !== undefined;
      if (track.status.ready) continue;
      anyUnready = Math.min(anyUnready, group);
      if (track.entry.rules.readinessGroup !== undefined) namedUnready = Math.min(namedUnready, group);
    }
    const pending = stop ? undefined : tracks.find((track) => isEstablishing(run, track));
    if (pending) [establishing, run.unfinished] = [{ why: `${pending.entry.id} is not established` }, true];
  }
  return !waited && !run.unfinished;
}

/** A cache that is ahead of the track counts too: the event that is on its way starts another run. */
function isEstablishing(run: SetRun, { entry, status, version }: Track): boolean {
  if (!CustomResourceDefinition.matches(entry.manifest) || !status.reconciled || status.ready) return false;
  const live = run.cached(entry);
  if (!live || live.metadata.resourceVersion !== version) return true;
  const unready = unreadyByKind(live);
  return unready !== undefined && !unready.failed;
}
