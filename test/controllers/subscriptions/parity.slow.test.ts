import { expect } from 'chai';
import { CustomResourceDefinition, Deployment, Role, RoleBinding, ServiceAccount } from '../../../src/index.js';
import { ClusterServiceVersion, OperatorCondition, Subscription } from '../../../src/types/olm/index.js';
import { bundle, chain, conversionWebhook, crdNameOf, validatingWebhook } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { describeUnderBothCrds, eventually, useCluster } from '../../support/index.js';

describe('What an operator gets, as under OLM', () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster);
  const as = ({ namespace }, account) => cluster.client.as(`system:serviceaccount:${namespace}:${account}`);
  const envOf = async (user, name) => (await user.get(Deployment, name)).spec.template.spec.containers[0].env;
  const notUpgradeable = {
    type: 'Upgradeable',
    status: 'False',
    reason: 'Busy',
    message: 'It is migrating.',
    lastTransitionTime: '2030-01-01T00:00:00Z',
  };
  const writeCondition = (user, account, name, conditions = []) =>
    eventually(() =>
      as(user, account).patch(OperatorCondition, { namespace: user.namespace, name }, { spec: { conditions } }),
    );

  it('has its permissions in its own namespace, though it watches another', async () => {
    const user = await tenant(cluster, [bundle('away', '1.0.0')]);
    const [target, other] = [await cluster.namespace(), await cluster.namespace()];
    await user.group({ targetNamespaces: [target] });
    await user.subscribe('away');
    await user.installed('away', 'away.v1.0.0');
    const mayRead = (namespace) =>
      as(user, 'away')
        .request({ path: `/api/v1/namespaces/${namespace}/configmaps/none` })
        .catch((error) => error.message.includes('not found'));
    expect(await Promise.all([user.namespace, target, other].map(mayRead))).to.eql([true, true, false]);
  });

  it('keeps what it and an administrator write in its OperatorCondition, and gets back what is deleted', async () => {
    const [name, rights] = ['busy.v1.0.0', 'busy.v1.0.0-operator-condition'];
    const user = await tenant(cluster, [bundle('busy', '1.0.0')]);
    await user.subscribe('busy');
    await user.installed('busy', name);
    expect(await envOf(user, 'busy')).to.eql([{ name: 'OPERATOR_CONDITION_NAME', value: name }]);
    await writeCondition(user, 'busy', name, [notUpgradeable]);
    const edits = { overrides: [{ ...notUpgradeable, status: 'True' }], deployments: ['other'] };
    await user.patch(OperatorCondition, name, { spec: edits });

    await weir.restart(async () => {
      await user.patch(Role, rights, { rules: [] });
      await user.delete(RoleBinding, rights);
      await user.delete(ClusterServiceVersion, name);
    });
    await eventually(async () => (await user.get(RoleBinding, rights)) !== undefined);
    await eventually(async () => !(await user.get(ClusterServiceVersion, name)).metadata.deletionTimestamp);
    await writeCondition(user, 'busy', name, [notUpgradeable]);
    const { spec } = await user.get(OperatorCondition, name);
    expect(spec).to.eql({ conditions: [notUpgradeable], serviceAccounts: ['busy'], ...edits });

    await user.delete(OperatorCondition, name);
    await eventually(async () => expect((await user.get(OperatorCondition, name)).spec.deployments).to.eql(['busy']));
  });

  it("keeps the old version's condition until the new one is ready, and leaves none after an uninstall", async () => {
    const versions = chain('slow', ['1.0.0', '2.0.0']);
    const user = await tenant(cluster, versions.slice(0, 1));
    const left = async () =>
      (await Promise.all([OperatorCondition, Role, RoleBinding].map(user.names)))
        .flat()
        .filter((name) => /^slow\.v[\d.]+(-operator-condition)?$/.test(name))
        .map((name) => name.slice(5, 7));
    await user.subscribe('slow', { annotations: { 'weir.dev/uninstall-on-delete': 'true' } });
    await user.installed('slow', 'slow.v1.0.0');
    weir.stuck.add('example.com/slow:2.0.0');
    await user.publish(versions);
    await eventually(async () => {
      expect((await user.subscription('slow')).status).to.include({
        installedCSV: 'slow.v2.0.0',
        state: 'AtLatestKnown',
      });
    });
    await writeCondition(user, 'slow', 'slow.v2.0.0');
    await writeCondition(user, 'slow', 'slow.v1.0.0');

    weir.stuck.clear();
    await user.patch(Deployment, 'slow', { metadata: { annotations: { nudge: 'x' } } });
    await eventually(async () => expect(await left()).to.eql(['v2', 'v2', 'v2']));
    await user.delete(Subscription, 'slow');
    await user.gone(Subscription, 'slow');
    expect(await left()).to.eql([]);
  });

  it('keeps its edits to its own CSV, also when its config and its targets change', async () => {
    const name = 'vain.v1.0.0';
    const user = await tenant(cluster, [bundle('vain', '1.0.0', { annotations: { 'alm-examples': '[]' } })]);
    await user.subscribe('vain');
    await user.installed('vain', name);
    const { metadata } = await user.patch(ClusterServiceVersion, name, {
      metadata: { annotations: { 'alm-examples': '[{}]' }, finalizers: [] },
      spec: { displayName: 'Edited', install: { spec: { deployments: [] } } },
    });
    // The finalizer shows that Weir has seen the edit.
    await eventually(async () =>
      expect((await user.get(ClusterServiceVersion, name)).metadata.finalizers).to.have.length(1),
    );
    await user.patch(Subscription, 'vain', { spec: { config: { env: [{ name: 'A', value: '1' }] } } });
    await eventually(async () => expect(await envOf(user, 'vain')).to.have.length(2));
    await user.group({ targetNamespaces: [user.namespace] });
    await eventually(async () =>
      expect((await user.get(ClusterServiceVersion, name)).metadata.annotations).to.include({
        'olm.operatorGroup': 'group',
        'olm.targetNamespaces': user.namespace,
      }),
    );
    await user.installed('vain', name);
    const after = (await user.get(ClusterServiceVersion, name)).metadata;
    expect([after.generation, after.annotations['alm-examples']]).to.eql([metadata.generation, '[{}]']);
  });

  it("is found by OLM's label, and still shares an account and a CRD with another package", async () => {
    const first = bundle('first', '1.0.0', { crd: ['v1'] });
    const account = { apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'first' } };
    const user = await tenant(cluster, [first, bundle('second', '1.0.0', { objects: [...first.objects, account] })]);
    for (const pkg of ['first', 'second']) {
      await user.subscribe(pkg);
      await user.installed(pkg, `${pkg}.v1.0.0`);
    }
    const selection = { namespace: user.namespace, labelSelector: `operators.coreos.com/first.${user.namespace}` };
    const kinds = [CustomResourceDefinition, Deployment, ServiceAccount, OperatorCondition];
    const found = await Promise.all(kinds.map((kind) => cluster.client.list(kind, selection)));
    expect(found.flat().map(({ metadata }) => metadata.name)).to.eql([
      crdNameOf('first'),
      'first',
      'first',
      'first.v1.0.0',
    ]);
  });

  it("keeps its condition's Role when another package's CSV has the same name", async () => {
    const name = 'twin.v1.0.0';
    const copy = bundle('copy', '1.0.0');
    copy.entry.name = copy.csv.metadata.name = name;
    const user = await tenant(cluster, [bundle('twin', '1.0.0'), copy]);
    await user.subscribe('twin');
    await user.installed('twin', name);
    const rights = () => Promise.all([Role, RoleBinding].map((kind) => user.get(kind, `${name}-operator-condition`)));
    const before = await rights();
    await user.subscribe('copy');
    await user.raised('copy', 'InstallPlanFailed', /twin\.v1\.0\.0/);
    expect(await rights()).to.eql(before);
  });

  it('runs though its names are too long for labels', async () => {
    const pkg = 'long'.repeat(15);
    const name = `${pkg}.v1.0.0`;
    const user = await tenant(cluster, [bundle(pkg, '1.0.0')]);
    await user.subscribe(pkg);
    await user.installed(pkg, name);
    await writeCondition(user, pkg, name);
    const { labels } = (await user.get(Deployment, pkg)).metadata;
    expect(labels).to.include.keys('olm.managed', `operators.coreos.com/${pkg}.${user.namespace.slice(0, 2)}`);
    expect(labels).not.to.include.keys('olm.owner');
  });

  it('loses its OperatorCondition when it moves to a fleet', async () => {
    const user = await tenant(cluster, [bundle('mover', '1.0.0')]);
    await user.subscribe('mover');
    await user.installed('mover', 'mover.v1.0.0');
    await writeCondition(user, 'mover', 'mover.v1.0.0');
    await user.annotate('mover', { 'weir.dev/clusters': 'east' });
    await user.gone(OperatorCondition, 'mover.v1.0.0');
    await user.gone(Role, 'mover.v1.0.0-operator-condition');
  });

  it('is not told of an OperatorCondition while that kind is not served', async () => {
    const crd = OperatorCondition.crd();
    await cluster.client.delete(CustomResourceDefinition, crd.metadata);
    await eventually(async () => !(await cluster.client.get(CustomResourceDefinition, crd.metadata)));
    await weir.restart();
    const user = await tenant(cluster, [bundle('early', '1.0.0')]);
    await user.subscribe('early');
    await user.installed('early', 'early.v1.0.0');
    expect(await envOf(user, 'early')).to.equal(undefined);

    await cluster.plane.installCrds([crd]);
    await eventually(async () => expect(await envOf(user, 'early')).to.have.length(1));
    await writeCondition(user, 'early', 'early.v1.0.0');
  });
});

describeUnderBothCrds("An operator's own CSV", (cluster) => {
  useController(cluster);

  it('has its install strategy, webhooks and images, though the bundle is sloppy', async () => {
    const env = ['1', '2'].map((value) => ({ name: 'TWICE', value }));
    const nativeAPIs = [{ group: 'apps', version: 'v1', kind: 'Deployment' }];
    const sloppy = bundle('sloppy', '1.0.0', {
      crd: ['v1'],
      modes: ['AllNamespaces'],
      annotations: { createdAt: 'today', 'weir.dev/operator': 'other/thing' },
      container: { env, resources: { limits: { cpu: 0.5 } }, misspelt: true },
      webhooks: [validatingWebhook('sloppy'), conversionWebhook('sloppy', { sideEffects: undefined })],
      spec: { nativeAPIs, keywords: 'not a list', relatedImages: [{ image: 'example.com/db' }], icon: [{}] },
    });
    sloppy.csv.metadata.labels = { tier: 'gold', 'olm.copiedFrom': 'elsewhere', 'no name': 'x', long: 'x'.repeat(64) };
    const user = await tenant(cluster, [sloppy]);
    await user.subscribe('sloppy');
    await user.installed('sloppy', 'sloppy.v1.0.0');

    const { metadata, spec } = await user.get(ClusterServiceVersion, 'sloppy.v1.0.0');
    expect(spec.install.spec.deployments[0].spec.template.spec.containers).to.eql([
      { name: 'manager', image: 'example.com/sloppy:1.0.0', env: [env[1]], resources: { limits: { cpu: '0.5' } } },
    ]);
    expect(spec.install.spec.permissions).to.eql(sloppy.csv.spec.install.spec.permissions);
    expect(spec.webhookdefinitions.map(({ type }) => type)).to.eql(['ValidatingAdmissionWebhook', 'ConversionWebhook']);
    expect(spec).to.deep.include({ nativeAPIs, relatedImages: [{ name: '', image: 'example.com/db' }] });
    expect(metadata.labels).to.have.keys('tier', 'weir.dev/record', `operators.coreos.com/sloppy.${user.namespace}`);
    expect(metadata.annotations).to.include({ createdAt: 'today', 'weir.dev/operator': `${user.namespace}/sloppy` });
    expect(JSON.parse(metadata.annotations['operatorframework.io/properties']).properties).to.eql([
      { type: 'olm.gvk', value: { group: 'sloppy.example.com', kind: 'Thing', version: 'v1' } },
      { type: 'olm.package', value: { packageName: 'sloppy', version: '1.0.0' } },
    ]);
  });
});
