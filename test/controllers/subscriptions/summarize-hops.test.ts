import { expect } from 'chai';
import { SummarizeHops } from '../../../src/controllers/subscriptions/index.js';
import { hopPlanWrites } from '../../../src/controllers/subscriptions/rules/plans.js';
import {
  noteOnPlan,
  planReports,
  planStatus,
} from '../../../src/controllers/subscriptions/rules/status/plan-status.js';
import { StatusFold } from '../../../src/index.js';
import { notesOn } from '../../../src/runtime/ui/key-status.js';
import { chain } from '../../olm/support/bundles.js';
import { inputOf, installed, operatorWith, through, withSubscription } from './support.js';

const image = 'Images:\n  Deployment.apps team/app, container manager: example.com/app:1.0.0 -> example.com/app:2.0.0';
const freeze = { reason: 'ChangeFreeze', message: 'No upgrades until 2 January.' };

/** A run, as it leaves the gates, of an operator that is at 1.0.0 and has a plan for 2.0.0. */
async function upgrading(spec, annotations = undefined) {
  const first = await operatorWith(chain('app', ['1.0.0', '2.0.0']), { startingCSV: 'app.v1.0.0', annotations });
  const operator = withSubscription(await installed(first), { annotations, ...spec });
  const run = await inputOf('issue certificates', operator);
  const plans = hopPlanWrites(operator, [run.clusters[0].hop.offer]).map(({ object }) => object);
  const reads = [];
  const get = async (_, { name }) => reads.push(name) && operator.heads.find(({ metadata }) => metadata.name === name);
  return { run: { ...run, operator: { ...run.operator, plans } }, reads, vertex: new SummarizeHops({ get }) };
}

const withHops = (run, ...changes) => ({
  ...run,
  clusters: run.clusters.map((cluster, at) => ({ ...cluster, hop: { ...cluster.hop, ...changes[at] } })),
});
const statusAfter = async (vertex, run) =>
  planStatus(planReports((await through(vertex, run)).emitted)[0], undefined, 'now');

describe('summarize hops', () => {
  it('puts the summary under the sentence of a plan that waits for approval, and reads the set once', async () => {
    const { run, vertex, reads } = await upgrading({ installPlanApproval: 'Manual' });
    await through(vertex, run);
    const { phase, message } = await statusAfter(vertex, run);
    expect(phase).to.equal('RequiresApproval');
    expect(message).to.match(
      /^Would create \d+, change 1 and delete \d+ objects; set spec.approved to true to go ahead.\n\n/,
    );
    expect(message).to.include(image).and.not.include('Permissions');
    expect(reads).to.eql(['operator-app']);
  });

  it('gives the live page the same text', async () => {
    const { run, vertex } = await upgrading({ installPlanApproval: 'Manual' });
    const [state] = planReports((await through(vertex, run)).emitted);
    const fold = new StatusFold('status', { noteOn: noteOnPlan });
    await fold.notify({ type: 'state', key: 'team/app', revision: 0, object: 'InstallPlan a', state });
    const text = planStatus(state, undefined, 'now').message;
    expect(notesOn([fold], 'team/app')).to.eql([{ object: 'InstallPlan a', text }]);
  });

  it('says what an approved plan waits for', async () => {
    const { run, vertex } = await upgrading({});
    const { phase, message } = await statusAfter(vertex, withHops(run, { hold: freeze }));
    expect(phase).to.equal('Installing');
    expect(message).to.include(`${freeze.message}\n\n${image}`);
  });

  it('does nothing for a hop that goes ahead, though later waves wait', async () => {
    const { run, vertex, reads } = await upgrading({}, { 'weir.dev/clusters': 'east,west' });
    const { phase, message } = await statusAfter(vertex, withHops(run, { hold: freeze, packed: undefined }));
    expect([phase, message, reads]).to.eql(['Installing', undefined, []]);
  });

  it('speaks of a cluster whose set is made', async () => {
    const { run, vertex } = await upgrading({ installPlanApproval: 'Manual' }, { 'weir.dev/clusters': 'east,west' });
    expect((await statusAfter(vertex, withHops(run, { packed: undefined }))).message).to.include(
      `On cluster west:\n${image}`,
    );
  });

  it('says so if the installed set cannot be read, and looks again', async () => {
    const { run } = await upgrading({ installPlanApproval: 'Manual' });
    const { emitted } = await through(new SummarizeHops({ get: () => Promise.reject(new Error('No answer.')) }), run);
    expect(emitted.clusters[0]).to.include({
      summary: 'What it changes is unknown: No answer.',
      recheckAt: run.operator.now + 30_000,
    });
  });
});
