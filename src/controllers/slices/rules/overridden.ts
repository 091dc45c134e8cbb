import { canonicalJson, digest } from '../../../formats/digest.js';
import { CostMeter, type CelBudget } from '../../../slices/cel.js';
import { isSecret, readEntry } from '../../../slices/entry.js';
import { valuesAt, type FieldPath } from '../../../slices/field-path.js';
import { assertManifest, identityOf, kindIdOf } from '../../../slices/identity.js';
import { deletionRules } from '../../../slices/mark.js';
import { applyOverrides, overridesAnnotation } from '../../../slices/overrides.js';
import { targetOf } from '../../../slices/patch.js';
import { type Entry } from '../../../slices/plan.js';
import { overridable } from '../../../slices/rules.js';
import type { Applied } from './managed-fields.js';
import { managedByWeir } from './owned-paths.js';

/** Objects are never changed in place, so a later run spends its budget on those that have not had their turn. */
const results = new WeakMap<object, { planned: Entry; result: Entry | Error }>();

/** A planned entry as its overrides make it for this object. Undefined if the budget is spent: ask again later. */
export function overridden(planned: Entry, live: Applied | undefined, budget: CelBudget): Entry | Error | undefined {
  if (!planned.overrides) return planned;
  const known = results.get(live ?? planned);
  if (known?.planned === planned) return known.result;
  if (budget.spent) return undefined;
  let result: Entry | Error;
  try {
    result = evaluate(planned, live, new CostMeter(budget));
  } catch (cause) {
    const withheld =
      'it costs too much or makes no valid manifest (the rest is withheld, since it may quote the Secret)';
    const why = isSecret(targetOf(planned.manifest)) ? withheld : (cause as Error).message;
    result = new Error(`annotation ${overridesAnnotation}: ${why}`);
  }
  results.set(live ?? planned, { planned, result });
  return result;
}

function evaluate(planned: Entry, live: Applied | undefined, meter: CostMeter): Entry {
  const { listed, head, programs } = planned.overrides!;
  const isManaged = managedByWeir(live);
  const inputs = { live, head, isManaged: (path: FieldPath) => isManaged(asStored(planned, path)) };
  const object = applyOverrides(listed, programs, inputs, meter);
  assertManifest(object);
  if (identityOf(object) !== planned.id || kindIdOf(targetOf(object)) !== planned.kindId)
    throw new Error('it may not change the type, the name or the namespace');
  const { manifest, patch, ...read } = readEntry(object, head);
  const rules = { ...planned.rules, ...overridable(read.rules) };
  const mark = { ...planned.mark, ...deletionRules(rules), overridden: digest(canonicalJson(manifest)) };
  return { ...planned, planned, manifest, patch, rules, mark };
}

/**
 * Whether the object has to be written for its overrides, which ask for something else than at its last write. It does
 * not if they only follow it, by copying a value or by leaving out a field that another manager has taken.
 */
export function differsWhereOverridden(entry: Entry, live: Applied): boolean {
  const isManaged = managedByWeir(live);
  return entry.rules.overrides.some((override) => {
    const path = asStored(entry, override.path);
    const wanted = valuesAt(entry.manifest, path);
    return wanted.length === 0 ? isManaged(path) : canonicalJson(wanted) !== canonicalJson(valuesAt(live, path));
  });
}

/** A Secret's `stringData` is applied as `data`. */
function asStored({ manifest }: Entry, path: FieldPath): FieldPath {
  return isSecret(manifest) && path[0] === 'stringData' ? ['data', ...path.slice(1)] : path;
}
