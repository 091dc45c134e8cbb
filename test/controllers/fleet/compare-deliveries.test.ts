import { expect } from 'chai';
import { compareDeliveries } from '../../../src/controllers/fleet/index.js';
import { deleted, delivered, gathered, run, slice, statusOf } from './slices.js';

describe('The vertex "compare deliveries"', () => {
  const writes = async (head, more?) => (await run(compareDeliveries(), gathered(head, more))).event.stages.flat();
  const records = async (head, more?) =>
    (await writes(head, more)).map(({ object, patch }) => [
      object.metadata.name,
      JSON.parse(patch.metadata.annotations['weir.dev/delivery']),
    ]);
  const listing = { annotations: { 'weir.dev/parts': 'part' } };

  it('records the cluster with the finalizer, on the head first', async () => {
    const [first, second] = await writes(slice('app', listing), { parts: [slice('part')] });
    expect(first).to.deep.include({ verb: 'patch', withdraws: false, resend: true });
    expect(first.patch.metadata).to.eql({
      annotations: { 'weir.dev/delivery': '{"to":"east"}', 'weir.dev/receipt': null },
      finalizers: ['weir.dev/fleet'],
    });
    expect([first.object.metadata.name, second.object.metadata.name]).to.eql(['app', 'part']);
  });

  it('writes nothing for a delivered set, even if its cluster now has an invalid name', async () => {
    expect(await writes(slice('app', delivered))).to.eql([]);
    expect(await writes(slice('app', { ...delivered, annotations: { 'weir.dev/cluster': '+' } }))).to.eql([]);
  });

  it('withdraws a deleted set, and takes the finalizer off when the agent confirms', async () => {
    expect((await writes(slice('app', { ...delivered, ...deleted })))[0].withdraws).to.equal(true);
    const withdrawn = slice('app', { delivery: { from: ['east'] }, ...deleted });
    expect(await writes(withdrawn)).to.eql([]);
    const statuses = [statusOf('app', { deleted: true, afterWithdrawal: true })];
    expect((await writes(withdrawn, { statuses }))[0].patch.metadata.finalizers).to.eql([]);
  });

  it('drops the receipt of a bundle that the agent has lost', async () => {
    const [{ patch }] = await writes(slice('app', delivered), { statuses: [statusOf('app', { deleted: true })] });
    expect(patch.metadata.annotations).to.eql({ 'weir.dev/delivery': '{"to":"east"}', 'weir.dev/receipt': null });
  });

  it('releases the slices and withdraws nothing when their CRD is being removed', async () => {
    const [write] = await writes(slice('app', { ...delivered, ...deleted }), { crdDeleted: true });
    expect([write.withdraws, write.patch.metadata.finalizers]).to.eql([false, []]);
  });

  it('after --cascade=orphan, waits for the annotation, and then sends every bundle again, old parts too', async () => {
    const more = { orphanRequested: true, parts: [slice('old', delivered)] };
    expect(await writes(slice('app', { ...delivered, ...deleted }), more)).to.eql([]);
    const marked = slice('app', { ...delivered, ...deleted, annotations: { 'weir.dev/orphan': 'true' } });
    expect((await writes(marked, more)).map(({ withdraws, resend }) => [withdraws, resend])).to.eql(
      Array(2).fill([false, true]),
    );
  });

  it('withdraws an old part once the new revision is confirmed, unless it has an object with no replacement', async () => {
    const parts = [slice('old', delivered), slice('older', delivered)];
    expect(await records(slice('app', { delivery: { to: 'east' } }), { parts })).to.eql([]);
    expect(await records(slice('app', delivered), { parts, partsWithRemovedObjects: ['old'] })).to.eql([
      ['older', { from: ['east'] }],
    ]);
  });
});
