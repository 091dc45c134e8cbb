import { z } from 'zod';
import { canonicalJson, digest } from '../../../formats/digest.js';
import type { ConfigMap } from '../../../types/builtin.js';
import { isClusterName } from '../../../types/cluster-name.js';
import { timestamp } from '../../../types/object.js';

/** On the ConfigMap in which a source stores when it last heard its clusters. Every later release has to read those. */
export const contactLabel = 'weir.dev/contact';

/** In milliseconds. */
export const contactPace = {
  /** How often the record is checked while only its times change. */
  refresh: 60_000,
  /**
   * A record younger than this is not rewritten for its times alone. It is below `refresh`, so that each periodic check
   * does rewrite it.
   */
  young: 50_000,
  /** A record older than this no longer says whether a cluster answers. */
  stale: 180_000,
};

const Time = z.iso.datetime();
const StoredContact = z.object({ lastHeard: Time.optional(), answers: z.boolean().optional() });

/** Each field is absent while it is not known. */
export type LastContact = z.output<typeof StoredContact>;

export interface ContactRecord {
  readonly source: string;
  /** When the source wrote it. */
  readonly updated: string;
  readonly clusters: ReadonlyMap<string, LastContact>;
}

/** What a source's process knows of a cluster. After a restart that is nothing. */
export interface Heard {
  readonly at: number | undefined;
  readonly silent: boolean | undefined;
}

/** Under gRPC a source's id can be any text. */
export function contactRecordName(source: string): string {
  return `weir-contact-${isClusterName(source) ? source : digest(source)}`;
}

export function contactConfigMap({ source, updated, clusters }: ContactRecord, namespace: string): ConfigMap {
  return {
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { namespace, name: contactRecordName(source), labels: { [contactLabel]: 'true' } },
    data: { source, updated, clusters: canonicalJson(Object.fromEntries(clusters)) },
  };
}

/** One that someone has damaged reads as absent, and so is written afresh. */
export function contactRecordIn({ data }: ConfigMap): ContactRecord | undefined {
  try {
    const fields = z.object({ source: z.string(), updated: Time, clusters: z.string() }).parse(data);
    const clusters = z.record(z.string(), StoredContact).parse(JSON.parse(fields.clusters));
    return { ...fields, clusters: new Map(Object.entries(clusters)) };
  } catch {
    return undefined;
  }
}

export function isRecent(time: string | undefined, now: number): boolean {
  return time !== undefined && Math.abs(now - Date.parse(time)) < contactPace.stale;
}

/** The record to store, or undefined if the stored one will do. `heard` has each cluster that the source has sets for. */
export function nextContactRecord(
  source: string,
  stored: ContactRecord | undefined,
  heard: ReadonlyMap<string, Heard>,
  now: number,
): ContactRecord | undefined {
  const before = stored?.clusters ?? new Map<string, LastContact>();
  const clusters = new Map([...heard].map(([name, news]) => [name, contactAfter(before.get(name) ?? {}, news, now)]));
  const isSame =
    clusters.size === before.size &&
    [...clusters].every(([name, { answers }]) => before.has(name) && before.get(name)!.answers === answers);
  const isYoung = stored !== undefined && Math.abs(now - Date.parse(stored.updated)) < contactPace.young;
  if (isSame && (isYoung || clusters.size === 0)) return undefined;
  return { source, updated: timestamp(now), clusters };
}

/**
 * After a restart the stored contact stands until the cluster answers or falls silent. A stale `answers: true` becomes
 * unknown.
 */
function contactAfter(stored: LastContact, { at, silent }: Heard, now: number): LastContact {
  const lastHeard = at === undefined ? stored.lastHeard : timestamp(at);
  if (silent !== undefined) return { lastHeard, answers: !silent };
  return { lastHeard, answers: stored.answers && !isRecent(lastHeard, now) ? undefined : stored.answers };
}
