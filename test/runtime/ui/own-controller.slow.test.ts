import { expect } from 'chai';
import { program, Widget } from '../../../examples/widget-operator/src/operator.js';
import { setCondition } from '../../../src/index.js';
import { useCluster } from '../../support/index.js';
import { useReaders } from './reader.js';

describe("the live page of a toolkit user's controller", () => {
  const cluster = useCluster();
  const open = useReaders();
  const metadata = { namespace: 'default', name: 'blue' };
  const run = (changes = {}, options = {}) =>
    cluster.plane.run({ ...program, ...changes }, { uiBindAddress: '127.0.0.1:0', log: 'silent', ...options });
  afterEach(() => cluster.plane.stopHelpers());

  it('follows an object from not ready to ready to gone, with what each run wrote', async () => {
    const manager = await run({
      setup(manager) {
        program.setup(manager);
        manager
          .controller('audit')
          .for(Widget)
          .reconcile(() => {});
      },
    });
    await cluster.client.create({ apiVersion: Widget.apiVersion, kind: 'Widget', metadata, spec: { image: 'a' } });
    const { pick, reads, shows, texts } = await open(manager.urls.ui);
    await shows('#rows .title', ['Widget default/blue RollingOut']);
    await pick('blue');
    await reads('.wrote', /apply Deployment default\/blueset the status of Widget default\/blue/);
    expect(await texts('#detail h3')).to.have.members(['Why it ran, in widgets', 'Why it ran, in audit']);
    cluster.plane.rollOutDeployments();
    await reads('.verdict', /✓ Ready/);
    await cluster.client.delete(Widget, metadata);
    await reads('.verdict', /^Gone/);
  });

  it('shows the message of a condition only if the program says so, on a standby too', async () => {
    const widget = await cluster.client.create({
      apiVersion: Widget.apiVersion,
      kind: 'Widget',
      metadata,
      spec: { image: 'a' },
    });
    await cluster.client.setStatus(widget, {
      conditions: setCondition([], { type: 'Ready', status: 'False', message: 'hunter2' }),
    });
    const spec = { holderIdentity: 'other', leaseDurationSeconds: 3600 };
    await cluster.client.create({
      apiVersion: 'coordination.k8s.io/v1',
      kind: 'Lease',
      metadata: { namespace: program.name, name: program.name },
      spec,
    });
    for (const [showMessages, cause] of [
      [undefined, 'Its condition Ready is False.'],
      [true, 'Ready: hunter2'],
    ]) {
      const { shows, reads } = await open((await run({ showMessages }, { leaderElection: true })).urls.ui);
      await shows('#rows .cause', [cause]);
      await reads('#notices', /This replica stands by/);
    }
  });
});
