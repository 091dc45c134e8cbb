import { isDeepStrictEqual } from 'node:util';
import type { Hold } from '../../../index.js';
import { findCondition } from '../../../types/conditions.js';
import type { ManifestBundleStatus } from '../../../types/manifest-bundle.js';
import { identityOf } from '../../../slices/identity.js';
import { isKept } from '../../../slices/kept.js';
import { truncate } from '../../slices/rules/status.js';
import type { SetToReport } from '../events.js';
import { statusesIn } from './agent-status.js';
import type { SliceBundle } from './bundle.js';
import { agentConditions } from './envelope.js';
import { isSilent } from './holds.js';
import { deliveryOf } from './records.js';

const limits = { lineBytes: 600, errors: 10 };

/** What a cluster that the set is leaving says that it is waiting for. Undefined if none has said. */
export function deletionProgress(
  set: SetToReport,
  bundles: readonly SliceBundle[],
): { hold: Hold; errors: string[] } | undefined {
  const { to } = deliveryOf(set.head);
  for (const slice of [set.head, ...set.parts]) {
    for (const { cluster, status } of statusesIn('deleting', slice, set.statuses)) {
      if (cluster === to || isSilent(set, cluster)) continue;
      const isWeirAgent = findCondition(status.conditions, agentConditions.stored) !== undefined;
      const [summary, ...errors] = isWeirAgent ? fromWeirAgent(status) : fromOcmAgent(status, bundles);
      if (summary === undefined) continue;
      return {
        hold: { reason: 'Deleting', message: `On the cluster ${cluster}: ${truncate(summary, limits.lineBytes)}` },
        errors: errors.slice(0, limits.errors).map((line) => truncate(line, limits.lineBytes)),
      };
    }
  }
  return undefined;
}

/**
 * The lines of the `Ready` message of the agent's local head. The count of errors is taken off, since the hub adds its
 * own.
 */
function fromWeirAgent({ conditions }: ManifestBundleStatus): string[] {
  const synced = findCondition(conditions, agentConditions.synced);
  return synced?.status === 'False' ? synced.message.replace(/\. \d+ errors?\b[^\n]{0,40}:\n/, '\n').split('\n') : [];
}

/** OCM's agent gives no reason for a slow deletion, but it goes on reporting which objects exist. */
function fromOcmAgent({ resourceStatus = [] }: ManifestBundleStatus, bundles: readonly SliceBundle[]): string[] {
  const orphaned = bundles.flatMap(({ bundle }) => bundle.deleteOption?.selectivelyOrphans?.orphaningRules ?? []);
  for (const { resourceMeta, conditions } of resourceStatus) {
    const { ordinal, version, kind, ...id } = resourceMeta;
    const object = { apiVersion: id.group ? `${id.group}/${version}` : version, kind, metadata: id };
    const stays = isKept(object) || orphaned.some((rule) => isDeepStrictEqual(rule, id));
    if (!stays && findCondition(conditions, 'Available')?.status === 'True')
      return [`Waiting for ${identityOf(object)} to be deleted. OCM's agent does not say why, so check its finalizers`];
  }
  return [];
}
