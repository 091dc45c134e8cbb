import { expect } from 'chai';
import { configMap, deployment, object } from '../../slices/objects.js';
import { eventually, useCluster } from '../../support/index.js';
import { useSlices } from './harness.js';

describe('Objects that outlast a revision', () => {
  const cluster = useCluster('weir');
  const t = useSlices(cluster);
  const settings = (revision) =>
    configMap('settings', { level: 'info' }, revision && { 'weir.dev/editable': revision });
  const level = async () => (await t.get(settings('1')))?.data.level;
  const edit = () => t.patch(settings('1'), { data: { level: 'debug' } });

  it('keeps an edit through other changes and a restart, and writes again for a new text or a deletion', async () => {
    await t.put('app', [settings('1')]);
    await t.ready('app');
    await edit();
    await t.put('app', [settings('1'), configMap('other')]);
    await t.ready('app');
    await t.restart();
    await t.quiet();
    expect([await level(), t.objectWrites()]).to.eql(['debug', []]);

    await t.put('app', [settings('2')]);
    await t.ready('app');
    expect(await level()).to.equal('info');
    await edit();
    await t.remove(settings('2'));
    await eventually(async () => expect(await level()).to.equal('info'));
  });

  it('takes a replace for an edit, also one that it did not see, and still prunes the object', async () => {
    await t.put('app', [settings('1')]);
    await t.ready('app');
    const replace = (value) =>
      cluster.client.update({
        ...configMap('settings', { level: value }),
        metadata: { name: 'settings', namespace: t.namespace },
      });
    const marked = () =>
      eventually(async () => expect((await t.get(settings('1'))).metadata.labels).to.have.keys('weir.dev/set'));
    await replace('debug');
    await marked();
    expect(await level()).to.equal('debug');
    await t.restart(() => replace('trace'));
    await marked();
    expect(await level()).to.equal('trace');

    await t.put('app', []);
    await eventually(async () => expect(await level()).to.equal(undefined));
  });

  it('does not write an object for having become editable', async () => {
    await t.put('app', [settings(undefined)]);
    await t.ready('app');
    await t.restart(async () => (await edit(), t.put('app', [settings('1')])));
    await t.ready('app');
    expect(await level()).to.equal('debug');
    await t.put('app', [settings('2')]);
    await t.ready('app');
    expect(await level()).to.equal('info');
  });

  it('prunes the old rights only when the workload that holds them has rolled out', async () => {
    const revision = (name) => {
      const web = deployment('web');
      web.metadata.annotations = { 'weir.dev/hold-rights': 'true' };
      web.spec.template.spec.serviceAccountName = name;
      const role = object('rbac.authorization.k8s.io/v1', 'Role', name);
      return [role, object('v1', 'ServiceAccount', name), configMap(name), web];
    };
    const left = () => Promise.all(revision('old').map(async (each) => (await t.get(each)) !== undefined));
    await t.put('app', revision('old'));
    await t.rollOut('web');
    await t.ready('app');
    await t.put('app', revision('new'));
    await t.settled('app', 'NotReady');
    await t.restart();
    await t.quiet();
    expect(await left()).to.eql([true, true, false, true]);

    await t.rollOut('web');
    await t.ready('app');
    expect(await left()).to.eql([false, false, false, true]);
  });
});
