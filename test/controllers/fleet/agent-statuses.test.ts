import { expect } from 'chai';
import { AgentStatuses } from '../../../src/controllers/fleet/index.js';
import { delivered, run, slice, statusOf } from './slices.js';

describe('The vertex "agent statuses"', () => {
  it("emits the key of the bundle's set, and keeps only the latest status of each bundle", async () => {
    const part = slice('part', delivered);
    const statuses = new AgentStatuses(() => part);
    await run(statuses, statusOf('part', { hash: 'first' }));
    expect((await run(statuses, statusOf('part', { hash: 'second' }))).events).to.eql(['shop/app']);
    expect(statuses.pending('shop/app', [part]).map(({ hash }) => hash)).to.eql(['second']);
    expect(statuses.gauges()).to.eql({ statuses: 1 });
  });

  it('drops a status once it has a receipt, or its slice has gone', async () => {
    const statuses = new AgentStatuses((id) => slice(id, delivered));
    for (const id of ['app', 'part']) await run(statuses, statusOf(id));
    expect(statuses.pending('shop/app', [slice('app', { ...delivered, receipt: { hash: 'new' } })])).to.eql([]);
    expect(statuses.gauges()).to.eql({ statuses: 0 });
  });

  it('does not take a Deleted from before the withdrawal as its confirmation', async () => {
    let head = slice('app', delivered);
    const statuses = new AgentStatuses(() => head);
    await run(statuses, statusOf('app', { deleted: true }));
    head = slice('app', { delivery: { from: ['east'] } });
    expect(statuses.pending('shop/app', [head])).to.eql([]);
    await run(statuses, statusOf('app', { deleted: true }));
    expect(statuses.pending('shop/app', [head])).to.have.length(1);
  });

  it('returns a status of an earlier policy once, so that it causes one resend', async () => {
    const head = slice('app', { delivery: { to: 'east', policy: 'new' } });
    const statuses = new AgentStatuses(() => head);
    await run(statuses, statusOf('app', { metadata: { labels: { 'weir.dev/revision': '1-old' } } }));
    expect([1, 2].map(() => statuses.pending('shop/app', [head]).length)).to.eql([1, 0]);
  });

  it('returns a status that goes back to the one with the receipt, since the one between may be on its way there', async () => {
    const head = slice('app', delivered);
    const statuses = new AgentStatuses(() => head);
    for (const hash of ['between', 'stored']) await run(statuses, statusOf('app', { hash }));
    expect(statuses.pending('shop/app', [head])).to.have.length(1);
    expect(statuses.pending('shop/app', [head])).to.eql([]);
  });
});
