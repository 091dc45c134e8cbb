import { z } from 'zod';

const Strings = z.record(z.string(), z.string());

/**
 * The field `weir` of a bundle: what `weir agent` needs to put the hub's set back together. OCM's agent ignores it, and
 * goes by the bundle's options, which say as much of the same as they can.
 */
export const Envelope = z.object({
  /** The head's namespace and name on the hub. */
  namespace: z.string(),
  set: z.string(),
  /** For a part, its name on the hub. */
  part: z.string().optional(),
  /** For a head, the parts that this revision lists, and the annotations that its entries inherit. */
  parts: z.array(z.string()).optional(),
  annotations: Strings.optional(),
  /** How many of the manifests are real: OCM's agent drops a bundle with none, so an empty one has a stand-in. */
  manifests: z.int().min(0),
  /** The annotations that were taken off each manifest, by its position. */
  directives: z.record(z.string(), Strings).optional(),
  tombstones: z.array(z.record(z.string(), z.unknown())).optional(),
});
export type Envelope = z.output<typeof Envelope>;

/** In a bundle's metadata, which comes back with each status. OCM's agent also applies again when a label changes. */
export const revisionLabel = 'weir.dev/revision';
export const setAnnotation = 'weir.dev/set';

/** Conditions of a bundle that only `weir agent` reports. */
export const agentConditions = {
  /** It has the slice, and switches from one revision of a set to the next in one step. */
  stored: 'Stored',
  /** False, on a head, while something other than the readiness of its objects keeps the set from being ready. */
  synced: 'SetSynced',
  /** True, on a head, while every object is applied and the pods of one cannot run. */
  podFailed: 'PodFailed',
} as const;
