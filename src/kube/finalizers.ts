import { kindOf } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';
import type { CallOptions, Client } from './client.js';
import { ApiError } from './errors.js';

export function hasFinalizer({ metadata }: KubeObject, finalizer: string): boolean {
  return metadata.finalizers?.includes(finalizer) ?? false;
}

/**
 * The object's finalizers with this one added or taken out, for a merge patch. Undefined if they are right already.
 * The patch replaces the whole list, so it has to name the object's version, which guards other controllers' finalizers.
 */
export function finalizersWith(object: KubeObject, finalizer: string, wanted: boolean): string[] | undefined {
  const { finalizers = [], deletionTimestamp } = object.metadata;
  // The server refuses a new finalizer on an object that is being deleted.
  if (hasFinalizer(object, finalizer) === wanted || (wanted && deletionTimestamp)) return undefined;
  return wanted ? [...finalizers, finalizer] : finalizers.filter((other) => other !== finalizer);
}

/** Returns the object as it now is. It throws a conflict if the object has changed since it was read. */
export async function addFinalizer<T extends KubeObject>(
  client: Client,
  object: T,
  finalizer: string,
  options?: CallOptions,
): Promise<T> {
  if (hasFinalizer(object, finalizer)) return object;
  return setFinalizers(client, object, [...(object.metadata.finalizers ?? []), finalizer], options);
}

/** An object that is gone already is no error. One that has changed since it was read is a conflict. */
export async function removeFinalizer(
  client: Client,
  object: KubeObject,
  finalizer: string,
  options?: CallOptions,
): Promise<void> {
  const others = finalizersWith(object, finalizer, false);
  if (!others) return;
  await setFinalizers(client, object, others, options).catch((error: unknown) => {
    if (!ApiError.is(error, 404)) throw error;
  });
}

function setFinalizers<T extends KubeObject>(
  client: Client,
  object: T,
  finalizers: string[],
  options?: CallOptions,
): Promise<T> {
  const { resourceVersion } = object.metadata;
  return client.patch(kindOf<T>(object), object.metadata, { metadata: { resourceVersion, finalizers } }, options);
}
