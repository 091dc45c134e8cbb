import { z } from 'zod';
import { Condition, findCondition } from '../types/conditions.js';
import type { ResourceSlice } from '../types/resource-slice.js';
import { recordAnnotations } from './names.js';

const Summary = z.object({ observedGeneration: z.int().optional(), conditions: z.array(Condition).optional() });

/** The part of a head's status that Eno's CRD prunes. */
export type Summary = z.output<typeof Summary>;

/** Why a set is, or is not, ready. */
export type ReadyReason =
  | 'Ready'
  /** Weir has not reported on this generation. */
  | 'Pending'
  /** Some entries are not applied yet. */
  | 'Progressing'
  /** Every entry is applied, and some are not ready. */
  | 'NotReady'
  | 'Failed'
  | 'MissingParts'
  | 'Paused'
  | 'Deleting';

/** The reasons for which a set stays as it is until a person acts. All but the first are a hub's, about a remote set. */
export const failureReasons: ReadonlySet<string> = new Set([
  'Failed',
  'ClusterSilent',
  'InvalidCluster',
  'RecordFailed',
  'TooLarge',
]);

export interface SetState {
  /** Whether Weir has reported on the head's present generation. If not, the rest says "pending". */
  current: boolean;
  observedGeneration: number | undefined;
  /** Every entry of every slice is applied and ready, and everything that left the set is pruned. */
  ready: boolean;
  /** Every entry is applied, though perhaps not ready. */
  applied: boolean;
  /** The date since which this generation has been ready, or has been seen not to be. */
  since?: number | undefined;
  syncing: boolean;
  reason: ReadyReason | (string & {});
  message: string;
  /** The first few errors, each naming its object. The message has their number. */
  errors: string[];
}

/** What Weir last said about a set, under Weir's CRD or Eno's. */
export function readState(head: ResourceSlice): SetState {
  const { observedGeneration, conditions } = summaryOf(head);
  const current = observedGeneration !== undefined && observedGeneration === head.metadata.generation;
  const ready = current ? findCondition(conditions, 'Ready') : undefined;
  const { reason = 'Pending', message = 'Waiting for Weir to read this generation' } = ready ?? {};
  return {
    current,
    observedGeneration,
    ready: ready?.status === 'True',
    applied: reason === 'Ready' || reason === 'NotReady',
    ...(ready?.lastTransitionTime && { since: Date.parse(ready.lastTransitionTime) }),
    syncing: !current || findCondition(conditions, 'Syncing')?.status === 'True',
    reason,
    message,
    errors: message.split('\n').slice(1),
  };
}

export function summaryOf(slice: ResourceSlice): Summary {
  const { observedGeneration, conditions } = slice.status ?? {};
  if (observedGeneration !== undefined) return { observedGeneration, ...(conditions && { conditions }) };
  try {
    return Summary.parse(JSON.parse(slice.metadata.annotations?.[recordAnnotations.status] ?? '{}'));
  } catch {
    return {};
  }
}
