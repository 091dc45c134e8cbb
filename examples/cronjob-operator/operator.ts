import { findCondition, Job, keyOf, requeueAfter, type ControllerProgram, type Manager } from 'kube-weir';
import { CronJob, cronOf } from './api.js';

const scheduledAt = 'batch.example.weir.dev/scheduled-at';
const timeOf = (job: Job): string => job.metadata.annotations?.[scheduledAt] ?? '';
const ended = (how: 'Complete' | 'Failed') => (job: Job) =>
  findCondition(job.status?.conditions, how)?.status === 'True';

/** What to do at a moment, given the CronJob's Jobs. Of the runs that were missed, only the latest is made up for. */
export function plan({ metadata, spec, status }: CronJob, owned: readonly Job[], now: number) {
  const newestFirst = owned.toSorted((a, b) => timeOf(b).localeCompare(timeOf(a)));
  const active = newestFirst.filter((job) => !ended('Complete')(job) && !ended('Failed')(job));
  const expired = [
    ...newestFirst.filter(ended('Complete')).slice(spec.successfulJobsHistoryLimit),
    ...newestFirst.filter(ended('Failed')).slice(spec.failedJobsHistoryLimit),
  ];
  // The status remembers a run whose Job has gone, and the Job one whose status was never written.
  const last = [status?.lastScheduleTime, ...newestFirst.map(timeOf)].filter(Boolean).sort().at(-1);
  const cron = cronOf(spec.schedule);
  const [latest] = cron.previousRuns(1, new Date(now + 1));
  const isDue = latest && latest > new Date(last ?? metadata.creationTimestamp ?? now);
  const isLate = latest && now - latest.getTime() > 1000 * ((spec.startingDeadlineSeconds ?? Infinity) + 1);
  const isBlocked = spec.suspend || (spec.concurrencyPolicy === 'Forbid' && active.length > 0);
  const start = isDue && !isLate && !isBlocked ? latest : undefined;
  const replaced = start && spec.concurrencyPolicy === 'Replace' ? active : [];
  const running = active.filter((job) => !replaced.includes(job));
  return { start, last, running, remove: [...expired, ...replaced], next: cron.nextRun(new Date(now)) };
}

function jobFor({ metadata, spec: { template } }: CronJob, time: Date): Job {
  // The name follows from the time, so that no run is made twice.
  const name = `${metadata.name}-${time.getTime() / 1000}`;
  const annotations = { [scheduledAt]: time.toISOString() };
  return { apiVersion: 'batch/v1', kind: 'Job', metadata: { name, annotations }, spec: { template } };
}

function setup(manager: Manager): void {
  const { client } = manager;
  const jobsOf = manager.informer(Job).cache.index((job) => job.metadata.ownerReferences?.map(({ uid }) => uid));
  manager
    .controller('cronjobs')
    .for(CronJob)
    .owns(Job)
    .reconcile(async (cronJob, { signal, log }) => {
      const now = manager.date();
      const { start, last, running, remove, next } = plan(cronJob, jobsOf.get(cronJob.metadata.uid!), now);
      for (const { metadata } of remove) await client.delete(Job, metadata, { uid: metadata.uid, signal });
      if (start) {
        running.unshift(await client.create(jobFor(cronJob, start), { owner: cronJob, signal }));
        log.info(`Started ${keyOf(running[0]!.metadata)}`);
      }
      const active = running.map(({ metadata }) => metadata.name);
      await client.setStatus(cronJob, { active, lastScheduleTime: start?.toISOString() ?? last }, { signal });
      if (next) return requeueAfter(next.getTime() - now);
    });
}

export const program: ControllerProgram = { name: 'cronjob-operator', kinds: [CronJob], setup };
