import { filter, mergeMap } from 'rxjs';
import { changed, parseKey, toKey, toKeys } from '../../index.js';
import type { Cache, Index, KubeObject, RetryQueue } from '../../index.js';
import { providedApis, selectsNamespaces } from '../../olm/operator-group.js';
import type { ClusterServiceVersion, OperatorGroup } from '../../types/olm/index.js';
import { includesNamespace } from '../../types/namespace-list.js';
import { editedOrWiped } from '../edited-or-wiped.js';
import type { OlmPresence } from '../olm-presence.js';
import { groupsMarkedOn } from './rules/labels.js';
import { groupOfRole } from './rules/roles.js';
import type { GroupWatches } from './watches.js';

/** No Namespace has this name. */
const bySelector = '*';

const all = <T>(cache: Cache<T>): T[] => (cache.synced ? cache.list() : []);

/** `byName` takes the keys of this shard's groups, and `byUid` the UIDs of groups. */
export function wireGroupTriggers(
  { byName, byUid }: Record<'byName' | 'byUid', RetryQueue>,
  { groups, csvs, roles, namespaces, accounts }: GroupWatches,
  olm: OlmPresence,
  namespace: string | undefined,
): void {
  const inNamespace = groups.cache.index(({ metadata }) => metadata.namespace);
  const targeting = groups.cache.index((group) =>
    selectsNamespaces(group) ? bySelector : group.spec?.targetNamespaces,
  );
  const keysIn = (index: Index<OperatorGroup>, value = ''): string[] => (groups.cache.synced ? index.keys(value) : []);
  const beside = ({ metadata }: KubeObject): string[] => keysIn(inNamespace, metadata.namespace);
  const selecting = (): string[] => keysIn(targeting, bySelector);
  const uidsOf = (keys: string[]): string[] => keys.flatMap((key) => groups.cache.get(key)?.metadata.uid ?? []);
  const concerned = (target: KubeObject): string[] => [
    ...groupsMarkedOn(target),
    ...uidsOf([...selecting(), ...keysIn(targeting, target.metadata.name)]),
  ];
  const everyKey = (): string[] => (groups.cache.synced ? groups.cache.keys() : []);
  const everyName = (): string[] => [...everyKey(), ...all(roles.cache).flatMap((role) => groupOfRole(role) ?? [])];
  const everyUid = (): string[] => [...uidsOf(everyKey()), ...all(namespaces.cache).flatMap(groupsMarkedOn)];
  const ours = filter((key: string) => includesNamespace(namespace, parseKey(key).namespace));
  const apisChanged = changed((csv: ClusterServiceVersion) => providedApis([csv]));
  const uidOf = ({ metadata }: OperatorGroup): string | undefined => metadata.uid;

  groups.to(byName, editedOrWiped(), toKey(), ours);
  csvs.to(byName, apisChanged, toKeys(beside));
  accounts.to(byName, toKeys(beside));
  roles.to(byName, toKeys(groupOfRole), ours);
  namespaces.to(byName, toKeys(selecting), ours);
  olm.changes.to(byName, mergeMap(everyName), ours);

  groups.to(byUid, editedOrWiped(), toKeys(uidOf));
  namespaces.to(byUid, toKeys(concerned));
  olm.changes.to(byUid, mergeMap(everyUid));
}
