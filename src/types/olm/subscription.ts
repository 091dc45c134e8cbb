import type * as models from '@kubernetes/client-node';
import { z } from 'zod';
import type { Json } from '../builtin.js';
import { Condition } from '../conditions.js';
import { defineKind } from '../custom-kind.js';
import type { ObjectOf } from '../kind.js';
import { embedded } from '../embedded.js';
import { LabelSelector, ObjectReference, olm, StringMap, Time } from './common.js';

const config = z
  .object({
    env: z.array(embedded<Json<models.V1EnvVar>>()).describe('Replaces variables of the same name, and adds the rest.'),
    envFrom: z.array(embedded<Json<models.V1EnvFromSource>>()).describe('Added to each container.'),
    volumes: z
      .array(embedded<Json<models.V1Volume>>())
      .describe('Replaces volumes of the same name, and adds the rest.'),
    volumeMounts: z
      .array(embedded<Json<models.V1VolumeMount>>())
      .describe('Replaces mounts of the same name, and adds the rest.'),
    tolerations: z.array(embedded<Json<models.V1Toleration>>()).describe('Added to each pod.'),
    resources: embedded<Json<models.V1ResourceRequirements>>().describe("Replaces each container's resources."),
    nodeSelector: StringMap.describe("Replaces each pod's node selector."),
    affinity: embedded<Json<models.V1Affinity>>().describe(
      'Replaces the kinds of affinity that it names. An empty value erases.',
    ),
    annotations: StringMap.describe("Added to each Deployment and its pods. The bundle's own keys win."),
    selector: LabelSelector.describe('Has no effect.'),
  })
  .partial();
export type SubscriptionConfig = z.output<typeof config>;

const spec = z.object({
  name: z.string().describe('The package to install.'),
  source: z.string().describe('The CatalogSource that offers the package.'),
  sourceNamespace: z.string().describe("The CatalogSource's namespace: this one, or the global catalog namespace."),
  channel: z
    .string()
    .optional()
    .describe('The channel to follow. With none, the default channel comes first, then the others.'),
  startingCSV: z.string().optional().describe('The entry to install first. Upgrades still follow it.'),
  installPlanApproval: z.string().optional().describe('`Manual` makes every install and upgrade wait for approval.'),
  config: config.optional().describe("Changes to the operator's Deployments."),
});

const status = z.object({
  state: z.string().optional().describe('`UpgradePending` while a plan is open, then `AtLatestKnown`.'),
  reason: z.string().optional(),
  currentCSV: z.string().optional().describe('The version that the Subscription is moving to, or is at.'),
  installedCSV: z.string().optional().describe('The newest ClusterServiceVersion that exists for it.'),
  installPlanRef: ObjectReference.optional(),
  installplan: z.object({ apiVersion: z.string(), kind: z.string(), name: z.string(), uuid: z.string() }).optional(),
  installPlanGeneration: z.int().optional(),
  catalogHealth: z
    .array(z.object({ catalogSourceRef: ObjectReference, healthy: z.boolean(), lastUpdated: Time }))
    .optional(),
  conditions: z
    .array(Condition.omit({ observedGeneration: true }).extend({ lastHeartbeatTime: Time.optional() }))
    .optional()
    .describe('A condition is true when something is wrong or unfinished.'),
  lastUpdated: Time,
});
export type SubscriptionStatus = z.output<typeof status>;

export type Subscription = ObjectOf<typeof Subscription>;
export const Subscription = defineKind({
  ...olm,
  version: 'v1alpha1',
  kind: 'Subscription',
  shortNames: ['sub', 'subs'],
  columns: [
    { name: 'Package', jsonPath: '.spec.name' },
    { name: 'Source', jsonPath: '.spec.source' },
    { name: 'Channel', jsonPath: '.spec.channel' },
  ],
  spec: spec.describe('An operator to install in this namespace and keep up to date.'),
  status,
});
