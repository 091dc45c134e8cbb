import { step, type Hold, type KubeObject, type Subject } from '../../index.js';
import { identityOf, kindFromId } from '../../slices/identity.js';
import type { PrunableSet } from './find-leftovers.js';
import { carriesRights, isCustom, mayStillFinalize, operatorsAmong, outstanding, wavesOf } from './rules/deletion.js';
import { holdsRights, type ObjectWrite } from './rules/entry-state.js';
import { removalError } from './rules/status.js';
import { removalWrite } from './rules/writes.js';
import type { SetRun } from './set-run.js';

/**
 * When an object moves between sets, their heads change one after the other. Pruning waits this long for the second.
 */
const pruneDelay = 1000;
/** Between runs, while pruning waits for something that is not watched. */
const pollInterval = 5000;

/** Puts the leftovers that may go now into stages. An operator goes after all that it may have to finalize or convert. */
export function pruneLeftovers(): Subject<PrunableSet, SetRun> {
  return step('prune', ({ leftovers, unlistable = new Map(), dependents = [], ...run }: PrunableSet): SetRun => {
    if (!leftovers) return run;
    const { ending, memory, now, date, emptyKinds = [] } = run;
    const isHeld = !ending && holdsRights(run.entries.values());
    const open = outstanding(leftovers, date).filter(({ object }) => !(isHeld && carriesRights(object)));
    const startsAt = (run.revision.seenAt ?? -Infinity) + pruneDelay;
    if (!ending && open.length > 0 && now < startsAt) return { ...run, unfinished: true, wakeAt: startsAt };

    const waves = wavesOf(open, ending);
    const operators = operatorsAmong(leftovers);
    // An instance that another set owns gets the same delay, since that set's own deletion may be next.
    const awaited = dependents.filter(({ since }) =>
      since ? mayStillFinalize(operators, since, date) : now < startsAt,
    );
    // A custom kind has to leave the head's record before its operator goes, or a restart would need to list it again.
    const hasCustomKinds = [...unlistable.keys(), ...emptyKinds].some((id) => isCustom(kindFromId(id)));
    const keepsOperators =
      operators.length > 0 &&
      (hasCustomKinds || awaited.length > 0 || waves.some((wave) => wave.operators === 'before'));
    const lowestGroup = waves.find(({ group }) => group !== undefined)?.group;

    const retryAt = (id: string): number => memory?.removals.get(id)?.retry?.at ?? 0;
    const stages = waves
      .filter(
        ({ group = lowestGroup, operators }) => group === lowestGroup && !(keepsOperators && operators === 'with'),
      )
      .map((wave) =>
        wave.leftovers.filter(({ object, mark }) => !object.metadata.deletionTimestamp && retryAt(mark.id) <= now),
      )
      .filter(({ length }) => length > 0)
      .map((due) => due.map(({ object, kept }) => removalWrite(object, kept)));

    const errors = [...unlistable, ...open.map(({ mark }) => [mark.id, memory?.removals.get(mark.id)?.error] as const)];
    const remaining = new Map(errors.map(([name, error]) => [name, error && removalError + error]));
    const times = [
      ...[startsAt, ...open.map(({ mark }) => retryAt(mark.id))].filter((time) => time > now && open.length > 0),
      keepsOperators || unlistable.size > 0 ? now + pollInterval : Infinity,
    ];
    const inOrder = [...awaited, ...waves.flatMap((wave) => wave.leftovers)].map(({ object }) => object);
    return {
      ...run,
      stages: ending && remaining.size === 0 ? partDeletions(run) : stages,
      remaining,
      hold: remaining.size > 0 ? holdFor(inOrder, [...unlistable.keys()], ending) : undefined,
      wakeAt: times.reduce((a, b) => Math.min(a, b), run.wakeAt ?? Infinity),
    };
  });
}

/** Names an object that its finalizers hold, if there is one. */
function holdFor(objects: readonly KubeObject[], kinds: readonly string[], ending: boolean): Hold {
  const object = objects.find(({ metadata }) => metadata.deletionTimestamp) ?? objects[0];
  const finalizers = object?.metadata.deletionTimestamp && object.metadata.finalizers?.join(', ');
  const message = `Waiting for ${object ? identityOf(object) : kinds[0]} to be deleted`;
  return {
    reason: ending ? 'Deleting' : 'Progressing',
    message: finalizers ? `${message} (finalizers: ${finalizers})` : message,
  };
}

/** A part is never edited, so its UID is all the precondition that it needs. */
function partDeletions({ revision }: SetRun): ObjectWrite[][] {
  const parts = revision.content.parts.filter(({ metadata }) => !metadata.deletionTimestamp);
  const writes = parts.map(({ apiVersion, kind, metadata: { namespace, name, uid } }): ObjectWrite => {
    const object = { apiVersion, kind, metadata: { namespace, name, uid } };
    return { id: identityOf(object), sequence: name, purpose: 'delete part', verb: 'delete', object };
  });
  return writes.length > 0 ? [writes] : [];
}
