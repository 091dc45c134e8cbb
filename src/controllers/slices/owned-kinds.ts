import { gate, kindOf, type Client, type Context, type Kind } from '../../index.js';
import { kindIdOf, setIdOf } from '../../slices/identity.js';
import { markOf } from '../../slices/mark.js';
import { setLabel } from '../../slices/names.js';
import { messageOf } from '../../types/errors.js';
import type { ResourceSlice } from '../../types/resource-slice.js';

interface Groups {
  groups: { versions: { groupVersion: string }[] }[];
}

interface Resources {
  resources: { name: string; kind: string; verbs?: string[] }[] | null;
}

/** Lists every served kind by the set's label. An API that does not answer is passed over, so that it holds up no set. */
export async function findOwnedKinds(
  client: Pick<Client, 'request' | 'list'>,
  head: ResourceSlice,
  { signal, log }: Context,
): Promise<string[]> {
  const requests = gate(8);
  const orWarn = <T>(what: string, read: () => Promise<T[]>): Promise<T[]> =>
    requests.add(read).catch((error: unknown) => {
      signal.throwIfAborted();
      log.warn(`Cannot look for the set's objects in ${what}: ${messageOf(error)}`);
      return [];
    });
  const kindsIn = async (apiVersion: string): Promise<Kind[]> => {
    const path = apiVersion === 'v1' ? '/api/v1' : `/apis/${apiVersion}`;
    const { resources } = await client.request<Resources>({ path, signal });
    const listable = (resources ?? []).filter(({ name, verbs }) => !name.includes('/') && verbs?.includes('watch'));
    return listable.map(({ kind }) => kindOf({ apiVersion, kind }));
  };
  const selection = { labelSelector: `${setLabel}=${setIdOf(head.metadata)}`, metadataOnly: true, signal };

  const { groups } = await client.request<Groups>({ path: '/apis', signal });
  const versions = ['v1', ...groups.flatMap((group) => group.versions.map(({ groupVersion }) => groupVersion))];
  const served = await Promise.all(versions.map((version) => orWarn(version, () => kindsIn(version))));
  // The server lists a group's preferred version first, and a Map keeps the last value, so the order is reversed.
  const kinds = new Map(
    served
      .flat()
      .reverse()
      .map((kind) => [kind.name, kind]),
  );
  const lists = await Promise.all([...kinds].map(([name, kind]) => orWarn(name, () => client.list(kind, selection))));
  return [...new Set(lists.flat().filter(markOf).map(kindIdOf))];
}
