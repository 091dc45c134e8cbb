import { expect } from 'chai';
import { eventually } from '../support/index.js';
import { toEast, useHubAndAgent } from './fleet.js';
import { slices, type Installation } from './installation.js';
import { current, useFirstRelease } from './releases.js';
import {
  apartFromOlmParity,
  configMap,
  filesOn,
  imageOf,
  installOperator,
  publishOperator,
  removeAll,
  shop,
  uidsOf,
} from './workloads.js';

for (const [earlier, later] of [
  ['hub', 'agent'],
  ['agent', 'hub'],
]) {
  // The tests are one story, and run in order.
  describe(`An upgrade of a fleet from the first release, ${earlier} before ${later}`, function () {
    this.timeout(240_000);
    const first = useFirstRelease();
    const fleet = useHubAndAgent();
    let hub: Installation, agent: Installation;
    let pings = 0;

    /** A change that goes to the agent and comes back as a status, so both have connected and caught up. */
    async function roundTrip() {
      await hub.putSet('ping', [configMap('ping', `${++pings}`)], toEast);
      await hub.setIsReady('shop');
      await Promise.all([hub.idle(), agent.idle()]);
    }

    /** The hub's records, the agent's slices and what it has applied, without what `roundTrip` changes. */
    async function inventory() {
      const { items } = await hub.get(slices);
      const ping = items.find(({ metadata }) => metadata.name === 'ping').metadata.uid;
      const [onHub, onAgent] = (await Promise.all([hub.inventory(), agent.inventory()])).map((all) =>
        Object.fromEntries(Object.entries(all).filter(([name]) => !name.includes('ping') && !name.includes(ping))),
      );
      const deliveries = items.map(({ metadata }) => [
        metadata.name,
        metadata.annotations['weir.dev/delivery'],
        metadata.finalizers,
      ]);
      return { onHub, onAgent, deliveries };
    }

    const apartFromOperator = ({ onHub, onAgent, deliveries }, stored) => ({
      onHub: apartFromOlmParity(onHub),
      onAgent: apartFromOlmParity(onAgent, stored.onAgent),
      deliveries: deliveries.filter(([name]) => !name.includes('hooks')),
    });

    const operator = 'Deployment team/hooks';
    const generationOf = ({ onAgent }) => Number(/generation (\d+)/.exec(onAgent[operator])[1]);
    /** An old agent copies a directive that it does not know to the object. Taking it off leaves the pods alone. */
    const apartFromGeneration = ({ onAgent, ...rest }) => ({
      ...rest,
      onAgent: { ...onAgent, [operator]: onAgent[operator].replace(/generation \d+/, '') },
    });

    async function upgradeChangesNothing(side) {
      await roundTrip();
      const stored = await inventory();
      await { hub, agent }[side].install(current);
      await roundTrip();
      await agent.kubectl(['patch', 'secret', 'shop', '-p', '{"stringData":{"password":"edited"}}']);
      await eventually(async () => expect((await agent.get('secret', 'shop')).data.password).to.equal(btoa('open')));
      await roundTrip();
      const now = await inventory();
      // Only a new hub renders the operator again.
      const comparable = side === 'hub' ? apartFromOperator : apartFromGeneration;
      expect(comparable(now, stored)).to.eql(comparable(stored, stored));
      const writes = side === 'hub' || earlier === 'hub' ? 1 : 0;
      expect(generationOf(now) - generationOf(stored)).to.equal(writes);
    }

    async function changeAndPrune(files: string, image: string, versions: string[]) {
      const stored = await agent.inventory();
      await hub.putSet('shop', shop([...files], image), toEast);
      await eventually(async () => expect(await filesOn(agent)).to.eql([...files]));
      await publishOperator(hub, versions);
      await hub.operatorIsAt('hooks', versions.at(-1));
      expect([await imageOf(agent, 'shop'), await imageOf(agent, 'hooks')]).to.eql([
        image,
        `example.com/hooks:${versions.at(-1)}`,
      ]);

      const now = await agent.inventory();
      const kept = ['Deployment team/shop', 'Deployment team/hooks', 'ConfigMap team/file-d', 'ConfigMap team/file-g'];
      expect(uidsOf(now, ...kept)).to.eql(uidsOf(stored, ...kept));
      expect(now['Secret team/hooks-service-cert'])
        .to.be.a('string')
        .and.equal(stored['Secret team/hooks-service-cert']);
    }

    /** A set's old parts stay for a minute. Their going would look like a delete that the upgrade made. */
    async function unlistedPartsHaveGone() {
      await eventually(
        async () => {
          const { items } = await hub.get(slices);
          const head = JSON.stringify(items.find(({ metadata }) => metadata.name === 'shop').metadata.annotations);
          const unlisted = items
            .map(({ metadata }) => metadata.name)
            .filter((name) => name.startsWith('shop-') && !head.includes(name));
          expect(unlisted).to.eql([]);
          expect((await agent.get(slices, '--all-namespaces')).items).to.have.length(items.length);
        },
        { timeout: 120_000 },
      );
    }

    before('let the first release deliver sets and an operator', async () => {
      ({ hub, agent } = fleet);
      fleet.spoke.rollOutDeployments();
      await Promise.all([hub.install(first), agent.install(first)]);
      await hub.putSet('shop', shop([...'abcdefg']), toEast);
      await hub.putSet('small', [configMap('note', '1')], toEast);
      await installOperator(hub, { 'weir.dev/clusters': 'east' });
      expect(await agent.inventory()).to.include.keys(
        'Secret team/hooks-service-cert',
        'ConfigMap team/file-g',
        'ConfigMap team/note',
      );
    });

    it(`deletes, makes and changes nothing with the new ${earlier}`, () => upgradeChangesNothing(earlier));

    it(`changes, prunes and deletes with a new ${earlier} and an old ${later}`, async () => {
      await changeAndPrune('bcdefgh', 'shop:2', ['1.0.0', '2.0.0']);
      await hub.kubectl(['delete', slices, 'small', '--timeout=45s']);
      expect(await agent.get('configmap', 'note')).to.equal(undefined);
    });

    it(`deletes, makes and changes nothing with the new ${later} too`, async () => {
      await unlistedPartsHaveGone();
      await upgradeChangesNothing(later);
    });

    it('changes, prunes and deletes with both new', async () => {
      await changeAndPrune('cdefghi', 'shop:3', ['1.0.0', '2.0.0', '3.0.0']);
      await removeAll(hub, agent);
    });
  });
}
