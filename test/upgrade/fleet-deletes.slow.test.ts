import { expect } from 'chai';
import { eventually } from '../support/index.js';
import { toEast, useHubAndAgent } from './fleet.js';
import { slices, type Installation } from './installation.js';
import { current, useFirstRelease } from './releases.js';
import { configMap } from './workloads.js';

for (const old of ['agent', 'hub']) {
  describe(`Deleting a remote set, with the ${old} of the first release`, function () {
    this.timeout(240_000);
    const first = useFirstRelease();
    const fleet = useHubAndAgent();
    let hub: Installation, agent: Installation;
    const gone = (name: string) => eventually(async () => expect(await hub.get(slices, name)).to.equal(undefined));

    before(async () => {
      ({ hub, agent } = fleet);
      await Promise.all([
        hub.install(old === 'hub' ? first : current),
        agent.install(old === 'agent' ? first : current),
      ]);
    });

    it('keeps a PersistentVolume', async () => {
      const spec = { capacity: { storage: '1Gi' }, accessModes: ['ReadWriteOnce'], hostPath: { path: '/data' } };
      await hub.putSet(
        'data',
        [{ apiVersion: 'v1', kind: 'PersistentVolume', metadata: { name: 'data' }, spec }],
        toEast,
      );
      await hub.kubectl(['delete', slices, 'data', '--wait=false']);
      await gone('data');
      expect((await agent.get('pv', 'data')).metadata).not.to.have.property('deletionTimestamp');
    });

    if (old === 'agent') {
      it('keeps its objects after --cascade=orphan', async () => {
        await hub.putSet('left', [configMap('left', '1')], toEast);
        await hub.kubectl(['delete', slices, 'left', '--cascade=orphan', '--wait=false']);
        // No garbage collector runs here, so the server's own finalizer stays.
        await eventually(async () => expect((await hub.get(slices, 'left')).metadata.finalizers).to.eql(['orphan']));
        expect((await agent.get('configmap', 'left')).metadata).not.to.have.property('deletionTimestamp');
      });
    }

    it('waits for an object with a finalizer, and a new hub names it', async () => {
      const held = configMap('held', '1');
      held.metadata.annotations = { 'eno.azure.io/deletion-strategy': 'foreground' };
      const finalize = (finalizers) =>
        agent.kubectl([
          'patch',
          'configmap',
          'held',
          '--type=merge',
          '-p',
          JSON.stringify({ metadata: { finalizers } }),
        ]);
      await hub.putSet('held', [held], toEast);
      await finalize(['example.com/hold']);
      await hub.kubectl(['delete', slices, 'held', '--wait=false']);
      await eventually(async () => {
        expect((await agent.get('configmap', 'held')).metadata).to.have.property('deletionTimestamp');
        const { conditions } = (await hub.get(slices, 'held')).status;
        const { message } = conditions.find(({ type }) => type === 'Ready');
        expect(message).to.contain(old === 'hub' ? 'to confirm the deletion' : 'Waiting for ConfigMap team/held');
      });
      await finalize(null);
      await gone('held');
    });
  });
}
