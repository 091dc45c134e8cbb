import { expect } from 'chai';
import { ConfigMap, keyOf, kindOf, Namespace } from '../../src/index.js';
import { Recorder } from '../../src/testing/index.js';
import { configMap, useManagers } from '../runtime/support.js';
import { eventually, useCluster } from '../support/index.js';

describe('a list of namespaces', () => {
  const cluster = useCluster();
  const managerFor = useManagers(cluster);
  let a, b, c;
  beforeEach(async () => {
    [a, b, c] = [await cluster.namespace('a'), await cluster.namespace('b'), await cluster.namespace('c')];
    for (const namespace of [a, b, c]) await cluster.client.create(configMap(namespace, 'old'));
  });
  const told = ({ events }) => events.map(({ type, object }) => `${type} ${keyOf(object.metadata)}`);

  it('fills one cache with a watch on each, and a relist of one leaves the others alone', async () => {
    const relay = await cluster.plane.relay();
    const manager = managerFor({ kubeconfig: relay.kubeconfig, namespace: `${a},${b}` });
    const informer = manager.informer(ConfigMap);
    const sink = informer.to(new Recorder());
    await manager.start();
    expect(informer.cache.keys()).to.have.members([`${a}/old`, `${b}/old`]);
    await eventually(() => relay.watches.length === 2);

    relay.endWatches(({ path }) => path.includes(a), { code: 410 });
    await cluster.client.delete(ConfigMap, { namespace: a, name: 'old' });
    for (const namespace of [b, c]) await manager.client.create(configMap(namespace, 'new'));
    expect(informer.cache.keys()).to.include(`${b}/new`).and.not.include(`${c}/new`);
    await eventually(() =>
      expect(told(sink)).to.have.members([`added ${a}/old`, `added ${b}/old`, `deleted ${a}/old`, `added ${b}/new`]),
    );
    expect(relay.requests.filter(({ path }) => path.startsWith('/api/v1/configmaps'))).to.deep.equal([]);
  });

  it('does not sync while one of them is refused, and names it', async () => {
    const relay = await cluster.plane.relay();
    relay.intercept(({ path }) => path.includes(b), { code: 403 });
    const manager = managerFor({ kubeconfig: relay.kubeconfig, namespace: `${a},${b}` });
    const { cache } = manager.informer(ConfigMap);
    await manager.start();
    await eventually(() => relay.watches.length === 1);
    expect([cache.synced, Boolean(cache.problem)]).to.deep.equal([false, true]);
    relay.restore();
    await cache.whenSynced;
    expect(cache.size).to.equal(2);
  });

  it('has each object of a cluster-scoped kind once, however the kind was declared', async () => {
    for (const kind of [Namespace, kindOf({ apiVersion: 'v1', kind: 'Namespace' })]) {
      const relay = await cluster.plane.relay();
      const manager = managerFor({ kubeconfig: relay.kubeconfig, namespace: `${a},${b}` });
      const sink = manager.informer(kind).to(new Recorder());
      await manager.start();
      const later = await cluster.namespace();
      await eventually(() => told(sink).includes(`added ${later}`));
      expect([told(sink), relay.watches.length]).to.deep.equal([[...new Set(told(sink))], 1]);
      const names = (await cluster.client.list(kind, { namespace: `${a},${b}` })).map(({ metadata }) => metadata.name);
      expect(names).to.include(c).and.have.length(new Set(names).size);
    }
  });

  it('is taken by list too', async () => {
    const listed = await cluster.client.list(ConfigMap, { namespace: `${a}, ${b},${a}` });
    expect(listed.map(({ metadata }) => metadata.namespace)).to.deep.equal([a, b]);
  });
});
