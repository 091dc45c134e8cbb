import { CustomResourceDefinition } from '../../types/builtin.js';
import type { KubeObject } from '../../types/object.js';
import { groupKindOf } from '../identity.js';

/** What OCM's options need to know about a kind, and a manifest does not say. */
export interface KindFacts {
  plural: string;
  namespaced: boolean;
}

/** The kinds that these objects define, by `Kind.group`. */
export function definedKinds(objects: Iterable<KubeObject | undefined>): Map<string, KindFacts> {
  const kinds = new Map<string, KindFacts>();
  for (const object of objects) {
    const { group, names, scope } = (CustomResourceDefinition.matches(object) && object.spec) || {};
    if (typeof names?.plural !== 'string') continue;
    kinds.set(groupKindOf({ apiVersion: `${group}/v1`, kind: names.kind }), {
      plural: names.plural,
      namespaced: scope !== 'Cluster',
    });
  }
  return kinds;
}

/** For a kind that only the remote cluster knows. Its agent reports the true plural, so a wrong guess is noticed. */
export function guessPlural(kind: string): string {
  const singular = kind.toLowerCase();
  if (/(s|x|ch|sh)$/.test(singular)) return `${singular}es`;
  return /[^aeiou]y$/.test(singular) ? `${singular.slice(0, -1)}ies` : `${singular}s`;
}
