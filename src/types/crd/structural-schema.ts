import { isDeepStrictEqual } from 'node:util';
import type { z } from 'zod';
import { messageOf } from '../errors.js';
import { goPattern, patternOfChoices } from './go-pattern.js';
import { jsonSchemaOf, type JsonSchema } from './json-schema.js';

const keepsUnknown = { 'x-kubernetes-preserve-unknown-fields': true };

/** What a CRD takes as it is. Other notes from `.meta()`, such as `examples`, are left out. */
const plainKeywords =
  /^(type|format|title|description|example|externalDocs|default|nullable|enum|required|multipleOf|(min|max)(imum|Length|Items|Properties)|exclusiveM(in|ax)imum|x-kubernetes-(validations|(list|map)-type|list-map-keys|int-or-string|embedded-resource|preserve-unknown-fields))$/;
const refusedKeywords = /^(x-kubernetes-.*|uniqueItems|patternProperties|not)$/;

interface Place {
  readonly path: string;
  /** The named schemas that a reference may lead to here. One that is being expanded is not among them. */
  readonly definitions: Readonly<Record<string, JsonSchema | undefined>>;
}

/** The subset of OpenAPI that a CRD accepts. A type that it cannot express is refused by its path. */
export function structuralSchema(type: z.ZodType, name: string): JsonSchema {
  const schema = jsonSchemaOf(type);
  return convert(schema, { path: name, definitions: schema.definitions ?? {} });
}

function convert(schema: JsonSchema, place: Place): JsonSchema {
  const refuse = (why: string): Error => new Error(`${place.path}: ${why}`);
  return takingNull(shapeOf(schema, place, refuse), refuse);
}

function shapeOf(schema: JsonSchema, place: Place, refuse: Refuse): JsonSchema {
  const { path, definitions } = place;
  const { $ref, anyOf = schema.oneOf, allOf = [], ...own } = schema;
  if (own.refusal) throw refuse(own.refusal);
  // A wrapper such as `.nullable()` holds a named schema in this way.
  if (allOf.length === 1 && allOf[0]!.$ref) return shapeOf({ ...own, ...allOf[0] }, place, refuse);
  if ($ref) {
    const name = $ref.replace('#/definitions/', '');
    if (!definitions[name]) throw refuse('a CRD cannot express a recursive type. For any JSON, use z.unknown().');
    return shapeOf(
      { ...definitions[name], ...own },
      { path, definitions: { ...definitions, [name]: undefined } },
      refuse,
    );
  }

  const plain = plainPartOf(own, refuse);
  if (anyOf)
    return {
      ...plain,
      ...unionOf(
        anyOf.map((option) => shapeOf(option, place, refuse)),
        refuse,
      ),
    };
  if (!allOf.every((each) => each.pattern ?? each.multipleOf))
    throw refuse('a CRD cannot express an intersection. Use .extend().');
  if (plain.type === undefined) return plain['x-kubernetes-int-or-string'] ? plain : { ...plain, ...keepsUnknown };
  if (plain.type === 'object') return { ...plain, ...fieldsOf(own, place, refuse) };
  if (own.items) return { ...plain, items: itemsOf(own, { path: `${path}[]`, definitions }, refuse) };

  const checks = [...(own.pattern ? [own] : []), ...allOf].map(({ pattern, multipleOf }): JsonSchema => {
    try {
      return pattern ? { pattern: goPattern(pattern, own.flagsOf?.[pattern]) } : { multipleOf };
    } catch (error) {
      throw refuse(messageOf(error));
    }
  });
  return checks.length > 1 || checks[0]?.multipleOf ? { ...plain, allOf: checks } : { ...plain, ...checks[0] };
}

type Refuse = (why: string) => Error;

function plainPartOf(schema: JsonSchema, refuse: Refuse): JsonSchema {
  const refused = Object.keys(schema).find((key) => !plainKeywords.test(key) && refusedKeywords.test(key));
  if (refused) throw refuse(`a CRD's schema cannot have ${refused}.`);
  const plain = Object.fromEntries(Object.entries(schema).filter(([key]) => plainKeywords.test(key)));
  // These only restate the type, and the server misreads a bound that is past 64 bits.
  for (const bound of ['minimum', 'maximum'])
    if (Math.abs(plain[bound] as number) >= Number.MAX_SAFE_INTEGER) delete plain[bound];
  return plain;
}

/** The server finds null in no enum, even in one that lists it. */
function takingNull(schema: JsonSchema, refuse: Refuse): JsonSchema {
  const { enum: listed, 'x-kubernetes-preserve-unknown-fields': untyped, ...rest } = schema;
  if (!listed || !(schema.nullable || listed.includes(null))) return schema;
  const choices = listed.filter((choice) => choice !== null);
  if (choices.length === 0 || !choices.every((choice) => typeof choice === 'string'))
    throw refuse('in a CRD, null can be a choice only beside strings. Use .optional().');
  return { ...rest, type: 'string', nullable: true, pattern: patternOfChoices(choices) };
}

function fieldsOf(
  { properties = {}, additionalProperties: others }: JsonSchema,
  place: Place,
  refuse: Refuse,
): JsonSchema {
  const at = (name: string): Place => ({ ...place, path: `${place.path}.${name}` });
  const fields = Object.entries(properties).map(([name, field]) => [name, convert(field, at(name))] as const);
  const named = fields.length > 0 && { properties: Object.fromEntries(fields) };
  if (!others) return { ...named };
  if (others === true || Object.keys(others).length === 0) return { ...named, ...keepsUnknown };
  if (named) throw refuse('a CRD has named fields or a typed map, never both. Move the map into a field of its own.');
  return { additionalProperties: convert(others, at('*')) };
}

function itemsOf({ items, isTuple }: JsonSchema, place: Place, refuse: Refuse): JsonSchema {
  if (isTuple && distinct(items!.anyOf ?? []).length > 1)
    throw refuse('the items of a list in a CRD all have one type. Use an object.');
  return convert(items!, place);
}

function distinct(schemas: readonly JsonSchema[]): JsonSchema[] {
  return schemas.filter((schema, index) => schemas.findIndex((other) => isDeepStrictEqual(schema, other)) === index);
}

/** A field of a CRD has one type. The exceptions are null, a choice of constants, and an integer or a string. */
function unionOf(all: readonly JsonSchema[], refuse: Refuse): JsonSchema {
  const options = distinct(all.filter((option) => !isDeepStrictEqual(option.enum, [null])));
  const nullable = all.some((option) => option.nullable) && { nullable: true };
  if (options.every((option) => option.enum)) {
    const [type, ...others] = new Set(options.map((option) => option.type));
    const choices = [...new Set(all.flatMap((option) => option.enum))];
    return { ...(type && others.length === 0 ? { type } : keepsUnknown), enum: choices, ...nullable };
  }
  if (options.length === 1) return { ...options[0], ...nullable };

  const [integer, string] = ['integer', 'string'].map((type) => options.find((option) => option.type === type));
  if (options.length > 2 || !integer || !string || integer.enum) {
    throw refuse(
      'a CRD cannot express a union. Give each case an optional field, and a CEL rule that allows only one.',
    );
  }
  // Each limit applies only to values of its own type, but an enum would apply to the integers too.
  const { type, enum: choices, ...limits } = { ...integer, ...string };
  const pattern = choices && patternOfChoices(choices.filter((choice) => typeof choice === 'string'));
  return { ...limits, ...(pattern && { pattern }), ...nullable, 'x-kubernetes-int-or-string': true };
}
