import { wellFormed } from '../formats/text.js';
import type { Pod } from '../types/builtin.js';
import { findCondition } from '../types/conditions.js';
import type { KubeObject } from '../types/object.js';

/** What a set's status says of a workload whose pods cannot run. */
export interface PodFault {
  /** Kubernetes' own word, such as `CrashLoopBackOff`. */
  readonly reason: string;
  /** With the pod and the reason. */
  readonly message: string;
}

const mostDetail = 400;
/** An older crash is not reported. The kubelet, too, resets its backoff after this long. */
const crashMemory = 10 * 60_000;
const ordinaryWaits = new Set(['ContainerCreating', 'PodInitializing']);

/** Without a name, it is about pods that could not be made. */
export function describePodFault(name: string | undefined, reason: string, detail = ''): string {
  return `${name ? `Pod ${name}` : 'Pods'}: ${reason}: ${wellFormed(detail.slice(0, mostDetail))}`;
}

export function isPodFault(waiting: string | undefined): boolean {
  return /^Pod(s| \S+): \w+: /.test(waiting ?? '');
}

/** Parses a pod fault out of the message of a head's `Ready`, since Eno's CRD would prune a field of its own. */
export function podFaultIn(readyMessage: string): PodFault | undefined {
  const [, message, reason] = /^Waiting for .+? \((Pod(?:s| \S+): (\w+): .*)\)/.exec(readyMessage) ?? [];
  return message ? { reason: reason!, message } : undefined;
}

/** Why the pods of a workload's latest revision do not run, given those that its selector matches. */
export function explainPods(workload: KubeObject, pods: readonly Pod[], date: number): string | undefined {
  const createdAt = ({ metadata }: Pod): string => `${metadata.creationTimestamp} ${metadata.name}`;
  const newestFirst = pods
    .filter((pod) => belongsTo(workload, pod) && !pod.metadata.deletionTimestamp && pod.status?.phase !== 'Failed')
    .sort((a, b) => createdAt(b).localeCompare(createdAt(a)));
  const latest = newestFirst.filter((pod) => revisionOf(pod) === revisionOf(newestFirst[0]!));
  return latest.map((pod) => explainPod(pod, date)).find(Boolean);
}

function revisionOf({ metadata: { labels } }: Pod): string | undefined {
  return labels?.['pod-template-hash'] ?? labels?.['controller-revision-hash'];
}

/** Many operators share one selector. A pod with no controller is about to be adopted. */
function belongsTo({ kind, metadata }: KubeObject, pod: Pod): boolean {
  const controller = pod.metadata.ownerReferences?.find((owner) => owner.controller);
  const name = kind === 'Deployment' ? `${metadata.name}-${revisionOf(pod)}` : metadata.name;
  return !controller || controller.name === name;
}

/** Undefined if the pod only needs time. A container's termination message is left out, as it may hold a secret. */
function explainPod({ metadata, status = {} }: Pod, date: number): string | undefined {
  const scheduled = findCondition(status.conditions, 'PodScheduled');
  if (scheduled?.reason === 'Unschedulable')
    return describePodFault(metadata.name, scheduled.reason, scheduled.message);

  const containers = [...(status.initContainerStatuses ?? []), ...(status.containerStatuses ?? [])];
  for (const { name, image, state, lastState } of containers.filter(({ ready }) => !ready)) {
    const { reason, message = `the container ${name} cannot start from ${image}` } = state?.waiting ?? {};
    const exit = state?.terminated ?? lastState?.terminated;
    const exited =
      exit && `the container ${name} exited with ${exit.exitCode}${exit.reason ? ` (${exit.reason})` : ''}`;
    if (reason && !ordinaryWaits.has(reason))
      return describePodFault(metadata.name, reason, (reason === 'CrashLoopBackOff' && exited) || message);
    const isRecent = !(Date.parse(exit?.finishedAt ?? '') < date - crashMemory);
    if (exit?.exitCode && isRecent) return describePodFault(metadata.name, exit.reason ?? 'Error', exited);
  }
  return undefined;
}
