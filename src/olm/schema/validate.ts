import { Ajv, type ErrorObject } from 'ajv';
import { canonicalJson } from '../../formats/digest.js';
import { isMap } from '../../types/json.js';
import type { Path } from './coerce.js';
import { patternCompiler } from './patterns.js';
import { mapSubschemas, type Schema } from './schema.js';

export interface Violation {
  readonly path: Path;
  readonly keyword: string;
}

/** Validates coerced resources against a `checkable` schema, as the API server would. */
export function validatorFor(schema: Schema): (resource: unknown) => Violation[] {
  const ajv = new Ajv({
    allErrors: true,
    verbose: true,
    strict: false,
    meta: false,
    validateSchema: false,
    ownProperties: true,
    multipleOfPrecision: 9,
    code: { regExp: Object.assign(patternCompiler(), { code: 'RE2' }), optimize: false },
  });
  ajv.addKeyword({ keyword: 'unique', type: 'array', errors: false, validate: hasUniqueItems });
  const validate = ajv.compile(asJsonSchema(schema));
  return (resource) =>
    validate(resource) ? [] : validate.errors!.filter(counts).map((error) => violation(error, resource));
}

/** A CRD's schema is OpenAPI 3.0 with Kubernetes' extensions. */
function asJsonSchema(schema: Schema): Schema {
  const { type, nullable, minimum, maximum, exclusiveMinimum, exclusiveMaximum, ...rest } = schema;
  const types = schema['x-kubernetes-int-or-string'] ? ['integer', 'string'] : type && [type];
  const listType = schema['x-kubernetes-list-type'];
  const required = (schema.required ?? []) as string[];
  return {
    ...rest,
    ...mapSubschemas(schema, asJsonSchema),
    ...(types && ({ type: nullable ? [...types, 'null'] : types } as object)),
    [exclusiveMinimum ? 'exclusiveMinimum' : 'minimum']: minimum,
    [exclusiveMaximum ? 'exclusiveMaximum' : 'maximum']: maximum,
    ...(listType === 'set' && { unique: [] }),
    ...(listType === 'map' && { unique: schema['x-kubernetes-list-map-keys'] }),
    required: schema['x-kubernetes-embedded-resource'] ? [...new Set([...required, 'apiVersion', 'kind'])] : required,
  };
}

/** With no keys, whole items are compared. */
function hasUniqueItems(keys: string[], items: unknown[]): boolean {
  const identity = (item: unknown): unknown => (keys.length > 0 && isMap(item) ? keys.map((key) => item[key]) : item);
  return new Set(items.map((item) => canonicalJson(identity(item)))).size === items.length;
}

/** An alternative that fails is no fault by itself, and the server holds a null only to its `type` and `enum`. */
function counts({ schemaPath, keyword, data }: ErrorObject): boolean {
  const keywords = schemaPath.replace(/\/properties\/[^/]*/g, '');
  if (/\/(anyOf|oneOf)\/\d/.test(keywords)) return false;
  return data !== null || keyword === 'type' || keyword === 'enum';
}

function violation({ instancePath, keyword, params }: ErrorObject, resource: unknown): Violation {
  const path: (string | number)[] = [];
  let parent = resource;
  for (const escaped of instancePath.split('/').slice(1)) {
    const name = escaped.replaceAll('~1', '/').replaceAll('~0', '~');
    path.push(Array.isArray(parent) ? Number(name) : name);
    parent = (parent as Record<string, unknown>)[name];
  }
  return { path: keyword === 'required' ? [...path, params.missingProperty as string] : path, keyword };
}
