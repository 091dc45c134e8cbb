import { canonicalJson } from '../../../formats/digest.js';
import { setCondition, type StatusUpdate } from '../../../index.js';
import { providedApiName } from '../../../olm/operator-group.js';
import { timestamp } from '../../../types/object.js';
import type { OperatorGroup } from '../../../types/olm/index.js';
import type { GatheredGroup } from './group.js';

type Status = NonNullable<OperatorGroup['status']>;

const providedApis = 'olm.providedAPIs';
const accountCondition = 'OperatorGroupServiceAccount';

export function groupUpdates(gathered: GatheredGroup, now: number): StatusUpdate<OperatorGroup>[] {
  const { group, apis } = gathered;
  if (!group) return [];
  const annotations = ({ metadata, spec }: OperatorGroup): Record<string, string> =>
    spec?.staticProvidedAPIs || (apis.length === 0 && !metadata.annotations?.[providedApis])
      ? {}
      : { [providedApis]: apis.map(providedApiName).join() };
  return [{ object: group, cached: group, status: (stored) => statusOf(stored, gathered, now), annotations }];
}

/** `lastUpdated` changes only with the rest. */
function statusOf(stored: OperatorGroup, gathered: GatheredGroup, now: number): Status {
  const { lastUpdated, ...before } = { namespaces: [], ...stored.status };
  const next = { namespaces: [...gathered.targets], ...accountStatus(stored, gathered, now) };
  if (stored.status && canonicalJson(next) === canonicalJson(before)) return stored.status;
  return { ...next, lastUpdated: timestamp(now) };
}

function accountStatus({ spec, status }: OperatorGroup, { account }: GatheredGroup, now: number): Partial<Status> {
  if (!spec?.serviceAccountName) return {};
  if (!account) {
    const earlier = status?.conditions?.filter(({ type }) => type === accountCondition);
    const missing = {
      reason: 'ServiceAccountNotFound',
      message: `ServiceAccount ${spec.serviceAccountName} not found`,
    };
    return { conditions: setCondition(earlier, { type: accountCondition, status: 'True', ...missing }, now) };
  }
  const { apiVersion, kind } = account;
  const { name, namespace, uid, resourceVersion } = account.metadata;
  const stored = status?.serviceAccountRef;
  const fresh = { apiVersion, kind, name, namespace, uid, resourceVersion };
  return { serviceAccountRef: stored && stored.uid === uid ? stored : fresh };
}
