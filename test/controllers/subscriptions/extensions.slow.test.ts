import { expect } from 'chai';
import { ConfigMap, Deployment, hold, kind, step, Subject } from '../../../src/index.js';
import { readState } from '../../../src/slices/state.js';
import { Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { bundle, chain, configMap } from '../../olm/support/bundles.js';
import { startController, tenant } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

const Event = kind({ group: '', version: 'v1', kind: 'Event' });

describe('Subjects that are added to the Subscription graph', () => {
  const cluster = useCluster('weir');
  let manager;
  before(() => void cluster.plane.rollOutDeployments());
  afterEach(() => manager?.stop());
  async function restart({ namespace }, extension = () => {}, kubeconfig = cluster.kubeconfig) {
    await manager?.stop();
    manager = await startController(kubeconfig, {
      namespace,
      extensions: [({ subscriptions }) => extension(subscriptions)],
    });
  }
  const imageOf = async (user, name) => (await user.get(Deployment, name)).spec.template.spec.containers[0].image;

  /** Shows how often it has been applied to an object. */
  const prefixWith = (prefix) => (points) =>
    points.transform(
      step('prefix', (rendering) => {
        for (const { kind, spec, data } of rendering.objects) {
          if (kind === 'Deployment')
            spec.template.spec.containers[0].image = prefix + spec.template.spec.containers[0].image;
          if (kind === 'ConfigMap') data.image = prefix + data.image;
        }
        return rendering;
      }),
    );

  it('hold an upgrade with their reason, are named when they fail, and hear of the result', async () => {
    const user = await tenant(cluster, chain('app', ['1.0.0', '2.0.0']));
    let answer = () => hold('ChangeFreeze', 'No upgrades until Monday.', { after: 100 });
    class Freeze extends Subject {
      handle(hop, context) {
        return (hop.from && answer()) || this.emit(hop, context);
      }
    }
    const results = [];
    await restart(user, (points) => {
      points.gate(new Freeze());
      points.results.subscribe(({ subscription }) => results.push(subscription.status));
    });
    await user.subscribe('app', { startingCSV: 'app.v1.0.0' });
    expect(await user.raised('app', 'InstallPlanPending', /^No upgrades until Monday\.$/)).to.include({
      reason: 'ChangeFreeze',
    });

    answer = () => {
      throw new Error('The calendar is down.');
    };
    await user.raised('app', 'InstallPlanFailed', /^Freeze failed: The calendar is down/);
    expect((await user.get(ResourceSlice, 'operator-app')).metadata.generation).to.equal(1);

    answer = () => undefined;
    await user.installed('app', 'app.v2.0.0');
    await eventually(async () => {
      expect(results.at(-1)).to.include({ installedCSV: 'app.v2.0.0', state: 'AtLatestKnown' });
      const events = (await user.list(Event)).filter(({ involvedObject }) => involvedObject.kind === 'Subscription');
      expect(events.map(({ message }) => message)).to.have.members([
        'app.v1.0.0 is installed.',
        'No upgrades until Monday.',
        'Freeze failed: The calendar is down.',
        'app.v2.0.0 is installed.',
      ]);
    });
  });

  it('transform an installed operator once, with no catalog, for as long as they are there', async () => {
    const user = await tenant(cluster, [bundle('air', '1.0.0', { objects: [configMap('operand', { image: 'db' })] })]);
    const shows = (prefix) =>
      eventually(async () => {
        const images = [await imageOf(user, 'air'), (await user.get(ConfigMap, 'operand')).data.image];
        expect(images).to.deep.equal([`${prefix}example.com/air:1.0.0`, `${prefix}db`]);
      });
    await restart(user);
    await user.subscribe('air');
    await user.installed('air', 'air.v1.0.0');
    await user.publish([bundle('other', '1.0.0')]);
    await user.raised('air', 'ResolutionFailed');

    await restart(user, prefixWith('mirror/'));
    await shows('mirror/');
    await user.patch(Subscription, 'air', { spec: { config: { nodeSelector: { disk: 'ssd' } } } });
    await eventually(async () => 'nodeSelector' in (await user.get(Deployment, 'air')).spec.template.spec);
    await shows('mirror/');
    // Once a change works, its history is removed. A process that is stopped before that leaves the write to the next.
    await eventually(async () => {
      const head = await user.get(ResourceSlice, 'operator-air');
      return readState(head).ready && head.metadata.annotations['weir.dev/history'] === undefined;
    });

    const relay = await cluster.plane.relay();
    await restart(user, prefixWith('mirror/'), relay.kubeconfig);
    await eventually(() =>
      manager.graph.vertices().some(({ id, counters }) => id === 'describe operator status' && counters.received),
    );
    expect(relay.writes.filter(({ path }) => path.endsWith('/operator-air'))).to.deep.equal([]);

    await restart(user, prefixWith('second/'));
    await shows('second/');
    await restart(user);
    await shows('');
  });

  it('are seen in the preview of a waiting plan', async () => {
    const user = await tenant(cluster, [bundle('seen', '1.0.0')]);
    const extra = { ...configMap('extra'), metadata: { name: 'extra', namespace: user.namespace } };
    await restart(user, (points) => points.transform(step('add', ({ objects }) => ({ objects: [...objects, extra] }))));
    await user.subscribe('seen', { installPlanApproval: 'Manual' });
    const { status } = await user.plan('seen', 'seen.v1.0.0', 'RequiresApproval');
    expect(status.plan.map(({ resource }) => resource.name)).to.include('extra');
  });
});
