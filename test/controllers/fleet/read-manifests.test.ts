import { expect } from 'chai';
import { ReadManifests } from '../../../src/controllers/fleet/index.js';
import { condition, deleted, delivered, recorded, run, slice, statusOf, withReason } from './slices.js';

describe('The vertex "read manifests"', () => {
  const read = async (head, more?) =>
    (await run(new ReadManifests({ read: async ({ head }) => ({ head, bundles: [] }) }), recorded(head, more))).event;
  const ready = withReason(slice('app', delivered), 'Ready');
  const withdrawn = withReason(slice('app', { delivery: { from: ['east'] }, ...deleted }), 'Deleting');
  const moved = withReason(slice('app', { delivery: { to: 'east', from: ['west'] }, receipt: {} }), 'Deleting');
  const deleting = statusOf('app', { afterWithdrawal: true, status: { conditions: [condition('Deleting')] } });
  const unanswered = 'The cluster east does not answer. Check its agent and the broker';
  const misnamed = slice('app', { ...delivered, annotations: { 'weir.dev/cluster': 'EAST' } });
  const silent = (cluster) => ({ silent: new Map([[cluster, true]]) });

  it('reads nothing after a restart, for a set that is ready, silent, being deleted or moving', async () => {
    for (const head of [ready, withReason(ready, 'ClusterSilent', unanswered), withdrawn, moved])
      expect(await read(head)).to.equal(undefined);
  });

  for (const [when, head, more] of [
    ['has no status', slice('app', delivered)],
    ['has a new status from its agent', ready, { statuses: [statusOf('app')] }],
    ['has a cluster that has fallen silent', ready, silent('east')],
    ['says that it is paused and no longer is', withReason(ready, 'Paused')],
    [
      'has the right reason and a message about something else',
      withReason(misnamed, 'InvalidCluster', '"East" is not'),
    ],
    [
      'could not be recorded',
      ready,
      { attempts: [{ write: { object: ready }, result: { type: 'failed', error: {} } }] },
    ],
    ['is being deleted, and its agent has said why that takes long', withdrawn, { statuses: [deleting] }],
    ['has left a cluster that no longer answers', moved, silent('west')],
  ]) {
    it(`reads a set that ${when}`, async () => expect(await read(head, more)).to.deep.include({ head, bundles: [] }));
  }
});
