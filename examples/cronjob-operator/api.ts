import { Cron } from 'croner';
import { defineKind, PodTemplateSpec, z, type ObjectOf } from 'kube-weir';

const id = { group: 'batch.example.weir.dev', kind: 'CronJob' };
const limit = (usual: number) => z.int().min(0).default(usual);

const spec = z.object({
  concurrencyPolicy: z.enum(['Allow', 'Forbid', 'Replace']).default('Allow'),
  suspend: z.boolean().default(false),
  startingDeadlineSeconds: z.int().min(0).optional().describe('A run that is later than this is skipped.'),
  successfulJobsHistoryLimit: limit(3),
  failedJobsHistoryLimit: limit(1),
  template: PodTemplateSpec,
});
const status = z.object({ active: z.array(z.string()).optional(), lastScheduleTime: z.iso.datetime().optional() });

const field = z.string().regex(/^\S+$/).default('*');
export const CronJobV2 = defineKind({
  ...id,
  version: 'v2',
  spec: spec.extend({
    schedule: z.object({ minute: field, hour: field, dayOfMonth: field, month: field, dayOfWeek: field }),
  }),
  status,
});

export const cronOf = (schedule: string): Cron => new Cron(schedule, { timezone: 'UTC' });

export type CronJob = ObjectOf<typeof CronJob>;
export const CronJob = defineKind({
  ...id,
  version: 'v1',
  spec: spec.extend({
    schedule: z
      .string()
      .regex(/^\S+( \S+){4}$/)
      .describe('Five cron fields, in UTC.'),
  }),
  status,
  columns: [{ name: 'Schedule', jsonPath: '.spec.schedule' }],
  default({ spec: { template } }) {
    if (template.spec) template.spec.restartPolicy ??= 'OnFailure';
  },
  validate({ metadata, spec }) {
    // A Job's name has 63 characters at most, and 11 of them go to its time.
    if (metadata.name.length > 52) return 'metadata.name: use at most 52 characters';
    try {
      return cronOf(spec.schedule).nextRun() ? undefined : 'spec.schedule: it names no time that ever comes';
    } catch (error) {
      return `spec.schedule: ${(error as Error).message}`;
    }
  },
}).withVersion(CronJobV2, {
  fromStorage(v1) {
    const [minute = '*', hour = '*', dayOfMonth = '*', month = '*', dayOfWeek = '*'] = v1.spec.schedule.split(' ');
    return { ...v1, spec: { ...v1.spec, schedule: { minute, hour, dayOfMonth, month, dayOfWeek } } };
  },
  toStorage(v2) {
    const { minute, hour, dayOfMonth, month, dayOfWeek } = v2.spec.schedule;
    return { ...v2, spec: { ...v2.spec, schedule: [minute, hour, dayOfMonth, month, dayOfWeek].join(' ') } };
  },
});
