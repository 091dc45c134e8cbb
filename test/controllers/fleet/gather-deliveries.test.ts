import { expect } from 'chai';
import { GatherDeliveries } from '../../../src/controllers/fleet/index.js';
import { deleted, delivered, gathered, run, slice, statusOf } from './slices.js';

describe('The vertex "gather deliveries"', () => {
  const gather = async (head, parts = [], more = {}) => {
    const vertex = new GatherDeliveries({
      store: { name: 'slices', synced: true, whenSynced: Promise.resolve(), setAt: () => ({ head, parts }) },
      statuses: { pending: () => [] },
      orphans: { has: () => false },
      source: { isSilent: (cluster) => cluster === 'west', refusalOf: () => undefined },
      server: {
        executorOf: async () => ({}),
        isCrdDeleted: async () => true,
        withRemovedObjects: async (_, old) => old.map(({ metadata }) => metadata.name),
      },
      ...more,
    });
    return (await run(vertex, 'shop/app')).event;
  };

  it('emits the slices, their statuses, and whether each of their clusters answers', async () => {
    const [head, statuses] = [slice('app', { delivery: { to: 'east', from: ['west'] } }), [statusOf('app')]];
    const silent = new Map(Object.entries({ east: false, west: true }));
    expect(await gather(head, [], { statuses: { pending: () => statuses } })).to.eql(
      gathered(head, { statuses, silent }),
    );
  });

  it('names the slice that the broker refused', async () => {
    const source = { isSilent: () => false, refusalOf: (_, id) => (id === 'part' ? 'too large' : undefined) };
    expect((await gather(slice('app'), [slice('part')], { source })).tooLarge).to.equal('part: too large');
  });

  it('asks about the CRD only when a slice is being deleted, or parts have lost their head', async () => {
    const sets = [[slice('app')], [slice('app', deleted)], [undefined, [slice('part')]], [undefined]];
    const found = await Promise.all(sets.map(([head, parts]) => gather(head, parts)));
    expect(found.map(({ crdDeleted }) => crdDeleted)).to.eql([false, true, true, false]);
  });

  it('reads old parts only while the new revision is failing', async () => {
    const old = [slice('old', delivered)];
    const failing = slice('app', { ...delivered, receipt: { failing: true } });
    expect((await gather(slice('app', delivered), old)).partsWithRemovedObjects).to.eql([]);
    expect((await gather(failing, old)).partsWithRemovedObjects).to.eql(['old']);
  });
});
