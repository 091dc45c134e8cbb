import { recordAnnotations } from '../../../slices/names.js';
import type { SetRun } from '../set-run.js';
import { jobKeyOf, printJobs, recordedJobs, type JobPhase } from './jobs.js';

/** What has to outlast a restart. The kinds are stored before the first apply, so that no object is ever lost. */
export function headRecords(run: SetRun): Record<string, string | null> {
  return { [recordAnnotations.kinds]: [...run.kinds.keys()].sort().join(), [recordAnnotations.jobs]: jobRecords(run) };
}

export function jobRecords({ head, revision, plan, entries }: SetRun): string | null {
  // A Job whose entry cannot be read at the moment has not left the set.
  const isWhole = revision.content.missing.length === 0 && plan.faults.size === 0;
  const jobs = isWhole ? new Map<string, JobPhase>() : recordedJobs(head);
  for (const { entry, job } of entries.values()) if (job) jobs.set(jobKeyOf(entry), job);
  return printJobs(jobs);
}
