import type { CustomResourceDefinition } from '../../types/builtin.js';
import { isMap } from '../../types/json.js';
import { pathStep, resourceFields, type CrdVersion, type Schema } from './schema.js';

export interface Removed {
  /** The versions that are dropped, or no longer served. */
  readonly versions: string[];
  /**
   * The outermost fields that the server would prune, in the versions that stay. In a path, `[*]` is any item of a list,
   * and `*` is any key that the schema does not name: `spec.nodes[*].labels.*`.
   */
  readonly fields: { version: string; path: string }[];
}

/** What users of one CRD lose when another replaces it. */
export function removedFrom(before: CustomResourceDefinition, after: CustomResourceDefinition): Removed {
  const removed: Removed = { versions: [], fields: [] };
  for (const version of before.spec.versions) {
    const next = after.spec.versions.find(({ name }) => name === version.name);
    if (!next || (version.served && !next.served)) removed.versions.push(version.name);
    // A version that is not served may still be the one that resources are stored in.
    if (!next || !(next.served || next.storage) || after.spec.preserveUnknownFields) continue;
    for (const path of prunedFields(rootOf(version), rootOf(next), ''))
      removed.fields.push({ version: version.name, path: path.replace(/^\./, '') });
  }
  return removed;
}

const preserves = 'x-kubernetes-preserve-unknown-fields';
const embeds = 'x-kubernetes-embedded-resource';
const anything: Schema = { [preserves]: true };

function rootOf({ schema }: CrdVersion): Schema {
  return { ...((schema?.openAPIV3Schema as Schema | undefined) ?? anything), [embeds]: true };
}

function* prunedFields(before: Schema, after: Schema, path: string): Generator<string> {
  if (before.items) yield* prunedFields(itemsOf(before), itemsOf(after), `${path}[*]`);
  if ((before.type ?? after.type ?? 'object') !== 'object') return;

  const names = new Set([before, after].flatMap(({ properties }) => Object.keys(properties ?? {})));
  if (before[embeds]) for (const name of resourceFields) names.add(name);
  for (const name of [...names, undefined]) {
    const [was, next] = [fieldOf(before, name), fieldOf(after, name)];
    if (!was || next === anything) continue;
    const step = name === undefined ? '.*' : pathStep(name);
    if (next) yield* prunedFields(was, next, path + step);
    else yield path + step;
  }
}

/** The schema that the server prunes a field by, or none if it prunes the field itself. No name means any other key. */
function fieldOf(schema: Schema, name: string | undefined): Schema | undefined {
  const { properties = {}, additionalProperties } = schema;
  if (name !== undefined && schema[embeds] && resourceFields.has(name)) return anything;
  if (name !== undefined && Object.hasOwn(properties, name)) return properties[name] ?? {};
  if (additionalProperties !== undefined) return isMap(additionalProperties) ? additionalProperties : {};
  return schema[preserves] ? anything : undefined;
}

/** A list that preserves unknown fields does so for its items. */
function itemsOf(list: Schema): Schema {
  return { ...list.items, ...(list[preserves] === true && anything) };
}
