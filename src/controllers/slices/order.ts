import { CustomResourceDefinition, KindNotServedError, step, type KubeObject, type Subject } from '../../index.js';
import { kindFromId } from '../../slices/identity.js';
import { isFoundation, mayBeOperator } from '../../slices/kind-order.js';
import { notEstablished } from '../../slices/kstatus.js';
import { type Plan } from '../../slices/plan.js';
import { timestamp } from '../../types/object.js';
import { mayStillFinalize, needsOperator } from './rules/deletion.js';
import { absent, failed, retried, isApplied, type EntryState, type ObjectWrite } from './rules/entry-state.js';
import type { SetRun } from './set-run.js';

/** Puts the pending writes that may go now into stages, and tells each of the other entries what it waits for. */
export function orderWrites(): Subject<SetRun> {
  return step('order', (run: SetRun): SetRun => {
    const entries = new Map(run.entries);
    const earlier = new EarlierStages(run);
    const [firstTries, retries]: [ObjectWrite[][], ObjectWrite[][]] = [[], []];
    let unfinished = run.comparedStages !== undefined;

    for (const { group, entries: listed } of run.plan.stages.slice(0, run.comparedStages)) {
      const due: EntryState[] = [];
      for (const state of listed.map(({ id }) => entries.get(id)!).filter(({ pending }) => pending)) {
        const waiting = earlier.whyWait(state, group);
        if (waiting) entries.set(state.entry.id, { ...state, status: { waiting }, error: undefined });
        else if (state.pending === 'not looked for') entries.set(state.entry.id, { ...state, hasTurn: true, dueAt: 0 });
        else if (state.pending !== 'kind not served') due.push(state);
        else entries.set(state.entry.id, withKindNotServed(state, run));
        const isServedSoon = state.pending === 'kind not served' && isAboutToBeServed(state, run.plan);
        unfinished ||= !waiting && (isServedSoon || state.pending === 'not looked for');
      }
      // Writes that hang must not use up every run, so one that has failed before goes last.
      const writesOf = (states: EntryState[]): ObjectWrite[] => states.map(({ pending }) => pending as ObjectWrite);
      firstTries.push(writesOf(due.filter(({ retry }) => !retry)));
      retries.push(writesOf(due.filter(({ retry }) => retry).sort((a, b) => a.retry!.failures - b.retry!.failures)));
      earlier.add(
        listed.map(({ id }) => entries.get(id)!),
        group,
      );
    }
    const stages = [...firstTries, ...retries].filter(({ length }) => length > 0);
    const wakeAt = earlier.finalizing ? run.now + 30_000 : undefined;
    return { ...run, entries, stages, wakeAt, unfinished: unfinished || earlier.establishing !== undefined };
  });
}

/** What the stages already visited make a later stage wait for. */
class EarlierStages {
  /** A CRD that is being written, or is not established yet. */
  establishing: string | undefined;
  /** A tombstone's object that one of the set's operators may have to finalize. */
  finalizing: string | undefined;
  #unapplied: string | undefined;
  /** The lowest group that has an entry that is not ready: among all entries, and among those that name their group. */
  readonly #unready: Plan['broken'];
  /** The operators that tombstones are about to delete. */
  readonly #operators: KubeObject[];

  constructor(private readonly run: SetRun) {
    this.#unready = { ...run.plan.broken };
    this.#operators = [...run.entries.values()].flatMap(({ entry, live }) =>
      entry.tombstone && live && mayBeOperator(live) ? live : [],
    );
  }

  whyWait({ entry, applied, pending }: EntryState, group: number): string | undefined {
    const { rules, patch } = entry;
    const deletes = entry.tombstone || patch?.deletes === true;
    if ((applied && !deletes && pending !== 'kind not served') || rules.disabled) return undefined;
    if (this.establishing) return `${this.establishing} is not established`;
    const lowest = rules.readinessGroup === undefined ? this.#unready.named : this.#unready.any;
    if (lowest < group) return `readiness group ${lowest} is not ready`;
    if (!deletes || pending === 'not looked for') return undefined;
    const [fault] = this.run.plan.broken.any <= group ? this.run.plan.faults.keys() : [];
    const unapplied = this.#unapplied ?? (this.run.plan.complete ? fault : 'an entry that cannot be read');
    if (unapplied) return `nothing is deleted until ${unapplied} is applied`;
    const object = patch?.target ?? entry.manifest;
    const supports = mayBeOperator(object) || isFoundation(object.kind);
    return supports && this.finalizing ? `${this.finalizing} may need it in order to be deleted` : undefined;
  }

  add(states: readonly EntryState[], group: number): void {
    const { date } = this.run;
    for (const state of states) {
      const { entry, status, live, pending, terminatingSince } = state;
      if (entry.tombstone ? pending === 'not looked for' : !isApplied(state)) this.#unapplied ??= entry.id;
      const since = terminatingSince ?? (entry.tombstone && pending && live && needsOperator(live) && timestamp(date));
      if (since && mayStillFinalize(this.#operators, since, date)) this.finalizing ??= entry.id;
      if (isEstablishing(state)) this.establishing ??= entry.id;
      if (status.ready) continue;
      this.#unready.any = Math.min(this.#unready.any, group);
      if (entry.rules.readinessGroup !== undefined) this.#unready.named = Math.min(this.#unready.named, group);
    }
  }
}

/** A CRD that fails, or that waits for its readiness group, holds up no other entry. */
function isEstablishing({ entry, status, pending, retry }: EntryState): boolean {
  if (!CustomResourceDefinition.matches(entry.manifest) || entry.tombstone || retry) return false;
  return pending ? !status.waiting : status.waiting === notEstablished;
}

/** Discovery follows a moment behind a CRD that has just been established. */
function isAboutToBeServed({ entry, error, retry }: EntryState, plan: Plan): boolean {
  return !error && (retry?.failures ?? 0) < 5 && plan.defined.has(kindFromId(entry.kindId).name);
}

function withKindNotServed(state: EntryState, run: SetRun): EntryState {
  if (isAboutToBeServed(state, run.plan)) return retried(state, run);
  if (state.entry.rules.optional) return retried(absent(state, run), run);
  return failed(state, new KindNotServedError(kindFromId(state.entry.kindId)).message, run);
}
