import { expect } from 'chai';
import { describeOperatorStatus } from '../../../src/controllers/subscriptions/index.js';
import { cacheOf, VirtualTime } from '../../../src/testing/index.js';
import { through } from './support.js';

describe('describe operator status', () => {
  const object = (name, uid = name) => ({ metadata: { name, uid } });
  const reports = [
    {
      kind: 'ClusterServiceVersion',
      object: object('csv'),
      phase: 'Succeeded',
      reason: 'InstallSucceeded',
      message: '',
    },
    { kind: 'Subscription', object: object('app'), versions: { state: 'AtLatestKnown' }, conditions: [], catalogs: [] },
    { kind: 'InstallPlan', object: object('plan'), phase: 'Complete' },
    { kind: 'InstallPlan', object: object('gone'), phase: 'Complete' },
    { kind: 'InstallPlan', object: object('remade'), phase: 'Complete' },
  ];
  const batch = { updates: new Map([['latest', { states: new Map(reports.entries()) }]]) };

  it('updates the objects that are still there, plans first, and moves no time unless something has changed', async () => {
    const time = new VirtualTime();
    const cache = cacheOf([object('csv'), object('app'), object('plan'), object('remade', 'another')]);
    const caches = { InstallPlan: cache, Subscription: cache, ClusterServiceVersion: cache };
    const vertex = describeOperatorStatus(caches, () => time.now());
    const { emitted } = await through(vertex, batch);
    expect(emitted.map(({ object }) => object.metadata.name)).to.deep.equal(['plan', 'app', 'csv']);
    const statuses = emitted.map(({ status, cached }) => status(cached));
    expect(statuses[1]).to.include({ state: 'AtLatestKnown', lastUpdated: '1970-01-01T00:00:00Z' });

    await time.advance(60_000);
    const later = (await through(vertex, batch)).emitted;
    expect(later.map(({ status }, index) => status({ status: statuses[index] }))).to.deep.equal(statuses);
  });
});
