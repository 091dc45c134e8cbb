import { expect } from 'chai';
import { subscriptionGates, WaitForWindow } from '../../../../src/controllers/subscriptions/index.js';
import { observer, RetryQueue, step } from '../../../../src/index.js';
import { VirtualTime } from '../../../../src/testing/index.js';
import { chain } from '../../../olm/support/bundles.js';
import { inputOf, installed, operatorWith, through, today, withSubscription } from '../support.js';

const hour = 3600_000;
const saturdays = { 'weir.dev/window': '0 2 * * sat', 'weir.dev/window-time-zone': 'Europe/Berlin' };
const opening = Date.parse('2030-01-05T01:00:00Z');
const hopWith = (annotations, fields = {}) => ({
  subscription: { metadata: { annotations } },
  from: { name: 'app.v1.0.0', version: '1.0.0' },
  to: { name: 'app.v2.0.0', version: '2.0.0' },
  ...fields,
});
const askedAt = (now, hop) => through(new WaitForWindow(() => now), hop);

describe('WaitForWindow', () => {
  it('holds an upgrade with one message until the window opens, and passes it until that closes', async () => {
    const hop = hopWith(saturdays);
    const message =
      'app.v2.0.0 waits for the next window, which opens at 2030-01-05T01:00:00Z (Sat 2030-01-05 02:00 in Europe/Berlin).';
    for (const [now, after] of [
      [today, hour],
      [opening - 1, 1],
    ]) {
      const { outcome, events } = await askedAt(now, hop);
      expect([outcome.hold, outcome.after, events]).to.deep.equal([{ reason: 'OutsideWindow', message }, after, []]);
    }
    for (const now of [opening, opening + hour - 1]) expect((await askedAt(now, hop)).events).to.deep.equal([hop]);
    expect((await askedAt(opening + hour, hop)).outcome.hold.message).to.include('2030-01-12T01:00:00Z');
  });

  it('holds an upgrade for a value that cannot be parsed, and names it', async () => {
    const { outcome, events } = await askedAt(opening, hopWith({ ...saturdays, 'weir.dev/window-duration': '1d' }));
    expect([outcome.hold.reason, outcome.after, events]).to.deep.equal(['InvalidAnnotation', undefined, []]);
    expect(outcome.hold.message).to.include('weir.dev/window-duration is "1d"');
  });

  it('passes a first install, a downgrade, and an upgrade that has no window', async () => {
    const exempt = [saturdays, { 'weir.dev/window': '' }].flatMap((annotations) => [
      hopWith(annotations, { from: undefined }),
      hopWith(annotations, { downgrade: true }),
    ]);
    for (const hop of [...exempt, hopWith(undefined)]) expect((await askedAt(today, hop)).events).to.deep.equal([hop]);
  });

  for (const jump of [0, 30 * hour + 17, -30 * hour - 17]) {
    it(`runs its key again at an opening further off than a timer reaches, when the date jumps by ${jump} ms`, async () => {
      const time = new VirtualTime();
      const started = [];
      let origin = today - time.now();
      const date = () => origin + time.now();
      const queue = new RetryQueue('subscriptions', { scheduler: time });
      queue
        .to(step('hop', () => hopWith({ 'weir.dev/window': '7 0 28 1 *', 'weir.dev/window-duration': '1m' })))
        .to(new WaitForWindow(date))
        .to(observer('start', () => void started.push(new Date(date()).toISOString())));
      await queue.notify('team/app');
      await time.advance(5 * hour);
      origin += jump;
      await time.advance(29 * 24 * hour);
      expect(started).to.deep.equal(['2030-01-28T00:07:00.000Z']);
    });
  }

  describe('among the gates', () => {
    const first = () => operatorWith(chain('app', ['1.0.0', '2.0.0']), { startingCSV: 'app.v1.0.0' });
    async function hopOf(operator, fields = {}) {
      const run = await inputOf(
        'subscription gates',
        withSubscription(operator, { annotations: saturdays, ...fields }),
      );
      const { hop } = (
        await through(
          subscriptionGates(new VirtualTime(), undefined, () => today),
          run,
        )
      ).emitted.clusters[0];
      return [hop.offer.record.version, hop.hold?.reason];
    }

    it('comes after approval', async () => {
      const operator = await installed(await first());
      expect(await hopOf(operator, { installPlanApproval: 'Manual' })).to.deep.equal(['2.0.0', 'RequiresApproval']);
      expect(await hopOf(operator)).to.deep.equal(['2.0.0', 'OutsideWindow']);
    });

    it('lets a lost set be made again, unless that takes an upgrade', async () => {
      const lost = { ...(await installed(await first())), heads: [] };
      expect(await hopOf(lost)).to.deep.equal(['1.0.0', undefined]);
      const { catalogs } = await operatorWith(chain('app', ['1.0.0', '2.0.0']).slice(1));
      expect(await hopOf({ ...lost, catalogs })).to.deep.equal(['2.0.0', 'OutsideWindow']);
    });
  });
});
