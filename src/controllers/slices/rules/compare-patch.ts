import { canonicalJson, digest } from '../../../formats/digest.js';
import type { CelBudget } from '../../../slices/cel.js';
import { valuesAt, type FieldPath } from '../../../slices/field-path.js';
import { assertManifest } from '../../../slices/identity.js';
import { mergePatch, patched } from '../../../slices/json-patch.js';
import { markOf } from '../../../slices/mark.js';
import type { Entry } from '../../../slices/plan.js';
import { isGone } from './deletion.js';
import { absent, applied, dueBy, ended, failed, needs, pacedRepair, retried, waiting } from './entry-state.js';
import type { EntryState, Instant, ObjectWrite } from './entry-state.js';
import type { Applied } from './managed-fields.js';
import type { Observation } from './observation.js';
import { managedByWeir } from './owned-paths.js';

/** Not Weir's own manager, so that no set takes a patched field for one of its manifest's. */
const fieldManager = 'weir-patch';
/** No watch tells when a target passes its checks. */
const readinessInterval = 5000;

/** The state of a Patch, given its target. */
export function comparePatch(state: EntryState, seen: Observation, clock: Instant, budget: CelBudget): EntryState {
  const { id, patch, rules, checks, mark } = state.entry;
  const { live } = seen;
  if (patch!.deletes) return compareDeletion(state, seen, clock);
  if (!live) {
    const missing = { reconciled: true, waiting: 'its target does not exist' };
    const next = checks.length > 0 ? ended(state, missing) : absent(state, clock);
    return retried({ ...next, applied: false }, clock);
  }

  let change: Change | undefined;
  try {
    change = rules.createOnly || live.metadata.deletionTimestamp ? undefined : changeFor(state.entry, live);
  } catch (error) {
    return failed(state, (error as Error).message, clock);
  }
  if (!change || state.respelled?.has(change.digest)) return inEffect(state, live, clock, budget);
  const owner = ownerOf(seen, mark.set);
  if (owner && change.touchesManifest)
    return failed(state, `it would change a field that the set ${owner} applies to its target`, clock);

  const paced = state.applied ? pacedRepair(state, live, undefined, clock) : { state };
  if (paced.postponed) return paced.state;
  const write: ObjectWrite = { id, sequence: id, purpose: 'patch', verb: 'patch', object: live, patch: change.patch };
  return needs(paced.state, { ...write, fieldManager }, live, clock);
}

/** What the server's reply still lacks is what it has respelled, filled in or dropped, and is no drift. */
export function afterPatch(state: EntryState, live: Applied, clock: Instant, budget: CelBudget): EntryState {
  try {
    const left = changeFor(state.entry, live);
    return inEffect({ ...state, respelled: left && new Set([left.digest]) }, live, clock, budget);
  } catch (error) {
    return failed(state, (error as Error).message, clock);
  }
}

/** Only the Patch's own checks count. How its target is doing is otherwise the business of whoever owns that. */
function inEffect(state: EntryState, live: Applied, clock: Instant, budget: CelBudget): EntryState {
  const { checks, manifest } = state.entry;
  const next = { ...applied(state, checks.length > 0 ? live : manifest, clock, budget), job: undefined };
  return next.status.ready ? next : dueBy(next, clock.now + readinessInterval);
}

function compareDeletion(state: EntryState, seen: Observation, clock: Instant): EntryState {
  const { id, mark } = state.entry;
  const { live, listings = [], isListed } = seen;
  if (!live || isGone(live, mark)) return absent(state, clock);
  if (live.metadata.deletionTimestamp) return retried(waiting(state, 'its target is being deleted'), clock);
  const owner = ownerOf(seen, mark.set) ?? listings[0]?.set;
  // The set has made its own object in the place of the one that had to go.
  if (owner === mark.set && isListed) return absent(state, clock);
  if (owner) return failed(state, `its target belongs to the set ${owner}, so this Patch does not delete it`, clock);
  return needs(state, { id, sequence: id, purpose: 'patch', verb: 'delete', object: live }, live, clock);
}

/** An object whose manifest has given way to a Patch is about to lose its marks, and so has no owner. */
function ownerOf({ live, ownerGone, isListed }: Observation, set: string): string | undefined {
  const owner = ownerGone ? undefined : markOf(live!)?.set;
  return owner === set && !isListed ? undefined : owner;
}

interface Change {
  readonly patch: Record<string, unknown>;
  /** Of the values before and after, so that a change can be remembered without them. */
  readonly digest: string;
  readonly touchesManifest: boolean;
}

const namingFields = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

function changeFor({ patch: asked }: Entry, live: Applied): Change | undefined {
  const { result, changed } = patched(live, asked!.operations);
  const patch = mergePatch(live, result) as Change['patch'] | undefined;
  if (!patch) return undefined;
  // The names come first, since `assertManifest` quotes a bad one, and it may have been copied from a Secret's data.
  const keeps = (path: FieldPath): boolean => valuesAt(result, path)[0] === valuesAt(live, path)[0];
  const refusal = "it may not change its target's type, name or marks";
  if (!namingFields.every(keeps)) throw new Error(refusal);
  assertManifest(result);
  if (canonicalJson([markOf(result)]) !== canonicalJson([markOf(live)])) throw new Error(refusal);
  const touchesManifest = changed.some(managedByWeir(live));
  return { patch, digest: digest(canonicalJson([patch, mergePatch(result, live)])), touchesManifest };
}
