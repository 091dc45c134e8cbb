import { expect } from 'chai';
import { Subscription } from '../../src/types/olm/index.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { bundle, configMap, subscriptionTo } from '../olm/support/bundles.js';
import { tenant, useController } from '../olm/support/weir.js';
import { eventually, useCluster } from '../support/index.js';
import { slicesOf } from '../faults/sets.js';

describe('After Weir has written a status, an apply still removes what it leaves out', () => {
  const cluster = useCluster('weir');
  useController(cluster);

  async function leftOver(kind, object, field, hasStatus) {
    const { metadata } = object;
    const extra = { labels: { extra: 'yes' }, annotations: { ...metadata.annotations, extra: 'yes' } };
    await cluster.client.apply({
      ...object,
      metadata: { ...metadata, ...extra },
      spec: { ...object.spec, [field]: 'stable' },
    });
    await eventually(async () => hasStatus((await cluster.client.get(kind, metadata)).status ?? {}));
    const { metadata: left, spec } = await cluster.client.apply(object);
    return [left.labels?.extra, left.annotations?.extra, spec[field]].filter(Boolean);
  }

  it('of a slice', async () => {
    const [head] = slicesOf(await cluster.namespace(), 'app', [[configMap('a')]]);
    const isReady = ({ resources }) => resources?.[0].ready !== undefined;
    expect(await leftOver(ResourceSlice, head, 'synthesisUUID', isReady)).to.deep.equal([]);
  });

  it('of a Subscription', async () => {
    const { namespace } = await tenant(cluster, [bundle('app', '1.0.0')]);
    const subscription = subscriptionTo('app', { namespace, sourceNamespace: namespace });
    const isInstalled = ({ state }) => state === 'AtLatestKnown';
    expect(await leftOver(Subscription, subscription, 'channel', isInstalled)).to.deep.equal([]);
  });
});
