import { appendFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import { expect } from 'chai';
import { controllerManagerProgram } from '../../src/testing/programs.js';
import { eventually, usePrograms } from '../support/index.js';
import { diceFor } from './soak/dice.js';
import { incidents, installPolicies } from './soak/incidents/index.js';
import { falseClaims, mismatches } from './soak/oracle.js';
import { growth, type Footprint, type Replica } from './soak/replica.js';
import { Scene } from './soak/scene.js';
import { leaderOf, storm } from './soak/storm.js';
import { Users } from './soak/users.js';
import { useWorld } from './soak/world.js';

const { WEIR_SOAK_SECONDS = '60', WEIR_SOAK_SEED: seed = '1', WEIR_SOAK_LOGS: logs } = process.env;
const seconds = Number(WEIR_SOAK_SECONDS);
if (!(seconds >= 0)) throw new Error(`WEIR_SOAK_SECONDS is "${WEIR_SOAK_SECONDS}", which is not a number of seconds.`);

/** Weir's own waits add up: for a dead watch, a backoff, a Lease, and the minute that an unlisted part is kept. */
const recovery = 6 * 60_000;

describe('A storm of faults', function () {
  usePrograms(controllerManagerProgram);
  const world = useWorld();
  const journal: string[] = [];
  function note(line: string | undefined) {
    if (!line) return;
    journal.push(`${new Date().toISOString()} ${line}`);
    if (logs) appendFileSync(join(logs, `${seed}-journal.log`), `${journal.at(-1)}\n`);
  }
  const processes = () => [...world.replicas, world.agent];
  let users: Users;

  const assertNone = (findings: string[]) => {
    if (findings.length > 0) throw new Error(findings.join('\n'));
  };
  /** Waits for all of them, so that nothing runs on after the test, and reports every failure. */
  const allOf = async (running: Promise<unknown>[]) =>
    assertNone(
      (await Promise.allSettled(running)).flatMap((each) =>
        each.status === 'rejected' ? `${each.reason.message}` : [],
      ),
    );
  const irreparable = () => [
    ...[world.hub, world.east].flatMap(({ audit }) => audit.wrongDeletes(users.ledger)),
    ...processes().flatMap(({ crashes }) => crashes),
  ];

  async function comesToRest() {
    let last: string;
    const atRest = async () => {
      const findings = await mismatches(users);
      if (findings.length > 0 && findings[0] !== last) note(`waiting, as ${(last = findings[0])}`);
      // Each look lists everything, so they are spaced out to leave the processor to Weir.
      if (findings.length > 0) await sleep(750);
      assertNone(findings);
    };
    await eventually(() => irreparable().length > 0 || atRest(), { timeout: recovery });
    assertNone(irreparable());
    note('at rest');
  }

  async function footprintAtRest(replica: Replica) {
    let last: Footprint | undefined;
    return eventually(async () => {
      const [before, now] = [last, (last = await replica.footprint())];
      return isDeepStrictEqual(before?.handles, now.handles) && now;
    });
  }

  async function isBackAt(began: Footprint, replica: Replica) {
    const now = await replica.footprint();
    assertNone(growth(began, now).map((line) => `In ${replica.name}, ${line}`));
    note(`${replica.name} began with ${JSON.stringify(began)}, and ends with ${JSON.stringify(now)}`);
  }

  async function work(isOver: () => boolean) {
    const dice = diceFor(seed, 'pace');
    while (!isOver()) {
      note(await users.act());
      await sleep(dice.between(0, 500));
      for (const set of users.sets.all) assertNone(await falseClaims(users, set));
    }
  }

  const sceneFor = (namespace: string, awaitFaults = async () => {}) => {
    return { world, namespace, dice: diceFor(seed, namespace), note, awaitFaults, timeout: recovery };
  };

  /** The faults begin when every incident is set up. Each is then played to its end, and again until they have stopped. */
  async function weatherTheStorm() {
    let over = false;
    const setUps = new Map<string, () => void>();
    const allSetUp = Promise.all(
      Object.keys(incidents).map((name) => new Promise<void>((resolve) => setUps.set(name, resolve))),
    );
    async function play([name, incident]) {
      const [dice, isSetUp] = [diceFor(seed, name), setUps.get(name)];
      async function awaitFaults() {
        isSetUp();
        await allSetUp;
        if (!over) await sleep(dice.between(0, 15_000));
      }
      for (let round = 1; !over; round++)
        await Scene.play(incident, sceneFor(`${name}-${round}`, awaitFaults)).finally(isSetUp);
    }
    const faults = allSetUp
      .then(() => storm(world, seed, seconds, (fault) => note(`FAULT ${fault}`)))
      .finally(() => {
        over = true;
        note('the faults have stopped');
      });
    await allOf([faults, allSetUp.then(() => work(() => over)), ...Object.entries(incidents).map(play)]);
  }

  async function soak() {
    await world.hub.plane.startControllerManager();
    await installPolicies(world);

    // Every kind of work once, so that the first measure includes the code that is loaded on first use.
    await users.arrive();
    (await users.populate()).forEach(note);
    const playOnEach = async ([name, incident]) => {
      for (const cluster of incident.clusters) await Scene.play(incident, sceneFor(`${name}-${cluster}`), cluster);
    };
    await allOf(Object.entries(incidents).map(playOnEach));
    await comesToRest();
    await users.deleteEverything();
    await comesToRest();
    const began = { leader: await footprintAtRest(await leaderOf(world)), agent: await footprintAtRest(world.agent) };

    (await users.populate()).forEach(note);
    await weatherTheStorm();
    await comesToRest();

    await users.deleteEverything();
    await comesToRest();
    await eventually(async () => isBackAt(began.leader, await leaderOf(world)), { timeout: recovery });
    await eventually(() => isBackAt(began.agent, world.agent), { timeout: recovery });
  }

  it(`leaves the clusters as the specs say (seed ${seed}, ${seconds} s)`, async function () {
    this.timeout(seconds * 1000 + 7 * recovery);
    users = new Users(world.hub.api, world.east.api, diceFor(seed, 'users'));
    try {
      await soak();
    } catch (error) {
      const faults = journal.filter((line) => line.includes('FAULT'));
      const again = `WEIR_SOAK_SEED=${seed} WEIR_SOAK_SECONDS=${seconds}`;
      throw new Error([`With ${again}:`, error.message, 'The faults so far:', ...faults].join('\n'), { cause: error });
    } finally {
      for (const { name, log } of logs ? processes() : []) writeFileSync(join(logs, `${seed}-${name}.log`), log);
    }
    for (const { audit } of [world.hub, world.east])
      expect(
        audit.deletes().map(({ userAgent }) => userAgent.split('/')[0]),
        'who has deleted',
      ).to.include('weir');
  });
});
