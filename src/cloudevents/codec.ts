import { z } from 'zod';
import { parseJson, type CloudEvent } from './event.js';

/** Gives a pair of clients their data type. Specs and statuses travel as their JSON. */
export interface Codec<Spec, Status> {
  /** `<group>.<version>.<resource>`, with which every event's type begins. */
  readonly dataType: string;
  /** Each throws for data that it does not accept, and the event is dropped. */
  parseSpec(data: unknown): Spec;
  parseStatus(data: unknown): Status;
  /** Both ends must get the same text for the same status. */
  hash(status: Status): string;
  /** The status that confirms a deletion, at a time in milliseconds. */
  deleted(now: number): Status;
  isDeleted(status: Status): boolean;
}

const metadataSchema = z.object({
  name: z.string().optional(),
  labels: z.record(z.string(), z.string()).optional(),
  annotations: z.record(z.string(), z.string()).optional(),
});

/** What goes with a spec and comes back with its statuses. It has no finalizers, since no agent would remove them. */
export type Metadata = { name?: string; labels?: Record<string, string>; annotations?: Record<string, string> };

export function metadataOf({ extensions: { metadata } }: CloudEvent): Metadata {
  return metadata === undefined ? {} : metadataSchema.parse(parseJson(metadata, 'its metadata'));
}

/** The extensions that say which resource an event is about. */
export function resourceExtensions(
  cluster: string,
  id: string,
  version: number,
  metadata: Metadata = {},
): Record<string, string> {
  const { name = id, labels, annotations } = metadata;
  return {
    clustername: cluster,
    resourceid: id,
    resourceversion: String(version),
    metadata: JSON.stringify({ name, namespace: cluster, uid: id, generation: version, labels, annotations }),
  };
}

const list = <Item extends z.ZodType>(item: Item): z.ZodType<z.output<Item>[]> =>
  z
    .array(item)
    .nullish()
    .transform((items) => items ?? []);

export const SpecResync = z.object({
  resourceVersions: list(z.object({ resourceID: z.string(), resourceVersion: z.number() })),
});

export const StatusResync = z.object({
  statusHashes: list(z.object({ resourceID: z.string(), statusHash: z.string() })),
});
