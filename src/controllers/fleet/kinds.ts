import { CustomResourceDefinition, kindOf, type Client, type KubeObject } from '../../index.js';
import { groupKindOf } from '../../slices/identity.js';

/** What OCM's options need to know about a kind, and a manifest does not say. By `Kind.group`. */
export type Kinds = ReadonlyMap<string, { plural: string; namespaced: boolean }>;

/** From the CRDs among these objects, or else from this cluster. A kind that neither has is left out. */
export async function knownKinds(client: Pick<Client, 'discover'>, objects: readonly KubeObject[]): Promise<Kinds> {
  const known = new Map<string, { plural: string; namespaced: boolean }>();
  for (const object of objects) {
    const { group, names, scope } = (CustomResourceDefinition.matches(object) && object.spec) || {};
    if (typeof names?.plural !== 'string') continue;
    known.set(groupKindOf({ apiVersion: `${group}/v1`, kind: names.kind }), {
      plural: names.plural,
      namespaced: scope !== 'Cluster',
    });
  }
  for (const [name, object] of new Map(objects.map((object) => [groupKindOf(object), object]))) {
    const served = known.has(name) ? undefined : await client.discover(kindOf(object));
    if (served) known.set(name, served);
  }
  return known;
}

/** For a kind that is not known. An agent reports the true plural, so a wrong guess is noticed. */
export function guessPlural(kind: string): string {
  const singular = kind.toLowerCase();
  if (/(s|x|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}
