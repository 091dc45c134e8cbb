import { expect } from 'chai';
import { Deployment } from '../../../src/index.js';
import { Subscription } from '../../../src/types/olm/index.js';
import { argoHealth, everywhere } from '../../olm/support/argo.js';
import { bundle, chain, crdOf, apiOf, needsApi, needsPackage } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { useCluster } from '../../support/index.js';

describe("An operator's dependencies", () => {
  const cluster = useCluster('weir');
  useController(cluster);

  it('get Subscriptions as OLM makes them, by package and by API, once the plan is approved', async () => {
    const user = await tenant(cluster, [
      bundle('app', '1.0.0', { properties: [needsPackage('db', '>=1.0.0')] }),
      bundle('db', '1.0.0', { properties: [needsApi('disk')] }),
    ]);
    await user.publish([bundle('disk', '1.0.0', { crd: ['v1'], channels: ['Beta'] })], 'extra');
    await user.subscribe('app', { installPlanApproval: 'Manual' });
    const [db, disk] = [`db-stable-catalog-${user.namespace}`, `disk-beta-extra-${user.namespace}`];
    const plan = await user.plan('app', 'app.v1.0.0', 'RequiresApproval');
    expect(plan.status.plan.map(({ resource }) => resource.name)).to.include(db);
    expect(await user.names(Subscription)).to.deep.equal(['app']);

    await user.approve('app', 'app.v1.0.0');
    await user.installed('app', 'app.v1.0.0');
    await user.installed(db, 'db.v1.0.0');
    expect((await user.installed(disk, 'disk.v1.0.0')).spec).to.deep.equal({
      name: 'disk',
      channel: 'Beta',
      source: 'extra',
      sourceNamespace: user.namespace,
      startingCSV: 'disk.v1.0.0',
      installPlanApproval: 'Automatic',
    });
  });

  it('are waited for when they have a Subscription already', async () => {
    const user = await tenant(cluster, [
      bundle('front', '1.0.0', { properties: [needsPackage('back', '1.x')] }),
      bundle('back', '1.0.0'),
    ]);
    await user.subscribe('back', { installPlanApproval: 'Manual' });
    await user.subscribe('front');
    await user.raised('front', 'InstallPlanPending', /waits for back/);
    expect(await user.names(Deployment)).to.deep.equal([]);
    await user.approve('back', 'back.v1.0.0');
    await user.installed('front', 'front.v1.0.0');
    expect(await user.names(Subscription)).to.deep.equal(['back', 'front']);
  });

  it('stay within the range that is needed, and move on together with their dependent', async () => {
    const lib = chain('lib', ['1.0.0', '2.0.0']);
    const tool = chain('tool', ['1.0.0', '2.0.0'], (version) => ({ properties: [needsPackage('lib', version)] }));
    const user = await tenant(cluster, [...lib, tool[0]]);
    const name = `lib-stable-catalog-${user.namespace}`;
    await user.subscribe('tool');
    await user.installed('tool', 'tool.v1.0.0');
    await user.raised(name, 'UpgradeHeld', /^tool.v1.0.0 can do with lib.v1.0.0/);
    expect(argoHealth(await user.installed(name, 'lib.v1.0.0'))).to.deep.equal(everywhere('Healthy'));

    await user.publish([...lib, ...tool]);
    await user.installed('tool', 'tool.v2.0.0');
    await user.installed(name, 'lib.v2.0.0');
  });

  it('that fail are named on their dependent with the cause, and are not passed over to a version that it cannot use', async () => {
    const offered = (minKubeVersion) => [
      bundle('shop', '1.0.0', { properties: [needsPackage('till', '1.x')] }),
      ...chain('till', ['1.0.0', '2.0.0'], (version) => (version === '1.0.0' ? { spec: { minKubeVersion } } : {})),
    ];
    const user = await tenant(cluster, offered('9.0.0'));
    const name = `till-stable-catalog-${user.namespace}`;
    await user.subscribe('shop');
    const { message } = await user.raised('shop', 'InstallPlanFailed');
    expect(message).to.include(
      `needs till, which Subscription ${name} cannot install: till.v1.0.0 needs Kubernetes 9.0.0`,
    );
    expect(await user.names(Deployment)).to.deep.equal([]);

    await user.publish(offered('1.20.0'));
    expect(argoHealth(await user.installed('shop', 'shop.v1.0.0'))).to.deep.equal(everywhere('Healthy'));
    await user.installed(name, 'till.v1.0.0');
  });

  it('may need their dependent in turn', async () => {
    const needing = (pkg, other) => bundle(pkg, '1.0.0', { properties: [needsPackage(other, '1.x')] });
    const user = await tenant(cluster, [needing('hen', 'egg'), needing('egg', 'hen')]);
    await user.subscribe('hen');
    await user.installed('hen', 'hen.v1.0.0');
    await user.installed(`egg-stable-catalog-${user.namespace}`, 'egg.v1.0.0');
  });

  it('are named when they cannot be met or evaluated, which holds up no other Subscription', async () => {
    const lonely = bundle('lonely', '1.0.0', { properties: [needsApi('friend')] });
    const cel = bundle('clever', '1.0.0', {
      properties: [{ type: 'olm.constraint', value: { cel: { rule: 'true' } } }],
    });
    const user = await tenant(cluster, [lonely, cel, bundle('plain', '1.0.0')]);
    for (const pkg of ['lonely', 'clever', 'plain']) await user.subscribe(pkg);
    await user.raised('lonely', 'ResolutionFailed', /needs API friend.example.com\/v1\/Thing, which no catalog/);
    await user.raised('clever', 'ResolutionFailed', /olm.constraint of type cel/);
    await user.installed('plain', 'plain.v1.0.0');

    await user.publish([bundle('friend', '1.0.0', { crd: ['v1'] })], 'extra');
    await user.installed('lonely', 'lonely.v1.0.0');
  });

  it('allow a namespace one Subscription to a package and one provider of an API', async () => {
    const rival = bundle('rival', '1.0.0', {
      objects: [crdOf('first')],
      properties: [{ type: 'olm.gvk', value: apiOf('first') }],
    });
    const user = await tenant(cluster, [bundle('first', '1.0.0', { crd: ['v1'] }), rival]);
    await user.subscribe('first');
    await user.installed('first', 'first.v1.0.0');
    await user.subscribe('first', { name: 'again' });
    await user.subscribe('rival');
    await user.raised('again', 'ResolutionFailed', /^Subscription first already installs first/);
    await user.raised('rival', 'ResolutionFailed', /provides first.example.com\/v1\/Thing, as first.v1.0.0/);
    await user.delete(Subscription, 'first');
    await user.installed('again', 'first.v1.0.0');
  });
});
