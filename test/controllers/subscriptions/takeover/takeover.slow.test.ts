import { expect } from 'chai';
import { once } from 'node:events';
import { wireControllers } from '../../../../src/controllers/index.js';
import {
  ClusterRole,
  ConfigMap,
  CustomResourceDefinition,
  Deployment,
  kind,
  kindOf,
  Manager,
  Role,
  Secret,
} from '../../../../src/index.js';
import { CountedLifeline } from '../../../../src/testing/lifeline.js';
import { ClusterServiceVersion, InstallPlan, OperatorGroup, Subscription } from '../../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../../src/types/resource-slice.js';
import {
  apiOf,
  bundle,
  chain,
  configMap,
  conversionWebhook,
  crdNameOf,
  needsPackage,
  validatingWebhook,
} from '../../../olm/support/bundles.js';
import { everything as everyRight, fineGrained, scopedTenant } from '../../../olm/support/scoped.js';
import { startController, tenant } from '../../../olm/support/weir.js';
import { eventually, freePort, useCluster, useControllerManager } from '../../../support/index.js';
import { installAsOlm } from './left-by-olm.js';
import {
  assertMay,
  callWebhook,
  everything,
  idOf,
  keepChecking,
  serveWebhooks,
  stillOlms,
  takenOver,
} from './support.js';

const manual = { installPlanApproval: 'Manual' };
const readPods = [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }];
const role = (kind, name) => ({ apiVersion: Role.apiVersion, kind, metadata: { name }, rules: readPods });

describe('A takeover from OLM', () => {
  const cluster = useCluster('weir');
  useControllerManager(cluster);
  const stops = [];
  const broken = 'example.com/failed:1.0.0';
  const filter = ({ spec }) => spec.template.spec.containers[0].image !== broken;
  before(() => void cluster.plane.rollOutDeployments({ filter }));
  afterEach(() => Promise.all(stops.splice(0).map((stop) => stop())));

  const startWeir = async ({ namespace }, options = {}) => {
    const weir = await startController(cluster.kubeconfig, { namespace, ...options });
    stops.push(() => weir.stop());
  };
  /** The Deployment's identity and pod template. While they stay the same, no pod restarts. */
  const podsOf = async (user, name) => {
    const { metadata, spec } = await user.get(Deployment, name);
    return { uid: metadata.uid, template: spec.template };
  };
  const about = async (pkg) => (await everything(cluster.client)).map(idOf).filter((id) => id.includes(pkg));
  const done = (pkg) => takenOver(cluster.client, 45_000, pkg);
  const watch = async (check) => {
    const stop = await keepChecking(check);
    stops.push(stop);
    return async () => void expect((await stop()).failures).to.deep.equal([]);
  };
  const watchRight = ({ namespace: home }, pkg, namespace) =>
    watch(() =>
      assertMay(cluster.client, `system:serviceaccount:${home}:${pkg}`, {
        namespace,
        resource: 'configmaps',
        verb: 'get',
      }),
    );

  async function withWebhooks(pkg, optionsOf = () => ({})) {
    const port = { containerPort: await freePort() };
    const webhooks = [validatingWebhook(pkg, port), conversionWebhook(pkg, port)];
    return chain(pkg, ['1.0.0', '2.0.0'], (version) => ({
      crd: ['v1', 'v2'],
      modes: ['AllNamespaces'],
      webhooks,
      ...optionsOf(version),
    }));
  }
  /** A Thing is stored as v2, so to list them as v1 takes the conversion webhook. */
  async function watchWebhooks(user, pkg) {
    stops.push(await serveWebhooks(cluster.client, user.namespace, pkg));
    const thing = {
      apiVersion: `${apiOf(pkg).group}/v1`,
      kind: 'Thing',
      metadata: { namespace: user.namespace, name: 'stored' },
    };
    await eventually(() => cluster.client.create(thing));
    return watch(() => Promise.all([callWebhook(cluster.client, thing), user.list(kind(apiOf(pkg)))]));
  }

  it('restarts nothing and fails no call, and the next hop and an uninstall leave nothing of it', async () => {
    const ports = [{ containerPort: 8443 }];
    const old = {
      pod: {
        containers: [
          { name: 'manager', image: 'example.com/green:1' },
          { name: 'proxy', image: 'example.com/proxy', ports },
        ],
      },
      objects: [configMap('green-old'), role('Role', 'green-old'), role('ClusterRole', 'green-old')],
      clusterPermissions: [{ serviceAccountName: 'green', rules: readPods }],
    };
    const bundles = await withWebhooks('green', (version) => (version === '1.0.0' ? old : { container: { ports } }));
    const user = await tenant(cluster, bundles);
    await installAsOlm(cluster, user, bundles[0], { subscription: manual });
    const setBy = (fieldManager, spec) =>
      user.patch(Deployment, 'green', { spec: { template: { spec } } }, { fieldManager });
    await setBy('olm', { hostname: 'by-olm' });
    await setBy('somebody', { subdomain: 'by-somebody' });
    const pods = await podsOf(user, 'green');
    const checks = [await watchWebhooks(user, 'green'), await watchRight(user, 'green', 'default')];

    await startWeir(user);
    await done('green');
    await user.installed('green', 'green.v1.0.0', 'UpgradePending');
    const { uid } = (await user.get(ClusterServiceVersion, 'green.v1.0.0')).metadata;
    const owners = (await everything(cluster.client)).flatMap(({ metadata }) => metadata.ownerReferences ?? []);
    expect(owners.filter((owner) => owner.uid === uid)).to.deep.equal([]);
    expect(await podsOf(user, 'green')).to.deep.equal(pods);

    await user.approve('green', 'green.v2.0.0');
    await user.installed('green', 'green.v2.0.0');
    const upgraded = await podsOf(user, 'green');
    expect(upgraded.uid).to.equal(pods.uid);
    expect(upgraded.template.spec.containers.map(({ name }) => name)).to.deep.equal(['manager']);
    expect(upgraded.template.spec).to.include({ subdomain: 'by-somebody' }).and.not.have.property('hostname');
    await eventually(async () => void expect(await about('green-old')).to.deep.equal([]));
    for (const check of checks) await check();

    await user.delete(Subscription, 'green');
    await user.delete(ClusterServiceVersion, 'green.v2.0.0');
    await eventually(
      async () => void expect(await about('green')).to.deep.equal([`CustomResourceDefinition /${crdNameOf('green')}`]),
    );
  });

  it('carries on when Weir is killed after each of its writes', async function () {
    this.timeout(300_000);
    const bundles = await withWebhooks('killed', () => ({ objects: [role('ClusterRole', 'killed-shipped')] }));
    const user = await tenant(cluster);
    await installAsOlm(cluster, user, bundles[0]);
    const pods = await podsOf(user, 'killed');
    const checks = [await watchWebhooks(user, 'killed'), await watchRight(user, 'killed', 'default')];

    // Only the takeover's own writes count: the graph of slices has a sweep of its own.
    const slices = await startController(cluster.kubeconfig, { namespace: user.namespace, controllers: ['slices'] });
    stops.push(() => slices.stop());
    let lives = 0;
    for (; (await user.get(ClusterServiceVersion, 'killed.v1.0.0')).metadata.labels['olm.managed']; lives++) {
      const relay = await cluster.plane.relay();
      const { kubeconfig, signal } = new CountedLifeline(relay, (writes) => !/\/status$|olm\.og\./.test(writes.at(-1)));
      const cut = once(signal, 'abort');
      const weir = new Manager({ kubeconfig, log: 'silent', shutdownGrace: 0 });
      await wireControllers(weir, { namespace: user.namespace, controllers: ['subscriptions'] });
      weir.start().catch(() => {});
      await cut;
      await weir.stop();
      await relay.close();
    }
    expect(lives).to.be.above(20);
    expect((await stillOlms(cluster.client)).filter((id) => id.includes('killed'))).to.deep.equal([]);
    expect(await podsOf(user, 'killed')).to.deep.equal(pods);
    for (const check of checks) await check();
  });

  it('keeps the rights in a target namespace while the copies there go, with no Subscription and no catalog', async () => {
    const [user, target] = [await tenant(cluster), await cluster.namespace()];
    await installAsOlm(cluster, user, bundle('alone', '1.0.0'), { targets: [target], subscription: false });
    const pods = await podsOf(user, 'alone');
    const checks = [await watchRight(user, 'alone', target), await watchRight(user, 'alone', user.namespace)];
    await startWeir(user);
    await done('alone');
    expect(await podsOf(user, 'alone')).to.deep.equal(pods);
    for (const check of checks) await check();

    await user.delete(ClusterServiceVersion, 'alone.v1.0.0');
    await eventually(async () => void expect(await about('alone')).to.deep.equal([]));
  });

  it('adopts a version that has left the catalog, repairs it, and keeps what was edited out of the set', async () => {
    const secret = { apiVersion: 'v1', kind: 'Secret', metadata: { name: 'login' }, data: { password: '' } };
    const objects = [configMap('settings', { level: 'info', mode: 'fast' }), secret];
    const user = await tenant(cluster, [bundle('gone', '0.5.0')]);
    await installAsOlm(cluster, user, bundle('gone', '1.0.0', { objects }));
    const password = Buffer.from('a password of ours').toString('base64');
    await user.patch(Secret, 'login', { data: { password } }, { fieldManager: 'kubectl-edit' });
    await user.patch(ConfigMap, 'settings', { data: { level: 'debug' } }, { fieldManager: 'kubectl-edit' });
    await startWeir(user);
    await done(user.namespace);
    await user.raised('gone', 'UpgradeHeld');
    expect((await user.get(ConfigMap, 'settings')).data).to.deep.equal({ level: 'debug', mode: 'fast' });
    expect((await user.get(Secret, 'login')).data).to.deep.equal({ password });
    expect(JSON.stringify(await user.list(ResourceSlice))).to.not.include(password);

    const { template } = await podsOf(user, 'gone');
    await user.delete(Deployment, 'gone');
    await eventually(async () => void expect((await podsOf(user, 'gone')).template).to.deep.equal(template));
  });

  for (const anonymous of [false, true]) {
    it(`finds a CSV whose label is cut, by ${anonymous ? "the Subscription's status" : 'its properties'}`, async () => {
      const pkg = `operator-with-a-long-name-${anonymous}`;
      const bundles = chain(pkg, ['1.0.0', '2.0.0']);
      const user = await tenant(cluster, bundles, await cluster.namespace('namespace-with-a-name-that-is-even-longer'));
      await installAsOlm(cluster, user, bundles[1], { anonymous, subscription: { startingCSV: `${pkg}.v1.0.0` } });
      const pods = await podsOf(user, pkg);
      await startWeir(user);
      await done(pkg);
      await user.installed(pkg, `${pkg}.v2.0.0`);
      expect(await podsOf(user, pkg)).to.deep.equal(pods);
      expect(await user.list(InstallPlan)).to.deep.equal([]);
    });
  }

  it('takes the version that runs when OLM stopped in an upgrade, and asks again for approval', async () => {
    const bundles = chain('halfway', ['1.0.0', '2.0.0']);
    const user = await tenant(cluster, bundles);
    await installAsOlm(cluster, user, bundles[0], { subscription: manual });
    await installAsOlm(cluster, user, bundles[1], { pending: true });
    const pods = await podsOf(user, 'halfway');
    await startWeir(user);
    await done('halfway');
    await user.installed('halfway', 'halfway.v1.0.0', 'UpgradePending');
    expect(await podsOf(user, 'halfway')).to.deep.equal(pods);
    await user.approve('halfway', 'halfway.v2.0.0');
    await user.installed('halfway', 'halfway.v2.0.0');
  });

  it('goes on to the new version when OLM stopped after writing a CRD that has a conversion webhook', async () => {
    const sidecar = { pod: { containers: ['manager', 'proxy'].map((name) => ({ name, image: 'example.com/a' })) } };
    const bundles = await withWebhooks('onward', (version) => (version === '1.0.0' ? sidecar : {}));
    const user = await tenant(cluster, bundles);
    await installAsOlm(cluster, user, bundles[0], { subscription: manual });
    await installAsOlm(cluster, user, bundles[1], { pending: true });
    const spec = { conversion: { strategy: 'None', webhook: null } };
    await cluster.client.patch(CustomResourceDefinition, { name: crdNameOf('onward') }, { spec });
    const check = await watchWebhooks(user, 'onward');
    await startWeir(user);
    await done('onward');
    await user.installed('onward', 'onward.v2.0.0');
    await eventually(async () => (await podsOf(user, 'onward')).template.spec.containers.length === 1);
    const { conversion } = (await cluster.client.get(CustomResourceDefinition, { name: crdNameOf('onward') })).spec;
    expect(conversion.strategy).to.equal('Webhook');
    await check();
  });

  it('takes over a version that has failed, and upgrades it to one that works', async () => {
    const bundles = chain('failed', ['1.0.0', '2.0.0']);
    const user = await tenant(cluster, bundles);
    await installAsOlm(cluster, user, bundles[0]);
    const failure = { phase: 'Failed', reason: 'InstallCheckFailed', lastTransitionTime: '2020-01-01T00:00:00Z' };
    const status = { ...failure, conditions: [failure] };
    await user.patch(ClusterServiceVersion, 'failed.v1.0.0', { status }, { subresource: 'status' });
    await startWeir(user, { timeouts: { install: 1000, failure: 0 } });
    await user.installed('failed', 'failed.v2.0.0');
    await done('failed');
  });

  it('finishes an install that OLM had only begun', async () => {
    const bundles = [bundle('begun', '1.0.0')];
    const user = await tenant(cluster, bundles);
    await installAsOlm(cluster, user, bundles[0], { pending: true, subscription: manual });
    await startWeir(user);
    await user.installed('begun', 'begun.v1.0.0');
    await done('begun');
  });

  it('keeps a dependency within what its dependent accepts', async () => {
    const [base, top] = [
      chain('base', ['1.0.0', '2.0.0']),
      bundle('top', '1.0.0', { properties: [needsPackage('base', '<2.0.0')] }),
    ];
    const user = await tenant(cluster, [...base, top]);
    await installAsOlm(cluster, user, base[0]);
    await installAsOlm(cluster, user, top, { subscription: { annotations: { 'weir.dev/paused': 'true' } } });
    await startWeir(user);
    await eventually(
      async () => !(await user.get(ClusterServiceVersion, 'base.v1.0.0')).metadata.labels['olm.managed'],
    );
    await user.raised('base', 'UpgradeHeld', /top/);
    expect(await user.names(ResourceSlice)).to.not.include('operator-top');

    await user.annotate('top', { 'weir.dev/paused': null });
    await done(user.namespace);
    await user.installed('top', 'top.v1.0.0');
    await user.installed('base', 'base.v1.0.0');
    expect(await user.names(Subscription)).to.deep.equal(['base', 'top']);
  });

  it("renews OLM's certificate when it is due, once OLM's webhook configuration has gone", async () => {
    const [installed] = await withWebhooks('due');
    const user = await tenant(cluster, [installed]);
    await installAsOlm(cluster, user, installed, { expires: Date.now() + 86_400_000 });
    const check = await watchWebhooks(user, 'due');
    await startWeir(user);
    await eventually(async () => {
      const { annotations } = (await podsOf(user, 'due')).template.metadata;
      expect(annotations).to.have.property('weir.dev/certificate');
      expect(annotations).to.not.have.property('olmcahash');
    });
    await done('due');
    await check();
  });

  it('removes an operator whose CSV was deleted after OLM had stopped', async () => {
    const [installed] = await withWebhooks('unwanted');
    const user = await tenant(cluster);
    await installAsOlm(cluster, user, installed, { subscription: false });
    await user.delete(ClusterServiceVersion, 'unwanted.v1.0.0');
    await startWeir(user);
    const name = crdNameOf('unwanted');
    // As under OLM, the roles for a CRD's users belong to the CRD, which another install may share.
    const left = [`CustomResourceDefinition /${name}`, `ClusterRole /${name}-v1-admin`];
    await eventually(async () => void expect(await about('unwanted')).to.deep.equal(left));
    expect((await cluster.client.get(CustomResourceDefinition, { name })).spec.conversion).to.deep.equal({
      strategy: 'None',
    });
    await cluster.client.delete(CustomResourceDefinition, { name });
  });

  it('leaves a CSV that was applied by hand alone, and cleans up after it once it is deleted', async () => {
    const user = await tenant(cluster);
    const { namespace } = user;
    await installAsOlm(cluster, user, bundle('handmade', '1.0.0'), { byHand: true, subscription: false });
    await installAsOlm(cluster, user, bundle('beside', '1.0.0'), { subscription: false });
    const labels = { 'olm.owner': 'handmade.v1.0.0', 'olm.owner.namespace': namespace };
    const api = await cluster.client.create({
      apiVersion: 'apiregistration.k8s.io/v1',
      kind: 'APIService',
      metadata: { name: 'v1.handmade.example.com', labels },
      spec: { group: 'handmade.example.com', version: 'v1', groupPriorityMinimum: 100, versionPriority: 10 },
    });
    const versions = async () =>
      (await everything(cluster.client))
        .filter(({ kind, metadata }) => kind !== 'Deployment' && metadata.name.includes('handmade'))
        .map(({ metadata }) => metadata.resourceVersion);
    const before = await versions();
    await startWeir(user);
    await done('beside');
    expect(await versions()).to.deep.equal(before);

    await user.delete(ClusterServiceVersion, 'handmade.v1.0.0');
    await eventually(async () => void expect(await about('handmade')).to.deep.equal([]));
    expect(await cluster.client.get(kindOf(api), api.metadata)).to.equal(undefined);
  });

  it('takes one package over in two namespaces, and keeps what they share', async () => {
    const priority = {
      apiVersion: 'scheduling.k8s.io/v1',
      kind: 'PriorityClass',
      metadata: { name: 'twice' },
      value: 7,
    };
    const objects = [priority, role('ClusterRole', 'twice-shipped')];
    const bundles = chain('twice', ['1.0.0', '2.0.0'], () => ({ crd: ['v1'], objects }));
    const users = [await tenant(cluster), await tenant(cluster)];
    const targets = [await cluster.namespace(), await cluster.namespace()];
    await installAsOlm(cluster, users[1], bundles[1], { targets: [users[1].namespace] });
    await installAsOlm(cluster, users[0], bundles[0], { targets });
    const shared = () =>
      Promise.all(
        [...objects, bundles[0].objects[0]].map(async (object) => {
          const { metadata, spec, rules, value } = await cluster.client.get(kindOf(object), object.metadata);
          return [metadata.uid, spec ?? rules ?? value];
        }),
      );
    const before = await shared();
    const checks = await Promise.all(targets.map((target) => watchRight(users[0], 'twice', target)));
    for (const [at, user] of users.entries()) {
      await startWeir(user);
      await done(`${user.namespace}/`);
      await user.installed('twice', `twice.v${at + 1}.0.0`);
    }
    await done('twice');
    expect(await shared()).to.deep.equal(before);
    for (const check of checks) await check();
  });

  it('waits for a missing OperatorGroup, whose absence would widen the rights', async () => {
    const bundles = [bundle('narrow', '1.0.0')];
    const user = await tenant(cluster, bundles);
    await installAsOlm(cluster, user, bundles[0], { targets: [user.namespace] });
    await user.delete(OperatorGroup, 'group');
    await startWeir(user);
    await user.raised('narrow', 'ResolutionFailed', /OperatorGroup group, which is missing/);
    expect(await user.names(ResourceSlice)).to.deep.equal([]);
    await user.group({ targetNamespaces: [user.namespace] });
    await done('narrow');
  });

  it('grants nothing that only the CSV asks for, and takes that version from a catalog instead', async () => {
    const installed = bundle('greedy', '1.0.0');
    const user = await tenant(cluster, [bundle('greedy', '2.0.0', { replaces: '1.0.0' })]);
    await installAsOlm(cluster, user, installed);
    const clusterPermissions = [{ serviceAccountName: 'greedy', rules: readPods }];
    await user.patch(ClusterServiceVersion, 'greedy.v1.0.0', { spec: { install: { spec: { clusterPermissions } } } });
    const pods = await podsOf(user, 'greedy');
    await startWeir(user);
    await user.raised('greedy', 'ResolutionFailed', /rights for the account greedy in all namespaces/);
    expect(await user.names(ResourceSlice)).to.deep.equal([]);

    await user.publish([installed]);
    await done('greedy');
    expect(await podsOf(user, 'greedy')).to.deep.equal(pods);
    const roles = (await cluster.client.list(ClusterRole)).filter(({ metadata }) => metadata.name.includes('greedy'));
    expect(roles.flatMap(({ rules }) => rules.flatMap(({ resources }) => resources))).to.have.members([
      'configmaps',
      'namespaces',
    ]);
  });

  it("names the rights that an OperatorGroup's account lacks before it writes, and needs none on CRDs", async () => {
    const bundles = chain('limited', ['1.0.0', '2.0.0'], () => ({ crd: ['v1'] }));
    await cluster.kubectl(['create', 'namespace', 'olm']);
    await tenant(cluster, bundles, 'olm');
    const user = await scopedTenant(cluster, fineGrained);
    await installAsOlm(cluster, user, bundles[0], {
      targets: [user.namespace],
      group: { serviceAccountName: 'scoped' },
      subscription: { ...manual, sourceNamespace: 'olm' },
    });
    const pods = await podsOf(user, 'limited');
    const check = await watchRight(user, 'limited', user.namespace);
    await startWeir({});
    await user.raised('limited', 'InstallPlanFailed', /account scoped, which lacks: .* get on configmaps/);
    expect(await user.names(ResourceSlice)).to.deep.equal([]);

    await user.grant(everyRight);
    await user.annotate('limited', { touched: 'yes' });
    await done('limited');
    expect(await podsOf(user, 'limited')).to.deep.equal(pods);
    await user.approve('limited', 'limited.v2.0.0');
    await user.installed('limited', 'limited.v2.0.0');
    const { spec } = await cluster.client.get(CustomResourceDefinition, { name: crdNameOf('limited') });
    expect(spec.versions[0].schema.openAPIV3Schema.description).to.equal('From 2.0.0.');
    await check();
  });
});
