import { expect } from 'chai';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { configMap, times } from '../../slices/objects.js';
import { describeUnderBothCrds, eventually } from '../../support/index.js';
import { useSlices } from './harness.js';

describeUnderBothCrds('A set of 10,000 objects', (cluster) => {
  const t = useSlices(cluster);

  it('converges with one request for each, and needs none after a restart', async function () {
    this.timeout(900_000);
    const { parts } = await t.put(
      'app',
      times(10_000, (n) => configMap(`c${n}`)),
    );
    const cached = () => t.wired.slices.cache.get({ namespace: t.namespace, name: 'app' });
    await eventually(() => cached() !== undefined && t.stateOf(cached()).ready, { timeout: 800_000 });

    const slices = (await cluster.client.list(ResourceSlice, { namespace: t.namespace })).map(
      ({ status }) => status.resources,
    );
    expect(slices).to.have.length(parts.length + 1);
    expect(slices.flat().filter(({ reconciled, ready }) => reconciled && ready)).to.have.length(10_000);
    expect(t.relay.requests.filter(({ path }) => path.includes('/configmaps/'))).to.have.length(10_000);

    await t.restart();
    await eventually(() =>
      t.manager.graph
        .vertices()
        .some(({ role, snapshots }) => role === 'fold' && snapshots.get(`${t.namespace}/app`)?.running === false),
    );
    await t.manager.stop();
    expect(t.relay.requests.filter(({ path }) => /\/(configmaps|resourceslices)\//.test(path))).to.eql([]);
  });
});
