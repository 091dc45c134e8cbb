import { isMap } from '../../types/json.js';
import { resourceFields, schemaAt, type Schema } from './schema.js';

export type Path = readonly (string | number)[];

export interface Coerced {
  /** The resource as the server would show it. */
  readonly value: unknown;
  readonly pruned: readonly { readonly path: Path; readonly value: unknown }[];
}

/** Does to a resource what the API server does on every read and write: it prunes fields, and fills in defaults. */
export function coerce(resource: unknown, schema: Schema): Coerced {
  const pruned: { path: Path; value: unknown }[] = [];

  /** `inOpenList` says that the value is an item of a list that preserves unknown fields. */
  const visit = (given: unknown, at: Schema | undefined, path: Path, inOpenList = false): unknown => {
    const value = given === null && at && !at.nullable ? (at.default ?? null) : given;
    const isOpen = inOpenList || at?.['x-kubernetes-preserve-unknown-fields'] === true;
    if (Array.isArray(value)) return value.map((item, index) => visit(item, at?.items, [...path, index], isOpen));
    if (!isMap(value)) return value;

    const isResource = path.length === 0 || at?.['x-kubernetes-embedded-resource'];
    const defaults = Object.entries(at?.properties ?? {})
      .filter(([name, field]) => field.default !== undefined && !Object.hasOwn(value, name))
      .map(([name, field]) => [name, field.default] as const);
    const fields = [...Object.entries(value), ...defaults].flatMap(([name, content]): [string, unknown][] => {
      const field = schemaAt(at, name);
      const isKnown = field !== undefined || at?.additionalProperties !== undefined;
      if ((isResource && resourceFields.has(name)) || (isOpen && !isKnown)) return [[name, content]];
      const isRefusedNull = content === null && field && !field.nullable && field.default === undefined;
      if (isKnown && !isRefusedNull) return [[name, visit(content, field, [...path, name])]];
      pruned.push({ path: [...path, name], value: content });
      return [];
    });
    return Object.fromEntries(fields);
  };
  return { value: visit(resource, schema, []), pruned };
}
