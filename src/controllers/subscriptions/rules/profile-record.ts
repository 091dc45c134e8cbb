import { z } from 'zod';
import { annotations } from '../../../olm/names.js';
import type { KubeObject } from '../../../types/object.js';
import { readable } from './annotation-reader.js';

const ProfileRecord = z.object({
  /** The `id` of the inventory that the profile was in. */
  inventory: z.string(),
  /** The selector that picked it, if one did. */
  selector: z.string().optional(),
  labels: z.record(z.string(), z.string()),
});

/** Stored on a head: its cluster's ClusterProfile, as it was when the Subscription last asked for that cluster. */
export type ProfileRecord = z.output<typeof ProfileRecord>;

export function profileRecordOn(head: KubeObject | undefined): ProfileRecord | undefined {
  const text = head?.metadata.annotations?.[annotations.clusterProfile];
  return text === undefined ? undefined : readable(() => ProfileRecord.parse(JSON.parse(text)));
}
