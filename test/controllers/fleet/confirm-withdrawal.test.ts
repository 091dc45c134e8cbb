import { expect } from 'chai';
import { ConfirmWithdrawal } from '../../../src/controllers/fleet/index.js';
import { gathered, run, slice } from './slices.js';

describe('The vertex "confirm withdrawal"', () => {
  const confirm = (cached, get, withdraws = true) =>
    run(new ConfirmWithdrawal({ get }), gathered(cached, { stages: [[{ withdraws }]] }));

  it('makes no request for a run that withdraws nothing', async () => {
    expect((await confirm(slice('app'), () => expect.fail(), false)).events).to.have.length(1);
  });

  it('passes a withdrawal on if the server has the same head, or also has none', async () => {
    for (const head of [slice('app'), undefined])
      expect((await confirm(head, async () => head)).events).to.have.length(1);
  });

  it('runs the key again if the server has another', async () => {
    for (const cached of [slice('app'), undefined]) {
      const { events, outcome } = await confirm(cached, async () => slice('app', { resourceVersion: '8' }));
      expect([events, outcome.type]).to.eql([[], 'requeue']);
    }
  });

  it('looks only now and then at a head that the cache lacks, since a selector may hide it for good', async () => {
    expect((await confirm(undefined, async () => slice('app'))).outcome.after).to.equal(15_000);
  });
});
