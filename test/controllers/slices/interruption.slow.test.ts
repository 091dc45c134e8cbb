import { expect } from 'chai';
import { kindOf } from '../../../src/index.js';
import { bulky, configMap, deployment, eno, object, times } from '../../slices/objects.js';
import { describeUnderBothCrds, eventually, startWeir } from '../../support/index.js';
import { useSlices } from './harness.js';

const claim = object('v1', 'PersistentVolumeClaim', 'data', {
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});
const web = (app) => deployment('web', {}, { 'weir.dev/recreate': 'true', ...eno({ readiness: 'true' }) }, app);
const first = [
  configMap('same'),
  configMap('edited'),
  configMap('moved'),
  configMap('tombstoned'),
  object('v1', 'ServiceAccount', 'pruned'),
  claim,
  web('one'),
];
const second = [configMap('same'), configMap('edited', { a: '2' }), object('v1', 'Secret', 'added'), web('two')];

describeUnderBothCrds('An interrupted controller', (cluster) => {
  const t = useSlices(cluster);

  /** All that the namespace holds, without what differs between two namespaces or two runs. */
  async function endState() {
    const kinds = [...first, ...second, t.slice('app')].map(({ apiVersion, kind }) => `${apiVersion} ${kind}`);
    const lists = [...new Set(kinds)]
      .map((id) => id.split(' '))
      .map(([apiVersion, kind]) => cluster.client.list(kindOf({ apiVersion, kind }), { namespace: t.namespace }));
    const varying = ['uid', 'resourceVersion', 'managedFields', 'weir.dev/set'];
    return JSON.parse(
      JSON.stringify(await Promise.all(lists), (key, value) => (varying.includes(key) ? undefined : value))
        .replaceAll(t.namespace, 'NAMESPACE')
        .replace(/\d{4}-[\d-]+T[\d:]+Z/g, 'TIME')
        .replace(/hash\\":\\"\w+/g, 'hash\\":\\"'),
    );
  }

  const install = async () => {
    await t.put('app', first);
    await t.ready('app');
  };
  /** Time runs fast here, so that no story waits to prune. */
  const ends = (check) => eventually(async () => (t.skip(250), await check()));
  const isReady = async (name) => (({ ready, syncing }) => ready && !syncing)(t.stateOf(await t.head(name)));

  const stories = {
    'an install': { change: () => t.put('app', first), over: () => isReady('app') },
    'an update': {
      before: install,
      async change() {
        await t.put('next-owner', [configMap('moved')]);
        await t.put('app', second, { tombstones: [configMap('tombstoned')] });
      },
      over: async () =>
        (await isReady('app')) &&
        (await isReady('next-owner')) &&
        JSON.parse((await t.get(configMap('moved'))).metadata.annotations['weir.dev/applied']).hash !== undefined,
    },
    'a deletion': { before: install, change: () => t.remove(t.slice('app')), over: async () => !(await t.head('app')) },
  };

  for (const [name, { before, change, over }] of Object.entries(stories)) {
    it(`ends ${name} in the same state, whichever write it is cut off after`, async function () {
      this.timeout(300_000);
      await before?.();
      await t.restart(change);
      await ends(over);
      const [expected, writes] = [await endState(), t.relay.writes.length];
      expect(writes).to.be.above(7);

      for (let count = 1; count <= writes; count++) {
        await t.anew();
        await before?.();
        let cut = false;
        await t.restart(async () => (await change(), void t.relay.cutAfterWrites(count).then(() => (cut = true))));
        await ends(async () => cut || (await over()));
        await t.restart(() => t.relay.restore(), {}, true);
        await ends(over);
        expect(await endState(), `after write ${count}`).to.eql(expected);
      }
    });
  }

  it('stops while a new cache is filling, and blames no entry for it', async () => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    const isDiscovery = ({ path }) => path === '/apis/apps/v1';
    t.relay.intercept(isDiscovery, () => held);
    await t.put('app', [web('one')]);
    await eventually(() => t.relay.requests.some(isDiscovery));
    const stopping = t.stop();
    await eventually(() => t.relay.watches.length === 0);
    release();
    await stopping;
    expect(t.writes()).to.eql([]);
  });

  it('leaves the rest of a long run to the next leader', async () => {
    let release;
    const held = new Promise((resolve) => (release = resolve));
    t.relay.intercept(
      ({ path }) => path.includes('/configmaps/'),
      () => held,
    );
    await t.put(
      'app',
      times(100, (n) => configMap(`c${n}`)),
    );
    await eventually(() => t.objectWrites().length === 16);
    const stopping = t.stop();
    await eventually(() => t.relay.watches.length === 0);
    t.skip(2000);
    release();
    await stopping;
    expect(t.objectWrites()).to.have.length(16);
    expect(t.stateOf(await t.head('app'))).to.deep.include({ syncing: true, errors: [] });
    await t.start();
    await t.ready('app');
  });

  it('ends an update of a set with parts in the same state after kill -9', async function () {
    this.timeout(300_000);
    const kept = times(4, (n) => bulky(`b${n}`));
    const revision = (prefix) => [...kept, ...times(40, (n) => configMap(`${prefix}${n}`))];
    const uids = () => Promise.all(kept.map(async (each) => (await t.get(each)).metadata.uid));
    await t.put('app', revision('old'));
    await t.ready('app');
    await t.manager.stop();
    const before = await uids();
    await t.put('app', revision('new').reverse());

    for (const method of ['PATCH', 'DELETE']) {
      t.forgetRequests();
      const flags = [
        '--controllers=slices',
        `--namespace=${t.namespace}`,
        '--metrics-bind-address=0',
        '--health-probe-bind-address=0',
      ];
      const weir = startWeir(['run', '--kubeconfig', t.relay.kubeconfig, ...flags]);
      let seen = 0;
      const stop = t.relay.intercept(
        (request) => request.method === method && ++seen === 20,
        () => weir.signal('SIGKILL'),
      );
      await weir.exited;
      stop();
      expect(t.stateOf(await t.head('app')).ready, weir.output).to.equal(false);
      expect(seen).to.be.at.least(20);
    }
    await t.start();
    await t.ready('app');
    expect(await t.names('ConfigMap')).to.have.members(revision('new').map(({ metadata }) => metadata.name));
    expect(await uids()).to.eql(before);
  });
});
