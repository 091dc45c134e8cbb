import { expect } from 'chai';
import { asyncScheduler, Subscription } from 'rxjs';
import { wireSlices } from '../../../src/controllers/slices/graph.js';
import { Client, kindOf, Manager } from '../../../src/index.js';
import { packSet } from '../../../src/slices/pack.js';
import { readState } from '../../../src/slices/state.js';
import { ResourceSlice } from '../../../src/types/resource-slice.js';
import { deployment, object } from '../../slices/objects.js';
import { eventually } from '../../support/index.js';

/** Real time, in which a test can jump ahead. */
function skippingClock() {
  const timers = new Set<() => void>();
  const delays = [];
  let skipped = 0;
  const now = () => Date.now() + skipped;
  const clock = {
    now,
    delays,
    schedule(work, delay = 0, state?) {
      delays.push(delay);
      const due = now() + delay;
      const action = new Subscription(() => (timers.delete(arm), timer.unsubscribe()));
      // An interval sets its next timer through its action.
      action.schedule = (next, after) => action.add(clock.schedule(work, after, next));
      let timer;
      const arm = () => {
        timer?.unsubscribe();
        timer = asyncScheduler.schedule(() => (timers.delete(arm), work.call(action, state)), Math.max(0, due - now()));
      };
      timers.add(arm);
      arm();
      return action;
    },
    skip(milliseconds) {
      skipped += milliseconds;
      for (const arm of timers) arm();
    },
  };
  return clock;
}

let namespaces = 0;

/** Gives each test a namespace, and a slice graph of its own that reaches the server through a relay. */
export function useSlices(cluster, options = {}) {
  let client, clock, lines;
  let barriers = 0;
  const here = (manifest) => ({ ...manifest, metadata: { namespace: t.namespace, ...manifest.metadata } });

  const t = {
    namespace: '',
    relay: undefined,
    manager: undefined,
    wired: undefined,

    async start(changes = {}) {
      const record = (...line) =>
        lines.push(JSON.stringify(line, (_, value) => (value instanceof Error ? value.message : value)));
      const log = { debug: record, info: record, warn: record, error: record, child: () => log };
      const watchBackoff = { first: 20, max: 200 };
      t.manager = new Manager({
        kubeconfig: t.relay.kubeconfig,
        namespace: t.namespace,
        scheduler: clock,
        log,
        watchBackoff,
        ...changes,
      });
      t.wired = wireSlices(t.manager, options);
      options.wire?.(t.manager, t.wired);
      await t.manager.start();
    },
    /** In a hurry time runs fast, so a graph that is cut off from the server gives up its last writes at once. */
    async stop(hurry = false) {
      let stopped = false;
      void t.manager.stop().then(() => (stopped = true));
      await eventually(() => (hurry && clock.skip(30_000), stopped));
    },
    async restart(whileDown?, changes?, hurry?) {
      await t.stop(hurry);
      await whileDown?.();
      t.forgetRequests();
      await t.start(changes);
    },
    /** Moves on to a new namespace. */
    anew: () => t.restart(newNamespace),
    skip: (milliseconds) => clock.skip(milliseconds),
    /** Of every timer that has been set. */
    delays: () => clock.delays,
    logged: () => lines,

    kubectl: (args) => cluster.kubectl(['--namespace', t.namespace, ...args]),
    get: (manifest) => client.get(kindOf(manifest), here(manifest).metadata),
    create: (manifest) => client.create(here(manifest)),
    apply: (manifest) => client.apply(here(manifest), { fieldManager: 'author' }),
    patch: (manifest, patch, more = {}) => client.patch(kindOf(manifest), here(manifest).metadata, patch, more),
    remove: (manifest) => client.delete(kindOf(manifest), here(manifest).metadata),
    async names(kind) {
      const apiVersion = kind === ResourceSlice.kind ? ResourceSlice.apiVersion : 'v1';
      const all = await client.list(kindOf({ apiVersion, kind }), { namespace: t.namespace });
      return all.map(({ metadata }) => metadata.name);
    },

    slice: (name, namespace = t.namespace) =>
      object(ResourceSlice.apiVersion, ResourceSlice.kind, name, { metadata: { namespace } }),
    head: (name, namespace?) => t.get(t.slice(name, namespace)),
    stateOf: readState,
    annotate: (name, annotations) => t.patch(t.slice(name), { metadata: { annotations } }),
    async put(name, objects, more = {}) {
      const set = packSet(objects, { name, namespace: t.namespace, ...more });
      for (const slice of [set.head, ...set.parts]) await t.apply(slice);
      return set;
    },
    /** One slice with these entries in this order. A string is a manifest's text. */
    putRaw(name, entries, metadata = {}) {
      const resources = entries.map((entry) => ({
        manifest: typeof entry === 'string' ? entry : JSON.stringify(entry),
      }));
      return t.apply({ ...t.slice(name), metadata: { name, ...metadata }, spec: { resources } });
    },
    /** The head, once a run of its present generation has ended for this reason. */
    settled: (name, reason, namespace?) =>
      eventually(async () => {
        const head = await t.head(name, namespace);
        const state = readState(head);
        expect([state.reason, state.syncing], state.message).to.eql([reason, false]);
        return head;
      }),
    ready: (name, namespace?) => t.settled(name, 'Ready', namespace),
    gone: (name) => eventually(async () => expect(await t.head(name)).to.equal(undefined)),
    async deleteSet(name) {
      await t.remove(t.slice(name));
      await t.gone(name);
    },

    /** Waits until the graph has seen all that happened so far, and has nothing left to do but wait. */
    async quiet() {
      const name = `barrier-${++barriers}`;
      await t.apply({
        ...t.slice(name),
        metadata: { name, annotations: { 'weir.dev/cluster': 'none' } },
        spec: {},
      });
      await eventually(() => t.wired.slices.cache.get({ namespace: t.namespace, name }) !== undefined);
      await t.remove(t.slice(name));
      let calm = 0;
      await eventually(() => {
        const busy = t.manager.graph.describe().vertices.some(({ gauges }) => gauges.waiting || gauges.running);
        return (calm = busy ? 0 : calm + 1) >= 3;
      });
    },

    async rollOut(name, changes = {}) {
      const { metadata } = await eventually(async () => (await t.get(deployment(name))) ?? false);
      const conditions = [
        { type: 'Available', status: 'True' },
        { type: 'Progressing', status: 'True', reason: 'NewReplicaSetAvailable' },
      ];
      const counts = { replicas: 1, updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1 };
      await t.patch(
        deployment(name),
        { status: { observedGeneration: metadata.generation, conditions, ...counts, ...changes } },
        { subresource: 'status' },
      );
    },
    /** Waits until the server's authoriser has heard that an account has lost a right. */
    denied: (account, verb, resource) =>
      eventually(() =>
        t.kubectl(['auth', 'can-i', verb, resource, `--as=system:serviceaccount:${t.namespace}:${account}`]).then(
          () => false,
          () => true,
        ),
      ),
    /** Leaves the cache of a resource as it is, until the returned function is called. */
    async freezeWatches(resource) {
      let thaw;
      const thawed = new Promise((resolve) => (thaw = resolve));
      const reads = ({ method, path }) => method === 'GET' && path.endsWith(`/${resource}`);
      await eventually(() => t.relay.watches.some(reads));
      t.relay.intercept(reads, () => thawed);
      t.relay.endWatches(reads);
      return thaw;
    },

    forgetRequests: () => void (t.relay.requests.length = 0),
    /** As `PATCH configmaps/a`, and without Events. */
    writes: () =>
      t.relay.writes
        .filter(({ path }) => !/\/events(\/|$)/.test(path))
        .map(
          ({ method, path }) =>
            `${method} ${path.replace(/^.*\/namespaces\/[^/]+\/|^\/api\/v1\/|^\/apis\/[^/]+\/[^/]+\//, '')}`,
        ),
    objectWrites: () => t.writes().filter((write) => !write.includes('resourceslices/')),
    statusWrites: (name) => t.relay.writes.filter(({ path }) => path.endsWith(`/${name}/status`)),
  };

  async function newNamespace() {
    t.namespace = `slices-${++namespaces}`;
    await client.create(object('v1', 'Namespace', t.namespace));
  }

  beforeEach(async () => {
    client = new Client({ kubeconfig: cluster.kubeconfig, fieldManager: 'rival' });
    await newNamespace();
    [clock, lines] = [skippingClock(), []];
    t.relay = await cluster.plane.relay();
    await t.start();
  });

  afterEach(async () => {
    await Promise.all([t.stop(true), t.relay.close(), client.close()]);
  });

  return t;
}
