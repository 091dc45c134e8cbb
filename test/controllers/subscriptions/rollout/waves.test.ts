import { expect } from 'chai';
import fc from 'fast-check';
import { wavesOf } from '../../../../src/controllers/subscriptions/rollout/settings.js';
import { splitIntoWaves } from '../../../../src/controllers/subscriptions/rollout/waves.js';
import { seeded } from '../../../graph/support.js';
import { bundle, chain, validatingWebhook } from '../../../olm/support/bundles.js';
import { hour, minute, only, Scenario, second } from './scenario.js';

const [v1, v2, v3] = chain('app', ['1.0.0', '2.0.0', '3.0.0']);
const [one, two, three] = [[v1], [v1, v2], [v1, v2, v3]];
const profiles = { z: { app: 'on', tier: 'canary' }, a: { app: 'on' }, b: { app: 'on' }, c: { app: 'on' } };
const staged = { 'weir.dev/cluster-selector': 'app', 'weir.dev/waves': 'tier=canary; 50%', 'weir.dev/soak': '10m' };
const rollback = { 'weir.dev/on-failure': 'rollback' };
const soak = 10 * minute + second;

/** The waves are z, then a and b, then c. */
const fleetOf = (annotations = {}, catalog = one) =>
  Scenario.of(catalog, { annotations: { ...staged, ...annotations } }, profiles);
const byWave = ({ fleet: { z, a, b, c } }) => [z, a === b ? a : `${a} and ${b}`, c];

describe('weir.dev/waves', () => {
  it('splits by selector, count and percentage of the whole, rounded up, with the rest last', () => {
    const clusters = [...'abcdefghij'].map((name) => ({ name, labels: { tier: 'dj'.includes(name) ? 'canary' : '' } }));
    const steps = wavesOf({ metadata: { annotations: { 'weir.dev/waves': ' tier in (canary,x) ;1;\r\n25%;' } } });
    const waves = splitIntoWaves(steps, clusters).map((wave) => wave.map(({ name }) => name).join(''));
    expect(waves).to.deep.equal(['dj', 'a', 'bce', 'fghi']);
  });

  it('installs everywhere at once, and upgrades each wave when the one before has soaked', async () => {
    const app = await fleetOf();
    expect(byWave(app)).to.deep.equal(['1.0.0', '1.0.0', '1.0.0']);
    await app.wait(hour);
    await app.publish(two);
    expect(app.condition('RolloutHeld')).to.include({
      reason: 'Soaking',
      message: 'Wave 2 starts at 2030-01-01T01:10:01Z, if the waves before it stay healthy.',
    });
    await app.wait(soak - 1);
    expect(byWave(app)).to.deep.equal(['2.0.0', '1.0.0', '1.0.0']);
    await app.wait(1);
    expect(byWave(app)).to.deep.equal(['2.0.0', '2.0.0', '1.0.0']);
    await app.wait(soak);
    expect(byWave(app)).to.deep.equal(['2.0.0', '2.0.0', '2.0.0']);
    expect([app.subscription.status.state, app.condition('RolloutHeld')]).to.deep.equal(['AtLatestKnown', undefined]);
    await app.wait(soak);
    expect(app.list('ResourceSlice').filter(({ metadata }) => metadata.annotations['weir.dev/history'])).to.deep.equal(
      [],
    );
  });

  it('takes a change of config through them too, and a change back at once', async () => {
    const app = await fleetOf();
    await app.configure('debug');
    expect([byWave(app), app.condition('RolloutHeld').reason]).to.deep.equal([
      ['1.0.0+debug', '1.0.0', '1.0.0'],
      'Soaking',
    ]);
    await app.wait(soak);
    expect(byWave(app)).to.deep.equal(['1.0.0+debug', '1.0.0+debug', '1.0.0']);
    await app.configure(null);
    expect(byWave(app)).to.deep.equal(['1.0.0', '1.0.0', '1.0.0']);
  });

  it('renews a certificate in a wave that waits, with the config that it has', async () => {
    const app = await fleetOf({}, [bundle('app', '1.0.0', { webhooks: [validatingWebhook('app')] })]);
    app.behaviour = only({ config: 'debug' }, 'NotReady');
    await app.configure('debug');
    app.objects = app.objects.filter(({ kind }) => kind !== 'Secret');
    await app.settle();
    expect(app.path('c')).to.deep.equal(['1.0.0', '1.0.0']);
  });

  it('starts the soak again after a blip', async () => {
    const app = await fleetOf();
    await app.publish(two);
    await app.wait(9 * minute);
    await app.behave(only({ cluster: 'z' }, 'NotReady'));
    expect(app.condition('RolloutHeld').message).to.equal('Wave 2 waits for z to be ready.');
    await app.behave(() => 'Ready');
    await app.wait(10 * minute);
    expect(byWave(app)).to.deep.equal(['2.0.0', '1.0.0', '1.0.0']);
  });

  it('needs one approval, and a window for each wave', async () => {
    const app = await fleetOf({ 'weir.dev/window': '0 3 * * *', 'weir.dev/window-duration': '15m' });
    await app.edit({ spec: { installPlanApproval: 'Manual' } });
    await app.publish(two);
    expect(app.condition('InstallPlanPending').reason).to.equal('RequiresApproval');
    await app.approve();
    await app.wait(24 * hour);
    expect(byWave(app)).to.deep.equal(['2.0.0', '2.0.0', '1.0.0']);
    await app.wait(4 * hour);
    expect(byWave(app)).to.deep.equal(['2.0.0', '2.0.0', '2.0.0']);
  });

  it('halts at a failure, and spares later waves that version when a fix comes', async () => {
    const app = await fleetOf();
    app.behaviour = only({ cluster: 'b', version: '2.0.0' }, 'Failed');
    await app.publish(two);
    await app.wait(24 * hour);
    expect(byWave(app)).to.deep.equal(['2.0.0', '2.0.0', '1.0.0']);
    expect(app.condition('RolloutHeld')).to.include({
      reason: 'RolloutHalted',
      message:
        "The rollout is halted, since app.v2.0.0 fails on b. Publish a fix. If the fault is the cluster's own, weir.dev/skip-clusters lets the next wave have it.",
    });
    await app.publish(three);
    await app.wait(hour);
    expect([byWave(app), app.path('c')]).to.deep.equal([
      ['3.0.0', '3.0.0', '3.0.0'],
      ['1.0.0', '3.0.0'],
    ]);
  });

  it('spares them that version though the config has changed since', async () => {
    const app = await fleetOf();
    app.behaviour = only({ version: '2.0.0' }, 'Failed');
    await app.publish(two);
    await app.wait(minute);
    await app.publish(three);
    await app.configure('debug');
    await app.wait(hour);
    expect([app.path('a'), app.path('c')]).to.deep.equal([
      ['1.0.0', '3.0.0+debug'],
      ['1.0.0', '3.0.0+debug'],
    ]);
  });

  it('does not spare them a version that has worked with another config', async () => {
    const app = await fleetOf(rollback);
    app.behaviour = only({ config: 'bad' }, 'Failed');
    await app.publish(two);
    await app.configure('bad');
    await app.wait(minute);
    await app.configure(null);
    await app.publish(three);
    await app.wait(hour);
    expect(app.path('c')).to.deep.equal(['1.0.0', '2.0.0', '3.0.0']);
  });

  const doubts = {
    'a restarted hub reads its ClusterProfiles': { namespace: 'weir-system' },
    'the ClusterProfiles cannot be read': { namespace: 'weir-system', problem: 'the watch failed' },
  };
  for (const [title, inventory] of Object.entries(doubts)) {
    it(`keeps the canary's way back while ${title}`, async () => {
      const app = await fleetOf(rollback);
      app.behaviour = only({ cluster: 'c', version: '2.0.0' }, 'Failed');
      await app.publish([v2]);
      await app.wait(soak + minute);
      for (app.inventory of [inventory, undefined]) await app.settle();
      await app.wait(hour);
      expect(byWave(app)).to.deep.equal(['1.0.0', '1.0.0', '1.0.0']);
    });
  }

  it('undoes nothing for a skipped cluster when the list is mistyped', async () => {
    const app = await fleetOf({ ...rollback, 'weir.dev/skip-clusters': 'z' });
    app.behaviour = only({ cluster: 'z', version: '2.0.0' }, 'Failed');
    await app.publish(two);
    await app.wait(minute);
    await app.annotate({ 'weir.dev/skip-clusters': 'z c' });
    expect(byWave(app)).to.deep.equal(['2.0.0', '2.0.0', '1.0.0']);
  });

  it('undoes a failure on every cluster that has the version, though the catalog has dropped the old one', async () => {
    const app = await fleetOf(rollback);
    app.behaviour = only({ cluster: 'b', version: '2.0.0' }, 'NotReady');
    await app.publish([v2]);
    expect(app.saved).to.have.length(1);
    await app.wait(24 * hour);
    const undone = ['1.0.0', '2.0.0', '1.0.0'];
    expect([...'zabc'].map(app.path)).to.deep.equal([undone, undone, undone, ['1.0.0']]);
    expect(app.condition('RolledBack').message).to.match(/^On cluster b: app.v2.0.0 has not become ready/);
    expect(app.condition('RolloutHeld')).to.include({
      reason: 'RolloutHalted',
      message: 'The rollout is halted, since app.v2.0.0 has failed before.',
    });
    expect(app.saved).to.deep.equal([]);
  });

  it('undoes a bad config, which a cluster that joins does not get either', async () => {
    const app = await fleetOf(rollback);
    app.behaviour = only({ config: 'bad' }, 'Failed');
    await app.configure('bad');
    await app.wait(hour);
    await app.join('y', { app: 'on', tier: 'canary' });
    await app.join('d', { app: 'on' });
    expect([...'zyad'].map(app.path)).to.deep.equal([['1.0.0', '1.0.0+bad', '1.0.0'], ['1.0.0'], ['1.0.0'], ['1.0.0']]);
  });

  it('takes later waves to the last good version when a newer one fails on the canary', async () => {
    const app = await fleetOf(rollback);
    app.behaviour = only({ version: '3.0.0' }, 'Failed');
    await app.publish(two);
    await app.publish([v1, v2, bundle('app', '3.0.0', { replaces: '2.0.0', skipRange: '<3.0.0' })]);
    await app.wait(hour);
    expect([app.path('z'), app.path('c')]).to.deep.equal([
      ['1.0.0', '2.0.0', '3.0.0', '2.0.0'],
      ['1.0.0', '2.0.0'],
    ]);
  });

  it('does not take a rebuild, which sorts lower, for proved', async () => {
    const app = await fleetOf({ 'weir.dev/window': '0 3 * * *' });
    await app.wait(hour);
    await app.publish([v1, bundle('app', '1.0.0-1', { replaces: '1.0.0' })]);
    await app.wait(2 * hour);
    expect(byWave(app)).to.deep.equal(['1.0.0-1', '1.0.0', '1.0.0']);
  });

  describe('with a silent cluster', () => {
    it('neither goes on nor rolls back, until the user passes over it', async () => {
      const app = await fleetOf(rollback);
      await app.publish(two);
      await app.behave(only({ cluster: 'z' }, 'ClusterSilent'));
      await app.wait(24 * hour);
      expect([byWave(app), app.condition('RolloutHeld').reason]).to.deep.equal([
        ['2.0.0', '1.0.0', '1.0.0'],
        'ClusterSilent',
      ]);
      await app.annotate({ 'weir.dev/skip-clusters': 'z' });
      await app.wait(soak);
      expect(byWave(app)).to.deep.equal(['2.0.0', '2.0.0', '2.0.0']);
    });

    it('does not trust a stored Ready that the cluster will not confirm', async () => {
      for (const change of [(app) => app.publish(two), (app) => app.configure('debug')]) {
        const app = await fleetOf();
        await change(app);
        app.unreachable.add('z');
        await app.wait(soak + 3 * second);
        expect(app.path('a')).to.have.length(1);
        expect(app.condition('RolloutHeld').message).to.match(/^Wave 2 waits for an answer from z\./);
        app.unreachable.clear();
        await app.wait(second);
        expect(app.path('a')).to.have.length(2);
      }
    });

    it('gives it its five minutes when it returns, and then takes it back alone', async () => {
      const app = await fleetOf(rollback);
      app.behaviour = only({ cluster: 'c' }, 'ClusterSilent');
      await app.publish(two);
      await app.wait(24 * hour);
      await app.behave(only({ cluster: 'c', version: '2.0.0' }, 'NotReady'));
      await app.wait(5 * minute);
      expect(byWave(app)).to.deep.equal(['2.0.0', '2.0.0', '2.0.0']);
      await app.wait(minute);
      expect(byWave(app)).to.deep.equal(['2.0.0', '2.0.0', '1.0.0']);
    });

    it('still finds the failure of another in its wave', async () => {
      const app = await fleetOf(rollback);
      app.behaviour = (set) =>
        set.cluster === 'a' ? 'ClusterSilent' : only({ cluster: 'b', version: '2.0.0' }, 'NotReady')(set);
      await app.publish(two);
      await app.wait(hour);
      expect(byWave(app)).to.deep.equal(['1.0.0', '1.0.0', '1.0.0']);
    });
  });

  describe('with a cluster that joins midway', () => {
    const selectors = { 'weir.dev/waves': 'tier=canary; tier=early' };

    it('gives it the version and config of its own wave', async () => {
      const app = await fleetOf({ ...selectors, 'weir.dev/version': '1.x' }, two);
      await app.edit({
        metadata: { annotations: { 'weir.dev/version': null } },
        spec: { config: { env: [{ name: 'LEVEL', value: 'new' }] } },
      });
      await app.join('y', { app: 'on', tier: 'canary' });
      await app.join('e', { app: 'on', tier: 'early' });
      await app.wait(soak);
      await app.join('f', { app: 'on', tier: 'early' });
      await app.join('l', { app: 'on' });
      expect([...'yefl'].map(app.path)).to.deep.equal([
        ['2.0.0+new'],
        ['1.0.0', '2.0.0+new'],
        ['2.0.0+new'],
        ['1.0.0'],
      ]);
    });

    it('gives the first of its wave the version that the rollout began from', async () => {
      const app = await Scenario.of(one, { annotations: { ...staged, ...selectors } }, { z: profiles.z });
      await app.publish(two);
      await app.join('l', { app: 'on' });
      await app.wait(soak);
      expect(app.path('l')).to.deep.equal(['1.0.0', '2.0.0']);
    });

    it('makes it wait if the catalog has dropped that version', async () => {
      const app = await fleetOf(selectors);
      await app.publish([v2]);
      await app.join('l', { app: 'on' });
      expect(app.path('l')).to.deep.equal([]);
      await app.wait(soak);
      expect(app.path('l')).to.deep.equal(['2.0.0']);
    });

    it('undoes it with the others', async () => {
      const app = await fleetOf({ ...selectors, ...rollback });
      await app.publish(two);
      await app.join('y', { app: 'on', tier: 'canary' });
      await app.behave(only({ cluster: 'z', version: '2.0.0' }, 'Failed'));
      await app.wait(minute);
      expect(app.path('y')).to.deep.equal(['2.0.0', '1.0.0']);
    });

    it('does not let it take the place of a counted canary', async () => {
      const app = await fleetOf({ 'weir.dev/waves': '1' });
      await app.publish(two);
      await app.join('0', { app: 'on' });
      expect(app.fleet).to.deep.equal({ 0: '1.0.0', a: '2.0.0', b: '1.0.0', c: '1.0.0', z: '1.0.0' });
    });
  });

  it('holds when the first step matches no cluster', async () => {
    const app = await fleetOf({ 'weir.dev/waves': 'tier=canry; 50%' });
    await app.publish(two);
    await app.configure('debug');
    expect([byWave(app), app.condition('RolloutHeld').reason]).to.deep.equal([
      ['1.0.0', '1.0.0', '1.0.0'],
      'EmptyFirstWave',
    ]);
  });

  it('lets no cluster run ahead of its wave, whatever happens, and ends on one revision', async () => {
    const names = [...'abcdef'];
    const waveOf = (name) => names.indexOf(name) % 3;
    const labelsOf = (name) => ({ app: 'on', wave: `${waveOf(name)}` });
    const catalogs = [two, three];
    const cluster = fc.constantFrom(...names);
    const event = fc.oneof(
      fc.record({ wait: fc.constantFrom(5 * second, 4 * minute, soak) }),
      fc.record({ publish: fc.constant(true) }),
      fc.record({ config: fc.constantFrom('x', 'y') }),
      fc.record({ join: cluster }),
      fc.record({ cluster, reason: fc.constantFrom('Ready', 'NotReady', 'Failed', 'ClusterSilent') }),
    );
    const story = fc.asyncProperty(
      fc.array(event, { minLength: 6, maxLength: 14 }),
      fc.boolean(),
      fc.infiniteStream(fc.nat(5)),
      async (events, undoes, dice) => {
        const annotations = { ...staged, 'weir.dev/waves': 'wave=0; wave=1', ...(undoes && rollback) };
        const app = await Scenario.of(
          one,
          { annotations },
          Object.fromEntries(names.slice(0, 3).map((name) => [name, labelsOf(name)])),
        );
        const [reasons, readySince, had] = [new Map(), new Map(), new Set(['0 1.0.0', '1 1.0.0', '2 1.0.0'])];
        app.behaviour = ({ cluster }) => {
          const reason = reasons.get(cluster) ?? 'Ready';
          if (reason !== 'Ready') readySince.delete(cluster);
          else if (!readySince.has(cluster)) readySince.set(cluster, app.now);
          return reason;
        };
        let before;
        // Every write is checked against how the fleet stood before the run that made it.
        app.onRun = () => (before = { fleet: app.fleet, readySince: new Map(readySince) });
        app.onDelivery = ({ cluster, version, config }) => {
          readySince.delete(cluster);
          const earlier = Object.entries(before.fleet).filter(([name]) => waveOf(name) < waveOf(cluster));
          const hasSoaked = ([name]) => before.readySince.get(name) <= app.now - 10 * minute;
          for (const [part, isProved] of [
            [version, ([, has]) => has >= version],
            [config, ([, has]) => has.split('+')[1] === config],
          ]) {
            if (part && !had.has(`${waveOf(cluster)} ${part}`))
              expect(
                earlier.filter((each) => !hasSoaked(each) || !isProved(each)),
                `${cluster} got ${part}`,
              ).to.deep.equal([]);
            had.add(`${waveOf(cluster)} ${part}`);
          }
        };
        app.crashes = () => dice.next().value === 0;

        let published = 0;
        for (const { wait, publish, config, join, cluster, reason } of events) {
          if (wait) await app.wait(wait);
          if (publish) await app.publish(catalogs[Math.min(published++, 1)]);
          if (config) await app.configure(config);
          if (join) await app.join(join, labelsOf(join));
          if (cluster) reasons.set(cluster, reason);
          await app.settle();
        }
        reasons.clear();
        await app.publish(three);
        await app.edit({
          metadata: { annotations: { 'weir.dev/retry': 'now' } },
          spec: { config: { env: [{ name: 'LEVEL', value: 'last' }] } },
        });
        await app.wait(2 * hour);
        expect(new Set(Object.values(app.fleet))).to.deep.equal(new Set(['3.0.0+last']));
        expect([Object.keys(app.fleet).length, app.saved]).to.deep.equal([app.profiles.size, []]);
      },
    );
    await fc.assert(story, { ...seeded, numRuns: 8, endOnFailure: true });
  });
});
