import { z } from 'zod';

interface Schema {
  type?: string;
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  anyOf?: Schema[];
  [keyword: string]: unknown;
}

const notJson = new Set(['date', 'bigint', 'map', 'set', 'symbol', 'function', 'nan', 'custom']);
const keepsUnknown = { 'x-kubernetes-preserve-unknown-fields': true };

/** The subset of OpenAPI that a CRD accepts. A type that it cannot express is refused by its path. */
export function structuralSchema(type: z.ZodType, name: string): Schema {
  const override: z.core.ToJSONSchemaParams['override'] = ({ zodSchema, jsonSchema }) => {
    if (notJson.has(zodSchema._zod.def.type)) jsonSchema.notJson = zodSchema._zod.def.type;
  };
  const schema = z.toJSONSchema(type, { target: 'openapi-3.0', io: 'input', unrepresentable: 'any', override });
  return convert(schema as Schema, name);
}

function convert(schema: Schema, path: string): Schema {
  const { properties, additionalProperties, items, anyOf, propertyNames, readOnly, ...plain } = schema;
  if (typeof plain.notJson === 'string')
    throw new Error(`${path}: JSON has no ${plain.notJson}. For a time, use z.iso.datetime().`);
  if (plain.minimum === Number.MIN_SAFE_INTEGER) delete plain.minimum;
  if (plain.maximum === Number.MAX_SAFE_INTEGER) delete plain.maximum;
  if (plain.format === 'date-time') delete plain.pattern;

  if (anyOf && isIntOrString(anyOf)) return { ...plain, 'x-kubernetes-int-or-string': true };
  if (anyOf ?? plain.oneOf ?? plain.allOf ?? plain.$ref) {
    throw new Error(`${path}: a CRD cannot express a union, an intersection or a recursive type.`);
  }
  if (plain.type === undefined) return { ...plain, ...keepsUnknown };
  if (items) return { ...plain, items: convert(items, `${path}[]`) };

  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, convert(field, `${path}.${name}`)]);
  if (fields.length > 0) plain.properties = Object.fromEntries(fields);
  if (!additionalProperties) return plain;
  // A CRD allows named fields or a typed map, never both.
  return additionalProperties === true || fields.length > 0 || Object.keys(additionalProperties).length === 0
    ? { ...plain, ...keepsUnknown }
    : { ...plain, additionalProperties: convert(additionalProperties, `${path}.*`) };
}

function isIntOrString(options: Schema[]): boolean {
  const types = options.map(({ type }) => type).sort();
  return types.join() === 'integer,string';
}
