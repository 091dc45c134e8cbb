import { contactLabel, contactRecordIn } from '../../controllers/fleet/rules/contact-record.js';
import { compact } from '../../controllers/slices/rules/compact.js';
import { ApiError, ConfigMap, KindNotServedError, type Client } from '../../index.js';
import { ClusterProfile } from '../../types/cluster-profile.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import type { Fleet } from '../../controllers/health/clusters.js';

export interface FleetScope {
  /** Of the sets. Default all. */
  readonly namespace?: string | undefined;
  /** Of the ClusterProfiles and the hubs' records. */
  readonly clusterNamespace: string;
}

/** A hub may have no ClusterProfiles. A user who is kept from the clusters' namespace still sees the sets, with `notes`. */
export async function readFleet(client: Client, scope: FleetScope): Promise<Fleet & { notes: string[] }> {
  const notes: string[] = [];
  const without = (what: string) => (error: unknown) => {
    if (ApiError.is(error, 403)) notes.push(`${what} are left out: ${error.message}`);
    else if (!(error instanceof KindNotServedError)) throw error;
    return [];
  };
  const namespace = scope.clusterNamespace;
  const [profiles, configMaps, slices] = await Promise.all([
    client.list(ClusterProfile, { namespace, metadataOnly: true }).catch(without('Clusters without sets')),
    client.list(ConfigMap, { namespace, labelSelector: contactLabel }).catch(without('The times of last contact')),
    // Each page's manifests are dropped as it comes, since a fleet's would not fit in memory.
    client.listAt(ResourceSlice, { namespace: scope.namespace }, compact),
  ]);
  return {
    profiles: profiles.map(({ metadata }) => metadata.name),
    records: configMaps.flatMap((configMap) => contactRecordIn(configMap) ?? []),
    slices: slices.items,
    notes: notes.sort(),
  };
}
