import { faultsOf, withDefaults } from '../runtime/webhooks/admit.js';
import type { Admission, AdmissionHooks } from '../types/admission.js';
import type { DefinedKind } from '../types/custom-kind.js';
import type { Kind } from '../types/kind.js';
import type { KubeObject } from '../types/object.js';

/**
 * Takes an object through a kind's own hooks, and any that are given, with no cluster. It resolves with the defaulted
 * object, or rejects with the faults. The operation is an update if there is an `old`, and otherwise a creation.
 */
export async function admit<T extends KubeObject>(
  kind: Kind<T> | DefinedKind<T>,
  object: NoInfer<T>,
  request: Partial<Admission<NoInfer<T>>> & { hooks?: AdmissionHooks<NoInfer<T>> } = {},
): Promise<T> {
  const { hooks = {}, old, operation = old ? 'UPDATE' : 'CREATE', ...given } = request;
  const signal = new AbortController().signal;
  const admission = { operation, old, user: { username: 'test' }, dryRun: false, signal, warn() {}, ...given };
  const hooked = { kind, hooks: ['hooks' in kind ? kind.hooks : {}, hooks] };
  const defaulted =
    operation === 'DELETE' ? object : await withDefaults(hooked, withSchemaDefaults(kind, object), admission);
  const faults = await faultsOf(hooked, defaulted, admission);
  if (faults.length > 0) throw new Error(faults.join('; '));
  return defaulted as T;
}

/** The server fills these in first. An object that does not fit its schema yet goes on as it is. */
function withSchemaDefaults<T extends KubeObject>(kind: Kind<T> | DefinedKind<T>, object: T): T {
  try {
    return 'parse' in kind ? kind.parse(object) : object;
  } catch {
    return object;
  }
}
