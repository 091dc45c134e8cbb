import { z } from 'zod';
import { timestamp } from './object.js';

/** The standard condition, for a custom kind's status: `conditions: z.array(Condition).optional()`. */
export const Condition = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string().optional(),
  message: z.string().optional(),
  observedGeneration: z.int().optional(),
  lastTransitionTime: z.iso.datetime({ offset: true }).optional(),
});
export type Condition = z.output<typeof Condition>;

/** Returns the list with this condition in it. `lastTransitionTime` moves only when the condition's status does. */
export function setCondition(
  conditions: readonly Condition[] = [],
  condition: Omit<Condition, 'lastTransitionTime'>,
  now: Date | number = Date.now(),
): Condition[] {
  const old = findCondition(conditions, condition.type);
  const since = old?.status === condition.status ? old.lastTransitionTime : undefined;
  const next = { ...condition, lastTransitionTime: since ?? timestamp(now) };
  return old ? conditions.map((other) => (other === old ? next : other)) : [...conditions, next];
}

export function findCondition<C extends { type: string }>(
  conditions: readonly C[] | undefined,
  type: string,
): C | undefined {
  return conditions?.find((condition) => condition.type === type);
}
