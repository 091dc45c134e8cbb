import { isDeepStrictEqual } from 'node:util';
import type { CustomResourceDefinition } from '../../types/builtin.js';
import { checkable, type CrdVersion, type Schema } from './schema.js';

/** Resources that are read in `version`, under the schema `present`, are about to come under `next`. */
export interface SchemaChange {
  readonly version: string;
  readonly present: Schema;
  readonly next: Schema;
}

/** What has to be checked before one CRD replaces another. Empty if no resource can be harmed. */
export function schemaChanges(live: CustomResourceDefinition, next: CustomResourceDefinition): SchemaChange[] {
  const stored = live.status?.storedVersions ?? [];
  const served = live.spec.versions.filter((version) => version.served);
  const base = served.find(({ storage }) => storage) ?? served[0];
  if (!base) return [];
  const isInUse = ({ name, served, storage }: CrdVersion): boolean => served || storage || stored.includes(name);

  /** The live versions whose content the server will hold to this version's schema. */
  const sourcesOf = (target: CrdVersion): CrdVersion[] => {
    const before = live.spec.versions.find(({ name }) => name === target.name);
    const own = served.filter((version) => version === before);
    // What a webhook will make of a resource cannot be told before it runs.
    if (converts(next)) return own;
    // With no webhook, only the apiVersion changes between versions.
    if (converts(live)) return [...own, ...served.filter(({ name, storage }) => storage || stored.includes(name))];
    const gainsRole = !before || (target.storage && !before.storage) || (target.served && !before.served);
    const isRewritten = before && !before.served && !isDeepStrictEqual(schemaOf(before), schemaOf(target));
    return gainsRole || isRewritten ? [...own, base] : own;
  };

  // A CRD that was made as v1beta1 may have kept every unknown field until now.
  const startsPruning = live.spec.preserveUnknownFields && next.spec.preserveUnknownFields === false;
  const changes = next.spec.versions
    .filter(isInUse)
    .flatMap((target) =>
      sourcesOf(target).map((source) => ({ version: source.name, present: schemaOf(source), next: schemaOf(target) })),
    )
    .filter((change) => startsPruning || !isDeepStrictEqual(change.present, change.next));
  return changes.filter((change, index) => changes.findIndex((other) => isDeepStrictEqual(other, change)) === index);
}

function converts({ spec }: CustomResourceDefinition): boolean {
  return spec.conversion?.strategy === 'Webhook';
}

function schemaOf({ schema }: CrdVersion): Schema {
  return checkable(schema?.openAPIV3Schema ?? {});
}
