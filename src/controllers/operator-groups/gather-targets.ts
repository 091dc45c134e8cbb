import { Gather, type Index, type KubeObject } from '../../index.js';
import { targetsOf } from '../../olm/operator-group.js';
import type { OperatorGroup } from '../../types/olm/index.js';
import { includesNamespace } from '../../types/namespace-list.js';
import type { GatheredTargets } from './rules/group.js';
import { groupsMarkedOn } from './rules/labels.js';
import type { GroupCaches } from './watches.js';

/** Takes a group's UID, which is all that its label says of it. A group outside `namespace` is another shard's. */
export class GatherTargets extends Gather<string, GatheredTargets> {
  readonly #groupWith: Index<OperatorGroup>;
  readonly #labelledBy: Index<KubeObject>;

  constructor(
    private readonly caches: Pick<GroupCaches, 'groups' | 'namespaces'>,
    private readonly namespace: string | undefined,
  ) {
    super('gather target namespaces', [caches.groups, caches.namespaces]);
    this.#groupWith = caches.groups.index(({ metadata }) => metadata.uid);
    this.#labelledBy = caches.namespaces.index(groupsMarkedOn);
  }

  protected read(uid: string): GatheredTargets | undefined {
    const { namespaces } = this.caches;
    const [group] = this.#groupWith.get(uid);
    if (group && !includesNamespace(this.namespace, group.metadata.namespace)) return undefined;
    const names = group ? targetsOf(group, () => namespaces.list()) : [];
    const targets = names.flatMap((name) => namespaces.get(name) ?? []);
    return { uid, group, targets, labelled: this.#labelledBy.get(uid) };
  }
}
