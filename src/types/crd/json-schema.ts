import { z } from 'zod';
import { refusalOf } from './refusals.js';

/** JSON Schema as Zod prints it, with notes on what that leaves out. */
export interface JsonSchema {
  type?: string;
  properties?: Record<string, JsonSchema>;
  additionalProperties?: JsonSchema | boolean;
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  allOf?: JsonSchema[];
  enum?: unknown[];
  pattern?: string;
  $ref?: string;
  definitions?: Record<string, JsonSchema>;
  /** Why the type cannot be a field of a CRD. */
  refusal?: string;
  /** The flags of each pattern that has some. */
  flagsOf?: Record<string, string>;
  isTuple?: boolean;
  [keyword: string]: unknown;
}

/** The server knows these, and takes all that Zod does. Its `duration`, for one, is Go's and not ISO's. */
const sharedFormats = new Set(['date', 'date-time', 'email', 'ipv4', 'ipv6', 'mac', 'uri', 'uuid']);

const isoTime = String.raw`T(?:\d+H(?:\d+M)?|\d+M|(?:\d+H)?(?:\d+M)?\d+(?:[.,]\d+)?S)`;
const isoDays = String.raw`(?:\d+Y(?:\d+M)?(?:\d+D)?|\d+M(?:\d+D)?|\d+D)`;
const hostLabel = '[a-zA-Z0-9](?:[a-zA-Z0-9-]{0,61}[a-zA-Z0-9])?';

/** For the formats that Zod checks in code, or with a lookahead, which Go's patterns lack. */
const portableFormats: Record<string, JsonSchema> = {
  duration: { pattern: String.raw`^P(?:\d+W|${isoDays}(?:${isoTime})?|${isoTime})$` },
  hostname: { pattern: String.raw`^${hostLabel}(?:\.${hostLabel})*\.?$`, maxLength: 254 },
  iban: { pattern: String.raw`^[A-Z]{2}(?:0[2-9]|[1-8]\d|9[0-8])[A-Z0-9]{11,30}$` },
  jwt: { pattern: String.raw`^[\w-]+\.[\w-]+\.[\w-]*$` },
};

export function jsonSchemaOf(type: z.ZodType): JsonSchema {
  return z.toJSONSchema(type, {
    target: 'openapi-3.0',
    io: 'input',
    unrepresentable: 'any',
    override: ({ zodSchema, jsonSchema }) => annotate(zodSchema, jsonSchema as JsonSchema),
  }) as JsonSchema;
}

function annotate(type: z.core.$ZodTypes, schema: JsonSchema): void {
  const { def } = type._zod;
  const refusal = refusalOf(def, schema);
  if (refusal) schema.refusal ??= refusal;
  if (def.type === 'tuple') schema.isTuple = true;
  if (def.type === 'string') annotateString([def, ...(def.checks ?? []).map((check) => check._zod.def)], schema);
}

interface StringCheck {
  format?: string;
  pattern?: RegExp;
  protocol?: RegExp;
  offset?: boolean;
  precision?: number | null;
}

function annotateString(checks: readonly object[], schema: JsonSchema): void {
  for (const check of checks as StringCheck[]) {
    const { format = '', pattern } = check;
    if (pattern?.flags) schema.flagsOf = { ...schema.flagsOf, [pattern.source]: pattern.flags };
    if (schema.format === format && !sharedFormats.has(format)) delete schema.format;
    const replacement = replacementFor(check, schema.format);
    if (!replacement) continue;
    const { pattern: portable, ...limits } = replacement;
    const kept = [schema, ...(schema.allOf ?? [])].flatMap((each) => each.pattern ?? []);
    const patterns = new Set([...kept.filter((each) => each !== pattern?.source), ...(portable ? [portable] : [])]);
    delete schema.pattern;
    Object.assign(schema, { ...limits, ...schema, allOf: [...patterns].map((each) => ({ pattern: each })) });
  }
}

/** What stands in for a check's own pattern, if anything has to. */
function replacementFor(
  { format = '', protocol, offset, precision }: StringCheck,
  printed: unknown,
): JsonSchema | undefined {
  // The server's `uri` takes a bare path too.
  if (format === 'url')
    return { pattern: `^(?:${/^\^(.*)\$$/.exec(protocol?.source ?? '')?.[1] ?? '[a-zA-Z][a-zA-Z0-9+.-]*'}):` };
  const isAnyTime = format === 'datetime' && printed === 'date-time' && offset && typeof precision !== 'number';
  // The server's own format says all that Zod checks.
  if (isAnyTime || (format === 'ipv6' && printed === format)) return {};
  return Object.hasOwn(portableFormats, format) ? portableFormats[format] : undefined;
}
