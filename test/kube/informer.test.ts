import { expect } from 'chai';
import { ConfigMap, defineKind, keyOf, lowPriority, observer, Secret, z } from '../../src/index.js';
import { Recorder, VirtualTime } from '../../src/testing/index.js';
import { configMap, useManagers } from '../runtime/support.js';
import { eventually, useCluster } from '../support/index.js';
import { TcpRelay } from '../support/tcp-relay.js';

const isList = ({ path, isWatch }) => path.endsWith('/configmaps') && !isWatch;
const isFullList = (request) => isList(request) && request.query.get('limit') !== '1';
const isWatch = ({ isWatch }) => isWatch;

describe('Informer', () => {
  const cluster = useCluster();
  const managerFor = useManagers(cluster);
  let namespace, relay;
  beforeEach(async () => {
    [namespace, relay] = await Promise.all([cluster.namespace(), cluster.plane.relay()]);
  });

  const put = (name, value = '1', labels = undefined) =>
    cluster.client.apply(configMap(namespace, name, { value }, labels));
  const remove = (name) => cluster.client.delete(ConfigMap, { namespace, name });

  function wired(options = {}, selection = {}) {
    const manager = managerFor({ kubeconfig: relay.kubeconfig, ...options });
    const informer = manager.informer(ConfigMap, { namespace, ...selection });
    const { events } = informer.to(new Recorder());
    const seen = () =>
      events.map(({ type, object, stale }) => `${type} ${object.metadata.name}${stale ? ' (stale)' : ''}`);
    const sees = (...expected) => eventually(() => expect(seen()).to.deep.equal(expected));
    return { manager, informer, cache: informer.cache, events, sees };
  }

  async function watching(options, selection) {
    const parts = wired(options, selection);
    await parts.manager.start();
    if (!options?.kubeconfig) await eventually(() => relay.watches.length > 0);
    return parts;
  }

  /** Makes changes that the informer can learn of only from a new list. */
  async function duringGap(change) {
    const resume = relay.intercept(({ path }) => path.endsWith('/configmaps'), { code: 503 });
    relay.endWatches(isWatch, { code: 410, reason: 'Expired' });
    await change();
    resume();
  }

  it('tells added, updated (with the old object) and deleted (with the last state) apart', async () => {
    const { events, sees } = await watching();
    await put('a', '1');
    await put('a', '2');
    await remove('a');
    await sees('added a', 'updated a', 'deleted a');
    expect([events[1].old.data, events[1].object.data, events[2].object.data]).to.deep.equal([
      { value: '1' },
      { value: '2' },
      { value: '2' },
    ]);
  });

  it('caches listed and watched objects in one shape, without managed fields', async () => {
    await put('listed');
    const { cache, sees } = await watching();
    await put('watched');
    await sees('added listed', 'added watched');
    for (const object of cache.list()) {
      expect(object).to.include({ apiVersion: 'v1', kind: 'ConfigMap' });
      expect(object.metadata).to.have.all.keys('name', 'namespace', 'uid', 'resourceVersion', 'creationTimestamp');
      expect(object.metadata.creationTimestamp).to.be.a('string');
    }
  });

  it('ranks the first list low, and a real change normally', async () => {
    await put('old');
    const { manager, informer, sees } = wired();
    const priorities = [];
    informer.to(observer('priorities', (_, { priority }) => void priorities.push(priority)));
    await manager.start();
    await put('new');
    await sees('added old', 'added new');
    expect(priorities).to.deep.equal([lowPriority, 0]);
  });

  it('lists in pages, and once without a limit if the token expires', async () => {
    for (let batch = 0; batch < 26; batch++)
      await Promise.all(Array.from({ length: 20 }, (_, n) => put(`n${batch}-${n}`)));
    const pages = () =>
      relay.requests
        .splice(0)
        .filter(isList)
        .map(({ query }) => [query.get('limit'), query.has('continue')]);
    expect((await watching()).cache.size).to.equal(520);
    expect(pages()).to.deep.equal([
      ['500', false],
      ['500', true],
    ]);

    relay.intercept(({ query }) => query.has('continue'), { code: 410, reason: 'Expired' });
    const { cache, events } = await watching();
    await eventually(() => events.length === 520);
    expect([cache.size, pages()]).to.deep.equal([
      520,
      [
        ['500', false],
        ['500', true],
        [null, false],
      ],
    ]);
  });

  it('asks for bookmarks and a server-side timeout, and resumes a quiet watch from its last version', async () => {
    const { sees } = await watching();
    const { metadata } = await put('a');
    await sees('added a');
    const [first] = relay.watches;
    relay.endWatches();
    const second = await eventually(() => relay.watches.find((watch) => watch !== first) ?? false);
    expect(second.query.get('allowWatchBookmarks')).to.equal('true');
    expect(Number(second.query.get('timeoutSeconds'))).to.be.within(30, 45);
    expect(Number(second.query.get('resourceVersion'))).to.be.at.least(Number(metadata.resourceVersion));
    expect(relay.requests.filter(isList)).to.have.length(1);
  });

  it('gets bookmarks from the server', async () => {
    const elsewhere = { ...configMap(), metadata: { namespace: 'default', generateName: 'other-' } };
    // The server does not promise one for every watch.
    await eventually(async () => {
      const { resourceVersion } = await cluster.client.listAt(ConfigMap, { namespace }, () => {});
      const types = [];
      const watch = { namespace, resourceVersion, timeoutSeconds: 5 };
      const ended = cluster.client.watch(ConfigMap, watch, ({ type }) => types.push(type));
      await put(`after-${resourceVersion}`);
      await eventually(() => types.length > 0);
      await Promise.all([ended, cluster.client.create(elsewhere)]);
      expect([...new Set(types)]).to.deep.equal(['ADDED', 'BOOKMARK']);
    });
  });

  it('survives a TCP reset, with no new list (javascript#1496)', async () => {
    const { sees } = await watching();
    relay.reset();
    await put('a');
    await sees('added a');
    expect(relay.requests.filter(isFullList)).to.have.length(1);
  });

  it('survives the API server being killed and restarted, while staying healthy', async () => {
    const { manager, cache, sees } = await watching({ kubeconfig: cluster.kubeconfig });
    await cluster.plane.restartApiServer(async () => {
      await eventually(() => expect(cache.problem).to.include('ECONNREFUSED'));
      expect([manager.stuck(), manager.waitingFor()]).to.deep.equal([[], []]);
    });
    await eventually(() => put('a'));
    await sees('added a');
    await eventually(() => cache.problem === undefined);
  });

  it('replaces a connection that goes silent within 60 s (javascript#596)', async () => {
    const [tcp, time] = [await TcpRelay.start(relay.port), new VirtualTime()];
    try {
      const { events, sees } = await watching({
        kubeconfig: cluster.plane.writeKubeconfig({ port: tcp.port }),
        scheduler: time,
      });
      await put('before');
      await sees('added before');
      tcp.silence();
      await put('after');
      await time.advance(29_000);
      expect(events).to.have.length(1);
      await time.advance(27_000);
      await sees('added before', 'added after');
    } finally {
      tcp.close();
    }
  });

  it('waits as long as a 429 on a watch says, and misses nothing (kubernetes-fluent-client#979)', async () => {
    const time = new VirtualTime();
    relay.intercept(isWatch, { code: 429, retryAfter: 7 }, { times: 1 });
    const { manager, cache, sees } = wired({ scheduler: time });
    await manager.start();
    await eventually(() => cache.problem !== undefined);
    await put('a');
    await time.advance(6999);
    expect(relay.requests.filter(isWatch)).to.have.length(1);
    await time.advance(1);
    await sees('added a');
  });

  it('backs off from 0.8 s with jitter, and says why, when every watch ends in an ERROR (javascript#1933)', async () => {
    const time = new VirtualTime();
    const { manager, cache } = await watching({ scheduler: time, watchBackoff: undefined });
    for (const wait of [800, 1600, 3200]) {
      relay.endWatches(isWatch, { code: 500, message: 'etcd is unwell' });
      await eventually(() => cache.problem === 'etcd is unwell');
      const before = relay.requests.length;
      await time.advance(wait - 1);
      await cluster.client.request({ path: '/version' });
      expect(relay.requests).to.have.length(before);
      await time.advance(wait + 1);
      await eventually(() => relay.watches.length === 1);
    }
    expect(manager.log.lines[0].message).to.include(`Cannot watch ConfigMap (in ${namespace})`);
  });

  it('is back within 1.6 s however often a working watch is cut', async () => {
    const time = new VirtualTime();
    const { cache, events } = await watching({ scheduler: time, watchBackoff: undefined });
    for (let round = 1; round <= 8; round++) {
      await put('a', String(round));
      await eventually(() => expect(events).to.have.length(round));
      relay.reset();
      await eventually(() => cache.problem !== undefined);
      await time.advance(1600);
      await eventually(() => relay.watches.length === 1);
    }
  });

  it('relists after a 410, and reports what was deleted or changed meanwhile and nothing else (javascript#494)', async () => {
    await Promise.all(['a', 'b', 'c'].map((name) => put(name)));
    const { cache, sees } = await watching();
    await duringGap(() => Promise.all([remove('a'), put('b', '2')]));
    await sees('added a', 'added b', 'added c', 'deleted a (stale)', 'updated b');
    expect(cache.keys()).to.deep.equal([`${namespace}/b`, `${namespace}/c`]);
  });

  it('tells a deletion and a recreation during a gap from an update (kubernetes#133565)', async () => {
    await put('a');
    const { sees } = await watching();
    await duringGap(() => remove('a').then(() => put('a')));
    await sees('added a', 'deleted a (stale)', 'added a');
  });

  it('keeps no listener, timer or connection for a watch that has ended (pepr#1379)', async () => {
    const time = new VirtualTime();
    const warnings = [];
    process.on('warning', (warning) => warnings.push(warning.name));
    const { events } = await watching({ scheduler: time });
    for (let round = 1; round <= 30; round++) {
      await put('a', String(round));
      await eventually(() => events.length === round);
      relay.endWatches();
      await eventually(() => relay.watches.length === 1);
    }
    // One connection only showed that the relay does not offer HTTP/2.
    expect([time.timers, relay.connections, warnings]).to.deep.equal([1, 2, []]);
  });

  it('goes on after a handler throws', async () => {
    const { informer, sees } = await watching();
    informer.to(observer('broken', () => JSON.parse('{')));
    await put('a');
    await put('b');
    await sees('added a', 'added b');
  });

  it('starts no watch when it is stopped during the list', async () => {
    let release;
    relay.intercept(isList, () => new Promise((resolve) => (release = resolve)));
    const { manager, events } = wired();
    const started = manager.start();
    await eventually(() => release !== undefined);
    await manager.stop();
    release();
    await started;
    await put('a');
    expect([relay.requests.filter(isWatch), events]).to.deep.equal([[], []]);
  });

  it('stops a live watch quietly', async () => {
    const { manager } = await watching();
    await manager.stop();
    await eventually(() => relay.watches.length === 0);
    expect(manager.log.lines).to.deep.equal([]);
  });

  it('selects, transforms, indexes, and watches metadata alone', async () => {
    await put('a', '1', { tier: 'web' });
    await put('unlabelled');
    const transform = (object) => ({ ...object, seen: true });
    const { cache, sees } = await watching(undefined, { labelSelector: 'tier', metadataOnly: true, transform });
    const byTier = cache.index(({ metadata }) => metadata.labels.tier);
    await put('b', '1', { tier: 'web' });
    await put('a', '1', { tier: 'db' });
    await sees('added a', 'added b', 'updated a');
    expect([byTier.keys('web'), byTier.keys('db')]).to.deep.equal([[`${namespace}/b`], [`${namespace}/a`]]);
    for (const object of cache.list())
      expect(object).to.have.all.keys('apiVersion', 'kind', 'metadata', 'seen').and.include({ kind: 'ConfigMap' });
    await put('b', '1');
    await eventually(() => byTier.get('web').length === 0);
  });

  it('keeps an object that a transform or an index cannot read', async () => {
    const { manager, cache, sees } = await watching(undefined, { transform: (object) => object.no.such });
    const index = cache.index((object) => object.no.such);
    await put('a');
    await sees('added a');
    expect([cache.size, index.get('x'), manager.log.lines.length]).to.deep.equal([1, [], 2]);
  });

  it('resyncs from its cache, with no request', async () => {
    await put('a');
    const time = new VirtualTime();
    const { informer, events } = await watching({ scheduler: time });
    const requests = relay.requests.length;
    informer.resyncEvery(10_000);
    await time.advance(20_000);
    expect(events.slice(1).map(({ type, old, object }) => [type, old === object])).to.deep.equal([
      ['updated', true],
      ['updated', true],
    ]);
    expect(relay.requests).to.have.length(requests);
  });

  it('asks for no timer that Node would fire at once, however rare the resync', async () => {
    const [time, delays] = [new VirtualTime(), []];
    const schedule = (work, delay, state) => delays.push(delay) && time.schedule(work, delay, state);
    const { informer } = await watching({ scheduler: { now: () => time.now(), schedule } });
    informer.resyncEvery(30 * 24 * 3_600_000);
    expect(delays.at(-1)).to.equal(2 ** 31 - 1);
  });

  it('is shared, gives a late edge the first list, and stops with its last user', async () => {
    await put('a');
    const { manager, informer, sees } = await watching();
    await sees('added a');
    const again = manager.informer(ConfigMap, { namespace });
    const late = again.to(new Recorder());
    const secrets = manager.informer(Secret, { namespace });
    await eventually(() => relay.watches.length === 2);
    expect([again === informer, late.events.length, secrets.cache.synced]).to.deep.equal([true, 1, true]);

    await Promise.all([manager.release(again), manager.release(secrets)]);
    await eventually(() => relay.watches.length === 1);
    await manager.release(informer);
    await eventually(() => relay.watches.length === 0);
  });

  it("shows this client's own writes at once, and still reports each change once", async () => {
    await put('doomed', '1', { mine: 'yes' });
    await put('leaving', '1', { mine: 'yes' });
    let release;
    relay.intercept(isWatch, () => new Promise((resolve) => (release = resolve)), { times: 1 });
    const { manager, cache, sees } = wired({}, { labelSelector: 'mine=yes' });
    await manager.start();
    const write = (name, value, mine = 'yes') => manager.client.apply(configMap(namespace, name, { value }, { mine }));
    await write('a', '1');
    await write('a', '2');
    await write('other', '1', 'no');
    await write('leaving', '1', 'no');
    await manager.client.delete(ConfigMap, { namespace, name: 'doomed' });
    expect(cache.list().map(({ metadata, data }) => [keyOf(metadata), data.value])).to.deep.equal([
      [`${namespace}/a`, '2'],
    ]);

    release();
    await sees('added doomed', 'added leaving', 'added a', 'updated a', 'deleted leaving', 'deleted doomed');
  });

  it('names a kind that is not served, refuses to pass for empty, and picks it up when it appears', async () => {
    const Gadget = defineKind({ group: 'late.example', version: 'v1', kind: 'Gadget', spec: z.object({}) });
    const manager = managerFor();
    const { cache } = manager.informer(Gadget);
    await manager.start();
    const problem = 'The API server does not serve Gadget in late.example/v1. Is its CRD installed?';
    expect(manager.waitingFor()).to.deep.equal([`waiting for Gadget.late.example: ${problem}`]);
    expect(() => cache.list()).to.throw(problem);
    await cluster.plane.installCrds([Gadget]);
    await cache.whenSynced;
    expect([cache.list(), manager.waitingFor()]).to.deep.equal([[], []]);
  });

  it('names a kind that is forbidden, and picks it up when it is allowed', async () => {
    await cluster.kubectl(['-n', namespace, 'create', 'serviceaccount', 'reader']);
    const { manager, cache } = await watching({ kubeconfig: await cluster.plane.kubeconfigFor(namespace, 'reader') });
    expect(manager.waitingFor()[0]).to.match(/^waiting for ConfigMap .*configmaps is forbidden/);
    await cluster.kubectl(['-n', namespace, 'create', 'role', 'reader', '--verb=list,watch', '--resource=configmaps']);
    await cluster.kubectl([
      '-n',
      namespace,
      'create',
      'rolebinding',
      'reader',
      '--role=reader',
      `--serviceaccount=${namespace}:reader`,
    ]);
    await cache.whenSynced;
  });
});
