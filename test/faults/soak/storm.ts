import { setTimeout as sleep } from 'node:timers/promises';
import type { TcpRelay } from '../../../src/testing/tcp-relay.js';
import { eventually } from '../../support/index.js';
import { TcpRelay } from '../../support/tcp-relay.js';
import { diceFor, type Dice } from './dice.js';
import type { Replica } from './replica.js';
import type { World } from './world.js';

/** A fault resolves when it is over. Its sleeps are how long it lasts, and wait for nothing. */
type Faults = Record<string, () => Promise<unknown> | void>;

const lease = { kind: 'Lease', metadata: { namespace: 'default', name: 'weir' } };

export const leaderOf = ({ replicas }: World) =>
  eventually(() => replicas.find(({ leads }) => leads) ?? false, { timeout: 300_000 });

async function frozen({ process }: Replica, until: () => Promise<unknown>) {
  process.signal('SIGSTOP');
  await until().finally(() => process.signal('SIGCONT'));
}

function leaderFaults(world: World, dice: Dice): Faults {
  const { outages } = world;
  return {
    async 'kill the leader'() {
      const leader = await leaderOf(world);
      const [, identity] = await leader.process.waitFor(/"identity":"([^"]+)"/);
      await leader.end('SIGKILL');
      await outages.use();
      // Nobody would work for 15 s. The long freeze has that wait, so here the dead holder is struck out.
      const { metadata, spec } = await world.hub.api.get(lease);
      if (spec.holderIdentity === identity)
        await world.hub.api.patch({ ...lease, metadata }, { spec: { holderIdentity: '' } });
    },
    'stop the leader': async () => (await leaderOf(world)).end('SIGTERM'),
    'freeze the leader for a moment': async () => frozen(await leaderOf(world), () => sleep(dice.between(1000, 5000))),
    async 'freeze the leader until another leads'() {
      const leader = await leaderOf(world);
      const { exited } = leader.process;
      const other = world.replicas.find((replica) => replica !== leader);
      await frozen(leader, async () => {
        await outages.use();
        await eventually(() => other.leads, { timeout: 300_000 });
        await sleep(dice.between(0, 2000));
      });
      await exited;
    },
  };
}

function agentFaults({ agent }: World, dice: Dice): Faults {
  return {
    'kill the agent': () => agent.end('SIGKILL'),
    'freeze the agent': () => frozen(agent, () => sleep(dice.between(1000, 5000))),
  };
}

function serverFaults({ hub, east, broker }: World, dice: Dice): Faults {
  // With its history gone, a server that has restarted makes every watch list again.
  const restart = ({ plane }) => plane.restartApiServer(() => dice.chance(0.5) && plane.compact());
  return {
    'restart the API server of the hub': () => restart(hub),
    'restart the API server of east': () => restart(east),
    'restart the broker': () =>
      broker
        .kill()
        .then(() => sleep(dice.between(0, 3000)))
        .then(() => broker.restart()),
    'compact etcd': () => Promise.all([hub.plane.compact(), east.plane.compact()]),
  };
}

function connectionFaults({ replicas, agent }: World, dice: Dice): Faults {
  const kinds: Record<string, (relay: TcpRelay) => Promise<void> | void> = {
    reset: (relay) => relay.reset(),
    async silence(relay) {
      relay.silence();
      await sleep(dice.between(500, 3000));
      // Otherwise the process has to find out for itself that these connections are dead.
      if (dice.chance(0.7)) relay.reset();
    },
    async throttle(relay) {
      relay.throttle(dice.pick([2000, 10_000, 50_000]));
      await sleep(dice.between(1000, 3000));
      await relay.restore();
    },
  };
  const parties = { 'the leader': () => replicas.find(({ leads }) => leads) ?? replicas[0], 'the agent': () => agent };
  const ends = { 'its API server': 'toApi', 'the broker': 'toBroker' };
  const standby = () => replicas.find(({ leads }) => !leads) ?? replicas[1];
  return Object.fromEntries([
    ...Object.entries(kinds).flatMap(([kind, inflict]) =>
      Object.entries(parties).flatMap(([party, replica]) =>
        Object.entries(ends).map(([end, relay]) => [`${kind} ${party} to ${end}`, () => inflict(replica()[relay])]),
      ),
    ),
    // Its caches are stale when it comes to lead.
    ['silence the standby to its API server', () => standby().toApi.silence()],
  ]);
}

/**
 * Lanes side by side. Each goes through all of its faults in a random order, at least once and until its share of the
 * time is up. Processes are spared in the second half, since a new one mends a missed event and forgets a leak.
 */
export async function storm(world: World, seed: string, seconds: number, note: (line: string) => void) {
  const began = performance.now();
  const lanes = [
    { faultsOf: leaderFaults, longestPause: 8000, share: 0.5 },
    { faultsOf: agentFaults, longestPause: 20_000, share: 0.5 },
    { faultsOf: serverFaults, longestPause: 12_000, share: 1 },
    { faultsOf: connectionFaults, longestPause: 4000, share: 1 },
  ];
  const run = async ({ faultsOf, longestPause, share }) => {
    const dice = diceFor(seed, faultsOf.name);
    const faults: Faults = faultsOf(world, dice);
    for (let round = 0; ; round++) {
      for (const [name, inflict] of dice.shuffled(Object.entries(faults))) {
        if (round > 0 && performance.now() - began > share * seconds * 1000) return;
        await sleep(dice.between(longestPause / 4, longestPause));
        note(name);
        await inflict();
      }
    }
  };
  const [leaderLane, ...otherLanes] = lanes;
  const killForThoseWaiting = async () => {
    note('kill the leader');
    await leaderFaults(world, diceFor(seed, 'last outage'))['kill the leader']();
  };
  const running = [world.outages.offer(() => run(leaderLane), killForThoseWaiting), ...otherLanes.map(run)];
  for (const lane of await Promise.allSettled(running)) if (lane.status === 'rejected') throw lane.reason;
}
