import { expect } from 'chai';
import {
  ClusterRoleBinding,
  CustomResourceDefinition,
  Deployment,
  kind,
  Namespace,
  Role,
  Secret,
} from '../../../src/index.js';
import { ClusterServiceVersion, OperatorGroup, Subscription } from '../../../src/types/olm/index.js';
import { argoHealth, everywhere } from '../../olm/support/argo.js';
import { bundle, chain, crdNameOf, validatingWebhook } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

const Validating = kind({
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  kind: 'ValidatingWebhookConfiguration',
});

describe('Where an operator is installed', () => {
  const cluster = useCluster('weir');
  useController(cluster);
  const watches = (user, name, targets) =>
    eventually(async () => {
      expect((await user.get(Deployment, name)).spec.template.metadata.annotations['olm.targetNamespaces']).to.equal(
        targets,
      );
    });

  it('with no OperatorGroup, it watches all namespaces if it can, and otherwise its own', async () => {
    const user = await tenant(cluster, [
      bundle('wide', '1.0.0'),
      bundle('narrow', '1.0.0', { modes: ['OwnNamespace'] }),
    ]);
    for (const pkg of ['wide', 'narrow']) await user.subscribe(pkg);
    await watches(user, 'wide', '');
    await watches(user, 'narrow', user.namespace);
  });

  it("it follows an OperatorGroup's selector as namespaces gain and lose the label", async () => {
    const user = await tenant(cluster, [bundle('picky', '1.0.0')]);
    const [one, two] = [await cluster.namespace('a'), await cluster.namespace('b')];
    const label = (name, picked) => cluster.client.patch(Namespace, { name }, { metadata: { labels: { picked } } });
    const rolesIn = async (namespace) => (await cluster.client.list(Role, { namespace })).length;
    await user.group({ selector: { matchLabels: { picked: 'yes' } } });
    await user.subscribe('picky');
    await user.raised('picky', 'InstallPlanFailed', /matches no namespace/);

    await Promise.all([label(one, 'yes'), label(two, 'yes')]);
    await watches(user, 'picky', `${one},${two}`);
    await eventually(
      async () => void expect((await user.get(OperatorGroup, 'group')).status.namespaces).to.deep.equal([one, two]),
    );
    await label(one, null);
    await watches(user, 'picky', two);
    await eventually(async () => void expect([await rolesIn(one), await rolesIn(two)]).to.deep.equal([0, 1]));
  });

  it('an OperatorGroup that does not fit is named, changes nothing, and heals when it is fixed', async () => {
    const user = await tenant(cluster, [bundle('own', '1.0.0', { modes: ['OwnNamespace'] })]);
    await user.group({});
    await user.subscribe('own');
    const failure = await user.raised(
      'own',
      'InstallPlanFailed',
      /cannot watch all namespaces.*AllNamespaces.*: OwnNamespace\.$/,
    );
    expect(failure.reason).to.equal('UnsupportedOperatorGroup');
    await user.group({ targetNamespaces: [user.namespace] });
    await user.installed('own', 'own.v1.0.0');

    await user.group({}, 'second');
    await user.raised('own', 'InstallPlanFailed', /has 2 OperatorGroups \(group, second\)/);
    await eventually(
      async () => (await user.get(ClusterServiceVersion, 'own.v1.0.0')).status.reason === 'TooManyOperatorGroups',
    );
    await watches(user, 'own', user.namespace);
    await user.delete(OperatorGroup, 'second');
    await eventually(async () =>
      expect(argoHealth(await user.installed('own', 'own.v1.0.0'))).to.deep.equal(everywhere('Healthy')),
    );
  });

  it("an OperatorGroup's service account limits the install, certificates included, until it is given the rights", async () => {
    const everything = [
      { serviceAccountName: 'greedy', rules: [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }] },
    ];
    const user = await tenant(cluster, [
      bundle('greedy', '1.0.0', { clusterPermissions: everything }),
      bundle('hooked', '1.0.0', { webhooks: [validatingWebhook('hooked')] }),
    ]);
    await user.group({ serviceAccountName: 'installer' });
    for (const pkg of ['greedy', 'hooked']) {
      await user.subscribe(pkg);
      await user.raised(pkg, 'InstallPlanFailed', /forbidden.*installer/);
    }
    expect((await user.names(ClusterRoleBinding)).filter((name) => name.startsWith('greedy'))).to.deep.equal([]);
    expect(await user.names(Secret)).to.deep.equal([]);

    await cluster.kubectl([
      'create',
      'clusterrolebinding',
      'installer',
      '--clusterrole=cluster-admin',
      `--serviceaccount=${user.namespace}:installer`,
    ]);
    for (const pkg of ['greedy', 'hooked']) await user.installed(pkg, `${pkg}.v1.0.0`);
  });

  it("it can use the global catalogs unless its OperatorGroup excludes them, and never another namespace's", async () => {
    await cluster.client.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: 'olm' } });
    const deprecations = {
      schema: 'olm.deprecations',
      package: 'global',
      entries: [{ reference: { schema: 'olm.package' }, message: 'Move on.' }],
    };
    await tenant(cluster, [bundle('global', '1.0.0'), deprecations], 'olm');
    const [user, stranger] = [await tenant(cluster), await tenant(cluster, [bundle('private', '1.0.0')])];
    await user.subscribe('global', { sourceNamespace: 'olm' });
    await user.subscribe('private', { sourceNamespace: stranger.namespace });
    expect(argoHealth(await user.installed('global', 'global.v1.0.0'))).to.deep.equal(everywhere('Healthy'));
    await user.raised('global', 'PackageDeprecated', /^Move on.$/);
    await user.raised('global', 'Deprecated', /^Move on.$/);
    await user.raised('private', 'ResolutionFailed', /is not among those visible.*\(olm\/catalog\)/);

    await user.group({});
    const annotations = { 'olm.operatorframework.io/exclude-global-namespace-resolution': 'true' };
    await user.patch(OperatorGroup, 'group', { metadata: { annotations } });
    expect(await user.raised('global', 'CatalogSourcesUnhealthy')).to.include({ reason: 'NoCatalogSourcesFound' });
  });

  it('two namespaces share its CRD, which the higher version owns, and either can leave', async () => {
    const versions = chain('twin', ['1.0.0', '2.0.0'], () => ({ crd: ['v1'], webhooks: [validatingWebhook('twin')] }));
    const [low, high] = [await tenant(cluster, versions), await tenant(cluster, versions)];
    const crd = async () =>
      (await low.get(CustomResourceDefinition, crdNameOf('twin'))).spec.versions[0].schema.openAPIV3Schema.description;
    const generated = async (each) => (await low.names(each)).filter((name) => name.includes('twin'));
    await low.subscribe('twin', { annotations: { 'weir.dev/version': '1.x' } });
    await low.installed('twin', 'twin.v1.0.0');
    await high.subscribe('twin', {
      startingCSV: 'twin.v1.0.0',
      annotations: { 'weir.dev/uninstall-on-delete': 'true' },
    });
    await high.installed('twin', 'twin.v2.0.0');
    await low.installed('twin', 'twin.v1.0.0');
    expect(await crd()).to.equal('From 2.0.0.');
    expect(await generated(Validating)).to.have.members(
      [low, high].map(({ namespace }) => `check.twin.example.com.${namespace}`),
    );
    // Each has one for its permissions, and one to review its webhook's callers.
    expect(await generated(ClusterRoleBinding)).to.have.length(4);

    await high.delete(Subscription, 'twin');
    await high.gone(Subscription, 'twin');
    expect(await generated(ClusterRoleBinding)).to.have.length(2);
    await low.installed('twin', 'twin.v1.0.0');
  });

  it('a higher version that drops a CRD version which another namespace uses waits for that one', async () => {
    const [user, other] = [
      await tenant(cluster, [bundle('split', '1.0.0', { crd: ['v1', 'v2'] })]),
      await tenant(cluster, [bundle('split', '2.0.0', { crd: ['v2'] })]),
    ];
    await user.subscribe('split');
    await user.installed('split', 'split.v1.0.0');
    await other.subscribe('split');
    await other.raised(
      'split',
      'InstallPlanFailed',
      /stops serving v1 of CRD things.split.example.com, which split.v1.0.0 in/,
    );
    expect(await other.names(Deployment)).to.deep.equal([]);
    expect((await user.get(CustomResourceDefinition, crdNameOf('split'))).spec.versions).to.have.length(2);

    await user.publish([bundle('split', '2.0.0', { crd: ['v2'], replaces: '1.0.0' })]);
    for (const each of [user, other]) await each.installed('split', 'split.v2.0.0');
  });

  it('a fleet that no controller serves is named as the reason to wait', async () => {
    const user = await tenant(cluster, [bundle('remote', '1.0.0')]);
    await user.subscribe('remote', { annotations: { 'weir.dev/clusters': 'east' } });
    await user.raised('remote', 'InstallPlanPending', /^On cluster east: .*--cloudevents-config/);
    expect(await user.names(Deployment)).to.deep.equal([]);
  });

  it('a shipped kind that the cluster does not serve holds nothing up', async () => {
    const monitor = { apiVersion: 'monitoring.coreos.com/v1', kind: 'ServiceMonitor', metadata: { name: 'metrics' } };
    const user = await tenant(cluster, [bundle('watched', '1.0.0', { objects: [monitor] })]);
    await user.subscribe('watched');
    expect(argoHealth(await user.installed('watched', 'watched.v1.0.0'))).to.deep.equal(everywhere('Healthy'));
  });
});
