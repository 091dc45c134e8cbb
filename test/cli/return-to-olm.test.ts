import { expect } from 'chai';
import { obstaclesTo } from '../../src/cli/return-to-olm/obstacles.js';

const release = JSON.stringify({ package: 'app', name: 'app.v1', version: '1.0.0', provides: [], requires: [] });
const head = (annotations = {}) => ({ metadata: { annotations: { 'weir.dev/release': release, ...annotations } } });
const csv = (install, metadata = {}) => ({ metadata: { name: 'app.v1', ...metadata }, spec: { install } });
const subscription = (annotations = {}, spec = {}) => ({ metadata: { annotations }, spec });
const sound = {
  key: 'team/app',
  subscriptions: [subscription()],
  csvs: [csv({ spec: {} })],
  groups: [{}],
  heads: [head()],
};
const obstacles = (fields, controllers = []) => obstaclesTo({ operators: [{ ...sound, ...fields }], controllers });

describe('what stands in the way of a return to OLM', () => {
  const weir = (replicas, running) => ({
    metadata: { namespace: 'weir-system', name: 'weir' },
    spec: { replicas },
    status: { replicas: running },
  });

  it('is nothing for a plain operator, or a Manual one that is pinned, once Weir has stopped', () => {
    const pinned = subscription({ 'weir.dev/version': '1.x' }, { installPlanApproval: 'Manual' });
    expect([...obstacles({}, [weir(0)]), ...obstacles({ subscriptions: [pinned] })]).to.eql([]);
  });

  for (const [cause, found] of Object.entries({
    'scale Deployment weir-system/weir to zero': () => obstacles({}, [weir(0, 1)]),
    'is on a fleet': () => obstacles({ heads: [head({ 'weir.dev/cluster': 'east' })], groups: [] }),
    'has 0 OperatorGroups': () => obstacles({ groups: [] }),
    'has weir.dev/paused': () => obstacles({ subscriptions: [subscription({ 'weir.dev/paused': 'true' })] }),
    'is being uninstalled': () => obstacles({ csvs: [csv({ spec: {} }, { deletionTimestamp: '2026' })] }),
    'has no complete ClusterServiceVersion app.v1': () => obstacles({ csvs: [csv({})] }),
  }))
    it(`says "${cause}"`, () =>
      expect(found())
        .to.have.length(1)
        .and.satisfy(([text]) => text.includes(cause)));
});
