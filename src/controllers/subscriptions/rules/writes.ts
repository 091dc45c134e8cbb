import { finalizersWith, type KubeObject, type Write } from '../../../index.js';
import { annotations, finalizer } from '../../../olm/names.js';
import { headAnnotations } from '../../../slices/names.js';
import type { SliceSet } from '../../../slices/set.js';

export function patchMetadata(object: KubeObject, metadata: object): Write {
  return { verb: 'patch', object, patch: { metadata } };
}

/** The object without its `resourceVersion`, so that a write to it has only the UID as a precondition. */
export function anyVersion(object: KubeObject): KubeObject {
  const { resourceVersion, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** For a record that Weir alone writes, on an object whose status changes all the time. */
export function annotateAnyVersion(object: KubeObject, annotations: Record<string, string>): Write {
  return patchMetadata(anyVersion(object), { annotations });
}

export function setFinalizer(object: KubeObject, wanted: boolean): Write[] {
  const finalizers = finalizersWith(object, finalizer, wanted);
  return finalizers ? [patchMetadata(object, { finalizers })] : [];
}

export function deletions(objects: readonly KubeObject[]): Write[] {
  return objects
    .filter(({ metadata }) => !metadata.deletionTimestamp)
    .map((object) => ({ verb: 'delete', object, propagation: 'Background' }));
}

/**
 * The parts, and then the head, which commits them. The head is replaced only as the run saw it, so a stale cache can
 * never put an older version back.
 */
export function setWrites({ head, parts }: SliceSet, stored: KubeObject | undefined): Write[][] {
  const applies = parts.map((object): Write => ({ verb: 'apply', object }));
  if (!stored) return [applies, [{ verb: 'create', object: head }]];
  const notes = stored.metadata.annotations ?? {};
  const { [headAnnotations.serviceAccount]: account, [annotations.history]: history, ...kept } = notes;
  const metadata = {
    ...stored.metadata,
    labels: { ...stored.metadata.labels, ...head.metadata.labels },
    annotations: { ...kept, ...head.metadata.annotations },
  };
  return [applies, [{ verb: 'update', object: { ...head, metadata } }]];
}

/** Names a sequence for some stages, so that a failure among them holds up no other writes. */
export function inSequence(sequence: string, stages: readonly (readonly Write[])[]): Write[][] {
  return stages.map((stage) => stage.map((write) => ({ ...write, sequence })));
}

/** Runs several lists of stages side by side. */
export function sideBySide(lists: readonly (readonly (readonly Write[])[])[]): Write[][] {
  const length = lists.reduce((most, list) => Math.max(most, list.length), 0);
  return Array.from({ length }, (_, index) => lists.flatMap((list) => list[index] ?? []));
}
