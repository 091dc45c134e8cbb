import { expect } from 'chai';
import { once } from 'node:events';
import { setTimeout } from 'node:timers/promises';
import { ConfigMap, kind } from '../../src/index.js';
import { eventually, useCluster } from '../support/index.js';
import { configMap, useManagers } from './support.js';

describe('a task', () => {
  const cluster = useCluster();
  const managerFor = useManagers(cluster);

  it('runs on the leader, or on every replica, and ends before the Lease is given up', async () => {
    const namespace = await cluster.namespace();
    const log = [];
    const replica = async (id) => {
      const manager = managerFor({ leaderElection: { namespace } });
      const { cache } = manager.informer(ConfigMap, { namespace });
      manager.task('serve', () => void log.push(`${id} serves`), { everyReplica: true });
      manager.task('sweep', async ({ signal }) => {
        log.push(`${id} sweeps ${cache.list().length}`);
        await once(signal, 'abort');
        await manager.client.create(configMap(namespace, id));
      });
      await manager.start();
      await eventually(() => log.includes(`${id} serves`));
      return manager;
    };
    const first = await replica('first');
    await eventually(() => log.length === 2);
    await replica('second');
    expect(log).to.have.members(['first serves', 'first sweeps 0', 'second serves']);
    await first.stop();
    await eventually(() => expect(log.at(-1)).to.equal('second sweeps 1'));
  });

  it('stops the manager when it fails, but not by obeying its signal', async () => {
    const [failing, obedient] = [managerFor(), managerFor()];
    failing.task('sweep', () => Promise.reject(new Error('no broom')));
    obedient.task('sweep', ({ signal }) => setTimeout(1e9, undefined, { signal }));
    await Promise.all([failing.start().catch(() => {}), obedient.start()]);
    expect(await failing.stopped.catch(String)).to.equal('Error: The task sweep has failed: no broom');
    await obedient.stop();
    expect(await obedient.stopped).to.equal(undefined);
  });

  it('never starts while a cache cannot sync, and does not hold up the stop', async () => {
    const manager = managerFor();
    let ran = false;
    manager.informer(kind({ group: 'absent.example', version: 'v1', kind: 'Thing' }));
    manager.task('sweep', () => (ran = true), { everyReplica: true });
    await manager.start();
    await manager.stop();
    expect([ran, await manager.stopped]).to.deep.equal([false, undefined]);
  });
});
