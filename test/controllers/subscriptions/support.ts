import * as vertices from '../../../src/controllers/subscriptions/index.js';
import { noHints } from '../../../src/controllers/subscriptions/rules/operator.js';
import { Recorder, VirtualTime } from '../../../src/testing/index.js';
import { subscriptionTo, viewOf } from '../../olm/support/bundles.js';

export const today = Date.parse('2030-01-01T00:00:00Z');

/** Sends one event through a vertex, and returns its outcome and what it emitted. */
export async function through(vertex, event) {
  const recorder = vertex.to(new Recorder());
  const outcome = await vertex.notify(event);
  vertex.disconnect(recorder);
  return { outcome, events: recorder.events, emitted: recorder.events[0] };
}

const bundlesOf = new WeakMap();

/** The operator `team/app`, subscribed to a catalog of these bundles, with nothing installed. */
export async function operatorWith(bundles, subscribing = {}, fields = {}) {
  const subscription = subscriptionTo('app', subscribing);
  subscription.metadata.uid = 'subscription';
  const view = await viewOf(bundles);
  bundlesOf.set(view, bundles);
  return {
    key: 'team/app',
    namespace: 'team',
    package: 'app',
    subscription,
    subscriptions: [subscription],
    ...{ plans: [], csvs: [], heads: [], certificates: [], convertedCrds: [], groups: [], orphaned: [] },
    scope: {},
    catalogs: [view],
    labels: {},
    hasAppliedCrds: false,
    hints: noHints,
    hasTransforms: false,
    now: today,
    ...fields,
  };
}

export const nobodyElse = {
  neighbourhood: ({ catalogs }) => ({ catalogs, offering: () => [], requiring: () => [] }),
  installsElsewhere: () => [],
  certificateHolder: () => undefined,
  hasCrd: () => false,
};

export const catalogs = {
  loadBundle: async (source, { name }) => bundlesOf.get(source).find(({ entry }) => entry.name === name),
};

/** The event that the named vertex gets for this operator. `transform` is added to the transforms. */
export async function inputOf(name, operator, transform?) {
  const time = new VirtualTime();
  const slices = { get: async (_, { name }) => operator.heads.find(({ metadata }) => metadata.name === name) };
  const transforms = vertices.subscriptionTransforms(time);
  if (transform) transforms.add(transform);
  let event = operator;
  for (const vertex of [
    vertices.resolveOperator(nobodyElse),
    new vertices.FetchBundle(catalogs, slices),
    vertices.renderBundle(),
    transforms,
    vertices.packOperatorSet(),
    new vertices.CheckCluster(nobodyElse, {}),
    new vertices.ChooseHop(),
    vertices.subscriptionGates(time),
    vertices.issueCertificates(),
    vertices.planOperatorWrites(),
  ]) {
    if (vertex.name === name) break;
    event = (await through(vertex, event)).emitted;
  }
  return event;
}

/** The operator once its first hop is stored and ready on each of its clusters. */
export async function installed(operator, transform?) {
  const { clusters } = await inputOf('plan writes', operator, transform);
  const certificates = clusters.flatMap(({ secrets = [] }) => secrets);
  certificates.forEach(({ metadata }) => (metadata.uid = metadata.name));
  if (certificates.length > 0) return installed({ ...operator, certificates }, transform);
  const status = { observedGeneration: 1, conditions: [{ type: 'Ready', status: 'True', reason: 'Ready' }] };
  const heads = clusters
    .map(({ hop }) => hop.packed.set.head)
    .map((head) => ({ ...head, metadata: { ...head.metadata, uid: head.metadata.name, generation: 1 }, status }));
  const { stages } = await inputOf('confirm operator', { ...operator, heads });
  const csvs = stages
    .flat()
    .filter(({ object }) => object.kind === 'ClusterServiceVersion')
    .map(({ object }) => ({ ...object, status: { phase: 'Succeeded', conditions: [{ phase: 'Succeeded' }] } }));
  csvs.forEach(({ metadata }) => (metadata.uid = 'csv'));
  const completions = (await inputOf('confirm operator', { ...operator, heads, csvs })).stages.flat();
  for (const { object, patch } of completions.filter(({ object }) => csvs.includes(object)))
    Object.assign(object, { metadata: { ...object.metadata, ...patch.metadata }, spec: patch.spec });
  return { ...operator, heads, csvs };
}

export function withSubscription(operator, { annotations, ...spec }) {
  const { metadata, ...old } = operator.subscription;
  const subscription = { ...old, metadata: { ...metadata, annotations }, spec: { ...old.spec, ...spec } };
  return { ...operator, subscription, subscriptions: [subscription] };
}

/** A head whose status says that it is not ready, for this reason. */
export const notReady = (head, reason, message = '') => ({
  ...head,
  status: { observedGeneration: 1, conditions: [{ type: 'Ready', status: 'False', reason, message }] },
});

export const deleted = (object) => ({
  ...object,
  metadata: { ...object.metadata, deletionTimestamp: new Date(today).toISOString() },
});
