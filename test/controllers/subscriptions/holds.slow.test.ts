import { expect } from 'chai';
import { CustomResourceDefinition, Deployment, kindOf } from '../../../src/index.js';
import { ClusterServiceVersion, OperatorCondition } from '../../../src/types/olm/index.js';
import { apiOf, bundle, chain, crdOf, groupOf } from '../../olm/support/bundles.js';
import { tenant, useController } from '../../olm/support/weir.js';
import { eventually, useCluster } from '../../support/index.js';

const upgradeable = (status, message = '') => ({
  type: 'Upgradeable',
  status,
  reason: 'Test',
  message,
  lastTransitionTime: '2030-01-01T00:00:00Z',
});

function crdWith(pkg, properties) {
  const crd = crdOf(pkg);
  crd.spec.versions[0].schema.openAPIV3Schema = {
    type: 'object',
    properties: { spec: { type: 'object', properties } },
  };
  return crd;
}
const text = { type: 'string' };

describe('A hop that would do harm', () => {
  const cluster = useCluster('weir');
  const weir = useController(cluster);
  const thing = (pkg, namespace, name, spec) => ({
    apiVersion: `${groupOf(pkg)}/v1`,
    kind: 'Thing',
    metadata: { namespace, name },
    spec,
  });
  const imageOf = async (user, name) => (await user.get(Deployment, name)).spec.template.spec.containers[0].image;

  it('waits while the operator says Upgradeable=False, from when that CRD appears', async () => {
    const { metadata } = OperatorCondition.crd();
    await weir.restart(async () => {
      await cluster.client.delete(CustomResourceDefinition, metadata);
      await eventually(async () => !(await cluster.client.get(CustomResourceDefinition, metadata)));
    });
    const versions = chain('busy', ['1.0.0', '2.0.0', '3.0.0', '4.0.0']);
    const user = await tenant(cluster, versions.slice(0, 2));
    await user.subscribe('busy', { startingCSV: 'busy.v1.0.0' });
    await user.installed('busy', 'busy.v2.0.0');
    expect(weir.manager.waitingFor()).to.deep.equal([]);

    await cluster.plane.installCrds([OperatorCondition]);
    const say = (name, spec) =>
      cluster.client.apply(
        {
          apiVersion: OperatorCondition.apiVersion,
          kind: 'OperatorCondition',
          metadata: { namespace: user.namespace, name },
          spec,
        },
        { fieldManager: 'operator' },
      );
    await say('busy.v2.0.0', { conditions: [upgradeable('False', 'Migrating.')] });
    await say('busy.v3.0.0', { conditions: [upgradeable('False', 'Again.')] });
    await user.publish(versions);
    const held = await user.raised('busy', 'InstallPlanPending', /busy.v2.0.0 is not upgradeable: "Migrating."/);
    expect([held.reason, await imageOf(user, 'busy')]).to.deep.equal([
      'OperatorConditionNotUpgradeable',
      'example.com/busy:2.0.0',
    ]);
    await eventually(async () => {
      const { metadata, status } = await user.get(OperatorCondition, 'busy.v2.0.0');
      expect(status.conditions).to.deep.equal([
        { ...upgradeable('False', 'Migrating.'), observedGeneration: metadata.generation },
      ]);
    });

    await say('busy.v2.0.0', { conditions: [upgradeable('True')] });
    await user.raised('busy', 'InstallPlanPending', /busy.v3.0.0 is not upgradeable: "Again."/);
    await user.patch(OperatorCondition, 'busy.v3.0.0', { spec: { overrides: [upgradeable('True')] } });
    await user.installed('busy', 'busy.v4.0.0');
  });

  it('waits until the resources that its CRD would prune are fixed, or the loss is accepted for that one hop', async () => {
    const fields = {
      '1.0.0': { a: text, b: text, c: text },
      '2.0.0': { b: text, c: text },
      '3.0.0': { c: text },
      '4.0.0': {},
    };
    const versions = chain('data', Object.keys(fields), (version) => ({ objects: [crdWith('data', fields[version])] }));
    const user = await tenant(cluster, versions.slice(0, 1));
    await user.subscribe('data');
    await user.installed('data', 'data.v1.0.0');
    const kept = await cluster.client.create(thing('data', user.namespace, 'kept', { a: 'hunter2', b: 'b', c: 'c' }));
    const specNow = async () => (await user.get(kindOf(kept), 'kept')).spec;

    await user.publish(versions);
    const held = await user.raised('data', 'InstallPlanPending', /Thing [\w-]+\/kept: spec.a would be erased/);
    expect(held.reason).to.equal('StoredResourcesAtRisk');
    expect(held.message).not.to.include('hunter2');
    expect(await specNow()).to.deep.equal(kept.spec);

    await user.patch(kindOf(kept), 'kept', { spec: { a: null } });
    await user.raised('data', 'InstallPlanPending', /spec.b would be erased.*weir.dev\/accept-data-loss=data.v3.0.0/);
    await user.annotate('data', { 'weir.dev/accept-data-loss': 'data.v3.0.0' });
    await user.raised('data', 'InstallPlanPending', /data.v4.0.0.*spec.c would be erased/);
    expect([await specNow(), await imageOf(user, 'data')]).to.deep.equal([{ c: 'c' }, 'example.com/data:3.0.0']);
  });

  it('waits as a first install over an existing CRD, and as a failing version that is published again', async () => {
    await cluster.plane.installCrds([crdWith('over', { a: text, b: text })]);
    const at = (fields, options = {}) => [bundle('over', '1.0.0', { objects: [crdWith('over', fields)], ...options })];
    const user = await tenant(cluster, at({ b: text }, { container: { name: 'Not Valid' } }));
    await cluster.client.create(thing('over', user.namespace, 'old', { a: 'a', b: 'b' }));
    await user.subscribe('over');
    await user.raised('over', 'InstallPlanPending', /spec.a would be erased/);
    expect(await user.names(ClusterServiceVersion)).to.deep.equal([]);
    await user.annotate('over', { 'weir.dev/accept-data-loss': 'over.v1.0.0' });
    await user.raised('over', 'InstallPlanFailed', /Not Valid/);

    await user.publish(at({ b: { type: 'integer' } }));
    const { message } = await user.raised('over', 'InstallPlanPending', /spec.b would be refused \(type\)/);
    await user.annotate('over', { 'weir.dev/accept-data-loss': /=(over.v1.0.0@\w+)\.$/.exec(message)[1] });
    await user.installed('over', 'over.v1.0.0');
  });

  it('is refused until the cluster serves its nativeAPIs', async () => {
    const nativeAPIs = [{ group: '', version: 'v1', kind: 'Pod' }, apiOf('platform')];
    const user = await tenant(cluster, [bundle('native', '1.0.0', { spec: { nativeAPIs } })]);
    await user.subscribe('native');
    await user.raised('native', 'InstallPlanFailed', /needs platform.example.com\/v1\/Thing \(its nativeAPIs\)/);
    expect(await user.names(Deployment)).to.deep.equal([]);
    await cluster.plane.installCrds([crdOf('platform')]);
    await user.installed('native', 'native.v1.0.0');
  });
});
