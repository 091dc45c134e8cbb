import { z } from 'zod';
import { defineKind } from '../custom-kind.js';
import type { ObjectOf } from '../kind.js';
import { embedded } from '../embedded.js';
import { ObjectReference, olm, Strings, Time } from './common.js';

const spec = z.object({
  clusterServiceVersionNames: Strings.describe('What the plan installs.'),
  approval: z.string().describe('`Automatic` or `Manual`.'),
  approved: z.boolean().describe('Set this to true to let a Manual plan go ahead.'),
  generation: z.int().optional().describe("The plan's place in order: a later plan has a higher number."),
  source: z.string().optional(),
  sourceNamespace: z.string().optional(),
});

const step = z.object({
  resolving: z.string(),
  optional: z.boolean().optional(),
  status: z.string().describe('What the plan will do to the object, or has done.'),
  resource: z.object({
    group: z.string(),
    version: z.string(),
    kind: z.string(),
    name: z.string(),
    sourceName: z.string(),
    sourceNamespace: z.string(),
    manifest: z.string().optional(),
  }),
});
export type InstallPlanStep = z.output<typeof step>;

const condition = z
  .object({
    type: z.string(),
    status: z.string(),
    reason: z.string(),
    message: z.string(),
    lastTransitionTime: Time,
    lastUpdateTime: Time,
  })
  .partial();

const status = z.object({
  phase: z.string().describe('`RequiresApproval`, `Installing`, `Complete` or `Failed`.'),
  message: z.string().optional(),
  catalogSources: Strings,
  startTime: Time.optional(),
  conditions: z.array(condition).optional(),
  plan: z.array(step).optional(),
  bundleLookups: z.array(embedded()).optional(),
  attenuatedServiceAccountRef: ObjectReference.optional(),
});
export type InstallPlanStatus = z.output<typeof status>;

export type InstallPlan = ObjectOf<typeof InstallPlan>;
export const InstallPlan = defineKind({
  ...olm,
  version: 'v1alpha1',
  kind: 'InstallPlan',
  shortNames: ['ip'],
  columns: [
    { name: 'CSV', jsonPath: '.spec.clusterServiceVersionNames[0]' },
    { name: 'Approval', jsonPath: '.spec.approval' },
    { name: 'Approved', jsonPath: '.spec.approved', type: 'boolean' },
  ],
  spec: spec.describe('One step of a Subscription: its first install, or one upgrade.'),
  status,
});
