import { z } from 'zod';
import { Condition } from './conditions.js';
import { defineKind } from './custom-kind.js';
import type { ObjectOf } from './kind.js';

const SliceResource = z.object({
  manifest: z.string().describe('One object, as JSON.').optional(),
  deleted: z.boolean().describe('Makes the entry a tombstone: its object is to be deleted.').optional(),
});
export type SliceResource = z.output<typeof SliceResource>;

const ResourceState = z.object({
  reconciled: z.boolean().describe('The cluster holds what the entry asks for.').optional(),
  ready: z.iso.datetime({ offset: true }).describe('When the object became ready.').optional(),
  deleted: z.boolean().describe('The object is gone, or is not being managed.').optional(),
  reconciliationError: z.string().describe('Why the entry is not reconciled.').optional(),
});
export type ResourceState = z.output<typeof ResourceState>;

const condition = (type: string, field: string): string => `.status.conditions[?(@.type=="${type}")].${field}`;

/** Eno's kind, with conditions, an observed generation and columns added. */
export const ResourceSlice = defineKind({
  group: 'eno.azure.io',
  version: 'v1',
  kind: 'ResourceSlice',
  columns: [
    { name: 'Ready', jsonPath: condition('Ready', 'status') },
    { name: 'Syncing', jsonPath: condition('Syncing', 'status') },
    { name: 'Reason', jsonPath: condition('Ready', 'reason') },
    { name: 'Message', jsonPath: condition('Ready', 'message'), priority: 1 },
    { name: 'Age', jsonPath: '.metadata.creationTimestamp', type: 'date' },
  ],
  spec: z
    .object({
      resources: z.array(SliceResource).optional(),
      synthesisUUID: z.string().describe('On a head that has parts, a digest of their names.').optional(),
    })
    .optional(),
  status: z.object({
    resources: z.array(ResourceState).describe('The state of each entry of spec.resources, by position.').optional(),
    observedGeneration: z.int().optional(),
    conditions: z.array(Condition).describe('On a head: Ready and Syncing, for its whole set.').optional(),
  }),
});
export type ResourceSlice = ObjectOf<typeof ResourceSlice>;
export type SliceStatus = NonNullable<ResourceSlice['status']>;
