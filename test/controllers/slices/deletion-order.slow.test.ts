import { expect } from 'chai';
import { deployment, eno, object, secret, widget, widgetCrd } from '../../slices/objects.js';
import { eventually, useCluster } from '../../support/index.js';
import { useSlices } from './harness.js';

describe('An operator outlives what it must finalize', () => {
  const cluster = useCluster('weir');
  const t = useSlices(cluster);
  let group, resource;
  const operator = deployment('operator', {}, eno({ readiness: 'true' }));
  const supports = [object('v1', 'ServiceAccount', 'operator'), secret('credentials')];

  async function install(set, objects) {
    await t.put(set, objects);
    await t.ready(set);
  }
  const addFinalizer = () => t.patch(resource, { metadata: { finalizers: ['example.com/clean-up'] } });

  /** Plays the operator, which has to be there, with all that it runs on, when its resource is deleted. */
  async function finalize(set, reason) {
    await eventually(async () => expect((await t.get(resource)).metadata).to.have.property('deletionTimestamp'));
    await eventually(async () => expect(t.stateOf(await t.settled(set, reason)).message).to.match(/Widget.*\/w /));
    t.skip(60_000);
    await t.quiet();
    for (const each of [operator, ...supports]) expect(await t.get(each), each.kind).to.be.an('object');
    await t.patch(resource, { metadata: { finalizers: null } });
    await eventually(async () => (t.skip(5000), expect(await t.get(operator)).to.equal(undefined)));
  }

  beforeEach(() => {
    group = `${t.namespace}.test`;
    resource = widget(group, 'w');
  });

  it('when their set is deleted', async () => {
    await install('app', [widgetCrd(group), operator, ...supports, resource]);
    await addFinalizer();
    await t.remove(t.slice('app'));
    await finalize('app', 'Deleting');
    await t.gone('app');
  });

  it('when both leave their set', async () => {
    await install('app', [widgetCrd(group), operator, ...supports, resource]);
    await addFinalizer();
    await t.put('app', []);
    await finalize('app', 'Progressing');
    await t.ready('app');
  });

  it('when both get tombstones', async () => {
    await install('app', [widgetCrd(group), operator, ...supports, resource]);
    await addFinalizer();
    await t.put('app', [widgetCrd(group)], { tombstones: [operator, ...supports, resource] });
    await finalize('app', 'Progressing');
    await t.ready('app');
  });

  it('when the resource is in another set that is deleted with it', async () => {
    await install('operator', [widgetCrd(group), operator, ...supports]);
    await install('app', [resource]);
    await addFinalizer();
    await t.restart(async () => {
      for (const set of ['operator', 'app']) await t.remove(t.slice(set));
    });
    await finalize('operator', 'Deleting');
    await t.gone('operator');
  });

  it('but one that never becomes ready is waited for only 10 minutes', async () => {
    await install('app', [widgetCrd(group), operator, resource]);
    await addFinalizer();
    await t.remove(t.slice('app'));
    await eventually(async () => expect(t.stateOf(await t.head('app')).message).to.contain('example.com/clean-up'));
    t.skip(610_000);
    await t.gone('app');
  });

  it('and the deletion ends though the kind cannot be read once its conversion webhook has gone', async () => {
    await install('app', [widgetCrd(group), operator, ...supports, resource]);
    const isDeleted = (resources) =>
      t.relay.writes.some(({ method, path }) => method === 'DELETE' && path.includes(resources));
    t.relay.intercept(
      ({ path }) => path.includes('/widgets') && !path.includes('definitions') && isDeleted('/deployments/'),
      {
        code: 500,
        message: 'conversion webhook failed',
      },
    );
    const release = t.relay.intercept(({ method, path }) => method === 'DELETE' && path.includes('/secrets/'), {
      code: 500,
    });
    await t.remove(t.slice('app'));
    await eventually(() => isDeleted('/secrets/'));
    await t.stop();
    release();
    await t.start();
    await eventually(async () => (t.skip(5000), expect(await t.head('app')).to.equal(undefined)));
  });
});
