import { expect } from 'chai';
import fc from 'fast-check';
import { orderWrites } from '../../../src/controllers/slices/order.js';
import { RecordResults } from '../../../src/controllers/slices/record-results.js';
import { headRecords } from '../../../src/controllers/slices/rules/head-records.js';
import { removalWrite } from '../../../src/controllers/slices/rules/writes.js';
import { writeObjects } from '../../../src/controllers/slices/write-objects.js';
import { ApiError } from '../../../src/index.js';
import { cacheOf, Recorder } from '../../../src/testing/index.js';
import { configMap, deployment, object } from '../../slices/objects.js';
import { appliedObject, compared, emitted, gathered, planned, stateOf, through } from './runs.js';

const ordered = async (run, live?) => emitted(orderWrites(), await compared(run, live));

/** Records one result for each of the run's writes, at the run's own time. */
function recorded(run, resultOf) {
  const attempts = run.stages.flat().map((write) => ({ write, result: resultOf(write) }));
  return through(new RecordResults(() => ({ now: run.now, date: 0 })), { ...run, attempts });
}
const failure = (code, reason, ...causes) => ({
  type: 'failed',
  error: new ApiError(code, { reason, message: reason, details: { causes } }),
});

describe('write objects', () => {
  async function sent(run, { head = run.head, now = 0, nextOwners = [] }) {
    const vertex = writeObjects({
      slices: cacheOf([head]),
      objects: {},
      listings: { nextOwners: () => nextOwners },
      clock: () => ({ now }),
    });
    const observer = vertex.writes.to(new Recorder());
    await through(vertex, run);
    return observer.events.length;
  }

  it('stops when the head has changed, the run has lasted a minute, or another set has come to list the object', async () => {
    const run = { ...(await planned([])), stages: [[removalWrite(configMap('a'), false)]] };
    const { head } = gathered([], { metadata: { generation: 2 } });
    const cases = [{}, { head }, { now: 60_001 }, { nextOwners: [{ set: 'shop/other' }] }];
    expect(await Promise.all(cases.map((each) => sent(run, each)))).to.eql([1, 0, 0, 0]);
  });
});

describe('record results', () => {
  it('runs again at once after a write, and finishes the sync only in a run that has none', async () => {
    const run = await planned([configMap('a')]);
    const a = appliedObject(run, 'a');
    const first = await recorded(await ordered(run), () => ({ type: 'written', object: a }));
    expect([first.outcome, first.emitted.finished]).to.eql([{ type: 'requeue', after: 0 }, false]);
    const second = await recorded(await ordered(first.emitted, { a }));
    expect([second.outcome, second.emitted.finished]).to.eql([{ type: 'done' }, true]);
  });

  it('backs off from a failure, up to 30 s', async () => {
    let run = await planned([configMap('a')]);
    const waits = [];
    for (let round = 0; round < 9; round++) {
      const { emitted: failed } = await recorded(await ordered(run), () => failure(403, 'Forbidden'));
      const { outcome, emitted: idle } = await recorded(await ordered(failed));
      waits.push(outcome.after);
      run = { ...idle, now: idle.now + outcome.after };
    }
    expect(waits).to.eql([250, 500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]);
  });

  it('lets the finalizer go only when nothing is left', async () => {
    const ending = { ...(await planned([])), ending: true };
    const hold = { reason: 'Deleting', message: 'Waiting' };
    expect((await recorded({ ...ending, remaining: new Map([['a', undefined]]), hold })).outcome).to.eql({
      type: 'done',
      hold,
    });
    expect((await recorded({ ...ending, remaining: new Map() })).outcome).to.eql({ type: 'done' });
  });

  describe('after a refused apply', () => {
    const immutable = failure(422, 'Invalid', { field: 'spec.selector', message: 'field is immutable' });
    const conflicting = failure(422, 'Invalid', { field: 'spec.strategy.rollingUpdate', message: 'Forbidden' });
    const taken = failure(409, 'AlreadyExists');

    /** The purposes of the writes that follow one another with no wait, given the server's answers. */
    async function steps(answers) {
      let run = await planned([deployment('web', { image: 'app:2' }, { 'weir.dev/recreate': 'true' })]);
      const web = appliedObject(await planned([deployment('web')]), 'web');
      const purposes = [];
      for (const answer of answers) {
        run = await ordered(run, { web });
        if (run.stages.length === 0) break;
        purposes.push(run.stages[0][0].purpose);
        run = (await recorded(run, () => (answer === 'ok' ? { type: 'written', object: web } : answer))).emitted;
      }
      return purposes;
    }

    it('deletes or updates only what the server would accept anew', async () => {
      expect(await steps([immutable, taken, 'ok'])).to.eql(['apply', 'validate', 'recreate']);
      expect(await steps([conflicting, taken, 'ok', 'ok'])).to.eql(['apply', 'validate', 'update in place', 'apply']);
      expect(await steps([immutable, failure(403, 'Forbidden'), 'ok'])).to.eql(['apply', 'validate']);
    });

    it('gives up if the apply is refused again after an update', async () => {
      expect(await steps([conflicting, taken, 'ok', conflicting, taken])).to.eql([
        'apply',
        'validate',
        'update in place',
        'apply',
      ]);
    });

    it('never deletes without a dry run just before, and never goes on for ever without a wait', async () => {
      const answers = fc.array(
        fc.constantFrom(immutable, conflicting, taken, { type: 'stale' }, failure(500, 'Down')),
        { minLength: 30, maxLength: 30 },
      );
      const holds = async (all) => {
        const purposes = await steps(all);
        const at = purposes.indexOf('recreate');
        if (at >= 0) expect([purposes[at - 1], all[at - 1]]).to.eql(['validate', taken]);
        expect(purposes.length).to.be.below(30);
      };
      await fc.assert(fc.asyncProperty(answers, holds), { seed: 1, numRuns: 200 });
    });
  });
});

describe('repairs', () => {
  /** Drifts an object again and again, each time `pause` after the repair. Gives each wait, and whether it was a fight. */
  async function repairs(pauses, manager = 'kubectl-edit') {
    let run = await planned([configMap('a')]);
    const good = appliedObject(run, 'a');
    const drifted = appliedObject(run, 'a', { data: { a: '2' }, metadata: { managedFields: [{ manager }] } });
    const results = [];
    for (const pause of pauses) {
      const found = run.now + pause;
      run = await ordered({ ...run, now: found }, { a: drifted });
      if (run.stages.length === 0) run = await ordered({ ...run, now: stateOf(run, 'a').dueAt }, { a: drifted });
      run = (await recorded(run, () => ({ type: 'written', object: good }))).emitted;
      results.push({ wait: (run.now - found) / 1000, error: stateOf(run, 'a').error });
    }
    return {
      results,
      after: async (pause) => stateOf(await compared({ ...run, now: run.now + pause }, { a: good }), 'a'),
    };
  }

  it('are made at once five times, then with a wait that doubles up to a minute, until there are 10 s of peace', async () => {
    const { results, after } = await repairs(Array(13).fill(0));
    expect(results.map(({ wait }) => wait)).to.eql([0, 0, 0, 0, 0, 1, 2, 4, 8, 16, 32, 60, 60]);
    expect((await after(9999)).error).to.equal(
      '"kubectl-edit" keeps changing .data.a, so repairs are being slowed down',
    );
    expect((await after(10_000)).error).to.equal(undefined);
  });

  it('are a fight if they are undone quickly, or by one controller however slowly, and not for rare edits by hand', async () => {
    const check = (min, max, manager, isFight) =>
      fc.assert(
        fc.asyncProperty(fc.array(fc.integer({ min, max }), { minLength: 6, maxLength: 20 }), async (pauses) => {
          const { results } = await repairs(pauses, manager);
          return results.every(({ error }, index) => (error !== undefined) === (isFight && index >= 5));
        }),
        { seed: 1, numRuns: 20 },
      );
    await check(0, 9999, 'kubectl-edit', true);
    await check(10_000, 300_000, 'a-controller', true);
    await check(10_000, 60_000, 'kubectl-edit', false);
  });
});

describe('the record of a Job with a TTL', () => {
  const job = (image) => object('batch/v1', 'Job', 'j', { spec: { ttlSecondsAfterFinished: 0, image } });

  it('keeps the same manifest from running again after a restart, and no other', async () => {
    const run = await planned([job('a')]);
    const complete = appliedObject(run, 'j', { status: { conditions: [{ type: 'Complete', status: 'True' }] } });
    const annotations = headRecords(await compared(run, { j: complete }));
    const restarted = async (image) => stateOf(await compared(await planned([job(image)], { annotations })), 'j');
    expect(await restarted('a')).to.deep.include({
      pending: undefined,
      status: { reconciled: true, ready: '1970-01-01T00:00:00Z' },
    });
    expect((await restarted('b')).pending.verb).to.equal('apply');
  });
});
