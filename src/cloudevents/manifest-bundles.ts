import { hash } from 'node:crypto';
import { findCondition } from '../types/conditions.js';
import { ManifestBundle, ManifestBundleStatus, type WorkCondition } from '../types/manifest-bundle.js';
import { timestamp } from '../types/object.js';
import type { Codec } from './codec.js';

/** The data type of OCM's work agent. */
export const manifestBundles: Codec<ManifestBundle, ManifestBundleStatus> = {
  dataType: 'io.open-cluster-management.works.v1alpha1.manifestbundles',
  parseSpec: (data) => ManifestBundle.parse(data),
  parseStatus: (data) => ManifestBundleStatus.parse(data),
  hash: (status) => hash('sha256', hashedText(status)),
  isDeleted: ({ conditions }) => findCondition(conditions, 'Deleted')?.status === 'True',
  deleted: (now) => ({
    conditions: [
      {
        type: 'Deleted',
        status: 'True',
        reason: 'ManifestsDeleted',
        message: 'The manifests are deleted',
        lastTransitionTime: timestamp(now),
      },
    ],
  }),
};

/** What Go writes when it decodes this status into a ManifestWork's and encodes that again, with sorted keys. */
export function hashedText(status: ManifestBundleStatus): string {
  const manifests = status.resourceStatus?.map(({ resourceMeta, statusFeedback, conditions }) => ({
    resourceMeta,
    statusFeedback: { values: unlessEmpty(statusFeedback.values) },
    conditions: conditions?.map(asGoWrites) ?? null,
  }));
  const reshaped = {
    conditions: unlessEmpty(status.conditions?.map(asGoWrites)),
    resourceStatus: { manifests: unlessEmpty(manifests) },
  };
  const escape = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return JSON.stringify(reshaped, fieldsInOrder).replace(/[<>&\u2028\u2029]/g, escape);
}

/** Every field of a status at any depth. As a list for JSON.stringify, it also fixes their order. */
const fieldsInOrder = [
  ...['conditions', 'resourceStatus', 'manifests', 'resourceMeta', 'statusFeedback', 'values'],
  ...['type', 'status', 'observedGeneration', 'lastTransitionTime', 'reason', 'message'],
  ...['ordinal', 'group', 'version', 'kind', 'resource', 'name', 'namespace'],
  ...['fieldValue', 'integer', 'string', 'boolean', 'jsonRaw'],
].sort();

function asGoWrites({ observedGeneration, lastTransitionTime: time, ...rest }: WorkCondition): object {
  const lastTransitionTime = time ? timestamp(new Date(time)) : null;
  return { ...rest, observedGeneration: observedGeneration || undefined, lastTransitionTime };
}

function unlessEmpty<T>(list: T[] | undefined): T[] | undefined {
  return list?.length ? list : undefined;
}
