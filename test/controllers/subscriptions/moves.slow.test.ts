import { expect } from 'chai';
import { CustomResourceDefinition, Deployment, kindOf, Secret } from '../../../src/index.js';
import { markOf } from '../../../src/slices/mark.js';
import { ClusterServiceVersion, OperatorCondition, Subscription } from '../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { apiOf, bundle, crdNameOf, crdOf, groupOf, needsApi, validatingWebhook } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

/** A version that provides the APIs of these groups, whatever its own package. */
const providing = (pkg, version, apis, { properties = [], ...options } = {}) =>
  bundle(pkg, version, {
    objects: apis.map((api) => crdOf(api, ['v1'], `From ${pkg} ${version}.`)),
    properties: [...apis.map((api) => ({ type: 'olm.gvk', value: apiOf(api) })), ...properties],
    replaces: version === '2.0.0' ? '1.0.0' : undefined,
    ...options,
  });

describe('An API that changes hands', () => {
  const cluster = useCluster('weir');
  useController(cluster);

  const store = (user, api) =>
    cluster.client.create({
      apiVersion: `${groupOf(api)}/v1`,
      kind: 'Thing',
      metadata: { namespace: user.namespace, name: 'mine' },
      spec: { size: 3 },
    });
  const untouched = async (user, thing) => expect(await user.get(kindOf(thing), 'mine')).to.deep.equal(thing);
  const ownedBy = (api, set) =>
    eventually(async () => {
      const crd = await cluster.client.get(CustomResourceDefinition, { name: crdNameOf(api) });
      expect(markOf(crd)?.set).to.match(new RegExp(`/${set}$`));
    });
  const conditionsOf = ({ status }) => status.conditions.filter(({ status }) => status === 'True');

  it('moves to its dependent, and stays with its operator until the heir is approved', async () => {
    const first = [
      providing('giver', '1.0.0', ['moved']),
      providing('taker', '1.0.0', [], { properties: [needsApi('moved')] }),
    ];
    const user = await tenant(cluster, first);
    await Promise.all([user.subscribe('giver'), user.subscribe('taker')]);
    await user.installed('taker', 'taker.v1.0.0');
    await user.patch(Subscription, 'taker', { spec: { installPlanApproval: 'Manual' } });
    const thing = await store(user, 'moved');

    await user.publish([
      ...first,
      providing('giver', '2.0.0', [], { properties: [needsApi('moved')] }),
      providing('taker', '2.0.0', ['moved']),
    ]);
    await user.raised('giver', 'InstallPlanPending', /giver.v2.0.0 waits for taker/);
    await user.approve('taker', 'taker.v2.0.0');
    for (const pkg of ['giver', 'taker'])
      expect(conditionsOf(await user.installed(pkg, `${pkg}.v2.0.0`))).to.deep.equal([]);
    await ownedBy('moved', 'operator-taker');
    await untouched(user, thing);
  });

  it('may be swapped for another', async () => {
    const first = [providing('left', '1.0.0', ['x']), providing('right', '1.0.0', ['y'])];
    const user = await tenant(cluster, first);
    await Promise.all([user.subscribe('left'), user.subscribe('right')]);
    await Promise.all([user.installed('left', 'left.v1.0.0'), user.installed('right', 'right.v1.0.0')]);
    await user.publish([...first, providing('left', '2.0.0', ['y']), providing('right', '2.0.0', ['x'])]);
    await Promise.all([user.installed('left', 'left.v2.0.0'), user.installed('right', 'right.v2.0.0')]);
    await Promise.all([ownedBy('y', 'operator-left'), ownedBy('x', 'operator-right')]);
  });

  it('follows a package that is renamed, in a hop like any other', async () => {
    const webhooks = [validatingWebhook('before')];
    const renamed = providing('after', '0.1.0', ['kept']);
    renamed.entry.replaces = 'before.v1.0.0';
    const user = await tenant(cluster, [providing('before', '1.0.0', ['kept'], { webhooks }), renamed]);
    await user.subscribe('before', { name: 'app' });
    await user.installed('app', 'before.v1.0.0');
    const [thing, running] = [await store(user, 'kept'), await user.get(Deployment, 'before')];

    await user.patch(Subscription, 'app', { spec: { name: 'misspelt' } });
    await user.raised('app', 'ResolutionFailed', /has no package misspelt/);
    expect((await user.subscription('app')).status.installedCSV).to.equal('before.v1.0.0');
    await user.patch(Subscription, 'app', { spec: { name: 'after', installPlanApproval: 'Manual' } });
    await user.plan('app', 'after.v0.1.0', 'RequiresApproval');
    expect((await user.subscription('app')).status).to.include({
      installedCSV: 'before.v1.0.0',
      currentCSV: 'after.v0.1.0',
    });
    await user.patch(Subscription, 'app', { spec: { name: 'before' } });
    await user.installed('app', 'before.v1.0.0');
    expect((await user.get(Deployment, 'before')).spec).to.deep.equal(running.spec);

    await user.patch(Subscription, 'app', { spec: { name: 'after', installPlanApproval: 'Automatic' } });
    expect(conditionsOf(await user.installed('app', 'after.v0.1.0'))).to.deep.equal([]);
    await eventually(async () =>
      expect(
        await Promise.all(
          [Deployment, ClusterServiceVersion, OperatorCondition, Secret, ResourceSlice].map(user.names),
        ),
      ).to.deep.equal([['after'], ['after.v0.1.0'], ['after.v0.1.0'], [], ['operator-before']]),
    );
    await untouched(user, thing);

    await user.annotate('app', { 'weir.dev/uninstall-on-delete': 'true' });
    await eventually(async () => (await user.subscription('app')).metadata.finalizers?.length > 0);
    await user.delete(Subscription, 'app');
    await user.gone(Deployment, 'after');
    await untouched(user, thing);
  });
});
