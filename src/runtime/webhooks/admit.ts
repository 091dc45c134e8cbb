import { isDeepStrictEqual } from 'node:util';
import type { Admission, AdmissionHooks, Faults } from '../../types/admission.js';
import type { CustomKind } from '../../types/custom-kind.js';
import { messageOf } from '../../types/errors.js';
import type { Kind } from '../../types/kind.js';
import type { KubeObject } from '../../types/object.js';

/** A kind with all the hooks that were given for it, in order. */
export interface Hooked {
  readonly kind: Kind;
  readonly hooks: readonly AdmissionHooks<KubeObject>[];
}

export async function withDefaults(
  { kind, hooks }: Hooked,
  given: KubeObject,
  admission: Admission<KubeObject>,
): Promise<KubeObject> {
  let object = structuredClone(given);
  try {
    for (const hook of hooks) object = (await hook.default?.(object, admission)) ?? object;
  } catch (error) {
    throw explainedBySchema(kind, given, error);
  }
  if (!kind.matches(object)) throw new Error(`A default hook has to return the whole ${kind.kind}, or nothing.`);
  return object;
}

export async function faultsOf(
  { kind, hooks }: Hooked,
  object: KubeObject,
  admission: Admission<KubeObject>,
): Promise<string[]> {
  const isDeletion = admission.operation === 'DELETE';
  // An object that was stored before a refinement was added can still be labelled, and lose its finalizers.
  const specFault =
    !isDeletion && !isDeepStrictEqual(specOf(object), specOf(admission.old)) && schemaFault(kind, object);
  if (specFault) return [specFault];
  const faults: Faults[] = [];
  for (const hook of hooks) faults.push(await (isDeletion ? hook.validateDelete : hook.validate)?.(object, admission));
  return faults.flatMap((each) => each || []);
}

const specOf = (object: KubeObject | undefined): unknown => (object as { spec?: unknown } | undefined)?.spec;

/**
 * The server defaults and converts an object before it validates it, so a hook may throw a TypeError on an invalid one.
 * The schema's complaint is then the better error.
 */
export function explainedBySchema(kind: Kind, object: KubeObject, error: unknown): unknown {
  const fault = error instanceof TypeError && schemaFault(kind, object);
  return fault ? new Error(fault, { cause: error }) : error;
}

function schemaFault(kind: Kind | CustomKind, object: KubeObject): string | undefined {
  try {
    // One with `generateName` has no name yet.
    if ('parse' in kind) kind.parse({ ...object, metadata: { ...object.metadata, name: object.metadata.name ?? '' } });
    return undefined;
  } catch (error) {
    return messageOf(error);
  }
}
