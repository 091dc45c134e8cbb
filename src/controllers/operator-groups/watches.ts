import { ClusterRole, Namespace, ServiceAccount, type Informer, type KubeObject, type Manager } from '../../index.js';
import { csvSummary } from '../../olm/csv-summary.js';
import { ClusterServiceVersion, OperatorGroup } from '../../types/olm/index.js';
import { nameOnly } from '../name-only.js';
import { groupRoles } from './rules/roles.js';

export interface GroupWatches {
  /** Of every namespace, since a label on a target does not say whose shard its group is in. */
  readonly groups: Informer<OperatorGroup>;
  readonly csvs: Informer<ClusterServiceVersion>;
  readonly roles: Informer<ClusterRole>;
  /** Of these two, only the metadata is watched. */
  readonly namespaces: Informer<KubeObject>;
  readonly accounts: Informer<KubeObject>;
}

export function watchGroups(manager: Manager, namespace: string | undefined): GroupWatches {
  return {
    groups: manager.informer(OperatorGroup, { namespace: '' }),
    csvs: manager.informer(ClusterServiceVersion, { namespace, transform: csvSummary }),
    roles: manager.informer(ClusterRole, { labelSelector: groupRoles }),
    namespaces: manager.informer<KubeObject>(Namespace, { metadataOnly: true }),
    accounts: manager.informer<KubeObject>(ServiceAccount, { namespace, metadataOnly: true, transform: nameOnly }),
  };
}

export type GroupCaches = { readonly [Name in keyof GroupWatches]: GroupWatches[Name]['cache'] };
