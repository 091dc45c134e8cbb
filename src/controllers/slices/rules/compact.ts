import { annotations as olmAnnotations } from '../../../olm/names.js';
import { recordAnnotations } from '../../../slices/names.js';
import type { ResourceSlice } from '../../../types/resource-slice.js';
import { fleetAnnotations } from '../../fleet/rules/records.js';

/** Emptied when it is full, so that values which never repeat cannot pile up. */
const recent = new Map<string, unknown>();
const capacity = 4096;

/** An equal value that other slices already hold, if there is one. Cached objects are never changed, so they can share. */
function intern<T>(value: T): T {
  if (value === undefined) return value;
  const text = JSON.stringify(value);
  if (recent.size >= capacity) recent.clear();
  if (!recent.has(text)) recent.set(text, value);
  return recent.get(text) as T;
}

/** These annotations differ on every slice, so they are not worth sharing. */
const unique = new Set<string>([fleetAnnotations.receipt, recordAnnotations.status]);

/**
 * What a cache keeps of a slice that is applied elsewhere: no manifests, no entry states, and no times on its conditions.
 * Without those, most of a fleet's slices say the same, and hold one copy of it between them. An operator's head keeps
 * the time of `Ready`, from which its soak and its deadlines run.
 */
export function compact({ apiVersion, kind, metadata: given, status }: ResourceSlice): ResourceSlice {
  // V8 stores an object that has had a field deleted as a hash table, several times the size. JSON.parse gives the
  // compact form back.
  const metadata = JSON.parse(JSON.stringify(given)) as ResourceSlice['metadata'];
  const { annotations = {} } = metadata;
  for (const [name, value] of Object.entries(annotations)) if (!unique.has(name)) annotations[name] = intern(value);
  for (const field of ['namespace', 'labels', 'finalizers'] as const) {
    if (metadata[field]) Object.assign(metadata, { [field]: intern(metadata[field]) });
  }
  const isOperator = olmAnnotations.operator in annotations;
  const conditions = status?.conditions?.map(({ lastTransitionTime, ...condition }) =>
    isOperator && condition.type === 'Ready' && lastTransitionTime ? { ...condition, lastTransitionTime } : condition,
  );
  const summary = status && { observedGeneration: status.observedGeneration, conditions };
  return { apiVersion: intern(apiVersion), kind: intern(kind), metadata, spec: undefined, status: intern(summary) };
}
