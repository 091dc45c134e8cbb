import { keyOf, type Client, type Unstructured } from '../../index.js';
import { identityOf } from '../../slices/identity.js';
import { partNamesOf, readSet } from '../../slices/set.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import { withDifference } from './rules/difference.js';
import type { ClusterInstall } from './rules/operator.js';
import type { BundleContent } from './rules/run.js';

/** The manifests of a stored set. From the server, since the cache holds none of a set that goes to the fleet. */
export async function readInstalledObjects(
  cached: ResourceSlice,
  client: Pick<Client, 'get'>,
  signal: AbortSignal,
): Promise<Unstructured[]> {
  const { namespace, name } = cached.metadata;
  const [head, ...parts] = await Promise.all(
    [name, ...partNamesOf(cached)].map((name) => client.get(ResourceSlice, { namespace, name }, { signal })),
  );
  const set = head && readSet(head, (key) => parts.find((part) => part && keyOf(part.metadata) === key));
  if (!set || set.missing.length > 0)
    throw new Error(
      `ResourceSlice ${name} has lost a part, so it cannot be rendered again; give the Subscription a catalog that has this version.`,
    );
  return set.entries.flatMap(({ object }) => object ?? []);
}

/** The bundle that a cluster's set was rendered from, with the transforms undone. It needs no catalog. */
export async function readInstalledBundle(
  { head, installed }: ClusterInstall,
  client: Pick<Client, 'get'>,
  signal: AbortSignal,
): Promise<BundleContent> {
  const { release, rendered } = installed!;
  const { csv, content, source, crdsFrom, objects, untransformed = {} } = rendered;
  const manifests = await readInstalledObjects(head!, client, signal);
  const stored = new Map(manifests.map((object) => [identityOf(object), object]));
  const identities = [...objects.filter(({ shipped }) => shipped).map(identityOf), ...Object.keys(untransformed)];
  const shipped = [...new Set(identities)].flatMap(
    (identity) => (withDifference(stored.get(identity), untransformed[identity]) as Unstructured | undefined) ?? [],
  );
  return { release, csv, shipped, content, source, ...(crdsFrom && { crdsFrom }) };
}
