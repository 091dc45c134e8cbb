import type { SchedulerLike } from 'rxjs';
import { ExtensionPoint, type Unstructured } from '../../index.js';
import { assertManifest, identityOf } from '../../slices/identity.js';
import type { ListedObject } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { AssembledSet } from './set-run.js';

/** What a transform of sets gets and emits. The objects are copies, with their annotations and without tombstones. */
export interface SetObjects {
  readonly head: ResourceSlice;
  readonly objects: Unstructured[];
}

/** Where the entries that a transform adds are said to be. No slice has this name. */
export const addedByTransforms = 'the transforms';

/**
 * Sends each revision of a set through the transforms, once. If one holds or fails, the run ends here. A set that is
 * ending skips them, so that none can keep it from being deleted.
 */
export function setTransforms(scheduler: SchedulerLike): ExtensionPoint<AssembledSet, SetObjects> {
  return new ExtensionPoint<AssembledSet, SetObjects>('set transforms', {
    scheduler,
    itemsOf: ({ head, revision, memory, ending }) => {
      if (ending || revision === memory?.revision) return [];
      const objects = revision.content.entries.filter(isWanted).map(({ object }) => object);
      return [structuredClone({ head, objects })];
    },
    check: ({ objects }) => {
      if (!Array.isArray(objects)) throw new Error('it emitted no list of objects');
      objects.forEach(assertManifest);
    },
    withVerdicts: (set, [verdict]) => {
      if (set.ending && !set.revision.untransformed)
        return { ...set, revision: { ...set.revision, untransformed: true } };
      if (verdict?.type !== 'passed') return verdict ? undefined : set;
      const { content } = set.revision;
      const entries = withObjects(content.entries, verdict.item.objects);
      return { ...set, revision: { ...set.revision, content: { ...content, entries } } };
    },
  });
}

function isWanted(listed: ListedObject): listed is ListedObject & { object: Unstructured } {
  return listed.object !== undefined && !listed.tombstone;
}

/** An object that keeps its identity keeps its place in the status. */
function withObjects(entries: readonly ListedObject[], objects: readonly Unstructured[]): ListedObject[] {
  const places = new Map(entries.filter(isWanted).map((listed) => [identityOf(listed.object), listed]));
  let added = 0;
  const transformed = objects.map((object): ListedObject => {
    const place = places.get(identityOf(object));
    places.delete(identityOf(object));
    return { ...(place ?? { slice: addedByTransforms, index: added++, tombstone: false, state: {} }), object };
  });
  return [...entries.filter((listed) => !isWanted(listed)), ...transformed];
}
