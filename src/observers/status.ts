import { canonicalJson } from '../formats/digest.js';
import { observer, type Observer } from '../graph/observer.js';
import { done, failed, isFailure, mergeOutcomes, type Outcome } from '../graph/outcome.js';
import type { Client } from '../kube/client.js';
import { ApiError, isGone } from '../kube/errors.js';
import { kindOf } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';

/** What one object's status should say. It is a function of what is stored, so that a condition can keep its time. */
export interface StatusUpdate<T extends KubeObject & { status?: unknown } = KubeObject & { status?: unknown }> {
  /** The object that the status describes. If its UID or generation has changed since, nothing is written. */
  readonly object: KubeObject;
  /** The object as a cache has it now. Without it, and after a conflict, it is read from the server. */
  readonly cached?: T | undefined;
  /** `refusals` counts the statuses that the server has just found too large. Return a shorter one each time. */
  status?(stored: T, refusals: number): T['status'];
  /** Written after the status, for what the CRD has no field for. Null removes an annotation. */
  annotations?(stored: T): Record<string, string | null>;
  /** Skips this update if an earlier one has failed. By default each is tried whatever became of the others. */
  readonly afterSuccess?: boolean | undefined;
}

const mostRefusals = 6;

/** The one writer of status. It takes updates in the order in which to write them, and writes only what differs. */
export function statusObserver(client: Client): Observer<readonly StatusUpdate[]> {
  return observer<readonly StatusUpdate[]>('write status', async (updates, { signal }) => {
    let outcome: Outcome = done;
    for (const update of updates) {
      if (update.afterSuccess && isFailure(outcome)) continue;
      outcome = mergeOutcomes([outcome, await write(client, update, signal).then(() => done, failed)]);
    }
    return outcome;
  });
}

async function write(client: Client, update: StatusUpdate, signal: AbortSignal): Promise<void> {
  const { object, cached } = update;
  const { uid, generation = 0 } = object.metadata;
  const isDescribed = (stored: KubeObject | undefined): stored is KubeObject =>
    stored !== undefined && stored.metadata.uid === uid && (stored.metadata.generation ?? 0) === generation;

  if (cached && cached.metadata.uid === uid && (cached.metadata.generation ?? 0) > generation) return;
  try {
    if (isDescribed(cached)) return await store(client, update, cached, signal);
  } catch (error) {
    if (!isGone(error) && !ApiError.is(error, 409)) throw error;
  }
  const live = await client.get(kindOf(object), object.metadata, { signal }).catch((error: unknown) => {
    if (!isGone(error)) throw error;
    return undefined;
  });
  if (isDescribed(live)) await store(client, update, live, signal);
}

async function store(client: Client, update: StatusUpdate, stored: KubeObject, signal: AbortSignal): Promise<void> {
  const written = await storeStatus(client, update, stored, signal);
  const { resourceVersion, annotations: present = {} } = written.metadata;
  const annotations = update.annotations?.(written) ?? {};
  if (Object.entries(annotations).every(([name, value]) => (present[name] ?? null) === value)) return;
  await client.patch(kindOf(written), written.metadata, { metadata: { resourceVersion, annotations } }, { signal });
}

async function storeStatus(
  client: Client,
  update: StatusUpdate,
  stored: KubeObject & { status?: unknown },
  signal: AbortSignal,
): Promise<KubeObject> {
  const { apiVersion, kind, metadata } = stored;
  for (let refusals = 0; ; refusals++) {
    const status = update.status ? update.status(stored, refusals) : stored.status;
    if (status === stored.status || canonicalJson(status) === canonicalJson(stored.status)) return stored;
    try {
      // With all of the metadata: the server takes a label or annotation that is left out away from its field manager.
      return await client.update({ apiVersion, kind, metadata, status }, { subresource: 'status', signal });
    } catch (error) {
      if (!isTooLarge(error) || refusals === mostRefusals) throw error;
    }
  }
}

function isTooLarge(error: unknown): boolean {
  return ApiError.is(error, 413) || (ApiError.is(error, 500) && /too large|ResourceExhausted/.test(error.message));
}
