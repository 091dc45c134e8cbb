import type { Write } from '../../../index.js';
import { ClusterServiceVersion } from '../../../types/olm/index.js';
import { annotations, finalizer } from '../../../olm/names.js';
import { withoutNulls } from '../../../olm/render/csv.js';
import { csvOf } from './health.js';
import { isDeleted, isOrphaned, type ClusterInstall, type Installed, type Operator } from './operator.js';
import { olmLabel } from './records.js';
import { patchMetadata } from './writes.js';

const olmFinalizer = 'operators.coreos.com/csv-cleanup';
const readByScripts = new Set(['alm-examples', 'containerImage', 'olm.skipRange']);
/** All of an object's annotations together may take 256 KiB. */
const annotationLimit = 64 * 1024;
const isForeign = (name: string): boolean => name !== finalizer && name !== olmFinalizer;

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

  const records = [...inUse].flatMap(([name, installed]): Write[] => {
    const [wanted, present] = [recordOf(operator, installed), csvOf(operator, name)];
    if (!present) return leaving(name) ? [] : [{ verb: 'create', object: wanted }];
    if (isDeleted(present)) {
      // A deletion that does not uninstall is let through, and the object is then made again.
      const subscribed = operator.subscription && !leaving(name) && operator.now >= restoreAt(present);
      return subscribed || isOrphaned(operator, present) ? release(present) : [];
    }
    const { annotations: notes = {}, finalizers = [] } = present.metadata;
    const agrees = Object.entries(wanted.metadata.annotations ?? {}).every(([key, value]) => notes[key] === value);
    if (agrees && finalizers.includes(finalizer)) return [];
    return [
      patchMetadata(present, {
        annotations: wanted.metadata.annotations,
        finalizers: [...finalizers.filter(isForeign), finalizer],
      }),
    ];
  });

  const others = operator.csvs.filter(({ metadata }) => !inUse.has(metadata.name));
  const retired = others.filter((csv) => inUse.size > 0 && !isDeleted(csv) && !isBeingReplaced(csv, clusters));
  // An old version's record is deleted only once the new one's stands. One that is deleted already waits for nothing.
  return [[...records, ...others.filter(isDeleted).flatMap(release)], retired.map(deletion)];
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
  const fromOlm = csv.metadata.labels?.['olm.managed'] === 'true';
  return { verb: 'delete', object: csv, propagation: fromOlm ? 'Orphan' : 'Background' };
}

/** It names no Deployment and no permission: it is there to be read, and nothing can be installed from it. */
function recordOf({ namespace, key }: Operator, { release, rendered }: Installed): ClusterServiceVersion {
  const { metadata, spec } = rendered.csv;
  const { displayName, provider, minKubeVersion, installModes, customresourcedefinitions } = spec;
  const copied = Object.entries(metadata.annotations).filter(
    ([name, value]) => readByScripts.has(name) && value.length <= annotationLimit,
  );
  return withoutNulls({
    apiVersion: ClusterServiceVersion.apiVersion,
    kind: ClusterServiceVersion.kind,
    metadata: {
      name: release.name,
      namespace,
      labels: olmLabel(namespace, release.package),
      annotations: {
        [annotations.operator]: key,
        'olm.operatorNamespace': namespace,
        'olm.targetNamespaces': rendered.targets.join(),
        ...(rendered.operatorGroup && { 'olm.operatorGroup': rendered.operatorGroup }),
        ...Object.fromEntries(copied),
      },
      finalizers: [finalizer],
    },
    spec: {
      displayName: displayName || release.package,
      version: release.version,
      replaces: rendered.replaces,
      provider,
      minKubeVersion,
      installModes,
      customresourcedefinitions,
      install: { strategy: 'deployment' },
    },
  });
}
