import { expect } from 'chai';
import {
  subscriptionGates,
  WaitForApproval,
  WaitForDependencies,
  WaitWhilePaused,
} from '../../../src/controllers/subscriptions/index.js';
import { WaitForHandover } from '../../../src/controllers/subscriptions/gates/handover.js';
import { hold, Subject } from '../../../src/index.js';
import { VirtualTime } from '../../../src/testing/index.js';
import { chain } from '../../olm/support/bundles.js';
import { inputOf, installed, operatorWith, through, withSubscription } from './support.js';

describe('subscription gates', () => {
  const hop = { to: { name: 'app.v1.0.0', version: '1.0.0' } };
  const own = [
    [WaitWhilePaused, { paused: true }, 'Paused', /remove the annotation weir.dev.paused/],
    [WaitForApproval, { unapprovedPlan: 'install-1' }, 'RequiresApproval', /approval of InstallPlan install-1/],
    [WaitForDependencies, { awaitedPackages: ['db'] }, 'Installing', /^app.v1.0.0 waits for db/],
    [WaitForHandover, { awaitedHandovers: ['db.v1'] }, 'AwaitingHandover', /takes over an API of db.v1/],
  ];
  for (const [Gate, waiting, reason, message] of own) {
    it(`${Gate.name} holds a hop that has to wait, and passes any other`, async () => {
      const { outcome, events } = await through(new Gate(), { ...hop, ...waiting });
      expect([outcome.hold.reason, events]).to.deep.equal([reason, []]);
      expect(outcome.hold.message).to.match(message);
      expect((await through(new Gate(), hop)).events).to.deep.equal([hop]);
    });
  }

  async function frozen(fields) {
    const seen = [];
    class Freeze extends Subject {
      handle({ from, to }) {
        seen.push([from?.version, to.version]);
        return hold('Freeze', 'Not today.', { after: 500 });
      }
    }
    const gates = subscriptionGates(new VirtualTime());
    gates.add(new Freeze());
    const operator = await installed(
      await operatorWith(chain('app', ['1.0.0', '2.0.0']), { startingCSV: 'app.v1.0.0' }),
    );
    const { emitted, outcome } = await through(
      gates,
      await inputOf('subscription gates', withSubscription(operator, fields)),
    );
    return { ...emitted.clusters[0], outcome, seen };
  }

  it("put an added gate's hold on the hop, and ask to run again when it says", async () => {
    const { hop, outcome, seen } = await frozen({});
    expect([hop.hold, outcome.after, seen]).to.deep.equal([
      { reason: 'Freeze', message: 'Not today.' },
      500,
      [['1.0.0', '2.0.0']],
    ]);
  });

  it("ask an added gate only once Weir's own have passed the hop", async () => {
    const manual = await frozen({ installPlanApproval: 'Manual' });
    expect([manual.hop.hold.reason, manual.seen]).to.deep.equal(['RequiresApproval', []]);
    const paused = await frozen({ annotations: { 'weir.dev/paused': 'true' } });
    expect([paused.hop, paused.queued.record.version, paused.seen]).to.deep.equal([undefined, '2.0.0', []]);
  });
});
