import { Service } from '../../../index.js';
import { identityOf } from '../../../slices/identity.js';
import { markFields, withMark, type Mark } from '../../../slices/mark.js';
import type { KubeObject, Unstructured } from '../../../types/object.js';
import type { EntryState, ObjectWrite } from './entry-state.js';
import { leavesReplicas, managersFor } from './field-ownership.js';
import { condense, valueAt, type Applied } from './managed-fields.js';
import { merge, type Extra } from './merge.js';
import { droppedInNextTry } from './refusals.js';

/** No object has this version. An apply that names it creates an absent object, and is refused by a present one. */
export const neverAVersion = '1';

/** The next write that takes an object towards its manifest. Each names the version that was compared. */
export function writeFor(state: EntryState, live: Applied | undefined, isRepair: boolean): ObjectWrite {
  const { id, manifest, mark, rules } = state.entry;
  const { next } = state;
  const object = withMark(manifest, mark);
  const to = { id, sequence: id };
  if (live && next?.step === 'validate')
    return { ...to, purpose: next.step, verb: 'create', object: withoutHeldPorts(object, live), dryRun: true };
  if (live && next?.step === 'recreate') return { ...to, purpose: next.step, verb: 'delete', object: live };
  if (live && next?.step === 'update in place') {
    const merged = mergeEntry(state, live, droppedInNextTry(next.search));
    return { ...to, purpose: next.step, verb: 'update', object: merged.object };
  }

  if (rules.replace && !live) return { ...to, purpose: 'apply', verb: 'create', object };
  const guarded = atVersion(object, live?.metadata.resourceVersion ?? neverAVersion);
  if (rules.replace) return { ...to, purpose: 'apply', verb: 'update', object: keepingReplicas(guarded, live!) };
  const managedFields = live && !isRepair && !next ? managersFor(live, object, rules.force) : undefined;
  return managedFields
    ? { ...to, purpose: 'claim fields', verb: 'patch', object: live!, patch: { metadata: { managedFields } } }
    : { ...to, purpose: 'apply', verb: 'apply', object: guarded, force: rules.force };
}

/** The mark has no hash, so an apply follows the update and makes Weir the owner of the manifest's fields. */
export function mergeEntry(
  { entry }: EntryState,
  live: Applied,
  dropped: readonly string[],
): { object: Unstructured; extras: Extra[] } {
  const manifest = withMark(entry.manifest, { ...entry.mark, hash: undefined });
  const managedFields = managersFor(live, withMark(entry.manifest, entry.mark), true);
  const claimed = managedFields ? condense({ ...live, metadata: { ...live.metadata, managedFields } }) : live;
  const { object, extras } = merge(manifest, claimed, dropped);
  return { object: { ...object, metadata: { ...object.metadata, managedFields } }, extras };
}

/** The server allocates a Service's node ports before it validates anything, and the live Service holds these. */
function withoutHeldPorts(object: Unstructured, live: Applied): Unstructured {
  if (!Service.matches(object) || !Service.matches(live) || !object.spec) return object;
  const held = [live.spec?.healthCheckNodePort, ...(live.spec?.ports ?? []).map(({ nodePort }) => nodePort)];
  const unlessHeld = (port: number | undefined): number | undefined => (held.includes(port) ? undefined : port);
  const ports = object.spec.ports?.map((port) => ({ ...port, nodePort: unlessHeld(port.nodePort) }));
  return {
    ...object,
    spec: { ...object.spec, ports, healthCheckNodePort: unlessHeld(object.spec.healthCheckNodePort) },
  };
}

/** Sets the object's marks and nothing else, or without `mark` takes them off. */
export function markWrite(object: KubeObject, mark: Mark | undefined, purpose: ObjectWrite['purpose']): ObjectWrite {
  const id = identityOf(object);
  return { id, sequence: id, purpose, verb: 'patch', object, patch: { metadata: markFields(mark) } };
}

/** Deletes an object, or if it is `kept` takes its marks off. A set that lists it may yet get it instead. */
export function removalWrite(object: KubeObject, kept: boolean): ObjectWrite {
  const id = identityOf(object);
  return kept
    ? markWrite(object, undefined, 'remove')
    : { id, sequence: id, purpose: 'remove', verb: 'delete', object };
}

function atVersion(object: Unstructured, resourceVersion: string): Unstructured {
  return { ...object, metadata: { ...object.metadata, resourceVersion } };
}

function keepingReplicas(object: Unstructured, live: Applied): Unstructured {
  if (!leavesReplicas(object)) return object;
  return { ...object, spec: { ...(object.spec as object), replicas: valueAt(live.spec, 'f:replicas') } };
}
