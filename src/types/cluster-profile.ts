import { z } from 'zod';
import { Condition } from './conditions.js';
import { defineKind } from './custom-kind.js';
import type { ObjectOf } from './kind.js';

/** As in SIG Multicluster's own CRD, so that several managers can each apply their entries of one list. */
const keyedBy = (key: string): Record<string, unknown> => ({
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': [key],
});

const Named = z.array(z.looseObject({ name: z.string() })).meta(keyedBy('name'));

const spec = z.looseObject({
  displayName: z.string().optional(),
  clusterManager: z.looseObject({ name: z.string() }).optional().describe('Whatever keeps this profile up to date.'),
});

const status = z
  .looseObject({
    conditions: z.array(Condition.loose()).meta(keyedBy('type')),
    version: z.looseObject({ kubernetes: z.string().optional() }),
    properties: Named.describe('Facts about the cluster, each with a `name` and a `value`.'),
    accessProviders: Named.describe("Ways to reach the cluster's API server."),
    credentialProviders: Named.describe('The earlier name of `accessProviders`.'),
  })
  .partial();

export type ClusterProfile = ObjectOf<typeof ClusterProfile>;
/** SIG Multicluster's record of one cluster. Weir reads only its name and labels, and its CRD keeps every field. */
export const ClusterProfile = defineKind({
  group: 'multicluster.x-k8s.io',
  version: 'v1alpha1',
  kind: 'ClusterProfile',
  spec: spec.optional().describe("One cluster of a fleet. The profile's name is the cluster's."),
  status,
});
