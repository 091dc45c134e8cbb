import { expect } from 'chai';
import { configMap, deployment, eno, overrides, secret } from '../../slices/objects.js';
import { eventually, useCluster } from '../../support/index.js';
import { useSlices } from './harness.js';

describe('Overrides', () => {
  const t = useSlices(useCluster('weir'));
  const has = (name, data) => eventually(async () => expect((await t.get(configMap(name)))?.data).to.eql(data));
  const rule = (name, value, condition) => ({
    path: `self.metadata.annotations["eno.azure.io/${name}"]`,
    value,
    condition,
  });
  async function restartWritesNothing() {
    await t.quiet();
    await t.ready('app');
    await t.restart();
    await t.quiet();
    expect(t.writes()).to.eql([]);
  }

  it('follow the live object and the head, both ways, while other drift is repaired', async () => {
    const list = overrides(
      { path: 'self.data.size', value: 'large', condition: "self.data.mode == 'busy'" },
      { path: 'self.data.copy', valueExpression: "self.data.fixed + '!'" },
      { path: 'self.data.tier', valueExpression: 'composition.metadata.labels.tier' },
    );
    const base = { size: 'small', fixed: 'x', copy: 'x!' };
    await t.put('app', [configMap('a', { size: 'small', fixed: 'x' }, list)]);
    await t.ready('app');
    expect((await t.get(configMap('a'))).data).to.eql(base);

    await t.patch(configMap('a'), { data: { mode: 'busy' } });
    await has('a', { ...base, size: 'large', mode: 'busy' });
    await t.patch(configMap('a'), { data: { size: 'drifted' } });
    await has('a', { ...base, size: 'large', mode: 'busy' });
    await restartWritesNothing();

    await t.restart(() => t.patch(configMap('a'), { data: { mode: null } }));
    await has('a', base);
    await t.patch(t.slice('app'), { metadata: { labels: { tier: 'gold' } } });
    await has('a', { ...base, tier: 'gold' });
    await t.put('app', [configMap('a', { size: 'small' })]);
    await has('a', { size: 'small' });
  });

  it('let an autoscaler raise a request and change the replicas, with no write and no fight', async () => {
    const cpu = 'self.spec.template.spec.containers[0].resources.requests.cpu';
    const list = overrides(
      {
        path: "self.spec.template.spec.containers[name='main'].resources.requests.cpu",
        value: null,
        condition: `!pathManagedByEno && compareResourceQuantities(${cpu}, '500m') >= 0`,
      },
      { path: 'self.spec.replicas', valueExpression: 'self.spec.replicas' },
    );
    const web = (image) =>
      deployment('web', { image, resources: { requests: { cpu: '0.5' } } }, { ...list, ...eno({ readiness: 'true' }) });
    const container = async () => (await t.get(web())).spec.template.spec.containers[0];
    const request = (value) =>
      t.patch(web(), [{ op: 'replace', path: '/spec/template/spec/containers/0/resources/requests/cpu', value }]);
    await t.put('app', [web('app:1')]);
    await t.ready('app');
    t.forgetRequests();
    await request('2');
    for (let replicas = 2; replicas < 9; replicas++) {
      await t.patch(web(), { spec: { replicas } });
      await t.quiet();
    }
    expect(t.objectWrites()).to.eql([]);
    await restartWritesNothing();

    await t.put('app', [web('app:2')]);
    await t.ready('app');
    expect([await container(), (await t.get(web())).spec.replicas]).to.containSubset([
      { image: 'app:2', resources: { requests: { cpu: '2' } } },
      8,
    ]);
    await request('100m');
    await eventually(async () => (await container()).resources.requests.cpu === '500m');
    await restartWritesNothing();
  });

  it('see an object that the set adopts, and keep its generated value', async () => {
    await t.create(secret('key', { stringData: { pin: 'theirs' } }));
    const keep = overrides({ path: 'self.data.pin', valueExpression: 'self.data.pin' });
    await t.put('app', [secret('key', { data: { pin: btoa('ours'), user: btoa('me') } }, keep)]);
    await restartWritesNothing();
    expect((await t.get(secret('key'))).data).to.eql({ pin: btoa('theirs'), user: btoa('me') });
  });

  it('can stop updates or reconciliation, and keep an object when the head is deleted', async () => {
    const frozen = 'has(self.data.frozen)';
    await t.put('app', [
      configMap('a', { a: '1' }, overrides(rule('disable-updates', 'true', frozen))),
      configMap('b', { a: '1' }, overrides(rule('disable-reconciliation', 'true', frozen))),
      configMap(
        'c',
        {},
        overrides(rule('deletion-strategy', 'orphan', 'composition.metadata.deletionTimestamp != null')),
      ),
    ]);
    await t.ready('app');
    for (const name of 'ab') await t.patch(configMap(name), { data: { a: 'edited', frozen: '' } });
    await eventually(async () => !(await t.get(configMap('b'))).metadata.labels);
    await eventually(async () => (await t.head('app')).status.resources[1].deleted === true);
    await restartWritesNothing();
    for (const name of 'ab') await has(name, { a: 'edited', frozen: '' });

    for (const name of 'ab') await t.patch(configMap(name), { data: { frozen: null } });
    t.skip(34_000);
    for (const name of 'ab') await has(name, { a: '1' });
    await t.deleteSet('app');
    expect(await t.names('ConfigMap')).to.eql(['c']);
  });

  it('are slowed down, with an error, when they undo themselves', async () => {
    const flip = overrides({ path: 'self.data.a', value: '2', condition: "self.data.a == '1'" });
    await t.put('app', [configMap('a', { a: '1' }, flip)]);
    const { status } = await t.settled('app', 'Failed');
    expect(status.resources[0].reconciliationError).to.contain('its overrides keep changing it');
    expect(t.objectWrites().length).to.be.below(12);
  });
});
