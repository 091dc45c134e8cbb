import { expect } from 'chai';
import { ConfigMap } from '../../src/index.js';
import { listPages } from '../../src/kube/list-watch.js';

describe('listPages', () => {
  it('asks for larger pages as a list goes on, up to 5,000', async () => {
    const limits = [];
    const { items } = await listPages(ConfigMap, {}, Boolean, async ({ query }) => {
      limits.push(query.limit);
      const [from, to] = [Number(query.continue ?? 0), Math.min(Number(query.continue ?? 0) + query.limit, 100_000)];
      const metadata = { resourceVersion: '7', continue: to < 100_000 ? `${to}` : '' };
      return { metadata, items: Array.from({ length: to - from }, () => ({})) };
    });
    expect(items).to.have.length(100_000);
    expect(limits.slice(0, 8)).to.deep.equal([500, 500, 500, 500, 500, 500, 600, 720]);
    expect([limits.length, Math.max(...limits)]).to.deep.equal([33, 5000]);
  });
});
