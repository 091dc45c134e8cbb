import type { CustomResourceDefinition, DaemonSet, Deployment, Job, StatefulSet } from '../types/builtin.js';
import { findCondition } from '../types/conditions.js';
import type { KubeObject } from '../types/object.js';
import { groupKindOf } from './identity.js';
import { describePodFault } from './pod-fault.js';

/** Why an object is not ready. If it has `failed`, waiting will not help. */
export interface Unready {
  why: string;
  failed?: boolean;
}

interface WithConditions {
  status?: { conditions?: { type: string; status: string; reason?: string; message?: string }[] };
}

const isConditionTrue = (object: WithConditions, type: string): boolean =>
  findCondition(object.status?.conditions, type)?.status === 'True';

function fewerThan(wanted: number, counts: Record<string, number | undefined>): Unready | undefined {
  const [what, count = 0] = Object.entries(counts).find(([, count = 0]) => count < wanted) ?? [];
  return what ? { why: `${count} of ${wanted} replicas are ${what}` } : undefined;
}

const moreThan = (wanted: number, count = 0): Unready | undefined =>
  count > wanted ? { why: 'old replicas are still running' } : undefined;

function deployment(object: Deployment): Unready | undefined {
  const { spec, status = {} } = object;
  const { replicas = 1, progressDeadlineSeconds = 2 ** 31 - 1 } = spec ?? {};
  const progress = findCondition(status.conditions, 'Progressing');
  const failed = progress?.reason === 'ProgressDeadlineExceeded';
  const refusal = findCondition(status.conditions, 'ReplicaFailure');
  if (refusal?.status === 'True' && (status.unavailableReplicas ?? 0) > 0)
    return { why: describePodFault(undefined, refusal.reason ?? refusal.type, refusal.message), failed };
  if (failed) return { why: 'its progress deadline has passed', failed };
  const rolledOut = progress?.status === 'True' && progress.reason === 'NewReplicaSetAvailable';
  return (
    fewerThan(replicas, { created: status.replicas, updated: status.updatedReplicas }) ??
    moreThan(replicas, status.replicas) ??
    fewerThan(replicas, { available: status.availableReplicas, ready: status.readyReplicas }) ??
    (progressDeadlineSeconds < 2 ** 31 - 1 && !rolledOut ? { why: 'its rollout is not complete' } : undefined) ??
    (isConditionTrue(object, 'Available') ? undefined : { why: 'it is not available' })
  );
}

function statefulSet({ spec, status }: StatefulSet): Unready | undefined {
  const { replicas = 1, updateStrategy } = spec ?? {};
  if (updateStrategy?.type === 'OnDelete') return undefined;
  const partition = updateStrategy?.rollingUpdate?.partition;
  const running =
    fewerThan(replicas, { created: status?.replicas, ready: status?.readyReplicas }) ??
    moreThan(replicas, status?.replicas);
  if (partition !== undefined) return running ?? fewerThan(replicas - partition, { updated: status?.updatedReplicas });
  return (
    running ??
    fewerThan(replicas, { current: status?.currentReplicas }) ??
    (status?.currentRevision === status?.updateRevision ? undefined : { why: 'its rollout is not complete' })
  );
}

function daemonSet({ status }: DaemonSet): Unready | undefined {
  if (status?.observedGeneration === undefined) return { why: 'its controller has not seen it' };
  return fewerThan(status.desiredNumberScheduled, {
    scheduled: status.currentNumberScheduled,
    updated: status.updatedNumberScheduled,
    available: status.numberAvailable,
    ready: status.numberReady,
  });
}

function job(object: Job): Unready | undefined {
  if (isConditionTrue(object, 'Complete')) return undefined;
  return isConditionTrue(object, 'Failed') ? { why: 'it has failed', failed: true } : { why: 'it is not complete' };
}

export const notEstablished = 'it is not established';

function definition(object: CustomResourceDefinition): Unready | undefined {
  const names = findCondition(object.status?.conditions, 'NamesAccepted');
  if (names?.status === 'False') return { why: `its names are not accepted: ${names.message}`, failed: true };
  return isConditionTrue(object, 'Established') ? undefined : { why: notEstablished };
}

const rules: Record<string, (object: never) => Unready | undefined> = {
  'Deployment.apps': deployment,
  'StatefulSet.apps': statefulSet,
  'DaemonSet.apps': daemonSet,
  'Job.batch': job,
  'CustomResourceDefinition.apiextensions.k8s.io': definition,
};

/** kstatus's verdict on workloads and CRDs. Any other kind is ready once it is applied. */
export function unreadyByKind(object: KubeObject): Unready | undefined {
  const rule = rules[groupKindOf(object)];
  return rule && (staleStatus(object) ?? rule(object as never));
}

/** A status that describes an earlier generation says nothing about this one. */
export function staleStatus(object: KubeObject): Unready | undefined {
  const observed = (object as { status?: { observedGeneration?: unknown } }).status?.observedGeneration;
  const stale = typeof observed === 'number' && observed < (object.metadata.generation ?? 0);
  return stale ? { why: 'its controller has not seen the latest change' } : undefined;
}
