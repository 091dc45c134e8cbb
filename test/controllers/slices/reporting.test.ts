import { expect } from 'chai';
import { CatchStops } from '../../../src/controllers/slices/catch-stops.js';
import { describeSetStatus } from '../../../src/controllers/slices/describe-status.js';
import { RemoteStatus } from '../../../src/controllers/slices/remote-status.js';
import { ReportSet } from '../../../src/controllers/slices/report.js';
import { reportOf } from '../../../src/controllers/slices/rules/set-report.js';
import { setEvents, setResults } from '../../../src/controllers/slices/set-results.js';
import { hold, StatusFold } from '../../../src/index.js';
import { readState } from '../../../src/slices/state.js';
import { cacheOf, Recorder } from '../../../src/testing/index.js';
import { bulky, configMap, times } from '../../slices/objects.js';
import { appliedObject, compared, emitted, gathered, planned, through } from './runs.js';

/** A vertex with the fold behind it, and the status updates that the last snapshot comes to. */
function folded(vertex, slices) {
  const snapshots = vertex.to(new StatusFold('fold')).to(new Recorder());
  const updates = () =>
    emitted(
      describeSetStatus(cacheOf(slices), () => 0),
      { updates: new Map([['status', snapshots.events.at(-1)]]) },
    );
  const state = async (head = slices.at(-1)) =>
    readState({ ...head, status: (await updates()).at(-1).status(head, 0) });
  return { snapshots: snapshots.events, updates, state };
}

async function readyRun(objects = [configMap('a')]) {
  const run = await planned(objects);
  const live = Object.fromEntries(objects.map(({ metadata: { name } }) => [name, appliedObject(run, name)]));
  return { ...(await compared(run, live)), finished: true };
}

describe('catch errors and holds', () => {
  it('tells of each error and hold after it, and passes the outcome on', async () => {
    const vertex = new CatchStops();
    const stopped = vertex.stopped.to(new Recorder());
    const error = new Error('no');
    vertex.to(new Recorder({ script: [error, hold('Frozen', 'Not today.')] }));
    const types = [];
    for (let run = 0; run < 3; run++) types.push((await vertex.notify(gathered([]))).type);
    expect(types).to.eql(['error', 'done', 'done']);
    expect(stopped.events.map(({ stoppedBy }) => stoppedBy)).to.eql([
      error,
      { reason: 'Frozen', message: 'Not today.' },
    ]);
  });
});

describe('report set', () => {
  it('tells the fold nothing about a run that changed nothing', async () => {
    const [run, report] = [await readyRun(), new ReportSet()];
    const { snapshots, state } = folded(report, [run.head]);
    await report.notify(reportOf(run));
    expect(await state()).to.include({ ready: true, syncing: false });
    snapshots.length = 0;
    await report.notify(reportOf(run));
    expect(snapshots).to.eql([]);
  });

  it('shows an error of the whole set, also before any plan, until a run finishes', async () => {
    const [run, report] = [await readyRun(), new ReportSet()];
    const { state } = folded(report, [run.head]);
    await report.notify({ ...gathered([configMap('a')]), stoppedBy: new Error('Mirror failed: no') });
    expect(await state()).to.deep.include({ reason: 'Failed', errors: ['Mirror failed: no'] });
    await report.notify(reportOf({ ...run, finished: false }));
    expect((await state()).reason).to.equal('Failed');
    await report.notify(reportOf(run));
    expect((await state()).reason).to.equal('Ready');
  });

  it('has the fold forget only a set that it has reported on', async () => {
    const report = new ReportSet();
    const forget = { type: 'forget', key: 'shop/app' };
    expect((await through(report, forget)).all).to.eql([]);
    await through(report, reportOf(await readyRun()));
    expect((await through(report, forget)).all).to.eql([forget]);
  });
});

describe('describe set status', () => {
  it('puts the head after its parts, and describes nothing once a later generation is cached', async () => {
    const [run, report] = [await readyRun(times(4, (n) => bulky(`b${n}`))), new ReportSet()];
    const current = folded(report, [...run.parts, run.head]);
    const later = folded(report, [{ ...run.head, metadata: { ...run.head.metadata, generation: 2 } }]);
    await report.notify(reportOf(run));
    expect((await current.updates()).map(({ object, afterSuccess }) => [object.metadata.name, afterSuccess])).to.eql([
      [run.parts[0].metadata.name, false],
      ['app', true],
    ]);
    expect(await later.updates()).to.eql([]);
  });
});

describe('remote status', () => {
  it("gives an agent's error the place in the status that a local one has", async () => {
    const { head } = gathered([configMap('a')]);
    const remote = new RemoteStatus();
    const { snapshots } = folded(remote, [head]);
    await remote.notify({ head, parts: [], states: new Map([['app', [{ reconciliationError: 'no' }]]]) });
    expect(snapshots.at(-1).errors).to.eql([{ stage: 'deliver', object: 'ConfigMap a', message: 'no' }]);
  });
});

describe('set results and Events', () => {
  const head = (reason, message = '') => ({
    ...gathered([]).head,
    status: {
      observedGeneration: 1,
      conditions: [{ type: 'Ready', status: reason === 'Ready' ? 'True' : 'False', reason, message }],
    },
  });
  async function eventFor(old, object, leading = true) {
    const result = await emitted(
      setResults(() => leading),
      { type: 'updated', old, object },
    );
    const event = result && (await emitted(setEvents(), result));
    return event && `${event.type} ${event.reason}`;
  }

  it('tell of readiness, holds and new errors, and not of the steps on the way', async () => {
    expect(await eventFor(head('NotReady'), head('Ready'))).to.equal('Normal Ready');
    expect(await eventFor(head('Ready'), head('Paused'))).to.equal('Normal Paused');
    expect(await eventFor(head('Failed', '1 error:\na'), head('Failed', '2 errors:\na\nb'))).to.equal('Warning Failed');
    expect(await eventFor(head('Failed', '2 errors:\na\nb'), head('Failed', '1 error:\na'))).to.equal(undefined);
    expect(await eventFor(head('Ready'), head('RecordFailed'))).to.equal('Warning RecordFailed');
    expect(await eventFor(head('Progressing'), head('NotReady'))).to.equal(undefined);
  });

  it('come from the leader alone', async () => {
    expect(await eventFor(head('NotReady'), head('Ready'), false)).to.equal(undefined);
  });
});
