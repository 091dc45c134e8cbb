import type { SliceSet } from '../../slices/set.js';
import type { KubeObject } from '../../types/object.js';
import type { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../types/olm/index.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import type { CertificateRequest } from './certificates.js';

/** A write that a decision asks for. An object of one of OLM's kinds stands for its own creation. */
export type Change = InstallPlan | ClusterServiceVersion | Subscription | Action;

export type Action =
  /** Stops the changes after it, unless the server has these OperatorGroups and no others. */
  | { action: 'confirm groups'; namespace: string; groups: readonly OperatorGroup[] }
  | { action: 'write set'; set: SliceSet; replacing: ResourceSlice | undefined }
  | { action: 'issue certificate'; request: CertificateRequest }
  /** A merge patch, which applies only to the version of the object that the decision saw. */
  | { action: 'patch'; object: KubeObject; patch: object }
  | { action: 'delete'; object: KubeObject; keepDependents?: boolean }
  | Uninstall;

export interface Uninstall {
  action: 'uninstall';
  namespace: string;
  package: string;
  /** The Subscriptions that the decision saw. It stands only if the server has these and no others. */
  subscriptions: readonly Subscription[];
  /** What asks for the removal. Its finalizer is released instead, if it goes only because its CRD does. */
  requestedBy: readonly KubeObject[];
  objects: readonly KubeObject[];
}

export function patchMetadata(object: KubeObject, metadata: object): Action {
  return { action: 'patch', object, patch: { metadata } };
}

export function withFinalizers(object: KubeObject, keep: (finalizer: string) => boolean, ...added: string[]): Action[] {
  const present = object.metadata.finalizers ?? [];
  const finalizers = [...new Set([...present.filter(keep), ...added])];
  return finalizers.join() === present.join() ? [] : [patchMetadata(object, { finalizers })];
}

export function deletions(objects: readonly KubeObject[]): Action[] {
  return objects.filter(({ metadata }) => !metadata.deletionTimestamp).map((object) => ({ action: 'delete', object }));
}
