import { isDeepStrictEqual } from 'node:util';
import { isMap } from '../../types/json.js';
import { coerce, type Path } from './coerce.js';
import { pathStep, schemaAt, type Schema } from './schema.js';
import { validatorFor, type Violation } from './validate.js';

/**
 * Says what a change of schema does to a stored resource, field by field, and never with a value. What the present
 * schema refuses too is not the change's doing.
 */
export function harmFinder(present: Schema, next: Schema): (resource: unknown) => string[] {
  const refusedNext = validatorFor(whereChanged(next, present));
  let refusedNow: typeof refusedNext | undefined;
  const refusal = ({ path, keyword }: Violation): string => `${fieldPath(path)} would be refused (${keyword})`;
  return (resource) => {
    const { value, pruned } = coerce(resource, next);
    const erased = pruned.filter(
      ({ path, value }) => !isDefault(value, path.reduce<Schema | undefined>(schemaAt, present)),
    );
    const refusals = new Set(refusedNext(value).map(refusal));
    if (refusals.size > 0) {
      refusedNow ??= validatorFor(whereChanged(present, next));
      for (const known of refusedNow(resource)) refusals.delete(refusal(known));
    }
    return [...erased.map(({ path }) => `${fieldPath(path)} would be erased`), ...refusals];
  };
}

/** A default says nothing that a user chose, and nobody could remove it, since the server puts it back. */
function isDefault(value: unknown, schema: Schema | undefined): boolean {
  if (schema?.default === undefined) return false;
  return isDeepStrictEqual(value, (coerce({}, { properties: { field: schema } }).value as { field: unknown }).field);
}

/** Leaves out the fields that both schemas describe alike. A schema of a megabyte would take seconds to compile. */
function whereChanged(schema: Schema, other: Schema | undefined): Schema {
  if (!other) return schema;
  if (isDeepStrictEqual(schema, other)) return {};
  const { properties = {}, additionalProperties: values, items } = schema;
  const fields = Object.entries(properties).map(
    ([name, field]) => [name, whereChanged(field, schemaAt(other, name))] as const,
  );
  const otherValues = isMap(other.additionalProperties) ? other.additionalProperties : undefined;
  return {
    ...schema,
    properties: Object.fromEntries(fields),
    items: items && whereChanged(items, other.items),
    additionalProperties: isMap(values) ? whereChanged(values, otherValues) : undefined,
  };
}

function fieldPath(path: Path): string {
  const text = path.map(pathStep).join('').replace(/^\./, '') || 'its top level';
  return text.length > 120 ? `${text.slice(0, 60)}…${text.slice(-59)}` : text;
}
