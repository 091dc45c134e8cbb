import type { CustomResourceDefinition } from '../../types/builtin.js';
import { isMap } from '../../types/json.js';

export type CrdVersion = CustomResourceDefinition['spec']['versions'][number];

/** The keywords of a CRD's schema that decide what the API server keeps and accepts. */
export interface Schema {
  properties?: Record<string, Schema>;
  additionalProperties?: Schema | boolean;
  items?: Schema;
  allOf?: Schema[];
  anyOf?: Schema[];
  oneOf?: Schema[];
  not?: Schema;
  type?: string;
  nullable?: boolean;
  default?: unknown;
  [keyword: string]: unknown;
}

/** The server keeps these in a resource, or an embedded one, whatever its schema says. */
export const resourceFields: ReadonlySet<string> = new Set(['apiVersion', 'kind', 'metadata']);

/** The server leaves these out when they are false or empty. */
const omittedWhenEmpty = new Set([
  ...['type', 'nullable', 'required', 'enum', 'pattern', 'exclusiveMinimum', 'exclusiveMaximum'],
  ...['preserve-unknown-fields', 'embedded-resource', 'int-or-string', 'list-type', 'list-map-keys'].map(
    (name) => `x-kubernetes-${name}`,
  ),
]);
const bound = /^(multipleOf|(min|max)(imum|Length|Items|Properties))$/;

/** Only what can be checked, spelled one way, so that a manifest equals its live CRD, and a new description changes nothing. */
export function checkable(schema: Schema): Schema {
  const kept = Object.entries(schema).flatMap(([keyword, value]): [string, unknown][] => {
    const isEmpty = !value || (Array.isArray(value) && value.length === 0);
    if (value === null || value === undefined) return [];
    if (keyword === 'default' || bound.test(keyword)) return [[keyword, value]];
    if (omittedWhenEmpty.has(keyword)) return isEmpty ? [] : [[keyword, value]];
    return [];
  });
  return { ...Object.fromEntries(kept), ...mapSubschemas(schema, checkable) };
}

/** The keywords that hold other schemas, with each of those mapped. */
export function mapSubschemas(schema: Schema, map: (subschema: Schema) => Schema): Schema {
  const { properties, additionalProperties, items, not } = schema;
  const fields = Object.entries(properties ?? {}).map(([name, field]) => [name, map(field ?? {})] as const);
  const lists = (['allOf', 'anyOf', 'oneOf'] as const).filter((keyword) => schema[keyword]?.length);
  return {
    ...(fields.length > 0 && { properties: Object.fromEntries(fields) }),
    ...(typeof additionalProperties === 'boolean' && { additionalProperties }),
    ...(isMap(additionalProperties) && { additionalProperties: map(additionalProperties) }),
    ...(items && { items: map(items) }),
    ...(not && { not: map(not) }),
    ...Object.fromEntries(lists.map((keyword) => [keyword, schema[keyword]!.map(map)])),
  };
}

/** The schema of an object's field or of a list's item, if it has one. */
export function schemaAt(schema: Schema | undefined, step: string | number): Schema | undefined {
  if (typeof step === 'number') return schema?.items;
  const { properties = {}, additionalProperties } = schema ?? {};
  if (Object.hasOwn(properties, step)) return properties[step];
  return isMap(additionalProperties) ? additionalProperties : undefined;
}

/** One step of a path, as messages spell it: `.name`, `[0]` or `["a.b"]`. */
export function pathStep(step: string | number): string {
  return typeof step === 'string' && /^[\w-]+$/.test(step) ? `.${step}` : `[${JSON.stringify(step)}]`;
}
