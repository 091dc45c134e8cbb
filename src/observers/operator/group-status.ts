import { isDeepStrictEqual } from 'node:util';
import { observer, type Cache, type KubeObject, type Manager, type TypedObserver } from '../../index.js';
import { targetsOf } from '../../olm/operator/group.js';
import { timestamp } from '../../types/object.js';
import { OperatorGroup } from '../../types/olm/index.js';
import { unlessOutdated } from './actions.js';

export function groupStatusWriter(
  { client, scheduler }: Manager,
  namespaces: Cache<KubeObject>,
): TypedObserver<OperatorGroup> {
  const write = async (group: OperatorGroup, signal: AbortSignal): Promise<void> => {
    const targets = targetsOf(group, () => namespaces.list());
    if (group.status && isDeepStrictEqual(group.status.namespaces ?? [], targets)) return;
    await client.update(
      { ...group, status: { namespaces: targets, lastUpdated: timestamp(scheduler.now()) } },
      { subresource: 'status', signal },
    );
  };
  return observer(OperatorGroup, (group, { signal }) => unlessOutdated(write(group, signal)));
}
