import { ApiError, Gather, KindNotServedError, kindOf, type Context, type KubeObject } from '../../index.js';
import { CelBudget } from '../../slices/cel.js';
import { identityOf } from '../../slices/identity.js';
import { markOf } from '../../slices/mark.js';
import type { Entry } from '../../slices/plan.js';
import type { ImpersonatingReader } from './reader.js';
import type { PrunableSet } from './find-leftovers.js';
import type { Leftover } from './rules/deletion.js';
import { condense } from './rules/managed-fields.js';
import { overridden } from './rules/overridden.js';

/**
 * Adds to the leftovers of a deleted head the targets that its Patches now ask to delete. That takes an override, as
 * on `composition.metadata.deletionTimestamp`: the deletion of the head alone leaves every target as it is.
 */
export class FindPatchDeletions extends Gather<PrunableSet> {
  constructor(private readonly client: ImpersonatingReader) {
    super('find Patch deletions');
  }

  protected async read(run: PrunableSet, { signal }: Context): Promise<PrunableSet> {
    const { key, head, plan, revision, user, orphaning, leftovers } = run;
    const deletedAt = head.metadata.deletionTimestamp;
    // A transform might have taken the Patch out.
    if (!deletedAt || !leftovers || orphaning || revision.untransformed || user instanceof Error) return run;

    const account = user ? this.client.as(user) : this.client;
    const targets: Leftover[] = [];
    for (const planned of plan.entries.values()) {
      const { patch, overrides } = planned;
      if (!patch || patch.deletes || !overrides) continue;
      const object = await account.get(kindOf(patch.target), patch.target.metadata, { signal }).catch(ignoreUnreadable);
      // An object that somebody keeps making again must not hold the head for ever.
      if (!object || markOf(object) || object.metadata.creationTimestamp! > deletedAt) continue;
      // Only a deletion that the head's own deletion has switched on counts. One that the Patch asked for before was
      // still waiting for its readiness group, and is dropped with the set.
      const headInUse = { ...head, metadata: { ...head.metadata, deletionTimestamp: undefined } };
      const before = { ...planned, overrides: { ...overrides, head: headInUse } };
      if (!deletes(planned, object) || deletes(before, object)) continue;
      targets.push({ object, mark: { set: key, id: identityOf(object) }, kept: false });
    }
    return { ...run, leftovers: [...leftovers, ...targets] };
  }
}

function deletes(planned: Entry, target: KubeObject): boolean {
  const entry = overridden(planned, condense(target), new CelBudget());
  if (entry instanceof Error || !entry?.patch?.deletes) return false;
  return !entry.rules.disabled && entry.rules.deletionStrategy !== 'orphan';
}

function ignoreUnreadable(error: unknown): undefined {
  if (error instanceof KindNotServedError || ApiError.is(error, 401, 403)) return undefined;
  throw error;
}
