import { isDeepStrictEqual } from 'node:util';
import { filter, map, mergeMap, type MonoTypeOperatorFunction, type OperatorFunction } from 'rxjs';
import type { Kind } from '../types/kind.js';
import { groupOf, keyOf, type KubeObject } from '../types/object.js';
import { scopeOf } from './discovery.js';
import type { Change } from './mirror.js';
import { controllerOf } from './owners.js';

export type Predicate<T> = MonoTypeOperatorFunction<Change<T>>;

/** Drops an update that leaves this part of the object as it was. Additions, deletions and resyncs always pass. */
export function changed<T>(part: (object: T) => unknown): Predicate<T> {
  return filter(
    (change) =>
      change.type !== 'updated' ||
      change.old === change.object ||
      !isDeepStrictEqual(part(change.old), part(change.object)),
  );
}

/** Passes a change of spec, and the start of a deletion. For a kind with no generation, the spec is all but status and metadata. */
export function generationChanged<T extends KubeObject>(): Predicate<T> {
  return changed<T>(specOf);
}

/**
 * Passes what a user asks for: a change of spec, labels or annotations, or a deletion. The echo of a status or
 * finalizer write does not pass, and nor does that of the annotations in which the controller stores its own state.
 */
export function intentChanged<T extends KubeObject>(bookkeeping: readonly string[] = []): Predicate<T> {
  return changed((object) => {
    const { labels = {}, annotations = {} } = object.metadata;
    return [specOf(object), labels, Object.entries(annotations).filter(([name]) => !bookkeeping.includes(name))];
  });
}

function specOf(object: KubeObject): unknown {
  const { apiVersion, kind, metadata, status, ...spec } = object as KubeObject & { status?: unknown };
  // With metadata alone and no generation, any change may have been one of spec.
  const isMetadataOnly = Object.keys(spec).length === 0 && status === undefined;
  return [metadata.generation ?? (isMetadataOnly ? metadata.resourceVersion : spec), metadata.deletionTimestamp];
}

export function toKey<T extends KubeObject>(): OperatorFunction<Change<T>, string> {
  return map(({ object }) => keyOf(object.metadata));
}

/** The keys that an object concerns. An update concerns those of the old object too, such as an owner that it has left. */
export function toKeys<T>(
  keysOf: (object: T) => string | readonly string[] | undefined,
): OperatorFunction<Change<T>, string> {
  return mergeMap((change) => {
    const objects = change.type === 'updated' ? [change.old, change.object] : [change.object];
    return [...new Set(objects.flatMap((object) => keysOf(object) ?? []))];
  });
}

/** The key of the object's controller, if that is of this kind. */
export function toOwnerKey<T extends KubeObject>(owner: Kind): OperatorFunction<Change<T>, string> {
  return toKeys((object) => {
    const controller = controllerOf(object);
    if (controller?.kind !== owner.kind || groupOf(controller.apiVersion) !== owner.group) return undefined;
    const namespace = scopeOf(owner) === 'Cluster' ? undefined : object.metadata.namespace;
    return keyOf({ name: controller.name, namespace });
  });
}
