import { expect } from 'chai';
import { kindOf } from '../../src/index.js';
import { configMap } from '../olm/support/bundles.js';
import { eventually } from '../support/index.js';
import { diceFor } from './soak/dice.js';
import { idOf } from './soak/ledger.js';
import { nameOf, subscriptionFor } from './soak/operators.js';
import { falseClaims, mismatches } from './soak/oracle.js';
import { growth } from './soak/replica.js';
import { isStuck, objectsOf, slicesFor } from './soak/sets.js';
import { Users } from './soak/users.js';
import { useWorld } from './soak/world.js';

describe("The soak test's oracle, over clusters that are at rest and then damaged,", function () {
  this.timeout(5 * 60_000);
  const world = useWorld();
  let users: Users, checkpoints: (() => Promise<void>)[];

  const noFindings = () =>
    eventually(async () => expect(await mismatches(users)).to.deep.equal([]), { timeout: 240_000 });
  const readySetOn = (cluster) =>
    users.sets.all.find((set) => set.cluster === cluster && !objectsOf(set).some(({ object }) => isStuck(object)));
  const setStatus = (object, patch) => {
    const { client } = world.hub.plane;
    return client.patch(kindOf(object), object.metadata, patch, { subresource: 'status' });
  };

  before(async () => {
    users = new Users(world.hub.api, world.east.api, diceFor('1', 'users'));
    await users.arrive();
    await users.populate();
    await noFindings();
    for (const replica of [...world.replicas, world.agent]) await replica.stop();
    checkpoints = [await world.hub.plane.checkpoint(), await world.east.plane.checkpoint()];
  });
  afterEach(async () => {
    for (const goBack of checkpoints) await goBack();
    await noFindings();
  });

  for (const cluster of ['hub', 'east'] as const) {
    it(`finds an object on ${cluster} that is missing, the delete that took it, and the status that hides it`, async () => {
      const set = readySetOn(cluster);
      const [want] = objectsOf(set);
      await world[cluster].plane.client.delete(kindOf(want.object), want.object.metadata);
      expect(await mismatches(users)).to.deep.equal([`${idOf(want)} is missing`]);
      expect(await falseClaims(users, set)).to.deep.equal([
        `${set.name} says that it is ready, but ${idOf(want)} is missing`,
      ]);
      const wrong = await eventually(() => world[cluster].audit.wrongDeletes(users.ledger)[0] ?? false);
      expect(wrong).to.match(new RegExp(`^admin deleted ${idOf(want)} at .*, while it was wanted$`));
    });

    it(`finds an object on ${cluster} that has the wrong content, and one that is left over`, async () => {
      const [want] = objectsOf(readySetOn(cluster));
      await users[cluster].patch(want.object, { data: { value: 'other' } });
      await users[cluster].apply({ ...configMap('extra'), metadata: { namespace: 'sets', name: 'extra' } });
      expect(await mismatches(users)).to.deep.equal([
        `${idOf(want)}: .data.value is "other", not "1"`,
        `${cluster} configmaps sets/extra is left over`,
      ]);
    });
  }

  it('finds the status of an entry, of a set and of a Subscription that is not true', async () => {
    const [set, operator] = [readySetOn('hub'), users.operators.all[0]];
    const head = slicesFor(set).at(-1);
    const { conditions } = (await users.hub.get(head)).status;
    await setStatus(head, [
      { op: 'remove', path: '/status/resources/0/ready' },
      {
        op: 'replace',
        path: `/status/conditions/${conditions.findIndex(({ type }) => type === 'Syncing')}/status`,
        value: 'True',
      },
    ]);
    await setStatus(subscriptionFor(operator), { status: { state: 'UpgradePending' } });
    const [subscription, entry, syncing, ...rest] = await mismatches(users);
    expect(subscription).to.equal(
      `hub subscriptions ${nameOf(operator)}: .status.state is "UpgradePending", not "AtLatestKnown"`,
    );
    expect(entry).to.match(/^set-\d+ says of set-\d+-slice-\d: \{"reconciled":true\}$/);
    expect(syncing).to.include(`${set.name} should say Syncing=False for generation 1`);
    expect(rest).to.deep.equal([]);
  });

  it('finds a heap that has grown, and a single handle more', () => {
    const began = { heap: 40e6, handles: { TCPSocketWrap: 9, Timeout: 4 }, uptime: 1 };
    expect(growth(began, { ...began, heap: 42e6, handles: { TCPSocketWrap: 8 } })).to.deep.equal([]);
    expect(growth(began, { ...began, heap: 60e6, handles: { TCPSocketWrap: 10, FSReqCallback: 1 } })).to.deep.equal([
      'the heap has grown from 40000000 to 60000000 bytes',
      'TCPSocketWrap handles have grown from 9 to 10',
      'FSReqCallback handles have grown from 0 to 1',
    ]);
  });
});
