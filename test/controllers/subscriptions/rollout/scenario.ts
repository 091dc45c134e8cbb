import { expect } from 'chai';
import { describeOperatorStatus } from '../../../../src/controllers/subscriptions/describe-status.js';
import * as vertices from '../../../../src/controllers/subscriptions/index.js';
import { prepareHops } from '../../../../src/controllers/subscriptions/prepare-hops.js';
import { noHints } from '../../../../src/controllers/subscriptions/rules/operator.js';
import { releaseOn, renderRecordOn } from '../../../../src/controllers/subscriptions/rules/records.js';
import { summarize, wholeSet } from '../../../../src/controllers/slices/rules/status.js';
import { step } from '../../../../src/index.js';
import { clusterOf, listedIn } from '../../../../src/slices/set.js';
import { Recorder, VirtualTime } from '../../../../src/testing/index.js';
import { subscriptionTo, viewOf } from '../../../olm/support/bundles.js';
import { nobodyElse, through, today } from '../support.js';

export const [second, minute, hour] = [1000, 60_000, 3600_000];
const views = new WeakMap();

/**
 * The operator `team/app`, taken through the Subscription graph's deciding vertices on virtual time. Their writes and
 * reports are folded into a list of objects, from which the next run's snapshot is made.
 */
export class Scenario {
  now = today;
  objects = [];
  /** Labels, by the name of a ClusterProfile. */
  profiles = new Map();
  /** In place of the one that holds the profiles. */
  inventory;
  /** How a set does: `Ready`, `NotReady`, `Failed` or `ClusterSilent`. It gets `{ cluster, version, config }`. */
  behaviour = () => 'Ready';
  /** The errors of a set that has `Failed`. */
  error = 'Deployment team/app: its progress deadline has passed';
  /** Clusters that do not answer when they are asked, whatever their stored status says. */
  unreachable = new Set();
  /** Each write of a set, as `{ cluster, version, config }`. */
  deliveries = [];
  /** Asked before each write. True cuts the run off, and forgets all that is not stored. */
  crashes = () => false;
  onRun = () => {};
  onDelivery = () => {};
  dependents = [];
  #hints = new Map();
  #wakeAt = Infinity;
  #uids = 0;
  #bundles;
  #view;
  #entry;
  #planned;

  static async of(bundles, subscribing = {}, profiles = {}) {
    const scenario = new Scenario();
    scenario.profiles = new Map(Object.entries(profiles));
    scenario.#store(subscriptionTo('app', subscribing));
    await scenario.publish(bundles);
    return scenario;
  }

  constructor() {
    const time = new VirtualTime();
    const client = {
      get: async (kind, { name }) => this.list(kind.kind).find(({ metadata }) => metadata.name === name),
    };
    const neighbourhood = ({ catalogs }) => ({ catalogs, offering: () => [], requiring: () => this.dependents });
    const operators = { ...nobodyElse, neighbourhood, formerCsvs: () => [] };
    const loadBundle = async (_, { name }) => this.#bundles.find(({ entry }) => entry.name === name);
    const catalogs = { globalNamespace: 'olm', loadBundle };
    const contact = { confirm: async (head) => !this.unreachable.has(clusterOf(head)) };
    const transforms = vertices.subscriptionTransforms(time);
    this.#entry = step('entry', (operator) => operator);
    this.#planned = prepareHops(this.#entry, { client, others: operators, catalogs, transforms, hints: this.#hints })
      .to(vertices.checkAnnotations())
      .to(vertices.subscriptionGates(time, undefined, () => this.now))
      .to(new vertices.ConfirmWaves(contact))
      .to(new vertices.SaveBundle(() => this.saved, client))
      .to(vertices.recordHistory())
      .to(vertices.endTrial())
      .to(vertices.issueCertificates())
      .to(vertices.planOperatorWrites())
      .to(new Recorder());
  }

  list = (kind) => this.objects.filter((object) => object.kind === kind);
  head = (cluster?) => this.list('ResourceSlice').find((head) => clusterOf(head) === cluster);
  condition = (type) => this.subscription.status?.conditions.find((each) => each.type === type);
  manifest = (kind, cluster?) => listedIn(this.head(cluster)).find(({ object }) => object.kind === kind).object;
  /** The versions that a cluster was sent, in order, each with its config's level if it has one. */
  path = (cluster?) => this.deliveries.filter((each) => each.cluster === cluster).map(spell);

  get subscription() {
    return this.list('Subscription')[0];
  }

  get saved() {
    return this.list('Secret').filter(({ metadata }) => metadata.labels?.['weir.dev/saved-bundle']);
  }

  /** What each cluster has now, by its name. */
  get fleet() {
    return Object.fromEntries(this.list('ResourceSlice').map((head) => [clusterOf(head), spell(revisionOn(head))]));
  }

  async publish(bundles) {
    if (!views.has(bundles)) views.set(bundles, await viewOf(bundles));
    [this.#bundles, this.#view] = [bundles, views.get(bundles)];
    await this.settle();
  }

  async edit(patch) {
    this.#store(merged(this.subscription, patch));
    await this.settle();
  }

  annotate = (annotations) => this.edit({ metadata: { annotations } });
  configure = (level) => this.edit({ spec: { config: level && { env: [{ name: 'LEVEL', value: level }] } } });

  async behave(behaviour) {
    this.behaviour = behaviour;
    await this.settle();
  }

  async join(name, labels = {}) {
    this.profiles.set(name, labels);
    await this.settle();
  }

  async approve() {
    const { name } = this.subscription.status.installPlanRef;
    const plan = this.list('InstallPlan').find(({ metadata }) => metadata.name === name);
    expect(plan.status.phase).to.equal('RequiresApproval');
    this.#store(merged(plan, { spec: { approved: true } }));
    await this.settle();
  }

  /** Lets time pass. The operator runs only when it has asked to, so a timer that is missing shows. */
  async wait(duration) {
    const end = this.now + duration;
    while (this.#wakeAt <= end) {
      this.now = this.#wakeAt;
      await this.settle();
    }
    this.now = end;
  }

  /** Runs until nothing changes. */
  async settle() {
    for (let runs = 0; ; runs++) {
      expect(runs, 'runs without coming to rest').to.be.below(200);
      const before = this.objects;
      await this.#run();
      if (this.objects === before && this.#wakeAt > this.now) this.#answer();
      if (this.objects === before && this.#wakeAt > this.now) return;
    }
  }

  async #run() {
    this.onRun();
    this.#planned.events.length = 0;
    const outcome = await this.#entry.notify(this.#snapshot());
    if (outcome.error) throw outcome.error;
    this.#wakeAt = this.now + (outcome.after ?? Infinity);
    const [run] = this.#planned.events;
    if (!run) return;
    const writes = run.stages.flat();
    for (const write of writes) {
      if (this.crashes()) {
        this.#hints.clear();
        this.#wakeAt = this.now;
        return;
      }
      this.#carryOut(write);
    }
    if (writes.length > 0) return;

    const report = await through(new vertices.ReportOperator(), { ...run, attempts: [] });
    this.#wakeAt = Math.min(this.#wakeAt, this.now + (report.outcome.after ?? Infinity));
    const states = new Map(
      report.events.flatMap(({ type, object, state }) => (type === 'state' ? [[object, state]] : [])),
    );
    const cacheOf = (kind) => [
      kind,
      { get: ({ name }) => this.list(kind).find(({ metadata }) => metadata.name === name) },
    ];
    const caches = Object.fromEntries(['InstallPlan', 'Subscription', 'ClusterServiceVersion'].map(cacheOf));
    const batch = { updates: new Map([['latest', { states }]]) };
    const { emitted } = await through(
      describeOperatorStatus(caches, () => this.now),
      batch,
    );
    for (const { cached, status } of emitted) this.#setStatus(cached, status(cached));
  }

  #snapshot() {
    const { subscription, saved } = this;
    return {
      ...{ key: 'team/app', namespace: 'team', package: 'app', subscription, subscriptions: [subscription] },
      plans: this.list('InstallPlan'),
      csvs: this.list('ClusterServiceVersion'),
      heads: this.list('ResourceSlice'),
      certificates: this.list('Secret').filter((secret) => !saved.includes(secret)),
      ...{ convertedCrds: [], groups: [], orphaned: [], scope: {}, labels: {}, hasAppliedCrds: false },
      inventory: this.inventory ?? { namespace: 'weir-system', id: 'inventory', profiles: new Map(this.profiles) },
      catalogs: [this.#view],
      hints: this.#hints.get('team/app') ?? noHints,
      hasTransforms: false,
      now: this.now,
    };
  }

  #carryOut({ verb, object, patch }) {
    const stored = this.objects.find((each) => isSame(each, object));
    if (verb === 'delete') return void (this.objects = this.objects.filter((each) => each !== stored));
    if (verb === 'patch') return this.#store(merged(stored, patch));
    const generation = (stored?.metadata.generation ?? 0) + 1;
    this.#store({ ...object, metadata: { ...object.metadata, generation }, status: stored?.status });
    if (object.kind !== 'ResourceSlice') return;
    this.deliveries.push(revisionOn(object));
    this.onDelivery(revisionOn(object));
  }

  /** Each set gets the status that the slice graph would give it. */
  #answer() {
    for (const head of this.list('ResourceSlice')) {
      const reason = this.behaviour(revisionOn(head));
      const hold = reason === 'ClusterSilent' ? { reason, message: 'The cluster does not answer' } : undefined;
      const states = new Map([
        [wholeSet, { slices: [{ entries: ['app'] }], hold }],
        ['app', { reconciled: true, ready: reason === 'Ready' }],
      ]);
      const errors = reason === 'Failed' ? [{ object: '', message: this.error }] : [];
      const snapshot = { revision: head.metadata.generation, syncing: false, states, errors };
      this.#setStatus(head, summarize(snapshot, head.status ?? {}, this.now));
    }
  }

  #setStatus(object, status) {
    if (JSON.stringify(status) !== JSON.stringify(object.status)) this.#store({ ...object, status });
  }

  #store(object) {
    const stored = this.objects.find((each) => isSame(each, object));
    const metadata = { ...object.metadata, uid: stored?.metadata.uid ?? `uid-${++this.#uids}` };
    const next = { ...object, metadata };
    this.objects = stored ? this.objects.map((each) => (each === stored ? next : each)) : [...this.objects, next];
  }
}

const isSame = (one, other) => one.kind === other.kind && one.metadata.name === other.metadata.name;
const spell = ({ version, config }) => (config ? `${version}+${config}` : version);

function revisionOn(head) {
  const config = renderRecordOn(head).config?.env[0].value;
  return { cluster: clusterOf(head), version: releaseOn(head).version, config };
}

function merged(target, patch) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const all = Object.entries({ ...target, ...patch }).filter(([, value]) => value !== null);
  return Object.fromEntries(all.map(([key, value]) => [key, key in patch ? merged(target?.[key], value) : value]));
}

/** A behaviour in which sets that match all of these fields end in this way, and the rest are ready. */
export const only = (fields, reason) => (set) =>
  Object.entries(fields).every(([name, value]) => set[name] === value) ? reason : 'Ready';
