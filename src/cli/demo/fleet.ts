import { defaultClusterNamespace } from '../../controllers/subscriptions/cluster-profiles.js';
import { annotations } from '../../olm/names.js';
import { ClusterProfile } from '../../types/cluster-profile.js';

const tiers = { east: 'canary', west: 'production' };
const soak = '5s';

export const fleetClusters: readonly string[] = Object.keys(tiers);

export const clusterProfiles: readonly ClusterProfile[] = Object.entries(tiers).map(([name, tier]) => ({
  apiVersion: ClusterProfile.apiVersion,
  kind: ClusterProfile.kind,
  metadata: { name, namespace: defaultClusterNamespace, labels: { tier } },
  spec: { displayName: name, clusterManager: { name: 'weir-demo' } },
}));

/** For the Subscription. */
export const fleetAnnotations: Readonly<Record<string, string>> = {
  [annotations.clusters]: fleetClusters.join(),
  [annotations.waves]: 'tier=canary',
  [annotations.soak]: soak,
  [annotations.onFailure]: 'rollback',
};

export const fleetStory = `Upgrades go in waves: east is the canary, and west follows once east has been healthy for ${soak}. One that fails is rolled back.`;
