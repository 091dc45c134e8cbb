import { expect } from 'chai';
import { ClusterRole, ConfigMap, CustomResourceDefinition, Deployment } from '../../../src/index.js';
import { ClusterServiceVersion, InstallPlan, Subscription } from '../../../src/types/olm/index.js';
import { argoHealth, everywhere } from '../../olm/support/argo.js';
import { bundle, chain, configMap, crdNameOf } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

describe('Upgrading an operator', () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster, { timeouts: { install: 600_000, failure: 1000 } });
  const hopsOf = async (user) =>
    (await user.list(InstallPlan))
      .sort((a, b) => a.spec.generation - b.spec.generation)
      .map(({ spec }) => spec.clusterServiceVersionNames[0]);
  const imageOf = async (user, name) => (await user.get(Deployment, name)).spec.template.spec.containers[0].image;

  it('takes one hop at a time, each once the one before has succeeded', async () => {
    weir.stuck.add('example.com/steps:1.1.0');
    const user = await tenant(cluster, chain('steps', ['1.0.0', '1.1.0', '1.2.0']));
    await user.subscribe('steps', { startingCSV: 'steps.v1.0.0' });

    await user.raised('steps', 'InstallPlanPending', /^steps.v1.2.0 follows once steps.v1.1.0 has succeeded/);
    expect(argoHealth(await user.subscription('steps'))).to.deep.equal(everywhere('Progressing'));
    expect(await hopsOf(user)).to.deep.equal(['steps.v1.0.0', 'steps.v1.1.0']);
    await eventually(async () => {
      const phases = (await user.list(ClusterServiceVersion)).map(({ spec, status }) => [
        spec.version,
        spec.replaces,
        status?.phase,
      ]);
      expect(phases).to.deep.equal([
        ['1.0.0', undefined, 'Replacing'],
        ['1.1.0', 'steps.v1.0.0', 'Installing'],
      ]);
    });

    weir.stuck.clear();
    await user.installed('steps', 'steps.v1.2.0');
    expect(await hopsOf(user)).to.deep.equal(['steps.v1.0.0', 'steps.v1.1.0', 'steps.v1.2.0']);
    expect((await user.list(InstallPlan)).map(({ status }) => status.phase)).to.deep.equal([
      'Complete',
      'Complete',
      'Complete',
    ]);
  });

  it('keeps the last five plans', async () => {
    const versions = ['1.0.0', '2.0.0', '3.0.0', '4.0.0', '5.0.0', '6.0.0'];
    const user = await tenant(cluster, chain('many', versions));
    await user.subscribe('many', { startingCSV: 'many.v1.0.0' });
    await user.installed('many', 'many.v6.0.0');
    expect(await hopsOf(user)).to.deep.equal(versions.slice(1).map((version) => `many.v${version}`));
  });

  it('prunes what the old version alone had, except its CRD, and replaces a Deployment whose selector changed', async () => {
    const first = bundle('prune', '1.0.0', { crd: ['v1'], objects: [configMap('old'), configMap('both')] });
    const user = await tenant(cluster, [first]);
    await user.subscribe('prune');
    await user.installed('prune', 'prune.v1.0.0');
    const kept = await user.get(ConfigMap, 'both');

    await user.publish([
      bundle('prune', '2.0.0', { skipRange: '<2.0.0', selector: { name: 'new' }, objects: [configMap('both')] }),
    ]);
    await user.installed('prune', 'prune.v2.0.0');
    expect(await user.names(ConfigMap)).to.not.include('old');
    expect((await user.get(ConfigMap, 'both')).metadata.uid).to.equal(kept.metadata.uid);
    expect((await user.get(Deployment, 'prune')).spec.selector.matchLabels).to.deep.equal({ name: 'new' });
    expect(
      (await user.names(ClusterRole)).filter((name) => name.startsWith('prune.v')).map((name) => name.slice(0, 12)),
    ).to.deep.equal(['prune.v2.0.0']);
    expect((await user.get(CustomResourceDefinition, crdNameOf('prune'))).metadata.deletionTimestamp).to.equal(
      undefined,
    );
  });

  it('follows a change of channel and of source, and never downgrades', async () => {
    const user = await tenant(cluster, [
      bundle('move', '2.0.0'),
      bundle('move', '1.0.0', { channels: ['old'], skipRange: '>=0.0.1' }),
      bundle('move', '3.0.0', { channels: ['fast'], skips: ['2.0.0'] }),
    ]);
    await user.subscribe('move', { channel: 'stable' });
    await user.installed('move', 'move.v2.0.0');
    await user.patch(Subscription, 'move', {
      spec: { channel: 'old', config: { env: [{ name: 'SEEN', value: 'old' }] } },
    });
    await eventually(
      async () =>
        void expect((await user.get(Deployment, 'move')).spec.template.spec.containers[0].env).to.have.length(1),
    );
    expect(await imageOf(user, 'move')).to.equal('example.com/move:2.0.0');

    await user.patch(Subscription, 'move', { spec: { channel: 'fast' } });
    await user.installed('move', 'move.v3.0.0');
    await user.publish([bundle('move', '4.0.0', { channels: ['fast'], replaces: '3.0.0' })], 'other');
    await user.patch(Subscription, 'move', { spec: { source: 'other' } });
    await user.installed('move', 'move.v4.0.0');
    expect(await hopsOf(user)).to.deep.equal(['move.v2.0.0', 'move.v3.0.0', 'move.v4.0.0']);
  });

  it('stays within weir.dev/version', async () => {
    const user = await tenant(cluster, chain('pinned', ['1.0.0', '1.1.0', '2.0.0']));
    await user.subscribe('pinned', { annotations: { 'weir.dev/version': '1.0.x' } });
    await user.installed('pinned', 'pinned.v1.0.0');
    await user.annotate('pinned', { 'weir.dev/version': '^1' });
    await user.raised('pinned', 'ResolutionFailed', /"\^1", which is not a range/);
    await user.annotate('pinned', { 'weir.dev/version': '<2.0.0' });
    expect(argoHealth(await user.installed('pinned', 'pinned.v1.1.0'))).to.deep.equal(everywhere('Healthy'));
  });

  describe('by Manual approval', () => {
    it('waits for each hop, and lists what it would create, change and delete', async () => {
      const user = await tenant(cluster, [
        bundle('manual', '1.0.0', { objects: [configMap('dropped'), configMap('same')] }),
        bundle('manual', '2.0.0', { replaces: '1.0.0', objects: [configMap('added'), configMap('same')] }),
        bundle('bystander', '1.0.0'),
      ]);
      await user.subscribe('manual', { installPlanApproval: 'Manual', startingCSV: 'manual.v1.0.0' });
      await user.subscribe('bystander');
      await user.installed('bystander', 'bystander.v1.0.0');
      await user.plan('manual', 'manual.v1.0.0', 'RequiresApproval');
      expect(argoHealth(await user.subscription('manual'))).to.deep.equal(everywhere('Progressing'));
      expect(await user.names(Deployment)).to.deep.equal(['bystander']);

      await user.approve('manual', 'manual.v1.0.0');
      const plan = await user.plan('manual', 'manual.v2.0.0', 'RequiresApproval');
      expect(
        plan.status.plan.map(({ resource, status }) => `${resource.kind} ${resource.name} ${status}`),
      ).to.include.members([
        'ConfigMap added NotPresent',
        // Each hop writes it, which undoes an edit.
        'ConfigMap same WillUpdate',
        'ServiceAccount manual Present',
        'Deployment manual WillUpdate',
        'ConfigMap dropped WillDelete',
      ]);
      expect(plan.status.message).to.match(/^Would create 4, change 2 and delete 4 objects/);
      const waiting = await user.installed('manual', 'manual.v1.0.0', 'UpgradePending');
      expect(waiting.status.currentCSV).to.equal('manual.v2.0.0');
      expect(argoHealth(waiting)).to.deep.equal({ original: 'Progressing', later: 'Healthy' });

      await user.approve('manual', 'manual.v2.0.0');
      await user.installed('manual', 'manual.v2.0.0');
    });

    it('replaces a waiting plan that is deleted or overtaken, and approves it when the Subscription turns Automatic', async () => {
      const user = await tenant(cluster, chain('waits', ['1.0.0']));
      await user.subscribe('waits', { installPlanApproval: 'Manual' });
      const { metadata } = await user.plan('waits', 'waits.v1.0.0', 'RequiresApproval');
      await user.delete(InstallPlan, metadata.name);
      expect((await user.plan('waits', 'waits.v1.0.0', 'RequiresApproval')).metadata.uid).to.not.equal(metadata.uid);

      await user.publish(chain('waits', ['1.0.0', '2.0.0']));
      await user.plan('waits', 'waits.v2.0.0', 'RequiresApproval');
      expect(await hopsOf(user)).to.deep.equal(['waits.v2.0.0']);
      await user.patch(Subscription, 'waits', { spec: { installPlanApproval: 'Automatic' } });
      await user.installed('waits', 'waits.v2.0.0');
    });
  });

  describe('that fails', () => {
    const faults = {
      'a manifest that the server refuses': [
        { objects: [configMap('bad', { 'a b': '' })] },
        /is not fully installed: ConfigMap/,
      ],
      'a kind that bundles may not hold': [
        { objects: [{ apiVersion: 'batch/v1', kind: 'Job', metadata: { name: 'j' } }] },
        /holds Job j/,
      ],
      'a minKubeVersion above the cluster': [
        { spec: { minKubeVersion: '1.999.0' } },
        /needs Kubernetes 1.999.0 or later.*runs 1\.\d+\.\d+;/,
      ],
    };
    Object.entries(faults).forEach(([fault, [options, message]], index) => {
      it(`on ${fault} says so, and heals when the catalog offers a later hop`, async () => {
        const pkg = `heals${index}`;
        const upTo = (...versions) => chain(pkg, versions, (version) => (version === '2.0.0' ? options : {}));
        const user = await tenant(cluster, upTo('1.0.0', '2.0.0'));
        await user.subscribe(pkg, { startingCSV: `${pkg}.v1.0.0` });
        await user.raised(pkg, 'InstallPlanFailed', message as RegExp);
        await user.plan(pkg, `${pkg}.v2.0.0`, 'Failed');
        expect(argoHealth(await user.subscription(pkg))).to.deep.equal(everywhere('Degraded'));

        await user.publish(upTo('1.0.0', '2.0.0', '3.0.0'));
        expect(argoHealth(await user.installed(pkg, `${pkg}.v3.0.0`))).to.deep.equal(everywhere('Healthy'));
      });
    });

    it('on a CRD that drops a stored version changes nothing, and heals once the version is migrated', async () => {
      const versions = { '1.0.0': ['v1'], '2.0.0': ['v1', 'v2'], '3.0.0': ['v2'] };
      const user = await tenant(
        cluster,
        chain('stored', Object.keys(versions), (version) => ({ crd: versions[version] })),
      );
      await user.subscribe('stored', { startingCSV: 'stored.v1.0.0' });
      await user.raised(
        'stored',
        'InstallPlanFailed',
        /^stored.v3.0.0 drops v1 from CRD things.stored.example.com.*storedVersions\.$/,
      );
      expect(await imageOf(user, 'stored')).to.equal('example.com/stored:2.0.0');

      await user.patch(
        CustomResourceDefinition,
        crdNameOf('stored'),
        { status: { storedVersions: ['v2'] } },
        { subresource: 'status' },
      );
      await user.installed('stored', 'stored.v3.0.0');
    });

    it('on a bundle image that cannot be pulled leaves the installed version running', async () => {
      const unreachable = { ...bundle('pull', '2.0.0', { replaces: '1.0.0' }), image: '127.0.0.1:1/pull:2' };
      const user = await tenant(cluster, [bundle('pull', '1.0.0'), unreachable]);
      await user.subscribe('pull', { startingCSV: 'pull.v1.0.0' });
      await user.raised('pull', 'BundleUnpackFailed', /127.0.0.1:1.*; check that catalog \S+ can supply it/);
      expect(argoHealth(await user.installed('pull', 'pull.v1.0.0', 'UpgradePending'))).to.deep.equal(
        everywhere('Degraded'),
      );
      await user.publish(chain('pull', ['1.0.0', '2.0.0']));
      await user.installed('pull', 'pull.v2.0.0');
    });
  });
});

describe('An operator that never becomes ready', () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster, { timeouts: { install: 1500, failure: 1000 } });

  it('fails after a while, and heals when it does become ready or a later hop is offered', async () => {
    weir.stuck.add('example.com/late:1.0.0').add('example.com/never:1.0.0');
    const user = await tenant(cluster, [bundle('late', '1.0.0'), bundle('never', '1.0.0')]);
    for (const pkg of ['late', 'never']) await user.subscribe(pkg);
    for (const pkg of ['late', 'never']) {
      expect(await user.raised(pkg, 'InstallPlanFailed', /has not become ready.*Deployment/)).to.include({
        reason: 'InstallCheckFailed',
      });
    }
    weir.stuck.delete('example.com/late:1.0.0');
    await user.publish([bundle('late', '1.0.0'), ...chain('never', ['1.0.0', '1.0.1'])]);
    expect(argoHealth(await user.installed('late', 'late.v1.0.0'))).to.deep.equal(everywhere('Healthy'));
    await user.installed('never', 'never.v1.0.1');
  });
});
