import { kindOf, type Client, type KubeObject } from '../../index.js';
import { definedKinds, guessPlural, type KindFacts } from '../../slices/fleet/kinds.js';
import { isManifest, type PluralOf } from '../../slices/fleet/options.js';
import { groupKindOf } from '../../slices/identity.js';

/** The facts about these objects' kinds, by `Kind.group`: from the CRDs among them, or else from this cluster. */
export async function knownKinds(client: Client, objects: readonly KubeObject[]): Promise<Map<string, KindFacts>> {
  const known = definedKinds(objects);
  for (const [name, kind] of new Map(objects.map((object) => kindOf(object)).map((kind) => [kind.name, kind]))) {
    const served = known.has(name) ? undefined : await client.discover(kind);
    if (served) known.set(name, served);
  }
  return known;
}

/** For an agent, to which a kind that is neither served nor defined cannot matter yet. */
export async function pluralsOf(client: Client, manifests: readonly unknown[]): Promise<PluralOf> {
  const kinds = await knownKinds(client, manifests.filter(isManifest));
  return (object) => kinds.get(groupKindOf(object)) ?? { plural: guessPlural(object.kind), namespaced: true };
}
