import { Gather, parseKey, type ClusterRole, type Index } from '../../index.js';
import { providedApis, targetsOf } from '../../olm/operator-group.js';
import type { ClusterServiceVersion } from '../../types/olm/index.js';
import type { GatheredGroup } from './rules/group.js';
import { groupOfRole } from './rules/roles.js';
import type { GroupCaches } from './watches.js';

export class GatherGroup extends Gather<string, GatheredGroup> {
  readonly #csvsIn: Index<ClusterServiceVersion>;
  readonly #rolesOf: Index<ClusterRole>;

  constructor(private readonly caches: GroupCaches) {
    super('gather OperatorGroup', Object.values(caches));
    this.#csvsIn = caches.csvs.index(({ metadata }) => metadata.namespace);
    this.#rolesOf = caches.roles.index(groupOfRole);
  }

  protected read(key: string): GatheredGroup {
    const { groups, namespaces, accounts } = this.caches;
    const [name, group] = [parseKey(key), groups.get(key)];
    const account = group?.spec?.serviceAccountName;
    return {
      name,
      group,
      targets: group ? targetsOf(group, () => namespaces.list()) : [],
      apis: providedApis(this.#csvsIn.get(name.namespace ?? '')),
      account: account ? accounts.get({ namespace: name.namespace, name: account }) : undefined,
      roles: this.#rolesOf.get(key),
    };
  }
}
