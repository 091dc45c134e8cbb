import { isDeepStrictEqual } from 'node:util';
import { filter } from 'rxjs';
import type { Change, KubeObject, Predicate } from '../index.js';

/** Changes with every write except one to the status. */
export const allButStatus = ({ metadata: { resourceVersion, ...metadata } }: KubeObject): unknown => metadata;

/** Passes all but the echo of a status write. A status that somebody wipes passes, so that it is written again. */
export function editedOrWiped<T extends KubeObject & { status?: object }>(): Predicate<T> {
  const isEmpty = ({ status = {} }: T): boolean => Object.keys(status).every((field) => field === 'lastUpdated');
  return filter(
    (change: Change<T>) =>
      change.type !== 'updated' ||
      isEmpty(change.object) ||
      !isDeepStrictEqual(allButStatus(change.old), allButStatus(change.object)),
  );
}
