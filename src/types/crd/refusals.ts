import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';

const transforms =
  'the server stores a value as it is written, and a reconciler gets it so. Declare that type, and convert it in your code.';
const notJson = (type: string, advice = ''): string => `JSON has no ${type}. ${advice}`.trim();

const refusals: Partial<Record<z.core.$ZodTypeDef['type'], string>> = {
  ...Object.fromEntries(['symbol', 'function', 'nan', 'file', 'promise', 'never'].map((type) => [type, notJson(type)])),
  date: notJson('date', 'For a time, use z.iso.datetime().'),
  bigint: notJson('bigint', 'Use z.int().'),
  map: notJson('map', 'Use z.record().'),
  set: notJson('set', 'Use z.array().'),
  undefined: notJson('undefined', 'Use .optional().'),
  void: notJson('void', 'Use .optional().'),
  custom: 'the server cannot run a custom check. For an object of any type, use embedded<T>().',
  transform: transforms,
  success: transforms,
};

/** Why the server cannot hold a value to a Zod type, if it cannot. `printed` is the type as JSON Schema. */
export function refusalOf(
  def: z.core.$ZodTypes['_zod']['def'],
  printed: Readonly<Record<string, unknown>>,
): string | undefined {
  switch (def.type) {
    case 'default':
    case 'prefault':
      // Each read calls the function, if the default is one.
      return varies(def.defaultValue, def.defaultValue)
        ? "a CRD's default is a constant. Compute one in the kind's `default` hook."
        : defaultFault(def.innerType, def.defaultValue);
    case 'catch':
      return defaultFault(def.innerType, printed.default);
    case 'literal':
      return def.values.some((value) => value === undefined || typeof value === 'bigint')
        ? notJson('undefined and no bigint')
        : undefined;
    case 'number':
      return Number.isInteger(printed.multipleOf ?? 1)
        ? undefined
        : 'the server gets multiples of a fraction wrong. Count in whole units.';
    case 'record':
      return def.keyType._zod.values && z.safeParse(def.valueType, undefined).data !== undefined
        ? 'the server adds no key to a map, so its defaults would not arrive. Use z.object().'
        : undefined;
    case 'pipe':
      // A second check on text changes no value, and so is like a refinement.
      return !def.transform && [def.in, def.out].every((side) => side._zod.def.type === 'string')
        ? undefined
        : transforms;
    default:
      return refusals[def.type];
  }
}

/** Two reads of the clock are often the same, so a time that is now counts too. */
function varies(value: unknown, again: unknown): boolean {
  const time = typeof value === 'string' ? Date.parse(value) : value;
  return !isDeepStrictEqual(value, again) || (typeof time === 'number' && Math.abs(time - Date.now()) < 2000);
}

function defaultFault(type: z.core.$ZodType, value: unknown): string | undefined {
  if (value === undefined) return undefined;
  if (value === null) return 'the server takes a default of null for none. Use .optional().';
  const { data, error } = z.safeParse(type, value);
  const fault = error?.issues[0]?.message ?? (typeof data !== typeof value && `it is not a ${typeof data}`);
  return fault ? `its default does not fit its own schema (${fault}).` : undefined;
}
