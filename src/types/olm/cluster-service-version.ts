import { z } from 'zod';
import { defineKind } from '../custom-kind.js';
import type { ObjectOf } from '../kind.js';
import { embedded } from '../embedded.js';
import { olm, Time } from './common.js';

const apis = z.array(z.looseObject({ name: z.string(), version: z.string(), kind: z.string() }));

const spec = z.looseObject({
  displayName: z.string(),
  version: z.string().optional(),
  release: z.string().optional(),
  replaces: z.string().optional().describe('The version that was installed before this one.'),
  minKubeVersion: z.string().optional(),
  install: z.object({ strategy: z.string(), spec: embedded().optional() }),
  installModes: z.array(z.object({ type: z.string(), supported: z.boolean() })).optional(),
  customresourcedefinitions: z.object({ owned: apis.optional(), required: apis.optional() }).optional(),
});

const transition = z
  .object({
    phase: z.string().describe('`Succeeded` once every object is applied and the Deployments are available.'),
    reason: z.string(),
    message: z.string(),
    lastTransitionTime: Time,
    lastUpdateTime: Time,
  })
  .partial();

const status = z.looseObject({
  ...transition.shape,
  conditions: z.array(transition).optional().describe('The latest phases, oldest first.'),
});
export type ClusterServiceVersionStatus = z.output<typeof status>;

export type ClusterServiceVersion = ObjectOf<typeof ClusterServiceVersion>;
export const ClusterServiceVersion = defineKind({
  ...olm,
  version: 'v1alpha1',
  kind: 'ClusterServiceVersion',
  shortNames: ['csv', 'csvs'],
  columns: [
    { name: 'Display', jsonPath: '.spec.displayName' },
    { name: 'Version', jsonPath: '.spec.version' },
    { name: 'Release', jsonPath: '.spec.release' },
    { name: 'Replaces', jsonPath: '.spec.replaces' },
    { name: 'Phase', jsonPath: '.status.phase' },
  ],
  spec: spec.describe('The record of an installed operator. Deleting it, and its Subscription, removes the operator.'),
  status,
});
