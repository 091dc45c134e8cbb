import { expect } from 'chai';
import { fromEvent, map, takeUntil } from 'rxjs';
import { createTransport, type Transport } from '../../src/cloudevents/index.js';
import { wireAgent } from '../../src/controllers/agent/graph.js';
import { wireFleet } from '../../src/controllers/fleet/graph.js';
import { wireSlices } from '../../src/controllers/slices/graph.js';
import { ConfigMap, Manager } from '../../src/index.js';
import { Broker } from '../../src/testing/broker.js';
import { ControlPlane } from '../../src/testing/control-plane.js';
import { sweep, type Lifeline } from '../../src/testing/sweep.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { configMap } from '../olm/support/bundles.js';
import { eventually, mosquitto, useCluster, usePrograms } from '../support/index.js';
import { slicesOf } from './sets.js';

/** Each event that is sent counts as a write, and the connection ends with the controller. */
const counted = (transport: Transport, { write, signal }: Lifeline): Transport => ({
  sourceId: transport.sourceId,
  connect: (endpoint) =>
    transport.connect(endpoint).pipe(
      map((heard) =>
        heard.type === 'connected'
          ? {
              ...heard,
              send: (event) => write(`publish ${event.type.split('.').slice(-2).join('.')}`, () => heard.send(event)),
            }
          : heard,
      ),
      takeUntil(fromEvent(signal, 'abort')),
    ),
});

describe('A fleet, cut off after each write and each event', function () {
  this.timeout(15 * 60_000);
  const hub = useCluster([ResourceSlice]);
  usePrograms(mosquitto);
  let spoke: ControlPlane, broker: Broker, resetSpoke: () => Promise<void>;

  before(async () => {
    [spoke, broker] = await Promise.all([ControlPlane.start({ crds: [ResourceSlice] }), Broker.start()]);
    resetSpoke = await spoke.checkpoint();
  });
  afterEach(() => Promise.all([hub.reset(), resetSpoke()]));
  after(() => Promise.all([spoke?.stop(), broker?.stop()]));

  const sides = {
    source: {
      plane: () => hub.plane,
      // No probe comes to the rescue: what a new process does as it starts has to be enough.
      wire: (manager, transport) =>
        wireFleet(manager, { slices: wireSlices(manager), transport, pace: { retry: 500, probe: 600_000 } }),
    },
    agent: { plane: () => spoke, wire: (manager, transport) => wireAgent(manager, { transport, cluster: 'east' }) },
  };

  async function wired(side, lifeline?: Lifeline) {
    const { kubeconfig } = lifeline ?? side.plane();
    const manager = new Manager({
      kubeconfig,
      log: process.env.WEIR_TEST_VERBOSE ? 'info' : 'silent',
      shutdownGrace: 1000,
    });
    const transport = await createTransport(broker.config());
    side.wire(manager, lifeline ? counted(transport, lifeline) : transport);
    return manager;
  }

  async function start(side) {
    const manager = await wired(side);
    await manager.start();
    return manager;
  }

  const name = { namespace: 'default', name: 'app' };
  const first = slicesOf(
    'default',
    'app',
    [[configMap('moves'), configMap('goes')], [configMap('changes', { to: 'old' })]],
    'east',
  );
  const second = slicesOf(
    'default',
    'app',
    [[configMap('comes')], [configMap('moves'), configMap('changes', { to: 'new' })]],
    'east',
  );
  const put = async (slices) => {
    for (const slice of slices) await hub.client.apply(slice);
  };

  const holds = async (names, slices) => {
    const there = await spoke.client.list(ConfigMap, { namespace: 'default' });
    expect(there.map(({ metadata }) => metadata.name)).to.deep.equal(names);
    expect(await spoke.client.list(ResourceSlice)).to.have.length(slices.length);
  };
  const delivered = (slices, names) => async () => {
    await holds(names, slices);
    for (const { metadata, status } of await hub.client.list(ResourceSlice)) {
      if (!slices.some((slice) => slice.metadata.name === metadata.name)) {
        expect(metadata.finalizers, 'an old part').to.equal(undefined);
        continue;
      }
      expect(JSON.parse(metadata.annotations['weir.dev/receipt'])).to.include({
        revision: `${metadata.generation}`,
        settled: true,
      });
      expect(status.resources.every(({ ready }) => ready)).to.equal(true);
    }
    const { metadata, status } = await hub.client.get(ResourceSlice, name);
    expect(status.conditions.find(({ type }) => type === 'Ready')).to.include({
      status: 'True',
      observedGeneration: metadata.generation,
    });
  };

  /** A receipt's hash covers the times in the status. */
  function normalize({ metadata: { annotations } }) {
    if (!annotations?.['weir.dev/receipt']) return;
    annotations['weir.dev/receipt'] = annotations['weir.dev/receipt'].replace(/"hash":"\w+"/, '"hash":""');
  }

  for (const [swept, other] of [
    ['source', 'agent'],
    ['agent', 'source'],
  ]) {
    describe(`at the ${swept}`, () => {
      const sweepOf = async (change, finished) => {
        const cuts = await sweep({
          plane: sides[swept].plane(),
          otherPlanes: [sides[other].plane()],
          kinds: [ResourceSlice, ConfigMap],
          change: () => change().then(() => start(sides[other])),
          controller: (lifeline) => wired(sides[swept], lifeline),
          finished,
          normalize,
        });
        return cuts.join('\n');
      };

      async function deliverFirst() {
        await put(first);
        const managers = await Promise.all([start(sides.agent), start(sides.source)]);
        await eventually(delivered(first, ['changes', 'goes', 'moves'])).finally(() =>
          Promise.all(managers.map((each) => each.stop())),
        );
      }

      it('delivers a set', async () => {
        const cuts = await sweepOf(() => put(first), delivered(first, ['changes', 'goes', 'moves']));
        expect(cuts).to.match(swept === 'source' ? /publish spec\.create/ : /PATCH .*\/configmaps\/moves/);
      });

      it('replaces a part, and keeps the object that moves out of it', async () => {
        await deliverFirst();
        const cuts = await sweepOf(() => put(second), delivered(second, ['changes', 'comes', 'moves']));
        expect(cuts).to.match(swept === 'source' ? /publish spec\.delete/ : /DELETE .*\/configmaps\/goes/);
      });

      it('withdraws a set', async () => {
        await deliverFirst();
        const withdrawn = async () => {
          await holds([], []);
          expect(await hub.client.get(ResourceSlice, name)).to.equal(undefined);
        };
        const cuts = await sweepOf(() => hub.client.delete(ResourceSlice, name), withdrawn);
        expect(cuts).to.match(swept === 'source' ? /publish spec\.delete/ : /DELETE .*\/configmaps\/moves/);
      });
    });
  }
});
