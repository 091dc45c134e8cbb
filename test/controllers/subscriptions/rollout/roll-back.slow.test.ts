import { expect } from 'chai';
import { CustomResourceDefinition, Deployment, Secret } from '../../../../src/index.js';
import { Subscription } from '../../../../src/types/olm/index.js';
import { bundle, chain, configMap, crdNameOf, crdOf, groupOf } from '../../../olm/support/bundles.js';
import { tenant, useController } from '../../../olm/support/weir.js';
import { eventually, useCluster } from '../../../support/index.js';

const annotations = { 'weir.dev/on-failure': 'rollback' };

/** A CRD whose resources have these fields in their spec, and no others. */
function crdWith(pkg, versions, fields) {
  const crd = crdOf(pkg, versions);
  const spec = { type: 'object', properties: Object.fromEntries(fields.map((name) => [name, { type: 'string' }])) };
  for (const version of crd.spec.versions) version.schema.openAPIV3Schema = { type: 'object', properties: { spec } };
  return crd;
}

describe('Going back, on a real API server', () => {
  const cluster = useCluster('weir');
  const timeouts = { install: 300_000, failure: 500 };
  const weir = useController(cluster, { timeouts });
  afterEach(() => void (timeouts.install = 300_000));
  const containerOf = async (user, pkg) => (await user.get(Deployment, pkg)).spec.template.spec.containers[0];
  const thingOf = (user, pkg, version) => ({
    apiVersion: `${groupOf(pkg)}/${version}`,
    kind: 'Thing',
    metadata: { name: 'one', namespace: user.namespace },
  });
  const specOf = async (thing) => (await cluster.client.get(thing, thing.metadata)).spec;

  it('undoes a failure across a restart, with the old version gone from the catalog and the new data kept', async () => {
    const good = bundle('shop', '1.0.0', { objects: [crdWith('shop', ['v1'], ['size']), configMap('old')] });
    const newer = { replaces: '1.0.0', objects: [crdWith('shop', ['v1', 'v2'], ['size', 'coupon'])] };
    const user = await tenant(cluster, [good]);
    await user.subscribe('shop', { annotations });
    await user.installed('shop', 'shop.v1.0.0');

    weir.stuck.add('example.com/shop:2.0.0');
    await user.publish([bundle('shop', '2.0.0', newer)]);
    const thing = { ...thingOf(user, 'shop', 'v2'), spec: { size: 'L', coupon: 'FREE' } };
    await eventually(() => cluster.client.apply(thing));
    await eventually(async () => void expect((await containerOf(user, 'shop')).image).to.match(/2.0.0/));
    expect(await user.names(Secret)).to.have.length(1);

    await weir.restart(async () => void (timeouts.install = 0));
    await user.raised('shop', 'RolledBack', /shop.v2.0.0 was rolled back/);
    await user.installed('shop', 'shop.v1.0.0', 'UpgradePending');
    expect((await user.raised('shop', 'InstallPlanFailed')).reason).to.equal('FailedBefore');
    expect((await containerOf(user, 'shop')).image).to.equal('example.com/shop:1.0.0');
    expect(await user.get(configMap('old'), 'old')).to.be.an('object');
    expect(await specOf(thing)).to.eql(thing.spec);
    await eventually(async () => void expect(await user.names(Secret)).to.eql([]));

    timeouts.install = 300_000;
    weir.stuck.clear();
    await user.annotate('shop', { 'weir.dev/retry': 'once more' });
    const { status } = await user.installed('shop', 'shop.v2.0.0');
    expect(status.conditions.map(({ type }) => type)).to.eql(['CatalogSourcesUnhealthy']);
  });

  it('undoes a config that the server refuses', async () => {
    const user = await tenant(cluster, chain('tuned', ['1.0.0']));
    await user.subscribe('tuned', { annotations });
    await user.installed('tuned', 'tuned.v1.0.0');
    const volumeMounts = [{ name: 'no-such-volume', mountPath: '/data' }];
    await user.patch(Subscription, 'tuned', { spec: { config: { volumeMounts } } });
    await user.raised('tuned', 'RolledBack', /no-such-volume.*The change of spec.config was rolled back/s);
    await user.installed('tuned', 'tuned.v1.0.0');
    expect((await containerOf(user, 'tuned')).volumeMounts).to.equal(undefined);
  });

  it('goes down to a pin only when allowed, and never drops a stored version', async () => {
    const crds = { '1.0.0': ['v1'], '2.0.0': ['v1', 'v2'], '3.0.0': ['v2', 'v3'] };
    const versions = chain('pinned', Object.keys(crds), (each) => ({
      objects: [crdWith('pinned', crds[each], ['size'])],
    }));
    const user = await tenant(cluster, versions);
    await user.subscribe('pinned');
    await user.installed('pinned', 'pinned.v3.0.0');
    const thing = await cluster.client.apply({ ...thingOf(user, 'pinned', 'v3'), spec: { size: 'L' } });

    await user.annotate('pinned', { 'weir.dev/version': '1.0.0' });
    await user.raised('pinned', 'UpgradeHeld', /To go back to pinned.v1.0.0, set weir.dev\/allow-downgrade/);
    await user.annotate('pinned', { 'weir.dev/allow-downgrade': 'true' });
    await user.raised('pinned', 'InstallPlanFailed', /v3/);
    expect((await containerOf(user, 'pinned')).image).to.equal('example.com/pinned:3.0.0');
    const crd = await cluster.client.get(CustomResourceDefinition, { name: crdNameOf('pinned') });
    expect(crd.spec.versions.map(({ name }) => name)).to.eql(['v2', 'v3']);
    expect(await specOf(thing)).to.eql({ size: 'L' });
  });

  it('goes down under the newer CRD, and up again', async () => {
    const fields = { '1.0.0': ['size'], '2.0.0': ['size', 'coupon'] };
    const versions = chain('both', Object.keys(fields), (each) => ({
      objects: [crdWith('both', ['v1'], fields[each])],
    }));
    const user = await tenant(cluster, versions);
    await user.subscribe('both', { startingCSV: 'both.v1.0.0' });
    await user.installed('both', 'both.v2.0.0');
    const thing = await cluster.client.apply({ ...thingOf(user, 'both', 'v1'), spec: { coupon: 'FREE' } });

    await user.annotate('both', { 'weir.dev/version': '1.0.0', 'weir.dev/allow-downgrade': 'true' });
    await user.installed('both', 'both.v1.0.0');
    expect((await containerOf(user, 'both')).image).to.equal('example.com/both:1.0.0');
    expect(await specOf(thing)).to.eql({ coupon: 'FREE' });
    await user.annotate('both', { 'weir.dev/version': null });
    await user.installed('both', 'both.v2.0.0');
  });
});
