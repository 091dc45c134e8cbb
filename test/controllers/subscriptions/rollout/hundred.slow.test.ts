import { setTimeout as delay } from 'node:timers/promises';
import { expect } from 'chai';
import { readState } from '../../../../src/slices/state.js';
import { Broker } from '../../../../src/testing/broker.js';
import { ClusterProfile } from '../../../../src/types/cluster-profile.js';
import { Subscription } from '../../../../src/types/olm/index.js';
import { ResourceSlice } from '../../../../src/types/resource-slice.js';
import { diceFor } from '../../../faults/soak/dice.js';
import { bundle, chain } from '../../../olm/support/bundles.js';
import { tenant } from '../../../olm/support/weir.js';
import { eventually, mosquitto, useCluster, usePrograms } from '../../../support/index.js';
import { DoomedHub } from './hundred/doomed-hub.js';
import { Oracle } from './hundred/oracle.js';
import { SimulatedCluster, type Fate } from './hundred/simulated-cluster.js';

const seed = process.env.WEIR_TEST_SEED ?? '1';
const pkg = 'greeter';
const [first, upgraded, reconfigured, bad] = ['1.0.0 info', '2.0.0 info', '2.0.0 debug', '3.0.0 debug'];
const configOf = (value: string) => ({ env: [{ name: 'LEVEL', value }] });

// The fleet grows from 97 to 100, and the percentages come to 10 and 30 clusters throughout.
const waves = 'tier=canary; 10%; 30%';
const [canaries, second, third, rest] = [5, 10, 30, 52];
const soak = 2000;

describe(`A hundred clusters whose hub is killed at random (WEIR_TEST_SEED=${seed})`, function () {
  this.timeout(15 * 60_000);
  // Each test goes on from where the one before ended.
  this.bail(true);
  const cluster = useCluster('weir');
  usePrograms(mosquitto);

  const dice = diceFor(seed, 'story');
  const names = dice.shuffled(Array.from({ length: 97 }, (_, n) => `cluster-${n + 100}`));
  const canaryNames = new Set(names.slice(0, canaries));
  const isCanary = (name: string) => canaryNames.has(name);
  const story = [first, upgraded, reconfigured, bad, reconfigured];
  const oracle = new Oracle({ isCanary, sizes: [second, third], story });
  const fleet = new Map<string, SimulatedCluster>();
  /** By `revision #n`: what becomes of the nth cluster to receive a revision. */
  const fates = new Map<string, Fate>();
  let broker: Broker, hub: DoomedHub, user: Awaited<ReturnType<typeof tenant>>;

  function fateOf({ name, revision }: SimulatedCluster): Fate {
    const own = diceFor(seed, `${name} ${revision}`);
    const planned = fates.get(`${revision} #${oracle.recipientsOf(revision!).indexOf(name) + 1}`);
    return planned ?? (own.chance(0.8) ? 'ready' : delay(own.between(0, 1500)));
  }

  async function join(name: string) {
    const joiner = new SimulatedCluster(name, broker, oracle, fateOf);
    fleet.set(name, joiner);
    await joiner.connect();
    const { apiVersion, kind } = ClusterProfile;
    const labels = { env: 'prod', tier: isCanary(name) ? 'canary' : 'standard' };
    await cluster.client.create({ apiVersion, kind, metadata: { namespace: user.namespace, name, labels } });
  }

  /** Ends early, and fails, if a rule is broken meanwhile. */
  async function until(check: () => unknown) {
    const faults = () => [...oracle.violations, ...hub.crashes];
    await eventually(async () => faults().length > 0 || (await check()), { timeout: 180_000 });
    expect(faults().slice(0, 5).join('\n')).to.equal('');
  }

  const untilRaised = (type: string, reason: string, text: string) =>
    until(async () => {
      const { conditions = [] } = (await user.subscription(pkg)).status ?? {};
      const found = conditions.find((each) => each.type === type && each.status === 'True' && each.reason === reason);
      expect(found?.message ?? '', JSON.stringify(conditions)).to.contain(text);
    });

  async function untilAllRun(revision: string) {
    await until(() => {
      const behind = [...fleet.values()].filter((each) => each.revision !== revision || each.state !== 'ready');
      expect(behind.map((each) => `${each.name} is ${each.state} on ${each.revision}`).join()).to.equal('');
    });
    const installedCSV = `${pkg}.v${revision.split(' ')[0]}`;
    await until(async () => expect((await user.subscription(pkg)).status).to.include({ installedCSV }));
    await until(() => expect([...hub.planned].map(({ where }) => where)).to.eql([]));
  }

  /** The rollout stands still while the last cluster of a wave is not ready, so what happens then races with nothing. */
  function holdAt(revision: string, count: number) {
    let release: (value?: unknown) => void;
    fates.set(`${revision} #${count}`, new Promise((resolve) => (release = resolve)));
    return async (meanwhile: () => Promise<unknown>) => {
      await until(() => expect(oracle.recipientsOf(revision)).to.have.lengthOf.at.least(count));
      await meanwhile();
      release();
    };
  }

  /** The oracle is never the stricter of the two while the hub has yet to hear of a change. */
  async function soakFor(duration: number) {
    oracle.soak = Math.min(oracle.soak, duration);
    await user.annotate(pkg, { 'weir.dev/soak': `${duration}ms` });
    oracle.soak = duration;
  }

  /** The status comes back only from a hub that has decided everything anew. */
  const killAndWipeStatus = (where: string) =>
    hub.kill(
      where,
      async () => void (await user.patch(Subscription, pkg, { status: null }, { subresource: 'status' })),
    );

  async function joinAndExpect(name: string, revision: string) {
    await join(name);
    await until(() => oracle.historyOf(name).length > 0);
    expect(oracle.historyOf(name)).to.eql([revision]);
  }

  /** One that the hub has on record as ready, so that only asking it again can show that it has gone. */
  async function soakingCanary(revision: string) {
    const canary = fleet.get(dice.pick(oracle.recipientsOf(revision).slice(0, canaries - 1))!)!;
    await until(async () => {
      const { ready, observedGeneration } = readState(await user.get(ResourceSlice, canary.work.spec.weir.set));
      expect([ready, observedGeneration]).to.eql([true, canary.work.version]);
    });
    return canary;
  }

  async function skipOnceNamed({ name }: SimulatedCluster) {
    await untilRaised('RolloutHeld', 'ClusterSilent', name);
    oracle.skipped.add(name);
    await user.annotate(pkg, { 'weir.dev/skip-clusters': name });
  }

  async function bringBack(canary: SimulatedCluster) {
    await canary.connect();
    await user.annotate(pkg, { 'weir.dev/skip-clusters': null });
    oracle.skipped.clear();
  }

  /** Kills the hub when some of the sets from `from` to `to` are written, and the rest are not. */
  function killAmid(revision: string, [from, to]: number[]) {
    const [version, level] = revision.split(' ');
    hub.killAfter(dice.between(from + 1, to - 1), `sets of ${revision}`, ({ method, path, body }) => {
      const isSet = ['POST', 'PUT'].includes(method) && /\/resourceslices(\/[^/]+)?$/.test(path);
      return isSet && body.includes(`${pkg}:${version}`) && body.includes(level);
    });
  }

  /** Amid the writes of two of the waves to come, which have these sizes, and at any request at all. */
  function planKills(revision: string, sizes: number[]) {
    let written = 0;
    const spans = sizes.map((size) => [written, (written += size)]);
    for (const span of dice.shuffled(spans).slice(0, 2)) killAmid(revision, span);
    hub.killAfter(dice.between(1, 3 * written), 'requests', () => true);
  }

  before(async () => {
    broker = await Broker.start();
    user = await tenant(cluster, chain(pkg, ['1.0.0']));
    await Promise.all(names.map(join));
    const args = ['--cloudevents-config', await broker.writeConfig(), '--cluster-namespace', user.namespace];
    hub = new DoomedHub(await cluster.plane.relay(), args);
  });

  afterEach(async function () {
    if (this.currentTest?.state !== 'failed') return;
    const { conditions } = (await user.subscription(pkg))?.status ?? {};
    console.log({ WEIR_TEST_SEED: seed, kills: hub.kills, conditions }, hub.process.output.slice(-3000));
  });

  after(async () => {
    await hub?.stop();
    await Promise.all([...fleet.values()].map((each) => each.disconnect()));
    await broker?.stop();
  });

  it('installs on every cluster', async () => {
    killAmid(first, [0, names.length]);
    const annotations = {
      'weir.dev/cluster-selector': 'env=prod',
      'weir.dev/waves': waves,
      'weir.dev/on-failure': 'rollback',
      // Without this the hub would never withdraw an operator, whatever it mistook for a cluster's leaving.
      'weir.dev/uninstall-on-delete': 'true',
    };
    await user.subscribe(pkg, { annotations, config: configOf('info') });
    await untilAllRun(first);
  });

  // A busy machine can take longer than a short soak to do anything at all, and so would hide a hub that does not wait.
  it('sits out a long soak, also after a restart', async () => {
    await soakFor(3600_000);
    await hub.kill('before the upgrade', () => user.publish(chain(pkg, ['1.0.0', '2.0.0'])));
    await untilRaised('RolloutHeld', 'Soaking', 'Wave 2');
    await killAndWipeStatus('during the soak');
    await untilRaised('RolloutHeld', 'Soaking', 'Wave 2');
    expect(oracle.recipientsOf(upgraded)).to.have.members([...canaryNames]);
  });

  it('upgrades in waves, past a canary that falls silent and with a cluster that joins', async () => {
    const afterSecond = holdAt(upgraded, canaries + second);
    const canary = await soakingCanary(upgraded);
    await canary.disconnect();
    planKills(upgraded, [second, third, rest]);
    await soakFor(soak);
    await skipOnceNamed(canary);
    // Its name comes before those of the wave that has started.
    await afterSecond(() => joinAndExpect('cluster-0', first));
    await untilAllRun(upgraded);
    await bringBack(canary);
  });

  it('changes the config in waves, past a canary that dies while the hub is down', async () => {
    const afterCanaries = holdAt(reconfigured, canaries);
    planKills(reconfigured, [canaries, second, third, rest]);
    await user.patch(Subscription, pkg, { spec: { config: configOf('debug') } });

    let canary: SimulatedCluster;
    await afterCanaries(async () => {
      await joinAndExpect(`cluster-${dice.between(100, 196)}-b`, upgraded);
      canary = await soakingCanary(reconfigured);
      await hub.kill(`before ${canary.name} dies`, () => canary.disconnect());
    });
    await skipOnceNamed(canary);
    await untilAllRun(reconfigured);
    await bringBack(canary);
  });

  it('undoes a version that fails in the third wave, though the catalog has dropped the one before', async () => {
    const afterWave = holdAt(bad, dice.pick([canaries, canaries + second])!);
    const before = canaries + 1 + second;
    fates.set(`${bad} #${before + dice.between(1, third)}`, 'refused');
    planKills(bad, [canaries, second, third]);
    killAmid(reconfigured, [0, before]);
    await user.publish([bundle(pkg, '3.0.0', { replaces: '2.0.0' })]);

    await afterWave(() => (canaryNames.add('late-canary'), joinAndExpect('late-canary', bad)));
    await untilRaised('RolledBack', 'RolledBack', `${pkg}.v3.0.0 was rolled back`);
    // A failure that is heard during a restart cuts the third wave short, and a kill in the rest of it never comes.
    hub.planned.clear();
    await untilAllRun(reconfigured);
    expect(fleet.size).to.equal(100);
    expect(oracle.recipientsOf(bad)).to.have.lengthOf.within(before + 1, before + third);
  });

  it('does not try that version again', async () => {
    const generations = async () => (await user.list(ResourceSlice)).map(({ metadata }) => metadata.generation);
    const [recipients, before] = [oracle.recipientsOf(bad), await generations()];
    await killAndWipeStatus('after the rollback');
    await untilRaised('InstallPlanFailed', 'FailedBefore', `${pkg}.v3.0.0`);
    await untilAllRun(reconfigured);
    expect([oracle.recipientsOf(bad), await generations()]).to.eql([recipients, before]);
  });
});
