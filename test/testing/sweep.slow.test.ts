import { expect } from 'chai';
import { Client, ConfigMap, kindOf, Manager, Secret } from '../../src/index.js';
import { sweep, type Lifeline, type SweepOptions } from '../../src/testing/sweep.js';
import { useCluster } from '../support/index.js';

describe('sweep', () => {
  const cluster = useCluster();
  afterEach(() => cluster.reset());

  const named = (name) => ({ namespace: 'default', name });
  const secret = (name, metadata = {}) => ({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { ...named(name), ...metadata },
  });
  const order = { apiVersion: 'v1', kind: 'ConfigMap', metadata: { ...named('order'), labels: { order: 'yes' } } };
  const markDone = (client) => client.patch(ConfigMap, named('order'), { data: { doneAt: new Date().toISOString() } });

  /** Sweeps a controller that calls `fulfil` for an order until that is marked as done. */
  const sweepOf = (
    fulfil: (client: Client, order: ConfigMap, lifeline: Lifeline) => Promise<unknown>,
    options: Partial<SweepOptions> = {},
  ) =>
    sweep({
      plane: cluster.plane,
      kinds: [ConfigMap, Secret],
      change: async () => void (await cluster.client.create(order)),
      controller(lifeline) {
        const manager = new Manager({
          kubeconfig: lifeline.kubeconfig,
          selector: 'order',
          log: 'silent',
          shutdownGrace: 500,
        });
        manager
          .controller('orders')
          .for(ConfigMap)
          .reconcile(async (each) => void (each.data?.doneAt ?? (await fulfil(manager.client, each, lifeline))));
        return manager;
      },
      finished: async () => Boolean((await cluster.client.get(ConfigMap, named('order')))?.data?.doneAt),
      ...options,
    });

  const failureOf = (sweeping: Promise<unknown>) =>
    sweeping.then(
      () => expect.fail('The sweep passed.'),
      (error) => error.message.split('\n').map((line) => line.trim()),
    );
  // Only a round that is bound to fail waits this long.
  const impatient = { timeout: 4000 };

  it('cuts a correct controller off after each write, whatever its times and new UIDs', async () => {
    const cuts = await sweepOf(async (client, owner) => {
      await client.apply(secret('first'), { owner });
      await client.apply(secret('second'), { owner });
      await markDone(client);
    });
    expect(cuts).to.deep.equal([
      'PATCH /api/v1/namespaces/default/secrets/first',
      'PATCH /api/v1/namespaces/default/secrets/second',
      'PATCH /api/v1/namespaces/default/configmaps/order',
    ]);
  });

  it('names the write, and the object that a controller forgets once it has marked its work as done', async () => {
    const early = async (client) => {
      await client.apply(secret('first'));
      await markDone(client);
      await client.apply(secret('second'));
    };
    expect(await failureOf(sweepOf(early, impatient))).to.deep.equal([
      'Cut off after write 2, PATCH /api/v1/namespaces/default/configmaps/order, the controller does not end as an undisturbed one:',
      'Secret default/second is missing',
      'Its writes until then:',
      '1. PATCH /api/v1/namespaces/default/secrets/first',
      '2. PATCH /api/v1/namespaces/default/configmaps/order',
    ]);
  });

  it('finds an object that is made twice', async () => {
    const numbered = async (client) => {
      await client.create(secret(`copy-${(await client.list(Secret)).length}`));
      await markDone(client);
    };
    expect(await failureOf(sweepOf(numbered, impatient))).to.include('Secret default/copy-1 is left over');
  });

  it('finds an object that was deleted and made again, though it looks the same', async () => {
    const { metadata } = await cluster.client.create(secret('kept'));
    const startingOver = async (client) => {
      if (await client.get(Secret, named('begun'))) await client.delete(Secret, named('kept'));
      await client.apply(secret('begun'));
      if (!(await client.get(Secret, named('kept')))) await client.create(secret('kept'));
      await markDone(client);
    };
    expect(await failureOf(sweepOf(startingOver, impatient))).to.include(
      `Secret default/kept: .metadata.uid is "(new UID of Secret default/kept)", not "${metadata.uid}"`,
    );
  });

  it('cuts after a side effect outside the cluster, and compares the state there', async () => {
    const bank = { charges: 0 };
    const charging = async (client, _, lifeline) => {
      await lifeline.write('charge the card', async () => bank.charges++);
      await markDone(client);
    };
    const change = async () => {
      bank.charges = 0;
      await cluster.client.create(order);
    };
    const [headline, difference] = await failureOf(
      sweepOf(charging, { ...impatient, change, outside: () => ({ bank }) }),
    );
    expect(headline).to.match(/^Cut off after write 1, charge the card,/);
    expect(difference).to.equal('bank: .charges is 2, not 1');
  });

  it('goes on when a controller is cut off before it has started', async () => {
    const controller = ({ kubeconfig }) => {
      const client = new Client({ kubeconfig });
      return { start: () => markDone(client).catch(() => new Promise(() => {})), stop: () => client.close() };
    };
    expect(await sweepOf(markDone, { controller })).to.deep.equal([
      'PATCH /api/v1/namespaces/default/configmaps/order',
    ]);
  });

  it('cuts after each write, though they come in another order or under another name each time', async () => {
    let round = 0;
    const change = async () => {
      round++;
      await cluster.client.create(order);
    };
    const shifting = async (client, _, lifeline) => {
      for (const name of round % 2 ? ['a', 'b'] : ['b', 'a']) await client.apply(secret(name));
      await lifeline.write(`ticket ${round}`, async () => {});
      await markDone(client);
    };
    const cuts = await sweepOf(shifting, { change });
    expect(cuts.map((cut) => cut.split('/').at(-1))).to.deep.equal(['a', 'b', 'ticket 5', 'order']);
  });

  it('leaves out what normalize removes', async () => {
    const random = async (client) => {
      await client.apply({ ...secret('password'), stringData: { password: String(Math.random()) } });
      await markDone(client);
    };
    const normalize = (object) => object.kind === 'Secret' && delete object.data.password;
    expect(await sweepOf(random, { normalize })).to.have.length(2);
  });

  it('leaves out Events, and the Service that the API server makes for itself in the middle of a round', async () => {
    const [services, events] = ['Service', 'Event'].map((kind) => kindOf({ apiVersion: 'v1', kind }));
    await cluster.client.delete(services, named('kubernetes'));
    let round = 0;
    const announcing = async (client) => {
      const involvedObject = { kind: 'ConfigMap', ...named('order') };
      await client.create({ apiVersion: 'v1', kind: 'Event', metadata: named(`round-${++round}`), involvedObject });
      await markDone(client);
    };
    const finished = async () =>
      Boolean((await cluster.client.get(ConfigMap, named('order'))).data?.doneAt) &&
      (round === 1 || (await cluster.client.get(services, named('kubernetes'))) !== undefined);
    expect(await sweepOf(announcing, { kinds: [ConfigMap, services, events], finished })).to.deep.equal([
      'PATCH /api/v1/namespaces/default/configmaps/order',
    ]);
  });

  it('refuses a story that never finishes, or in which nothing is written', async () => {
    const idle = async () => {};
    expect(await failureOf(sweepOf(idle, { timeout: 0 }))).to.deep.equal([
      'The undisturbed run did not finish: finished() is still false',
    ]);
    await cluster.reset();
    expect(await failureOf(sweepOf(idle, { finished: () => true }))).to.deep.equal([
      'The controller wrote nothing, so there is nothing to sweep.',
    ]);
  });
});
