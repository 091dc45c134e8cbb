import { Gather, type Cache, type KubeObject } from '../../index.js';
import { selectsNamespaces } from '../../olm/operator-group.js';
import type { OperatorGroup } from '../../types/olm/index.js';

export interface GatheredGroup {
  readonly group: OperatorGroup;
  /** Every Namespace if the group has a selector, and otherwise none. */
  readonly namespaces: readonly KubeObject[];
}

export class GatherGroup extends Gather<string, GatheredGroup> {
  constructor(
    private readonly groups: Cache<OperatorGroup>,
    private readonly namespaces: Cache<KubeObject>,
  ) {
    super('gather OperatorGroup', [groups, namespaces]);
  }

  protected read(key: string): GatheredGroup | undefined {
    const group = this.groups.get(key);
    return group && { group, namespaces: selectsNamespaces(group) ? this.namespaces.list() : [] };
  }
}
