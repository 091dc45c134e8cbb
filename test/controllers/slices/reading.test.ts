import { expect } from 'chai';
import { assembleSet } from '../../../src/controllers/slices/assemble.js';
import { ConfirmSet } from '../../../src/controllers/slices/confirm-set.js';
import { FindLeftovers } from '../../../src/controllers/slices/find-leftovers.js';
import { GatherSet } from '../../../src/controllers/slices/gather-set.js';
import { ReadObjects } from '../../../src/controllers/slices/read-objects.js';
import { removalWrite } from '../../../src/controllers/slices/rules/writes.js';
import { SweepParts } from '../../../src/controllers/slices/sweep-parts.js';
import { WatchKinds } from '../../../src/controllers/slices/watch-kinds.js';
import { cacheOf, Recorder, VirtualTime } from '../../../src/testing/index.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { bulky, configMap, deployment, times } from '../../slices/objects.js';
import { appliedObject, compared, emitted, gathered, memoryOf, planned, readerOf, served, through } from './runs.js';

const clock = () => ({ now: 0, date: 0 });
const noListings = { others: () => [], nextOwners: () => [] };

describe('gather set', () => {
  const gather = (slices, more = {}) =>
    new GatherSet({
      slices: cacheOf(slices),
      client: readerOf(),
      memories: new Map(),
      orphans: { has: () => false },
      userOf: async () => 'deployer',
      clock,
      ...more,
    });

  it('emits the head with the parts that exist, and its user', async () => {
    const { head, parts } = gathered(times(7, (n) => bulky(`b${n}`)));
    expect(await emitted(gather([head, parts[1]]), 'shop/app')).to.deep.include({
      head,
      parts: [parts[1]],
      user: 'deployer',
      ending: false,
    });
  });

  it('carries memory over only to the same head', async () => {
    const memory = memoryOf(await planned([]));
    const memoryFor = async (metadata) =>
      (
        await emitted(
          gather([gathered([], { metadata }).head], { memories: new Map([['shop/app', memory]]) }),
          'shop/app',
        )
      ).memory;
    expect([await memoryFor({ generation: 2 }), await memoryFor({ uid: 'again' })]).to.eql([memory, undefined]);
  });

  it('calls a set gone that is missing, or is ending and has no finalizer', async () => {
    for (const slices of [[], [gathered([], { annotations: { 'weir.dev/cluster': 'east' } }).head]]) {
      const vertex = gather(slices);
      const gone = vertex.gone.to(new Recorder());
      expect([await emitted(vertex, 'shop/app'), gone.events]).to.eql([undefined, ['shop/app']]);
    }
  });
});

describe('watch kinds', () => {
  async function kindsOf(options, broken?) {
    const watch = async (_, ids) => new Map([...ids].map((id) => [id, id === broken ? new Error('no') : undefined]));
    const vertex = new WatchKinds({ objects: { watch }, findOwnedKinds: async () => ['v1/Found'] });
    return [...(await emitted(vertex, await emitted(assembleSet(), gathered([configMap('a')], options)))).kinds.keys()];
  }

  it('watches what is recorded and what is listed, less what has been found empty', async () => {
    const annotations = { 'weir.dev/kinds': 'v1/Secret,v1/Service' };
    const memory = memoryOf(await planned([]), { emptyKinds: ['v1/Service', 'v1/ConfigMap'] });
    expect(await kindsOf({ annotations, memory, metadata: { generation: 2 } })).to.eql(['v1/Secret', 'v1/ConfigMap']);
  });

  it('searches the server only for a head that has a history and no record', async () => {
    expect(await kindsOf({})).to.eql(['v1/ConfigMap']);
    expect(await kindsOf({ metadata: { generation: 2 } })).to.eql(['v1/Found', 'v1/ConfigMap']);
  });

  it('lets a set end without a kind that it has cleared and that cannot be read', async () => {
    const ending = (kinds) => kindsOf({ ending: true, annotations: { 'weir.dev/kinds': kinds } }, 'v1/ConfigMap');
    expect([await ending(''), await ending('v1/ConfigMap')]).to.eql([[], ['v1/ConfigMap']]);
  });
});

describe('read objects', () => {
  const read = (run, cached, client = readerOf(), deletedJobs = new Map()) => {
    const objects = { get: (_, { name }) => cached[name], deletedJobs: () => deletedJobs };
    return emitted(new ReadObjects({ slices: cacheOf([run.head]), objects, listings: noListings, client }), run);
  };

  it('looks only at the entries whose object has changed, and asks the server for none', async () => {
    const first = await planned([configMap('a'), configMap('b')]);
    const [a, b] = ['a', 'b'].map((name) => appliedObject(first, name));
    const client = readerOf();
    const { observations } = await read(await compared(first, { a, b }), { a }, client);
    expect([[...observations.keys()], client.calls]).to.eql([['ConfigMap shop/b'], []]);
  });

  it('does not compare an absent object again while it waits to be made', async () => {
    const waiting = await compared(await planned([configMap('a'), configMap('b')]));
    const due = async (...args) => [...(await read(...args)).observations.keys()];
    expect(await due(waiting, {})).to.eql([]);
    expect(await due(waiting, { b: appliedObject(waiting, 'b') })).to.eql(['ConfigMap shop/b']);
  });

  it('compares a waiting entry again if more than its manifest decides its write', async () => {
    const run = await planned([configMap('a')]);
    const [waiting, id] = [await compared(run), 'ConfigMap shop/a'];
    const withState = (changes) => ({
      ...waiting,
      entries: new Map([[id, { ...waiting.entries.get(id), ...changes }]]),
    });
    const theirs = { a: { ...configMap('a'), metadata: { name: 'a', namespace: 'shop', resourceVersion: '7' } } };
    const reads = {
      'it exists': read(await compared(run, theirs), theirs),
      'it is a repair': read(withState({ applied: true }), {}),
      'a write found it changed': read(withState({ conflicts: 1 }), {}),
      'it was just deleted, to be made again': read(withState({ pending: { purpose: 'recreate' } }), {}),
      'its time has come': read(withState({ dueAt: 0 }), {}),
      'its kind has gone': read({ ...waiting, kinds: new Map() }, {}),
      'it has come and gone': read(waiting, {}, readerOf(), new Map([[id, configMap('a')]])),
    };
    for (const [why, observed] of Object.entries(reads))
      expect([...(await observed).observations.keys()], why).to.eql([id]);
  });

  it("reads a tombstone's object, and another set's, as the set's account", async () => {
    const run = await planned([configMap('theirs')], { tombstones: [configMap('old')], user: 'deployer' });
    const client = readerOf([configMap('old')]);
    const entries = new Map([...run.entries].map(([id, state]) => [id, { ...state, hasTurn: true }]));
    const { observations } = await read({ ...run, entries }, { theirs: configMap('theirs') }, client);
    expect(client.calls).to.eql(['deployer: get theirs', 'deployer: get old']);
    expect([...observations.values()].map(({ live }) => live?.metadata.name)).to.eql([undefined, 'old']);
  });

  it('leaves the rest of a large set to the next run', async () => {
    const { observations, comparedStages } = await read(
      await planned([...times(2001, (n) => configMap(`c${n}`)), deployment('web')]),
      {},
    );
    expect([observations.size, comparedStages]).to.eql([2000, 1]);
  });
});

describe('find leftovers', () => {
  async function find({ applied = true, cached = true, onServer = true } = {}) {
    const old = appliedObject(await planned([deployment('old')]), 'old');
    const first = await planned([configMap('new')]);
    const run = await compared(first, applied ? { new: appliedObject(first, 'new') } : {});
    const objects = { labelled: ({ kind }) => (cached ? [old].filter(kind.matches) : []) };
    const client = readerOf(onServer ? [old] : []);
    const vertex = new FindLeftovers({ slices: cacheOf([]), objects, listings: noListings, client });
    const { leftovers, emptyKinds } = await emitted(vertex, {
      ...run,
      kinds: new Map([...run.kinds, ['apps/v1/Deployment', served(old)]]),
    });
    return [leftovers?.map(({ mark }) => mark.id), emptyKinds, client.calls];
  }

  it('finds none while an entry is not applied', async () => {
    expect(await find({ applied: false })).to.eql([undefined, undefined, []]);
  });

  it('takes what the cache shows without a request', async () => {
    expect(await find()).to.eql([['Deployment.apps shop/old'], [], []]);
  });

  it("calls a kind empty only on the server's word", async () => {
    expect(await find({ cached: false })).to.eql([['Deployment.apps shop/old'], [], ['list Deployment']]);
    expect(await find({ cached: false, onServer: false })).to.eql([[], ['apps/v1/Deployment'], ['list Deployment']]);
  });
});

describe('confirm set', () => {
  async function confirm({ generation = 1, caughtUp = true, nextOwners = [], onServer = nextOwners, now = 0 }) {
    const run = await planned([], { user: 'deployer' });
    const client = readerOf([gathered([], { metadata: { generation } }).head, ...onServer.map(({ head }) => head)]);
    const sources = {
      informer: { caughtUp: async () => caughtUp },
      listings: { nextOwners: () => nextOwners },
      client,
      clock,
    };
    const vertex = new ConfirmSet({ ...sources, userOf: async () => 'nextOwner' });
    return through(vertex, { ...run, now, stages: [[removalWrite(configMap('a'), false)]] });
  }

  it('lets a delete go ahead as the account of the set', async () => {
    expect((await confirm({})).emitted.stages[0][0]).to.include({ verb: 'delete', user: 'deployer' });
  });

  it('runs the key again if the server has another head, or the watch is behind', async () => {
    for (const changes of [{ generation: 2 }, { caughtUp: false }]) {
      const { outcome, all } = await confirm(changes);
      expect([outcome.type, all]).to.eql(['requeue', []]);
    }
  });

  const otherSet = (
    records = { finalizers: ['weir.dev/objects'], annotations: { 'weir.dev/kinds': 'v1/ConfigMap' } },
  ) => ({
    set: 'shop/other',
    head: gathered([], { metadata: { name: 'other', ...records } }).head,
    object: configMap('a'),
  });

  it('waits for a next owner that has not run yet, or that the server no longer has', async () => {
    for (const changes of [{ nextOwners: [otherSet({})] }, { nextOwners: [otherSet()], onServer: [] }]) {
      const { outcome, all } = await confirm(changes);
      expect([outcome.type, all]).to.eql(['requeue', []]);
    }
  });

  it('waits no longer than 10 s for a next owner that cannot run', async () => {
    const [[write]] = (await confirm({ nextOwners: [otherSet({})], now: 10_000 })).emitted.stages;
    expect(write.nextOwner.mark.set).to.equal('shop/other');
  });

  it('turns a delete into a handover, as the account of the next owner', async () => {
    const [[write]] = (await confirm({ nextOwners: [otherSet()] })).emitted.stages;
    expect(write).to.include({ verb: 'patch', user: 'nextOwner' });
    expect(JSON.parse(write.patch.metadata.annotations['weir.dev/applied']).set).to.equal('shop/other');
  });
});

describe('sweep parts', () => {
  const { head, parts } = gathered(times(4, (n) => bulky(`b${n}`)));
  const key = `shop/${parts[0].metadata.name}`;

  async function sweep(onServer) {
    const time = new VirtualTime();
    const vertex = new SweepParts(cacheOf<ResourceSlice>(parts), readerOf(onServer), time);
    const early = await through(vertex, key);
    await time.advance(early.outcome.after);
    return [early.outcome.after, early.all, (await through(vertex, key)).all];
  }

  it('deletes a part after a minute with no head, unless the server has one that lists it', async () => {
    expect(await sweep([])).to.eql([60_000, [], [{ verb: 'delete', object: parts[0] }]]);
    expect(await sweep([head])).to.eql([60_000, [], []]);
  });
});
