import { packSet } from '../../../src/slices/pack.js';

const olm = (kind, name, spec, status, namespace) => {
  return { apiVersion: 'operators.coreos.com/v1alpha1', kind, metadata: { name, namespace }, spec, status };
};
export const deployment = (name) => ({ apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name } });

/** A head as Weir would have reported on it. */
export function reportedSet(objects, states, { reason = 'Ready', message = '', ...options }) {
  const { head } = packSet(objects, { namespace: 'ns', ...options });
  const conditions = [{ type: 'Ready', status: reason === 'Ready' ? 'True' : 'False', reason, message }];
  head.metadata.generation = 1;
  return { ...head, status: { observedGeneration: 1, conditions, resources: states } };
}

export const ready = { reconciled: true, ready: '2026-01-01T00:00:00Z' };

/** Everything that a finished install of package `a` leaves in a cluster. */
export function installed(namespace = 'ns') {
  const status = {
    state: 'AtLatestKnown',
    installedCSV: 'a.v1',
    installPlanRef: { name: 'install-1' },
    conditions: [{ type: 'CatalogSourcesUnhealthy', status: 'False', message: 'all are healthy' }],
    lastUpdated: '2026-01-01T00:00:00Z',
  };
  const plan = { clusterServiceVersionNames: ['a.v1'], approval: 'Automatic', approved: true };
  const csv = { displayName: 'a', install: { strategy: 'deployment' } };
  const connectionState = { lastObservedState: 'READY' };
  const annotations = { 'weir.dev/operator': `${namespace}/a` };
  const record = olm('ClusterServiceVersion', 'a.v1', csv, { phase: 'Succeeded', message: 'done' }, namespace);
  return {
    subscriptions: [
      olm('Subscription', 'sub', { name: 'a', source: 'c', sourceNamespace: namespace }, status, namespace),
    ],
    plans: [olm('InstallPlan', 'install-1', plan, { phase: 'Complete', catalogSources: ['c'] }, namespace)],
    csvs: [{ ...record, metadata: { ...record.metadata, annotations } }],
    catalogs: [olm('CatalogSource', 'c', { sourceType: 'grpc' }, { connectionState }, namespace)],
    slices: [reportedSet([deployment('web')], [ready], { name: 'operator-a', namespace, annotations })],
  };
}

/** The head of package `a` for one cluster of a fleet. */
export function operatorOn(cluster, version, { namespace = 'ns', ...options } = {}) {
  const release = { package: 'a', name: `a.v${version}`, version, provides: [], requires: [] };
  const annotations = { 'weir.dev/operator': `${namespace}/a`, 'weir.dev/release': JSON.stringify(release) };
  return reportedSet([deployment('web')], [ready], {
    name: `operator-a-${cluster}`,
    namespace,
    cluster,
    annotations,
    ...options,
  });
}
