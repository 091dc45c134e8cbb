import { isRecent, type ContactRecord } from '../fleet/rules/contact-record.js';
import { destinationOf } from '../fleet/rules/deliveries.js';
import { deliveryOf } from '../fleet/rules/records.js';
import { operatorOf } from '../subscriptions/rules/operator-keys.js';
import { releaseOn } from '../subscriptions/rules/records.js';
import { isPart } from '../../slices/set.js';
import { healthOf, type Health, type ObjectHealth } from '../../types/health.js';
import type { ResourceSlice } from '../../types/resource-slice.js';
import { setNode } from './set.js';
import { sortedByKey } from './tree.js';

export interface Fleet {
  /** The names of the ClusterProfiles. */
  readonly profiles: readonly string[];
  readonly records: readonly ContactRecord[];
  /** They need no manifests. */
  readonly slices: readonly ResourceSlice[];
}

/** Each cluster that has a profile or a set, with its operators and its other sets. */
export function clustersOverview({ profiles, records, slices }: Fleet, now: number): ObjectHealth[] {
  const clusters = new Map(profiles.map((name): [string, ObjectHealth[]] => [name, []]));
  for (const child of sortedByKey(slices).flatMap((slice) => (isPart(slice) ? [] : nodesOf(slice)))) {
    if (!clusters.has(child.cluster)) clusters.set(child.cluster, []);
    clusters.get(child.cluster)!.push(child);
  }
  // A cluster that has moved to another source is also in the record that its former one has left behind.
  const newestFirst = records.toSorted((a, b) => Date.parse(b.updated) - Date.parse(a.updated));
  return [...clusters.keys()].sort().map((name): ObjectHealth => {
    const children = clusters.get(name)!;
    const record = newestFirst.find((each) => each.clusters.has(name));
    const { state, messages } = contactOf(name, record, children.length > 0, now);
    const health = healthOf([{ health: healthByState[state] }, ...children]);
    return {
      kind: 'Cluster',
      name,
      health,
      state,
      lastHeard: record?.clusters.get(name)!.lastHeard,
      messages,
      children,
    };
  });
}

type ContactState = 'Answering' | 'Silent' | 'Unknown';
const healthByState: Record<ContactState, Health> = { Answering: 'Ready', Silent: 'Failed', Unknown: 'Progressing' };

function contactOf(
  name: string,
  record: ContactRecord | undefined,
  hasSets: boolean,
  now: number,
): { state: ContactState; messages: string[] } {
  const unknown = (why: string) => ({ state: 'Unknown' as const, messages: [why] });
  if (!record && !hasSets) return unknown('The hub asks a cluster only once it has a set for it.');
  if (!record) return unknown('No hub has recorded it. If that lasts, check that Weir runs with a fleet, and its log.');
  if (!isRecent(record.updated, now))
    return unknown(`The hub ${record.source} has recorded nothing since ${record.updated}. Check that it is running.`);
  const { answers } = record.clusters.get(name)!;
  if (answers === undefined) return unknown('The hub is waiting for its answer.');
  return { state: answers ? 'Answering' : 'Silent', messages: [] };
}

/** A set shows under its cluster, and under each that it is leaving. Which version those have is not recorded. */
function nodesOf(head: ResourceSlice): (ObjectHealth & { cluster: string })[] {
  const [cluster, { to, from = [] }] = [destinationOf(head), deliveryOf(head)];
  const release = operatorOf(head) === undefined ? undefined : releaseOn(head);
  const node = {
    ...setNode(head, new Map()),
    ...(release && {
      kind: 'Operator',
      name: release.package,
      standsFor: { kind: head.kind, name: head.metadata.name },
    }),
  };
  const leaving = [...(to ? [to] : []), ...from].filter((other) => other !== cluster);
  const withdrawing = {
    ...node,
    health: 'Progressing',
    state: 'Withdrawing',
    version: undefined,
    messages: [],
  } as const;
  return [...(cluster ? [{ ...node, cluster }] : []), ...leaving.map((other) => ({ ...withdrawing, cluster: other }))];
}
