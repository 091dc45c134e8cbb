import { z } from 'zod';
import { isMap } from '../types/json.js';
import type { KubeObject } from '../types/object.js';
import type { Compiler, CostMeter, Program } from './cel.js';
import { parsePath, valuesAt, withValueAt, type FieldPath } from './field-path.js';

export const overridesAnnotation = 'eno.azure.io/overrides';

/** Changes a manifest by what its live object is like. `Code` is CEL, as text or compiled. */
export interface Override<Code = string> {
  path: FieldPath;
  condition: Code | undefined;
  /** Undefined leaves the field out, unless there is a `valueExpression`. */
  value: unknown;
  valueExpression: Code | undefined;
}

const mostOverrides = 100;
const Code = z.string().nullish();
// Strict, since a misspelt `condition` would make an override that always holds.
const Listed = z
  .array(z.strictObject({ path: z.string(), condition: Code, value: z.unknown().optional(), valueExpression: Code }))
  .max(mostOverrides)
  .nullable();

const invalid = (why: string, position?: PropertyKey): Error =>
  new Error(
    `annotation ${overridesAnnotation}${position === undefined ? '' : `, item ${Number(position) + 1}`}: ${why}`,
  );

/** Throws for what is no list of overrides, and quotes no value, which may be a Secret's. */
export function parseOverrides(text: string): Override[] {
  const { data, error } = Listed.safeParse(parseJson(text));
  if (error) {
    const { path, message } = error.issues[0]!;
    throw invalid([...path.slice(1), message].join(': '), path[0]);
  }
  return (data ?? []).map(({ condition, value, valueExpression, ...item }, position) => {
    const path = parsePath(item.path.trim());
    if (!path) throw invalid(`${JSON.stringify(item.path.slice(0, 80))} is no path such as self.data["a"]`, position);
    if (valueExpression && (value ?? null) !== null) throw invalid('it has both value and valueExpression', position);
    return {
      path,
      condition: condition || undefined,
      value: value ?? undefined,
      valueExpression: valueExpression || undefined,
    };
  });
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw invalid('it is not JSON');
  }
}

export function compileOverrides(overrides: readonly Override[], compile: Compiler): Override<Program>[] {
  return overrides.map((override, position) => {
    const program = (field: 'condition' | 'valueExpression'): Program | undefined => {
      const expression = override[field];
      try {
        return expression === undefined ? undefined : compile(expression, ['composition', 'pathManagedByEno']);
      } catch (error) {
        throw invalid(`${field} is not valid CEL: ${(error as Error).message}`, position);
      }
    };
    return { ...override, condition: program('condition'), valueExpression: program('valueExpression') };
  });
}

/** A head, as overrides see Eno's Composition. Weir's own annotations change with each status, and are left out. */
export function compositionOf({ metadata }: KubeObject): object {
  const { name, namespace, labels = {}, annotations = {}, deletionTimestamp = null } = metadata;
  const given = Object.entries(annotations).filter(([key]) => !key.startsWith('weir.dev/'));
  return { metadata: { name, namespace, labels, annotations: Object.fromEntries(given), deletionTimestamp } };
}

/** What the expressions of overrides can see. */
export interface OverrideInputs {
  live: KubeObject | undefined;
  head: KubeObject;
  isManaged: (path: FieldPath) => boolean;
}

/** Applies them in order. As in Eno, one whose expression fails is skipped. Throws past the cost limit. */
export function applyOverrides(
  object: KubeObject,
  overrides: readonly Override<Program>[],
  { live, head, isManaged }: OverrideInputs,
  meter: CostMeter,
): unknown {
  const composition = compositionOf(head);
  return overrides.reduce((manifest: unknown, { path, condition, value: given, valueExpression }) => {
    const variables = { composition, pathManagedByEno: isManaged(path) };
    if (condition && condition(live ?? {}, meter, variables) !== true) return manifest;
    const value = valueExpression ? live && asJson(valueExpression(live, meter, variables)) : given;
    if (valueExpression && (value === undefined || value === null)) return manifest;
    const next = withValueAt(manifest, path, value);
    // A wildcard can put a large value in many places, each of which the next override may go through.
    meter.spend((valuesAt(next, path).length * (JSON.stringify(value)?.length ?? 0)) / 2);
    return next;
  }, object);
}

/** Undefined for a result that no manifest can hold, such as a type or a time. */
function asJson(result: unknown): unknown {
  if (typeof result === 'bigint') return Number(result);
  if (typeof result === 'number') return Number.isFinite(result) ? result : undefined;
  if (result instanceof Uint8Array) return Buffer.from(result).toString('base64');
  if (Array.isArray(result)) return result.map(asJson);
  if (!isMap(result)) return result;
  if (Object.getPrototypeOf(result) !== Object.prototype || Object.getOwnPropertySymbols(result).length > 0)
    return undefined;
  return Object.fromEntries(Object.entries(result).map(([key, item]) => [key, asJson(item)]));
}
