import { expect } from 'chai';
import { bundle, chain, configMap } from '../../../olm/support/bundles.js';
import { hour, minute, only, Scenario, second } from './scenario.js';

const [v1, v2, v3] = chain('app', ['1.0.0', '2.0.0', '3.0.0'], (version) => ({
  objects: [configMap('notes', { version })],
}));
const annotations = { 'weir.dev/on-failure': 'rollback' };

/** 1.0.0 has succeeded, and 2.0.0 has just been written. */
async function upgrading(reason = 'Failed', subscribing = { annotations }, catalog = [v1, v2]) {
  const app = await Scenario.of([v1], subscribing);
  app.behaviour = only({ version: '2.0.0' }, reason);
  await app.publish(catalog);
  return app;
}

async function rolledBack(...options) {
  const app = await upgrading(...options);
  await app.wait(10 * second);
  expect(app.path()).to.deep.equal(['1.0.0', '2.0.0', '1.0.0']);
  return app;
}

describe('weir.dev/on-failure: rollback', () => {
  it('returns to the last version once an error has lasted 10 s, and says why', async () => {
    const app = await upgrading();
    await app.wait(9 * second);
    expect(app.path()).to.deep.equal(['1.0.0', '2.0.0']);
    await app.wait(second);
    expect(app.path()).to.deep.equal(['1.0.0', '2.0.0', '1.0.0']);
    expect(app.subscription.status).to.include({ installedCSV: 'app.v1.0.0', currentCSV: 'app.v2.0.0' });
    expect(app.condition('RolledBack').message).to.equal(
      'app.v2.0.0 is not fully installed: Deployment team/app: its progress deadline has passed. app.v2.0.0 was rolled back. ' +
        'It is tried again when its bundle or spec.config changes, or when the annotation weir.dev/retry does.',
    );
    expect(app.condition('InstallPlanFailed').reason).to.equal('FailedBefore');
    const csvs = app.list('ClusterServiceVersion').map(({ metadata, status }) => [metadata.name, status.phase]);
    expect(csvs).to.deep.equal([['app.v1.0.0', 'Succeeded']]);
    expect(app.list('InstallPlan').map(({ status }) => status.phase)).to.deep.equal(['Complete', 'Failed']);
    expect(app.saved).to.deep.equal([]);
    await app.wait(24 * hour);
    expect(app.path()).to.have.length(3);
  });

  it('gives a version that is not ready its five minutes', async () => {
    const app = await upgrading('NotReady');
    await app.wait(5 * minute);
    expect(app.path()).to.have.length(2);
    await app.wait(10 * second);
    expect(app.path().at(-1)).to.equal('1.0.0');
  });

  it('lets a passing fault pass', async () => {
    const app = await upgrading();
    await app.wait(9 * second);
    await app.behave(() => 'Ready');
    await app.wait(hour);
    expect(app.path()).to.deep.equal(['1.0.0', '2.0.0']);
    expect([app.saved, app.head().metadata.annotations['weir.dev/history']]).to.deep.equal([[], undefined]);
  });

  it('does not undo a version that has succeeded, when it fails later', async () => {
    const app = await upgrading('Ready');
    await app.behave(() => 'Failed');
    await app.wait(hour);
    expect(app.path()).to.deep.equal(['1.0.0', '2.0.0']);
  });

  it('does so within weir.dev/soak, and no longer', async () => {
    for (const [healthyFor, last] of [
      [59 * minute, '1.0.0'],
      [61 * minute, '2.0.0'],
    ]) {
      const app = await upgrading('Ready', { annotations: { ...annotations, 'weir.dev/soak': '1h' } });
      await app.wait(healthyFor);
      await app.behave(only({ version: '2.0.0' }, 'Failed'));
      await app.wait(hour);
      expect(app.path().at(-1)).to.equal(last);
    }
  });

  it('does nothing without the annotation, and acts when it is added', async () => {
    const app = await upgrading('Failed', {});
    await app.wait(hour);
    expect([app.path(), app.saved]).to.deep.equal([['1.0.0', '2.0.0'], []]);
    await app.annotate(annotations);
    expect(app.path().at(-1)).to.equal('1.0.0');
  });

  it('has nowhere to go from a first install, or from an upgrade of one that never worked', async () => {
    const app = await Scenario.of([v1], { annotations: { ...annotations, 'weir.dev/version': '0.1.0' } });
    app.behaviour = () => 'Failed';
    await app.annotate({ 'weir.dev/version': null });
    await app.wait(minute);
    await app.publish([v1, v2]);
    await app.wait(hour);
    expect(app.path()).to.deep.equal(['1.0.0', '2.0.0']);
  });

  it('needs no catalog that has the version', async () => {
    const app = await rolledBack('Failed', { annotations }, [v2]);
    expect(app.manifest('ConfigMap').data).to.deep.equal({ version: '1.0.0' });
    expect(app.manifest('Deployment').spec.template.spec.containers[0].image).to.equal('example.com/app:1.0.0');
  });

  it('prefers the saved bundle to one that was published again', async () => {
    const other = bundle('app', '1.0.0', { objects: [configMap('notes', { version: 'other' })] });
    const app = await rolledBack('Failed', { annotations }, [other, v2]);
    expect(app.manifest('ConfigMap').data).to.deep.equal({ version: '1.0.0' });
  });

  it('does not believe a saved bundle that was replaced, and says so if the catalog cannot stand in', async () => {
    const app = await upgrading('Failed', { annotations }, [v2]);
    app.saved[0].data['bundle.json.br'] = btoa('forged');
    await app.wait(minute);
    expect(app.condition('RollbackFailed')).to.include({
      reason: 'BundleUnavailable',
      message:
        'Cannot go back to app.v1.0.0. No copy of app.v1.0.0 is saved, and the catalog does not have it; give the Subscription a catalog that does.',
    });
    expect(app.condition('RolledBack')).to.equal(undefined);
    await app.publish([v1, v2]);
    expect([app.path().at(-1), app.condition('RollbackFailed')]).to.deep.equal(['1.0.0', undefined]);
  });

  it('strands no operator that needs the newer version', async () => {
    const app = await upgrading();
    const requires = [{ package: { packageName: 'app', versionRange: '>=2.0.0' } }];
    app.dependents = [{ installed: { name: 'user.v1.0.0', requires } }];
    await app.wait(minute);
    expect(app.condition('RollbackFailed')).to.include({ reason: 'RequiredByDependent' });
    expect(app.path()).to.have.length(2);
  });

  it('says no more once the channel has dropped the version, and remembers it if it comes back', async () => {
    const app = await rolledBack();
    await app.publish([v1]);
    expect([app.subscription.status.state, app.condition('RolledBack')]).to.deep.equal(['AtLatestKnown', undefined]);
    await app.publish([v1, v2]);
    expect([app.path().length, app.condition('RolledBack').status]).to.deep.equal([3, 'True']);
  });

  it('still names a failed config when the channel has dropped the installed version', async () => {
    const app = await Scenario.of([v2], { annotations });
    app.behaviour = only({ config: 'bad' }, 'Failed');
    await app.configure('bad');
    await app.wait(minute);
    await app.publish([v1]);
    expect(app.condition('RolledBack').message).to.contain('The change of spec.config was rolled back.');
  });

  it('tries again when the bundle changes', async () => {
    const app = await rolledBack();
    app.behaviour = () => 'Ready';
    await app.publish([v1, bundle('app', '2.0.0', { replaces: '1.0.0', container: { args: ['--fixed'] } })]);
    expect([app.path().at(-1), app.condition('RolledBack')]).to.deep.equal(['2.0.0', undefined]);
  });

  it('tries again with another config, and once for each change of weir.dev/retry', async () => {
    const app = await rolledBack();
    await app.annotate({ 'weir.dev/retry': '1' });
    await app.wait(hour);
    expect(app.path().slice(3)).to.deep.equal(['2.0.0', '1.0.0']);
    app.behaviour = ({ version, config }) => (version === '2.0.0' && !config ? 'Failed' : 'Ready');
    await app.configure('big');
    await app.wait(hour);
    expect(app.path().slice(5)).to.deep.equal(['2.0.0+big']);
    expect(app.subscription.status.state).to.equal('AtLatestKnown');
  });

  it('passes over the failed version to a later one, and returns from that too', async () => {
    const app = await rolledBack();
    app.behaviour = ({ version }) => (version === '1.0.0' ? 'Ready' : 'Failed');
    await app.publish([v1, v2, v3]);
    await app.wait(hour);
    expect(app.path().slice(3)).to.deep.equal(['3.0.0', '1.0.0']);
    await app.behave(() => 'Ready');
    await app.publish([v1, v2, v3, bundle('app', '4.0.0', { replaces: '3.0.0' })]);
    expect([app.path().slice(5), app.condition('RolledBack')]).to.deep.equal([['4.0.0'], undefined]);
  });

  it('does not bring up an old rollback when the placement is lost', async () => {
    const app = await Scenario.of([v1], { annotations: { ...annotations, 'weir.dev/clusters': 'east' } });
    app.behaviour = only({ version: '2.0.0' }, 'Failed');
    await app.publish([v1, v2]);
    await app.wait(minute);
    expect(app.condition('RolledBack').status).to.equal('True');
    await app.publish([v1]);
    await app.annotate({ 'weir.dev/clusters': null });
    expect(app.condition('RolledBack')).to.equal(undefined);
  });

  it('comes to rest when more versions fail than it passes over', async () => {
    const versions = chain(
      'app',
      [...Array(14).keys()].map((index) => `${index + 1}.0.0`),
    );
    const app = await Scenario.of(versions.slice(0, 1), { annotations });
    app.behaviour = ({ version }) => (version === '1.0.0' ? 'Ready' : 'Failed');
    await app.publish(versions);
    await app.wait(5 * minute);
    const tried = app.path().filter((version) => version !== '1.0.0');
    expect([app.path().at(-1), tried]).to.deep.equal(['1.0.0', [...new Set(tried)]]);
  });

  it('saves the bundle for a hop that starts while a new config is not ready yet', async () => {
    const app = await Scenario.of([v1], { annotations });
    app.behaviour = only({ config: 'bad' }, 'NotReady');
    await app.configure('bad');
    await app.publish([v2]);
    await app.wait(hour);
    expect(app.path().slice(0, 4)).to.deep.equal(['1.0.0', '1.0.0+bad', '2.0.0+bad', '1.0.0']);
  });

  it('does not send a failed config again when the annotation is misspelt', async () => {
    const app = await Scenario.of([v1], { annotations });
    app.behaviour = only({ config: 'bad' }, 'Failed');
    await app.configure('bad');
    await app.wait(minute);
    await app.annotate({ 'weir.dev/on-failure': 'Rollback' });
    expect(app.path()).to.deep.equal(['1.0.0', '1.0.0+bad', '1.0.0']);
  });

  it('gives a cluster that joins the version that the fleet went back to, whatever one that has left still runs', async () => {
    const [on, selector] = [{ app: 'on' }, { 'weir.dev/cluster-selector': 'app' }];
    const app = await Scenario.of([v1], { annotations: { ...annotations, ...selector } }, { a: on, b: on });
    app.behaviour = only({ version: '2.0.0' }, 'Failed');
    await app.publish([v1, v2]);
    await app.join('b', {});
    await app.wait(minute);
    await app.join('c', on);
    expect(app.fleet).to.deep.equal({ a: '1.0.0', b: '2.0.0', c: '1.0.0' });
  });

  it('undoes a change of config, and keeps the old one while the Subscription asks for the bad one', async () => {
    const app = await Scenario.of([v1], { annotations });
    app.behaviour = only({ config: 'bad' }, 'NotReady');
    await app.configure('good');
    await app.configure('bad');
    await app.wait(hour);
    expect(app.path()).to.deep.equal(['1.0.0', '1.0.0+good', '1.0.0+bad', '1.0.0+good']);
    expect(app.condition('RolledBack').message).to.contain('The change of spec.config was rolled back.');
    await app.configure('better');
    expect([app.path().at(-1), app.condition('RolledBack')]).to.deep.equal(['1.0.0+better', undefined]);
  });

  it('gives a corrected config its own five minutes', async () => {
    const app = await upgrading('NotReady', {});
    await app.wait(hour);
    await app.configure('fixed');
    await app.annotate(annotations);
    await app.wait(4 * minute);
    expect(app.path().at(-1)).to.equal('2.0.0+fixed');
  });

  it('waits for no approval and no window, but for the end of a pause', async () => {
    const app = await upgrading();
    await app.edit({ spec: { installPlanApproval: 'Manual' } });
    await app.annotate({ 'weir.dev/window': '0 3 1 6 *', 'weir.dev/paused': 'true' });
    await app.wait(hour);
    expect(app.path()).to.have.length(2);
    await app.annotate({ 'weir.dev/paused': null });
    await app.wait(minute);
    expect(app.path().at(-1)).to.equal('1.0.0');
  });
});
