import type * as models from '@kubernetes/client-node';
import { z } from 'zod';
import type { Json } from './builtin.js';

// Kubernetes' own types, as fields of a custom kind.

/** An object that is stored whole, with the type that you give it. The server checks it only where it is finally used. */
export function embedded<T extends object = Record<string, unknown>>(): z.ZodType<T, T> {
  return z.looseObject({}) as unknown as z.ZodType<T, T>;
}

const amount = /^[+-]?(?:\d+\.?\d*|\.\d+)(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?$/;
const StringMap = z.record(z.string(), z.string());

/** Such as `2`, `"500m"` or `"1Gi"`. The server takes no unquoted fraction. */
export const Quantity = z.union([z.int(), z.string().regex(amount)]);
export type Quantity = z.output<typeof Quantity>;

export const LabelSelector = z
  .object({
    matchLabels: StringMap.optional(),
    matchExpressions: z
      .array(
        z.object({
          key: z.string(),
          operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: z.array(z.string()).optional(),
        }),
      )
      .optional(),
  })
  .meta({ 'x-kubernetes-map-type': 'atomic' });
export type LabelSelector = z.output<typeof LabelSelector>;

export const ResourceRequirements = z.object({
  limits: z.record(z.string(), Quantity).optional(),
  requests: z.record(z.string(), Quantity).optional(),
  claims: z.array(z.object({ name: z.string(), request: z.string().optional() })).optional(),
});
export type ResourceRequirements = z.output<typeof ResourceRequirements>;

const Container = z.looseObject({
  name: z.string(),
  image: z.string().optional(),
  command: z.array(z.string()).optional(),
  args: z.array(z.string()).optional(),
  env: z.array(z.looseObject({ name: z.string(), value: z.string().optional() })).optional(),
  resources: ResourceRequirements.optional(),
});

export type PodTemplateSpec = Json<models.V1PodTemplateSpec>;
/** It checks the fields that most templates have, and keeps all others, so that a later Kubernetes loses none. */
export const PodTemplateSpec = z.object({
  metadata: z.looseObject({ labels: StringMap.optional(), annotations: StringMap.optional() }).optional(),
  spec: z
    .looseObject({ containers: z.array(Container).min(1), initContainers: z.array(Container).optional() })
    .optional(),
}) as unknown as z.ZodType<PodTemplateSpec, PodTemplateSpec>;
