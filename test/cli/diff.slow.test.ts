import { expect } from 'chai';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { printYaml } from '../../src/formats/documents.js';
import { packSet } from '../../src/slices/pack.js';
import { CatalogSource } from '../../src/types/olm/index.js';
import { ResourceSlice } from '../../src/types/resource-slice.js';
import { chain, configMap, subscriptionTo, validatingWebhook } from '../olm/support/bundles.js';
import { startController, tenant } from '../olm/support/weir.js';
import { temporaryFolder } from '../support/folder.js';
import { eventually, runWeir, useCluster } from '../support/index.js';

describe('weir diff', () => {
  const cluster = useCluster('weir');
  const webhooks = [validatingWebhook('app', { containerPort: 443 })];
  const clusterPermissions = [
    { serviceAccountName: 'app', rules: [{ apiGroups: [''], resources: ['secrets'], verbs: ['list'] }] },
  ];
  const bundles = [
    ...chain('app', ['1.0.0', '2.0.0'], (version) =>
      version === '1.0.0' ? { webhooks, objects: [configMap('old')] } : { webhooks, clusterPermissions },
    ),
    ...chain('edge', ['1.0.0'], () => ({ webhooks: [validatingWebhook('edge', { containerPort: 443 })] })),
    ...chain('back', ['1.0.0', '2.0.0']),
    ...chain('fresh', ['1.0.0']),
  ];
  const filler = (name, letter) => configMap(name, { text: letter.repeat(400_000) });
  let user, relay, plan;
  const subscription = (pkg, fields) =>
    subscriptionTo(pkg, { sourceNamespace: user.namespace, namespace: user.namespace, ...fields });
  const setOf = (objects, options = {}) => {
    const { head, parts } = packSet(objects, { name: 'shop', ...options });
    return [head, ...parts];
  };
  const diff = (args, documents = []) =>
    runWeir(['diff', '--kubeconfig', relay.kubeconfig, '-n', user.namespace, ...args], { stdin: printYaml(documents) });

  before(async () => {
    cluster.plane.rollOutDeployments();
    [user, relay] = [await tenant(cluster, bundles), await cluster.plane.relay()];
    const weir = await startController(cluster.kubeconfig);
    try {
      await user.subscribe('app', { installPlanApproval: 'Manual', startingCSV: 'app.v1.0.0' });
      await user.subscribe('edge', { annotations: { 'weir.dev/clusters': 'east,west' } });
      await user.subscribe('back', { startingCSV: 'back.v1.0.0' });
      await user.approve('app', 'app.v1.0.0');
      plan = await user.plan('app', 'app.v2.0.0', 'RequiresApproval');
      await user.installed('back', 'back.v2.0.0');
      await eventually(async () => expect(await user.names(ResourceSlice)).to.have.length(4));
    } finally {
      await weir.stop();
    }
    for (const slice of setOf([filler('a', 'a'), filler('b', 'b'), configMap('c')], { namespace: user.namespace }))
      await cluster.client.apply(slice);
  });
  afterEach('it wrote nothing', () => {
    expect(relay.requests).not.to.eql([]);
    expect(relay.writes.map(({ method, path }) => `${method} ${path}`)).to.eql([]);
  });

  it("shows a Subscription's next hop, with the summary that its plan has", async () => {
    const { code, stdout, stderr } = await diff(['subscription/app']);
    expect(code, stderr).to.equal(1);
    const [title, ...summary] = stdout.split('\n\n')[0].split('\n');
    expect(title).to.equal(`Subscription ${user.namespace}/app: go from app.v1.0.0 to app.v2.0.0`);
    expect(summary.map((line) => line.slice(2)).join('\n')).to.equal(plan.status.message.split('\n\n')[1]);
    expect(summary).to.include.members([
      `    ServiceAccount ${user.namespace}/app, cluster-wide: list on secrets`,
      `    ConfigMap ${user.namespace}/old`,
    ]);
    expect(stdout).to.match(/^\+ +image: example.com\/app:2.0.0$/m);
    expect(stdout).not.to.match(/Permissions lost|Webhooks:|caBundle/);
  });

  it('exits with 0 for files that change nothing', async () => {
    const same = setOf([
      filler('a', 'a'),
      filler('b', 'b'),
      { ...configMap('c'), metadata: { name: 'c', namespace: user.namespace } },
    ]);
    const { code, output } = await diff(['-f', '-'], [await user.subscription('edge'), ...same]);
    expect([code, output]).to.eql([
      0,
      `Subscription ${user.namespace}/edge on clusters east, west: no change\n\nSet ${user.namespace}/shop: no change\n`,
    ]);
  });

  it('shows changed and new Subscriptions, and sets, after the transforms', async () => {
    const extension = join(temporaryFolder(), 'label.mjs');
    writeFileSync(
      extension,
      `import { Namespace, step } from 'kube-weir';
      export default async ({ subscriptions, slices, manager }) => {
        const { cache } = manager.informer(Namespace);
        slices.transform(step('rename', (set) => JSON.parse(JSON.stringify(set).replace('"name":"c"', '"name":"renamed"'))));
        await manager.client.create(${JSON.stringify({ ...configMap('x'), metadata: { name: 'x', namespace: 'default' } })}).catch(() => {});
        subscriptions.transform(step('mirror', (each) => JSON.parse(JSON.stringify(each).replace('example.com/fresh', cache.get('default').metadata.name + '/fresh'))));
      };`,
    );
    const items = [
      subscription('edge', {
        annotations: { 'weir.dev/clusters': 'east,north,south', 'weir.dev/waves': '1' },
        config: { env: [{ name: 'A', value: 'b' }] },
      }),
      subscription('fresh', {}),
      subscription('back', { annotations: { 'weir.dev/version': '1.0.0', 'weir.dev/allow-downgrade': 'true' } }),
      ...setOf([filler('a', 'a'), filler('b', 'b')]),
    ];
    const args = ['-f', '-', '-o', 'markdown', '--extend', extension];
    const { code, stdout, stderr } = await diff(args, [{ apiVersion: 'v1', kind: 'List', items }]);
    expect(code, stderr).to.equal(1);
    expect(stdout.replaceAll(`${user.namespace}/`, '').match(/(?<=^### `).*(?=`)/gm)).to.include.members([
      'Subscription edge: change it',
      'Subscription edge on cluster east: update edge.v1.0.0',
      'Subscription edge on clusters north, south: install edge.v1.0.0',
      'Subscription edge on cluster west: uninstall edge.v1.0.0',
      'Subscription fresh: install fresh.v1.0.0',
      'Subscription back: go from back.v2.0.0 to back.v1.0.0',
      'Set shop: update it',
    ]);
    expect(stdout).to.include('(none) -> default/fresh:1.0.0').and.include(`- \`ConfigMap ${user.namespace}/renamed\``);
  });

  it('shows an uninstall that a pause would put off', async () => {
    const annotations = { 'weir.dev/clusters': 'east', 'weir.dev/paused': 'true' };
    const { stdout } = await diff(['-f', '-'], [subscription('edge', { annotations })]);
    expect(stdout).to.include('edge on cluster west: uninstall edge.v1.0.0');
  });

  it('exits with 2 for every error, and prints no diff', async () => {
    const cases: [string[], object[], RegExp][] = [
      [['--no-such-flag'], [], /unknown option/],
      [['subscription/absent'], [], /no Subscription absent/],
      [['-f', '-'], [], /Found no Subscription and no set/],
      [['-f', '-'], [subscription('app', { channel: 'beta' })], /has no channel beta/],
      [['-f', '-'], [subscription('app', { annotations: { 'weir.dev/window': 'junk' } })], /window is "junk"/],
      [['-f', '-'], setOf([filler('x', 'x'), filler('y', 'y')]).slice(0, 1), /part shop-\w+ is missing/],
    ];
    const results = await Promise.all(cases.map(([args, documents]) => diff(args, documents)));
    results.forEach(({ code, stdout, stderr }, at) => {
      expect([code, stdout], stderr).to.eql([2, '']);
      expect(stderr).to.match(cases[at][2]);
    });
  });

  it("falls back on the waiting plan's summary when the catalog is out of reach, and else fails", async () => {
    await user.patch(CatalogSource, 'catalog', { spec: { configMap: 'absent' } });
    const [waiting, resting] = await Promise.all([diff(['sub/app']), diff(['sub/edge'])]);
    expect([waiting.code, resting.code]).to.eql([1, 2]);
    expect(waiting.stdout).to.include('There is no full diff').and.include('cluster-wide: list on secrets');
    expect(resting.stderr).to.include('Its catalog cannot be read from this machine');
  });

  it('exits with 2 when the cluster is out of reach', async () => {
    await relay.close();
    const { code, stderr } = await diff(['subscription/app']);
    expect(code).to.equal(2);
    expect(stderr).to.include(`127.0.0.1:${relay.port}`);
  });
});
