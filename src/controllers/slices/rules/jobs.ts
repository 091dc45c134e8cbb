import { digest } from '../../../formats/digest.js';
import { Job, findCondition, type KubeObject } from '../../../index.js';
import { recordAnnotations } from '../../../slices/names.js';
import type { Entry } from '../../../slices/plan.js';

/** How far a Job had come when Weir last saw it. It is kept only for a Job that is deleted when it finishes. */
export type JobPhase = 'Started' | 'Complete' | 'Failed';

/** Undefined for any object but a Job with `ttlSecondsAfterFinished`. */
export function jobPhaseOf(object: KubeObject): JobPhase | undefined {
  if (!Job.matches(object) || object.spec?.ttlSecondsAfterFinished === undefined) return undefined;
  const isTrue = (type: string): boolean => findCondition(object.status?.conditions, type)?.status === 'True';
  return (['Complete', 'Failed'] as const).find(isTrue) ?? 'Started';
}

/** The key of a Job's record. A changed manifest has a new key, so that Job runs again. */
export function jobKeyOf({ id, mark }: Entry): string {
  return digest(`${id} ${mark.hash}`);
}

export function recordedJobs({ metadata }: KubeObject): Map<string, JobPhase> {
  const records = metadata.annotations?.[recordAnnotations.jobs]?.matchAll(/(\w+)=(Started|Complete|Failed)/g) ?? [];
  return new Map([...records].map(([, key, phase]) => [key!, phase as JobPhase]));
}

export function printJobs(jobs: ReadonlyMap<string, JobPhase>): string | null {
  return (
    [...jobs]
      .map(([key, phase]) => `${key}=${phase}`)
      .sort()
      .join() || null
  );
}
