import { step, type Subject, type Write } from '../../index.js';
import { headAnnotations } from '../../slices/names.js';
import { deletionStrategyAnnotation } from '../../slices/rules.js';
import { belongsToEno, hasOrphanAnnotation, isPart } from '../../slices/set.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { OrphanRequests } from '../orphan-requests.js';

/** Whether a head was deleted with `--cascade=orphan`, and only this process's memory says so. */
export function isOrphanUnrecorded(head: ResourceSlice, orphans: Pick<OrphanRequests, 'has'>): boolean {
  return orphans.has(head) && !hasOrphanAnnotation(head) && !isPart(head) && !belongsToEno(head);
}

/**
 * Records `--cascade=orphan` on the head, so that it outlasts a restart. Eno's annotation is the one that reaches an
 * agent.
 */
export function recordOrphaning(orphans: Pick<OrphanRequests, 'has'>): Subject<ResourceSlice, Write> {
  return step('record orphaning', (head: ResourceSlice): Write | undefined => {
    if (!isOrphanUnrecorded(head, orphans)) return undefined;
    const annotations = { [headAnnotations.orphan]: 'true', [deletionStrategyAnnotation]: 'orphan' };
    // The garbage collector is changing the head just now, so the precondition is its UID and not its version.
    const { resourceVersion, ...metadata } = head.metadata;
    return { verb: 'patch', object: { ...head, metadata }, patch: { metadata: { uid: metadata.uid, annotations } } };
  });
}
