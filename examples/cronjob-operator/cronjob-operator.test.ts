import assert from 'node:assert/strict';
import { after, before, describe, test, type TestContext } from 'node:test';
import { Job, Manager } from 'kube-weir';
import { admit, ControlPlane, eventually, RecordingClient, VirtualTime } from 'kube-weir/testing';
import { CronJob, CronJobV2 } from './api.js';
import { program } from './operator.js';

const minute = 60_000;
const metadata = { namespace: 'default', name: 'report' };
const template = { spec: { containers: [{ name: 'report', image: 'registry.example.com/report:1' }] } };

const cronJob = (spec: Partial<CronJob['spec']> = {}): CronJob =>
  CronJob.parse({
    ...{ apiVersion: CronJob.apiVersion, kind: 'CronJob' },
    metadata: { ...metadata, creationTimestamp: '1970-01-01T00:00:00Z' },
    spec: { schedule: '*/5 * * * *', template, ...spec },
  });

describe('with no cluster', () => {
  /** Virtual time begins at the CronJob's creation. */
  async function run(t: TestContext, spec: Partial<CronJob['spec']>) {
    const time = new VirtualTime();
    const client = new RecordingClient([cronJob(spec)], { scheduler: time });
    const manager = new Manager({ client, scheduler: time, log: 'warn' });
    t.after(() => manager.stop());
    program.setup(manager);
    await manager.start();
    const writes = () => client.recorded.filter(({ kind }) => kind === 'Job');
    /** The client stores nothing, so the test says what became of the latest Job. */
    const jobIs = (type: string) => {
      const job = writes().findLast(({ verb }) => verb === 'create')!.body as Job;
      client.set({ ...job, status: { conditions: [{ type, status: 'True' }] } });
    };
    return { time, jobIs, log: () => writes().map(({ verb, key }) => `${verb} ${key}`) };
  }

  test('starts a Job at each time, and keeps a limited history', async (t) => {
    const { time, jobIs, log } = await run(t, { successfulJobsHistoryLimit: 1 });
    await time.advance(5 * minute - 1);
    assert.deepEqual(log(), []);
    for (const wait of [1, 5 * minute]) {
      await time.advance(wait);
      jobIs('Complete');
    }
    await time.advance();
    assert.deepEqual(log(), ['create default/report-300', 'create default/report-600', 'delete default/report-300']);
  });

  test('under Forbid, makes up for only the latest run once the Job has ended', async (t) => {
    const { time, jobIs, log } = await run(t, { concurrencyPolicy: 'Forbid' });
    await time.advance(5 * minute);
    jobIs('Running');
    await time.advance(12 * minute);
    jobIs('Failed');
    await time.advance();
    assert.deepEqual(log(), ['create default/report-300', 'create default/report-900']);
  });

  test('under Replace, deletes the Job that still runs', async (t) => {
    const { time, jobIs, log } = await run(t, { concurrencyPolicy: 'Replace' });
    await time.advance(5 * minute);
    jobIs('Running');
    await time.advance(5 * minute);
    assert.deepEqual(log().slice(1), ['delete default/report-300', 'create default/report-600']);
  });

  test('defaults, validates and converts', async () => {
    assert.equal((await admit(CronJob, cronJob())).spec.template.spec?.restartPolicy, 'OnFailure');
    await assert.rejects(admit(CronJob, cronJob({ schedule: '0 0 31 2 *' })), /no time that ever comes/);
    const v2 = CronJob.convert(cronJob(), CronJobV2);
    assert.equal(v2.spec.schedule.minute, '*/5');
    assert.deepEqual(CronJob.convert(v2, CronJob), cronJob());
  });
});

describe('on an API server', () => {
  let plane: ControlPlane;
  before(async () => (plane = await ControlPlane.start()).run(program));
  after(() => plane.stop());
  const v2 = (schedule: object) => ({
    apiVersion: CronJobV2.apiVersion,
    kind: 'CronJob',
    metadata,
    spec: { schedule, template },
  });

  test('refuses a bad schedule in either version', async () => {
    await assert.rejects(plane.client.create(cronJob({ schedule: '61 * * * *' })), /denied the request: spec.schedule/);
    await assert.rejects(plane.client.create(v2({ hour: '25' })), /denied the request: spec.schedule/);
  });

  test('stores a v2 as a v1, with its defaults', async () => {
    await plane.client.create(v2({ minute: '*/5' }));
    const { spec } = (await plane.client.get(CronJob, metadata))!;
    assert.deepEqual([spec.schedule, spec.template.spec?.restartPolicy], ['*/5 * * * *', 'OnFailure']);
  });

  test('makes up for a missed run with a Job that the server accepts', async () => {
    await plane.client.setStatus((await plane.client.get(CronJob, metadata))!, {
      lastScheduleTime: '2020-01-01T00:00:00Z',
    });
    await plane.client.patch(CronJob, metadata, { spec: { failedJobsHistoryLimit: 2 } });
    await eventually(async () => {
      const [job] = await plane.client.list(Job, { namespace: 'default' });
      assert.equal(job?.metadata.ownerReferences?.[0]?.name, 'report');
      assert.ok((await plane.client.get(CronJobV2, metadata))?.status?.active?.includes(job.metadata.name));
    });
  });
});
