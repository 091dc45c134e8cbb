import { isDeepStrictEqual } from 'node:util';
import { step, type StatusUpdate, type Subject } from '../../index.js';
import { targetsOf } from '../../olm/operator-group.js';
import { timestamp } from '../../types/object.js';
import type { OperatorGroup } from '../../types/olm/index.js';
import type { GatheredGroup } from './gather-group.js';

/** `lastUpdated` changes only with the target namespaces. */
export function reportTargets(date: () => number): Subject<GatheredGroup, StatusUpdate<OperatorGroup>[]> {
  return step('report target namespaces', ({ group, namespaces }: GatheredGroup) => {
    const targets = targetsOf(group, () => namespaces);
    const status = ({ status }: OperatorGroup): OperatorGroup['status'] =>
      status && isDeepStrictEqual(status.namespaces ?? [], targets)
        ? status
        : { namespaces: targets, lastUpdated: timestamp(date()) };
    return [{ object: group, cached: group, status }];
  });
}
