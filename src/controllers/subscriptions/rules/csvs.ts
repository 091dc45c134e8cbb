import { hasFinalizer, type Write } from '../../../index.js';
import type { ClusterServiceVersion } from '../../../types/olm/index.js';
import { annotations, finalizer, olmMarks, recordLabel } from '../../../olm/names.js';
import { bareCsv, completeCsv, groupAnnotations, stampOf } from './csv-content.js';
import { csvOf } from './health.js';
import { isDeleted, isOrphaned, type ClusterInstall, type Installed, type Operator } from './operator.js';
import { operatorOf } from './operator-keys.js';
import { patchMetadata } from './writes.js';

const isForeign = (name: string): boolean => name !== finalizer && name !== olmMarks.finalizer;

/** Whether a cluster has moved on from this version to one that is not ready yet. */
export function isBeingReplaced({ metadata }: ClusterServiceVersion, clusters: readonly ClusterInstall[]): boolean {
  return clusters.some(({ installed }) => installed?.rendered.replaces === metadata.name && !installed.state.ready);
}

/**
 * The sets say what is installed, and the ClusterServiceVersions follow them: one for each version in use, and one
 * for a version that is being replaced. Without any set they stay, as the only record that is left.
 */
export function csvWrites(operator: Operator, clusters: readonly ClusterInstall[]): Write[][] {
  const inUse = new Map(
    clusters.flatMap(({ installed }) => (installed ? [[installed.release.name, installed] as const] : [])),
  );
  const leaving = (name: string): boolean =>
    clusters.every(({ head, installed }) => installed?.release.name !== name || isDeleted(head!));
  const isClaimed = (csv: ClusterServiceVersion): boolean =>
    operatorOf(csv) === operator.key && hasFinalizer(csv, finalizer);

  const records = [...inUse].flatMap(([name, installed]): Write[] => {
    const present = csvOf(operator, name);
    if (!present) return leaving(name) ? [] : [{ verb: 'create', object: bareCsv(operator, installed) }];
    if (isDeleted(present)) {
      // A deletion that does not uninstall is let through, and the object is then made again.
      const subscribed = operator.subscription && !leaving(name) && operator.now >= restoreAt(present);
      return subscribed || isOrphaned(operator, present) ? release(present) : [];
    }
    if (isClaimed(present)) return [];
    const { finalizers = [] } = present.metadata;
    return [
      patchMetadata(present, {
        annotations: { [annotations.operator]: operator.key },
        finalizers: [...finalizers.filter(isForeign), finalizer],
      }),
    ];
  });

  const completions = [...inUse].flatMap(([name, installed]) => {
    const present = csvOf(operator, name);
    const stands = present && isClaimed(present) && !isDeleted(present) && !leaving(name);
    return stands ? completion(present, operator, installed) : [];
  });

  const others = operator.csvs.filter(({ metadata }) => !inUse.has(metadata.name));
  const retired = others.filter((csv) => inUse.size > 0 && !isDeleted(csv) && !isBeingReplaced(csv, clusters));
  // An old version's record is deleted only once the new one's stands. One that is deleted already waits for nothing.
  return [
    [...records, ...others.filter(isDeleted).flatMap(release)],
    [...retired.map(deletion), ...completions],
  ];
}

/** When a deleted one is made again. Not at once, since an uninstall script may delete the Subscription a moment later. */
export function restoreAt({ metadata }: ClusterServiceVersion): number {
  return metadata.deletionTimestamp ? Date.parse(metadata.deletionTimestamp) + 3000 : Infinity;
}

function release(csv: ClusterServiceVersion): Write[] {
  const { finalizers = [] } = csv.metadata;
  return finalizers.every(isForeign) ? [] : [patchMetadata(csv, { finalizers: finalizers.filter(isForeign) })];
}

/** One that OLM made owns the Deployments, and the garbage collector must not delete those with it. */
function deletion(csv: ClusterServiceVersion): Write {
  const fromOlm = csv.metadata.labels?.[olmMarks.managed] === 'true';
  return { verb: 'delete', object: csv, propagation: fromOlm ? 'Orphan' : 'Background' };
}

/**
 * Gives a CSV its bundle's content, once for each change of that. So what an operator edits in its own stays, and the two
 * never take turns. One that OLM made has more than Weir records, and keeps its spec.
 */
function completion(present: ClusterServiceVersion, operator: Operator, installed: Installed): Write[] {
  const { stamp, annotations: notes } = stampOf(operator, installed);
  const stored = present.metadata.labels?.[recordLabel];
  if (stored === stamp) return followGroup(present, notes);
  const wanted = completeCsv(operator, installed);
  const metadata = { labels: { ...wanted.metadata.labels, [recordLabel]: stamp }, annotations: notes };
  const isOlms = stored === undefined && present.spec.install.spec !== undefined;
  return [{ verb: 'patch', object: present, patch: { metadata, ...(!isOlms && { spec: wanted.spec }) } }];
}

/** These change with the OperatorGroup, which is no reason to undo an edit to the rest. */
function followGroup(present: ClusterServiceVersion, wanted: Record<string, string>): Write[] {
  const changes = groupAnnotations
    .filter((name) => present.metadata.annotations?.[name] !== wanted[name])
    .map((name) => [name, wanted[name] ?? null] as const);
  return changes.length > 0 ? [patchMetadata(present, { annotations: Object.fromEntries(changes) })] : [];
}
