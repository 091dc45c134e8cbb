import { expect } from 'chai';
import { bundle, chain } from '../../../olm/support/bundles.js';
import { hour, only, Scenario } from './scenario.js';

const versions = chain('app', ['1.0.0', '1.1.0', '2.0.0']);
const allowed = { 'weir.dev/allow-downgrade': 'true' };

describe('weir.dev/allow-downgrade', () => {
  it('is needed to meet a pin below the installed version, as a condition says', async () => {
    const app = await Scenario.of(versions);
    await app.annotate({ 'weir.dev/version': '1.x' });
    expect(app.condition('UpgradeHeld')).to.include({
      reason: 'VersionOutOfRange',
      message:
        'app.v2.0.0 is outside the range "1.x" of weir.dev/version, and no upgrade leads into it. ' +
        'To go back to app.v1.1.0, set weir.dev/allow-downgrade to "true".',
    });
    await app.annotate(allowed);
    expect(app.path()).to.deep.equal(['2.0.0', '1.1.0']);
    expect(app.subscription.status).to.include({ state: 'AtLatestKnown', installedCSV: 'app.v1.1.0' });
    expect(app.list('ClusterServiceVersion').map(({ spec }) => [spec.version, spec.replaces])).to.deep.equal([
      ['1.1.0', undefined],
    ]);
    expect(app.condition('UpgradeHeld')).to.equal(undefined);
  });

  it('says when the channel has nothing to go back to', async () => {
    const app = await Scenario.of(versions, { annotations: allowed });
    await app.annotate({ 'weir.dev/version': '0.9.0' });
    expect(app.condition('UpgradeHeld').message).to.match(/Nor has channel stable of app an earlier version in it\.$/);
  });

  it('goes to a skipped version only if the range holds no other', async () => {
    const catalog = [...versions.slice(0, 2), bundle('app', '2.0.0', { replaces: '1.0.0', skips: ['1.1.0'] })];
    for (const [range, version] of [
      ['1.x', '1.0.0'],
      ['1.1.0', '1.1.0'],
    ]) {
      const app = await Scenario.of(catalog, { annotations: allowed });
      await app.annotate({ 'weir.dev/version': range });
      expect(app.path()).to.deep.equal(['2.0.0', version]);
    }
  });

  it('waits neither for a window nor for the installed version to succeed', async () => {
    const app = await Scenario.of(versions.slice(0, 2), { annotations: allowed });
    app.behaviour = only({ version: '2.0.0' }, 'NotReady');
    await app.publish(versions);
    await app.annotate({ 'weir.dev/window': '0 3 1 6 *', 'weir.dev/version': '1.0.0' });
    expect(app.path()).to.deep.equal(['1.1.0', '2.0.0', '1.0.0']);
  });

  it('needs an approval of its own each way, under Manual', async () => {
    const app = await Scenario.of(versions, {
      installPlanApproval: 'Manual',
      startingCSV: 'app.v1.1.0',
      annotations: allowed,
    });
    await app.approve();
    await app.approve();
    for (const [range, version] of [
      ['1.1.0', '1.1.0'],
      [null, '2.0.0'],
      ['1.1.0', '1.1.0'],
    ]) {
      const before = app.path();
      await app.annotate({ 'weir.dev/version': range });
      await app.wait(hour);
      expect(app.path()).to.deep.equal(before);
      await app.approve();
      expect(app.path()).to.deep.equal([...before, version]);
    }
  });

  it('takes a halted fleet back at once, on one approval', async () => {
    const annotations = { ...allowed, 'weir.dev/clusters': 'a,b,c', 'weir.dev/waves': '1;1', 'weir.dev/soak': '10m' };
    const app = await Scenario.of(versions.slice(0, 2), { annotations });
    app.behaviour = only({ cluster: 'b', version: '2.0.0' }, 'Failed');
    await app.publish(versions);
    await app.wait(hour);
    await app.edit({
      metadata: { annotations: { 'weir.dev/version': '1.1.0' } },
      spec: { installPlanApproval: 'Manual' },
    });
    expect(app.fleet).to.deep.equal({ a: '2.0.0', b: '2.0.0', c: '1.1.0' });
    await app.approve();
    expect(app.fleet).to.deep.equal({ a: '1.1.0', b: '1.1.0', c: '1.1.0' });
  });

  it('takes no version from a cluster that has left, for one that joins or for an approval', async () => {
    const [on, annotations] = [{ app: 'on' }, { ...allowed, 'weir.dev/cluster-selector': 'app' }];
    const app = await Scenario.of(versions, { annotations }, { a: on, b: on });
    await app.join('b', {});
    await app.annotate({ 'weir.dev/version': '1.1.0' });
    await app.join('c', on);
    expect(app.path('c')).to.deep.equal(['1.1.0']);
    await app.edit({
      metadata: { annotations: { 'weir.dev/version': null } },
      spec: { installPlanApproval: 'Manual' },
    });
    expect(app.fleet).to.deep.equal({ a: '1.1.0', b: '2.0.0', c: '1.1.0' });
  });

  it('strands no operator that needs the newer version', async () => {
    const app = await Scenario.of(versions, { annotations: allowed });
    app.dependents = [
      { installed: { name: 'user.v1.0.0', requires: [{ package: { packageName: 'app', versionRange: '2.x' } }] } },
    ];
    await app.annotate({ 'weir.dev/version': '1.x' });
    expect(app.path()).to.deep.equal(['2.0.0']);
    expect(app.condition('UpgradeHeld').message).to.match(/with no earlier version on offer; take that back first/);
  });
});
