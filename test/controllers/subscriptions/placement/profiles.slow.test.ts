import { expect } from 'chai';
import { ClusterProfile } from '../../../../src/controllers/index.js';
import { CustomResourceDefinition } from '../../../../src/index.js';
import { clusterOf } from '../../../../src/slices/set.js';
import { InstallPlan, Subscription } from '../../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../../src/types/resource-slice.js';
import { bundle } from '../../../olm/support/bundles.js';
import { tenant, useController } from '../../../olm/support/weir.js';
import { eventually, useCluster } from '../../../support/index.js';
import { list, prod, selector, uninstalling } from './support.js';

describe('A hub with ClusterProfiles', () => {
  const hub = useCluster('weir');
  const weir = useController(hub, { clusterNamespace: 'default' });
  const { apiVersion, kind } = ClusterProfile;
  const profile = (name, labels) => ({ apiVersion, kind, metadata: { name, namespace: 'default', labels } });
  const put = (name, labels) => hub.client.apply(profile(name, labels));
  const clustersOf = async (user) =>
    (await user.list(ResourceSlice)).filter(({ metadata }) => !metadata.deletionTimestamp).map(clusterOf);
  const isOn = (user, clusters) =>
    eventually(async () => void expect(await clustersOf(user)).to.have.members(clusters));

  it('stores all that a cluster manager writes', async () => {
    const cluster = { server: 'https://east.test', extensions: [{ name: 'exec', extension: { audience: 'east' } }] };
    const spec = { displayName: 'East', clusterManager: { name: 'ocm' }, newerField: 1 };
    const time = '2030-01-01T00:00:00Z';
    const status = {
      conditions: [
        { type: 'ControlPlaneHealthy', status: 'True', reason: 'Up', message: '', lastTransitionTime: time },
      ],
      version: { kubernetes: '1.34.0' },
      properties: [{ name: 'id.k8s.io', value: 'abc', lastObservedTime: time }],
      accessProviders: [{ name: 'secretreader', cluster }],
      credentialProviders: [{ name: 'secretreader', cluster }],
      newerField: 2,
    };
    const { metadata } = await hub.client.create({ ...profile('managed', {}), spec });
    const stored = await hub.client.patch(ClusterProfile, metadata, { status }, { subresource: 'status' });
    expect([stored.spec, stored.status]).to.deep.equal([spec, status]);
  });

  it('follows labels, keeps the fleet while the CRD is away, and carries on when it is back', async () => {
    const user = await tenant(hub, [bundle('app', '1.0.0')]);
    await Promise.all(['east', 'west', 'north'].map((name) => put(name, prod)));
    await user.subscribe('app', selector('tier=prod', uninstalling));
    await isOn(user, ['east', 'west', 'north']);
    await eventually(async () =>
      (await user.list(ResourceSlice)).every(({ metadata }) => metadata.annotations['weir.dev/cluster-profile']),
    );
    await hub.client.delete(ClusterProfile, profile('north', {}).metadata);
    await isOn(user, ['east', 'west']);

    await hub.client.delete(CustomResourceDefinition, ClusterProfile.crd().metadata);
    await user.raised('app', 'ResolutionFailed', /no such kind; apply deploy\/crds\/clusterprofiles.yaml/);
    await weir.restart();
    const listing = await tenant(hub, [bundle('app', '1.0.0')]);
    await listing.subscribe('app', list('east'));
    await isOn(listing, ['east']);

    await hub.plane.installCrds([ClusterProfile]);
    await user.raised('app', 'ResolutionFailed', /picks no ClusterProfile of default/);
    await put('east', prod);
    await user.raised('app', 'ClustersUnselected', /: west \(app.v1.0.0\)/);
    await put('south', prod);
    await isOn(user, ['east', 'west', 'south']);
  });

  it('asks under Manual before a cluster joins, and honours an approval given while it was down', async () => {
    const user = await tenant(hub, [bundle('app', '1.0.0')]);
    await put('one', { ring: 'manual' });
    await user.subscribe('app', { ...selector('ring=manual'), installPlanApproval: 'Manual' });
    expect((await user.plan('app', 'app.v1.0.0', 'RequiresApproval')).status.message).to.match(/^Installs on one\. /);
    await user.approve('app', 'app.v1.0.0');
    await isOn(user, ['one']);

    await put('two', { ring: 'manual' });
    await user.raised('app', 'InstallPlanPending', /On cluster two: The install waits for approval/);
    const { metadata, status } = await user.plan('app', 'app.v1.0.0', 'RequiresApproval');
    expect(status.message).to.match(/^Installs on two\. /);
    expect(await clustersOf(user)).to.deep.equal(['one']);
    await weir.restart(() => user.patch(InstallPlan, metadata.name, { spec: { approved: true } }));
    await isOn(user, ['one', 'two']);
    await eventually(async () => (await user.get(InstallPlan, metadata.name)).status.phase === 'Complete');

    await user.annotate('app', uninstalling);
    await eventually(async () => (await user.subscription('app')).metadata.finalizers?.length === 1);
    await user.delete(Subscription, 'app');
    await user.raised('app', 'InstallPlanPending', /^The uninstall waits for approval/);
    expect(await clustersOf(user)).to.have.members(['one', 'two']);
    await user.approve('app', 'app.v1.0.0');
    await isOn(user, []);
  });
});
