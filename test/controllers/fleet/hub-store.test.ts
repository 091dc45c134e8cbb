import { expect } from 'chai';
import { HubStore } from '../../../src/controllers/fleet/hub-store.js';
import { cacheOf } from '../../../src/testing/index.js';
import { delivered, slice, withReason } from './slices.js';

describe("A hub's store, asked about work that it does not know,", () => {
  const ready = withReason(slice('app', delivered), 'Ready');
  const other = (more) => slice('other', { ...more, annotations: { 'weir.dev/part-of': '', ...more.annotations } });
  const forEast = { annotations: { 'weir.dev/cluster': 'east' } };
  const mayWithdraw = (cached, onlyOnServer = []) => {
    const store = new HubStore({ list: async () => [...cached, ...onlyOnServer] }, cacheOf(cached));
    return store.mayWithdraw('east', ['other']);
  };

  it('lets it go once every set for the cluster is applied', async () => {
    expect(await mayWithdraw([ready], [other({ delivery: { to: 'west', from: ['east'] } })])).to.equal(true);
  });

  it('keeps it while a restored head waits for its parts, or has only the status and receipt of its backup', async () => {
    const restored = other({ ...delivered, ...forEast, uid: 'new' });
    for (const reason of ['MissingParts', 'Ready'])
      expect(await mayWithdraw([ready, withReason(restored, reason)])).to.equal(false);
  });

  it('keeps it while the server has a set for the cluster that the cache lacks', async () => {
    for (const hidden of [other(forEast), other(delivered)])
      expect(await mayWithdraw([ready], [hidden])).to.equal(false);
  });
});
