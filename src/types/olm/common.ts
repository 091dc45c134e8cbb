import { z } from 'zod';

export const olm = { group: 'operators.coreos.com', categories: ['olm'] };

export const Time = z.iso.datetime({ offset: true });
export const Strings = z.array(z.string());
export const StringMap = z.record(z.string(), z.string());

export const ObjectReference = z
  .object({
    apiVersion: z.string(),
    kind: z.string(),
    name: z.string(),
    namespace: z.string(),
    uid: z.string(),
    resourceVersion: z.string(),
    fieldPath: z.string(),
  })
  .partial();
export type ObjectReference = z.output<typeof ObjectReference>;

export const LabelSelector = z.object({
  matchLabels: StringMap.optional(),
  matchExpressions: z.array(z.object({ key: z.string(), operator: z.string(), values: Strings.optional() })).optional(),
});
export type LabelSelector = z.output<typeof LabelSelector>;
