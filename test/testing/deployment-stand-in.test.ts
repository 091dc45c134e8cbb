import { expect } from 'chai';
import { Deployment } from '../../src/types/builtin.js';
import { eventually, useCluster } from '../support/index.js';

describe('the Deployment stand-in', () => {
  const cluster = useCluster();
  afterEach(() => cluster.plane.stopHelpers());

  const create = (namespace, name) => cluster.kubectl(['-n', namespace, 'create', 'deployment', name, '--image=none']);
  const statusOf = async (namespace, name) => (await cluster.client.get(Deployment, { namespace, name })).status;

  it('satisfies kubectl rollout status for each generation, and writes once for each', async () => {
    const namespace = await cluster.namespace();
    let writes = 0;
    const counting = cluster.client.writes.subscribe(() => writes++);
    cluster.plane.rollOutDeployments();
    await create(namespace, 'web');
    for (const replicas of [3, 0]) {
      await cluster.kubectl(['-n', namespace, 'rollout', 'status', 'deployment/web']);
      await cluster.kubectl(['-n', namespace, 'scale', 'deployment/web', `--replicas=${replicas}`]);
    }
    await eventually(async () => expect(await statusOf(namespace, 'web')).to.include({ observedGeneration: 3 }));
    await cluster.kubectl(['-n', namespace, 'wait', '--for=condition=Available', 'deployment/web']);
    counting.unsubscribe();
    expect(writes).to.equal(3);
  });

  it('holds a Deployment back until the filter lets it go', async () => {
    const namespace = await cluster.namespace();
    const held = new Set(['slow']);
    cluster.plane.rollOutDeployments({ filter: ({ metadata }) => !held.has(metadata.name) });
    await create(namespace, 'slow');
    await create(namespace, 'quick');
    await eventually(async () => expect(await statusOf(namespace, 'quick')).to.include({ availableReplicas: 1 }));
    expect(await statusOf(namespace, 'slow')).to.deep.equal({});

    held.clear();
    await eventually(async () => expect(await statusOf(namespace, 'slow')).to.include({ availableReplicas: 1 }));
  });
});
