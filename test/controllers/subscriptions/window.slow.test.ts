import { expect } from 'chai';
import { Deployment } from '../../../src/index.js';
import { Subscription } from '../../../src/types/olm/index.js';
import { chain } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

describe('A Subscription with a window', () => {
  const cluster = useCluster('weir');
  useController(cluster);

  it('is installed, repaired and configured at any time, and upgraded only inside it', async () => {
    const user = await tenant(cluster, chain('app', ['1.0.0', '2.0.0']));
    const container = async () => (await user.get(Deployment, 'app')).spec.template.spec.containers[0];
    const opening = new Date(Date.now() + 48 * 3600_000).toISOString();
    const annotations = { 'weir.dev/window': `0 0 ${opening.slice(8, 10)} ${opening.slice(5, 7)} *` };
    await user.subscribe('app', { startingCSV: 'app.v1.0.0', annotations });
    const held = await user.raised('app', 'InstallPlanPending', /app.v2.0.0 waits for the next window/);
    expect(held.reason).to.equal('OutsideWindow');
    expect(held.message).to.include(`${opening.slice(0, 10)}T00:00:00Z`);

    await user.patch(Subscription, 'app', { spec: { config: { env: [{ name: 'A', value: 'b' }] } } });
    await eventually(async () => void expect((await container()).env).to.deep.include({ name: 'A', value: 'b' }));
    await user.delete(Deployment, 'app');
    await eventually(async () => void expect((await container()).image).to.equal('example.com/app:1.0.0'));

    await user.annotate('app', { 'weir.dev/window': '* * * * * *' });
    await user.raised('app', 'InstallPlanPending', /weir.dev\/window is "(\* ){5}\*", but it needs five fields/);
    await user.annotate('app', { 'weir.dev/window': '* * * * *' });
    await user.installed('app', 'app.v2.0.0');
  });
});
