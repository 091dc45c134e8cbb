import { expect } from 'chai';
import { ControlPlane } from '../../../src/testing/control-plane.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { configMap, times } from '../../slices/objects.js';
import { crdsOf } from '../../support/cluster.js';
import { describeWithData, eventually } from '../../support/index.js';
import { useSlices } from './harness.js';

const count = 10_000;

/** On a control plane of its own, which is quicker to stop than to empty. */
const suite = (crds) => () => {
  const cluster = { plane: undefined, kubeconfig: '' };
  before(async function () {
    this.timeout(20 * 60_000);
    cluster.plane = await ControlPlane.start({ crds: crdsOf(crds) });
    cluster.kubeconfig = cluster.plane.kubeconfig;
  });
  after(() => cluster.plane?.stop());
  const t = useSlices(cluster);

  it('converges with one request for each, and needs none after a restart', async function () {
    this.timeout(900_000);
    const key = `${t.namespace}/app`;
    const { parts } = await t.put(
      'app',
      times(count, (n) => configMap(`c${n}`)),
    );
    await eventually(() => t.stateOf(t.wired.slices.cache.get(key)).ready, { timeout: 800_000 });

    const slices = await cluster.plane.client.list(ResourceSlice, { namespace: t.namespace });
    expect(slices).to.have.length(parts.length + 1);
    const states = slices.flatMap(({ status }) => status.resources);
    expect(states.filter(({ reconciled, ready }) => reconciled && ready)).to.have.length(count);
    expect(t.relay.requests.filter(({ path }) => path.includes('/configmaps/'))).to.have.length(count);

    await t.restart();
    const fold = t.manager.graph.vertices().find(({ role }) => role === 'fold');
    await eventually(() => fold.snapshots.get(key)?.states.size > count && !fold.snapshots.get(key).running);
    await t.manager.stop();
    expect(t.relay.requests.filter(({ path }) => /\/(configmaps|resourceslices)\//.test(path))).to.eql([]);
  });
};

describe("A set of 10,000 objects, under Weir's CRDs", suite('weir'));
describeWithData('A set of 10,000 objects, under the upstream CRDs', suite('upstream'));
