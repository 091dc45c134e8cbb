import type { Manifests } from '../../controllers/diff/compare-sets.js';
import { keyOf, type Client, type KubeObject, type Unstructured } from '../../index.js';
import { crdsAmong } from '../../olm/render/shipped.js';
import { readEntry } from '../../slices/entry.js';
import { groupKindOf, identityOf, kindFromId, kindIdOf, placed } from '../../slices/identity.js';
import { headAnnotations } from '../../slices/names.js';
import { targetOf } from '../../slices/patch.js';
import { enoPrefix } from '../../slices/rules.js';
import { clusterOf, partNamesOf, readSet, type SetContent } from '../../slices/set.js';
import { messageOf } from '../../types/errors.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import type { Transforms } from './extensions.js';
import type { ProposedSet } from './inputs.js';
import { reportsOf, type Comparison, type Report } from './report.js';

/** Compares a set with the stored set of its name. That needs no access to a cluster of the fleet. */
export async function diffSet(client: Client, { head, parts }: ProposedSet, transforms: Transforms): Promise<Report[]> {
  const title = `Set ${keyOf(head.metadata)}`;
  const manifestsOf = async (head: ResourceSlice, given: readonly ResourceSlice[]): Promise<Manifests> => {
    const { entries } = await wholeSet(client, head, given);
    const listed = (deleted: boolean): Unstructured[] =>
      entries.flatMap(({ object, tombstone }) => (object && tombstone === deleted ? object : []));
    const objects = await transforms.ofSet(head, listed(false));
    const place = await placer(client, head, [...objects, ...listed(true)]);
    return { head, objects: objects.map(place), tombstones: listed(true).map(place) };
  };
  try {
    const stored = await client.get(ResourceSlice, head.metadata);
    const [before, after] = [stored && (await manifestsOf(stored, parts)), await manifestsOf(head, parts)];
    assertApplicable(await wholeSet(client, head, parts));
    const cluster = clusterOf(head);
    const itself = { headline: stored ? 'change its head' : 'create its head', before: stored && intentOf(stored) };
    const content: Comparison[] =
      stored && clusterOf(stored) !== cluster
        ? [
            { cluster: clusterOf(stored), headline: 'withdraw it', before },
            { cluster, headline: 'apply it', after },
          ]
        : [{ cluster, headline: stored ? 'update it' : 'apply it', before, after }];
    return reportsOf(title, [{ ...itself, after: intentOf(head) }, ...content]);
  } catch (cause) {
    throw new Error(`${title}: ${messageOf(cause)}`, { cause });
  }
}

/** A part is named for its content, so one that is given and one that is stored can stand in for each other. */
async function wholeSet(client: Client, head: ResourceSlice, given: readonly ResourceSlice[]): Promise<SetContent> {
  const parts = new Map<string, ResourceSlice | undefined>(given.map((part) => [keyOf(part.metadata), part]));
  for (const name of partNamesOf(head).map((name) => ({ namespace: head.metadata.namespace, name })))
    if (!parts.has(keyOf(name))) parts.set(keyOf(name), await client.get(ResourceSlice, name));
  const set = readSet(head, (key) => parts.get(key));
  if (set.missing.length > 0) throw new Error(`Its part ${set.missing[0]} is missing, or was edited.`);
  return set;
}

function assertApplicable({ head, entries }: SetContent): void {
  for (const { object, error, slice, index } of entries) {
    if (!object) throw new Error(`In entry ${index} of ${slice}, ${error}.`);
    try {
      readEntry(object, head);
    } catch (cause) {
      throw new Error(`${identityOf(object)}: ${messageOf(cause)}`, { cause });
    }
  }
}

/** Puts an object in the namespace that it would be applied in, so that to spell that out is no change. */
async function placer(
  client: Client,
  head: KubeObject,
  objects: readonly Unstructured[],
): Promise<(object: Unstructured) => Unstructured> {
  const clusterScoped = new Set(
    crdsAmong(objects).flatMap(({ spec }) => (spec?.scope === 'Cluster' ? `${spec.names?.kind}.${spec.group}` : [])),
  );
  for (const kind of [...new Set(objects.map(targetOf).map(kindIdOf))].map(kindFromId))
    if ((await client.discover(kind))?.namespaced === false) clusterScoped.add(groupKindOf(kind));
  return (object) =>
    placed(
      object,
      clusterScoped.has(groupKindOf(targetOf(object)))
        ? undefined
        : object.metadata.namespace || head.metadata.namespace,
    );
}

const settings = new Set<string>(Object.values(headAnnotations).filter((name) => name !== headAnnotations.parts));

/** What the head itself asks for, without Weir's records. */
function intentOf({ apiVersion, kind, metadata: { name, namespace, annotations = {} } }: ResourceSlice): Manifests {
  const asked = Object.entries(annotations).filter(([key]) => settings.has(key) || key.startsWith(enoPrefix));
  return { objects: [{ apiVersion, kind, metadata: { name, namespace, annotations: Object.fromEntries(asked) } }] };
}
