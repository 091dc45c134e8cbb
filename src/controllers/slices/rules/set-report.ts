import type { Hold, Written } from '../../../index.js';
import { timestamp } from '../../../types/object.js';
import type { ResourceSlice } from '../../../types/resource-slice.js';
import type { SetRun } from '../set-run.js';
import type { EntryStatus, Outline, OutlinedSlice } from './status.js';

export type ErrorStage = 'parse' | 'apply' | 'prune';

/** What the status says about one entry, or about one object that has left the set. */
export interface ObjectReport {
  readonly status?: EntryStatus;
  readonly error?: string | undefined;
  /** Default `apply`. */
  readonly stage?: ErrorStage;
}

/** Where a set stands at one point of a run. */
export interface SetReport {
  readonly key: string;
  readonly head: ResourceSlice;
  /** Left out if it is as before. */
  readonly layout?: Pick<Outline, 'slices' | 'added'>;
  readonly objects: ReadonlyMap<string, ObjectReport>;
  /** The run is changing the cluster, and not just trying again. */
  readonly syncing?: boolean;
  /** The sync is over, and `objects` has all that there is to say. */
  readonly finished?: { readonly hold: Hold | undefined } | undefined;
}

/** What the status calls an entry that a transform has taken out. */
const omitted = 'an omitted entry';

/** The slices, with what the status calls the entry at each position. */
export function layoutOf(
  slices: readonly ResourceSlice[],
  nameOf: (slice: string, index: number) => string | undefined,
): OutlinedSlice[] {
  return slices.map(({ metadata: { name, uid, generation }, spec }) => ({
    name,
    uid,
    generation,
    entries: (spec?.resources ?? []).map((_, index) => nameOf(name, index) ?? omitted),
  }));
}

export function reportOf(run: SetRun & { finished?: boolean }): SetReport {
  const { key, head, plan, entries, remaining, memory, revision, ending, finished, hold } = run;
  const objects = new Map<string, ObjectReport>(entries);
  const gone = { reconciled: true, deleted: true };
  for (const [name, error] of plan.faults) objects.set(name, { status: {}, error, stage: 'parse' });
  for (const id of ending && remaining ? entries.keys() : [])
    objects.set(id, { status: remaining?.has(id) ? {} : gone });
  for (const [name, error] of finished ? (remaining ?? []) : [])
    objects.set(name, { ...objects.get(name), error, stage: 'prune' });

  const slices = layoutOf([...revision.content.parts, head], (slice, index) => plan.layout.get(slice)?.[index]);
  const added = [...plan.layout].flatMap(([name, ids]) => (slices.some((slice) => slice.name === name) ? [] : ids));
  if (slices.some((slice) => slice.entries.includes(omitted)))
    objects.set(omitted, { status: { ...gone, ready: head.metadata.creationTimestamp ?? timestamp(0) } });

  const isFirstTry = ({ id }: { id: string }): boolean =>
    !entries.get(id)?.error && !entries.get(id)?.retry && !memory?.removals.get(id)?.error;
  const syncing = run.stages.some((stage) => stage.some(isFirstTry));
  return { key, head, layout: { slices, added }, objects, syncing, finished: finished ? { hold } : undefined };
}

/** Shows how far a long run has come. How ready each object is follows when the run ends. */
export function progressOf({ key, head, entries, attempts }: Written<SetRun>): SetReport {
  const first = attempts.filter(
    ({ write, result }) => write.purpose === 'apply' && result.type === 'written' && !entries.get(write.id)?.applied,
  );
  return { key, head, objects: new Map(first.map(({ write }) => [write.id, { status: { reconciled: true } }])) };
}
