import { expect } from 'chai';
import { eventually, useCluster, useControllerManager } from '../support/index.js';
import { Installation, showLogsOnFailure, slices } from './installation.js';
import { current, useFirstRelease } from './releases.js';
import {
  apartFromOlmParity,
  configMap,
  filesOn,
  imageOf,
  installOperator,
  publishOperator,
  removeAll,
  shop,
  uidsOf,
} from './workloads.js';

// The tests are one story, and run in order.
describe('An upgrade from the first release, on one cluster', function () {
  this.timeout(180_000);
  const first = useFirstRelease();
  const cluster = useCluster();
  before(() => cluster.plane.installCrds(first.crds));
  useControllerManager(cluster);
  let weir: Installation;
  let stored: Record<string, string>;

  before('let the first release install a set and an operator', async () => {
    await cluster.kubectl(['create', 'namespace', 'team']);
    cluster.plane.rollOutDeployments();
    weir = new Installation(cluster.plane, 'team', ['run']);
    await weir.install(first);
    await weir.putSet('shop', shop([...'abcdefg']));
    await weir.putSet('small', [configMap('note', '1')]);
    await installOperator(weir);
    await weir.idle();
    stored = await weir.inventory();
    expect(stored).to.include.keys('Secret team/hooks-service-cert', 'Deployment team/hooks', 'ConfigMap team/file-g');
    expect(
      (await weir.names(slices)).filter((name) => name.startsWith('shop-')),
      'parts',
    ).to.have.length.above(1);
  });
  after(() => weir?.stop());
  showLogsOnFailure(() => [weir]);

  it('deletes, makes and changes nothing, but for what brings the operator up to OLM', async () => {
    const isAsStored = async () =>
      expect(apartFromOlmParity(await weir.inventory(), stored)).to.eql(apartFromOlmParity(stored));
    await weir.install(current);
    // Each repair shows that the new version has been through that set.
    await weir.kubectl(['patch', 'secret', 'shop', '-p', '{"stringData":{"password":"edited"}}']);
    await weir.kubectl(['patch', 'configmap', 'note', '-p', '{"data":{"value":"edited"}}']);
    await weir.kubectl(['patch', 'clusterrole', 'things.hooks.example.com-v1-edit', '-p', '{"rules":[]}']);
    await eventually(isAsStored);
    await weir.setIsReady('shop');
    await weir.operatorIsAt('hooks', '1.0.0');
    await weir.idle();
    await isAsStored();
  });

  it('prunes an object of a kind that only the first release had recorded', async () => {
    await weir.putSet('small', [{ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name: 'other' } }]);
    await eventually(async () => expect(await weir.get('configmaps', 'note')).to.equal(undefined));
  });

  it('changes and prunes the set, and keeps the objects that move between parts', async () => {
    await weir.putSet('shop', shop([...'bcdefgh'], 'shop:2'));
    await eventually(async () => expect(await filesOn(weir)).to.eql([...'bcdefgh']));
    expect(await imageOf(weir, 'shop')).to.equal('shop:2');
    const kept = ['Deployment team/shop', ...[...'bcdefg'].map((name) => `ConfigMap team/file-${name}`)];
    expect(uidsOf(await weir.inventory(), ...kept)).to.eql(uidsOf(stored, ...kept));
  });

  it('upgrades the operator in place, with the same certificate', async () => {
    await publishOperator(weir, ['1.0.0', '2.0.0']);
    await weir.operatorIsAt('hooks', '2.0.0');
    expect(await imageOf(weir, 'hooks')).to.equal('example.com/hooks:2.0.0');
    const now = await weir.inventory();
    expect(now['Secret team/hooks-service-cert']).to.equal(stored['Secret team/hooks-service-cert']);
    const kept = ['Deployment team/hooks', 'CustomResourceDefinition /things.hooks.example.com'];
    expect(uidsOf(now, ...kept)).to.eql(uidsOf(stored, ...kept));
  });

  it('deletes the set and the operator', () => removeAll(weir));
});
