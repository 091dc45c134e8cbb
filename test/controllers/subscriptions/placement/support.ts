import * as vertices from '../../../../src/controllers/subscriptions/index.js';
import { clusterOf } from '../../../../src/slices/set.js';
import { VirtualTime } from '../../../../src/testing/index.js';
import { chain } from '../../../olm/support/bundles.js';
import { catalogs, nobodyElse, operatorWith, through, withSubscription } from '../support.js';

export const list = (clusters, more = {}) => ({ annotations: { 'weir.dev/clusters': clusters, ...more } });
export const selector = (text, more = {}) => ({ annotations: { 'weir.dev/cluster-selector': text, ...more } });
export const uninstalling = { 'weir.dev/uninstall-on-delete': 'true' };

/** `labels` has each profile's labels, by its name. */
export const inventoryOf = (labels, id = 'first') => ({
  namespace: 'weir-system',
  id,
  profiles: new Map(Object.entries(labels)),
});
export const prod = { tier: 'prod' };

/** One run, from `place` to `plan writes`. The hints that it leaves are on its `operator`, for the next. */
export async function runOf(operator, { transform, gate, others = nobodyElse } = {}) {
  const time = new VirtualTime();
  const hints = new Map();
  const slices = { get: async (_, { name }) => operator.heads.find(({ metadata }) => metadata.name === name) };
  const [transforms, gates] = [vertices.subscriptionTransforms(time), vertices.subscriptionGates(time)];
  if (transform) transforms.add(transform());
  if (gate) gates.add(gate());
  let event = { ...operator, hasTransforms: transform !== undefined };
  for (const vertex of [
    vertices.placeOperator(),
    vertices.holdPlacement(),
    vertices.keepUnselected(),
    vertices.approveClusters(),
    vertices.approveUninstall(),
    vertices.rememberProfiles(),
    vertices.resolveHops(others),
    new vertices.FetchBundle(catalogs, slices),
    vertices.renderBundle(),
    transforms,
    vertices.packOperatorSet(),
    new vertices.ChooseHop(hints),
    vertices.placeDependencies(others),
    gates,
    vertices.issueCertificates(),
    vertices.planOperatorWrites(),
  ]) {
    const { emitted, outcome } = await through(vertex, event);
    if (!emitted) throw outcome.error;
    event = emitted;
  }
  return { ...event, operator: { ...event.operator, hints: hints.get(operator.key) ?? operator.hints } };
}

const fields = { ResourceSlice: 'heads', InstallPlan: 'plans', ClusterServiceVersion: 'csvs', Secret: 'certificates' };
const ready = { observedGeneration: 1, conditions: [{ type: 'Ready', status: 'True', reason: 'Ready' }] };
let uids = 0;

function merged(value, patch) {
  if (typeof patch !== 'object' || Array.isArray(patch)) return patch;
  const entries = Object.entries({ ...value, ...patch }).filter(([, each]) => each !== null);
  return Object.fromEntries(entries.map(([key, each]) => [key, key in patch ? merged(value?.[key], each) : each]));
}

/** The snapshot that follows a write. A set is ready at once, and what is deleted is gone. */
export function afterWrite(operator, { verb, object, patch }) {
  if (object.kind === 'Subscription') {
    const subscriptions = operator.subscriptions.map((each) => (each === object ? merged(each, patch) : each));
    return { ...operator, subscription: operator.subscription && subscriptions[0], subscriptions };
  }
  const field = fields[object.kind];
  const stored = operator[field].find(({ metadata }) => metadata.name === object.metadata.name);
  const rest = operator[field].filter((each) => each !== stored);
  if (verb === 'delete') return { ...operator, [field]: rest };
  const metadata = { uid: `uid-${++uids}`, ...object.metadata, generation: 1 };
  const next = patch ? merged(stored, patch) : { ...object, metadata, ...(field === 'heads' && { status: ready }) };
  return { ...operator, [field]: [...rest, next] };
}

/** Runs until nothing is left to write, and returns the last run, with all that was `written` on the way. */
export async function settled(operator, options?) {
  const written = [];
  for (let runs = 0; runs < 20; runs++) {
    const run = await runOf(operator, options);
    const writes = run.stages.flat();
    if (writes.length === 0) return { ...run, written };
    written.push(...writes);
    operator = writes.reduce(afterWrite, run.operator);
  }
  throw new Error('It never settles.');
}

/** An operator that has done what it can for this Subscription. The profiles `east` and `west` are both `prod`. */
export async function fleetWith(subscribing, bundles = chain('app', ['1.0.0']), options?) {
  const inventory = inventoryOf({ east: prod, west: prod });
  return (await settled(await operatorWith(bundles, subscribing, { inventory }), options)).operator;
}

export const edited = (operator, subscribing, options?) => settled(withSubscription(operator, subscribing), options);

export const clustersWith = ({ heads }) => heads.map((head) => clusterOf(head) ?? 'hub').sort();

export const setWritesIn = ({ written }) =>
  written
    .filter(({ object, verb }) => object.kind === 'ResourceSlice' && verb !== 'patch')
    .map(({ verb, object }) => `${verb} ${clusterOf(object) ?? 'hub'}`);

/** What the run reports, by kind. */
export async function reportsOf(run) {
  const { events } = await through(new vertices.ReportOperator(), { ...run, attempts: [] });
  const of = (kind) => events.filter(({ state }) => state?.kind === kind).map(({ state }) => state);
  const [subscription] = of('Subscription');
  const raised = subscription?.conditions.filter(({ status }) => status === 'True') ?? [];
  const conditions = Object.fromEntries(raised.map((each) => [each.type, each]));
  return { subscription, conditions, plans: of('InstallPlan'), csvs: of('ClusterServiceVersion') };
}
