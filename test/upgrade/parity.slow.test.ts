import { expect } from 'chai';
import { bundle, catalogFile, subscriptionTo, validatingWebhook } from '../olm/support/bundles.js';
import { eventually, useCluster } from '../support/index.js';
import { Installation, showLogsOnFailure } from './installation.js';
import { current, useFirstRelease } from './releases.js';

describe('Operators that the first release installed, after an upgrade', function () {
  this.timeout(180_000);
  const first = useFirstRelease();
  const cluster = useCluster();
  const packages = ['listed', 'unlisted'];
  const relatedImages = [{ name: 'db', image: 'example.com/db' }];
  let weir: Installation;
  const earlier = {};

  before('let it install two that watch another namespace, and take the catalog of one away', async () => {
    await cluster.plane.installCrds(first.crds);
    for (const name of ['team', 'watched']) await cluster.kubectl(['create', 'namespace', name]);
    cluster.plane.rollOutDeployments();
    weir = new Installation(cluster.plane, 'team', ['run']);
    await weir.install(first);
    const group = { apiVersion: 'operators.coreos.com/v1', kind: 'OperatorGroup', metadata: { name: 'group' } };
    await weir.apply({ ...group, spec: { targetNamespaces: ['watched'] } });
    for (const pkg of packages) {
      const file = catalogFile([bundle(pkg, '1.0.0', { webhooks: [validatingWebhook(pkg)], spec: { relatedImages } })]);
      await weir.applyOutput(['catalog', file, '--name', pkg]);
      await weir.apply(subscriptionTo(pkg, { source: pkg, sourceNamespace: 'team' }));
      await weir.operatorIsAt(pkg, '1.0.0');
      earlier[pkg] = await weir.get('deployment', pkg);
    }
    await weir.kubectl(['delete', 'catalogsource', 'unlisted']);
    await weir.install(current);
  });
  after(() => weir?.stop());
  showLogsOnFailure(() => [weir]);

  for (const pkg of packages) {
    it(`the ${pkg} one gains its rights, its condition, OLM's labels and a whole CSV`, () =>
      eventually(async () => {
        const name = `${pkg}.v1.0.0`;
        const account = `--as=system:serviceaccount:team:${pkg}`;
        await weir.kubectl(['auth', 'can-i', 'get', 'configmaps', account]);
        await weir.kubectl(['get', 'operatorcondition', name, account]);
        const { metadata, spec } = await weir.get('deployment', pkg);
        expect(metadata.labels).to.include({ 'olm.owner': name, [`operators.coreos.com/${pkg}.team`]: '' });
        expect(spec.template.spec.containers[0].env).to.eql([{ name: 'OPERATOR_CONDITION_NAME', value: name }]);
        const csv = await weir.get('csv', name);
        const properties = 'operatorframework.io/properties';
        expect(spec.template.metadata.annotations[properties]).to.include(`"packageName":"${pkg}"`);
        expect(csv.metadata.annotations[properties]).to.equal(spec.template.metadata.annotations[properties]);
        expect(csv.spec.install.spec.deployments.map(({ name }) => name)).to.eql([pkg]);
        expect(csv.spec.webhookdefinitions).to.have.length(1);
        expect(csv.spec.relatedImages).to.eql(pkg === 'listed' ? relatedImages : undefined);
        expect(csv.status.phase).to.equal('Succeeded');
      }));
  }

  it('each is restarted once, and a restart of Weir then changes nothing', async () => {
    await weir.idle();
    const stored = await weir.inventory();
    await weir.install(current);
    expect(await weir.inventory()).to.eql(stored);
    for (const pkg of packages) {
      const { uid, generation } = (await weir.get('deployment', pkg)).metadata;
      expect([uid, generation]).to.eql([earlier[pkg].metadata.uid, earlier[pkg].metadata.generation + 1]);
    }
  });
});
