import { ClusterServiceVersion } from '../../types/olm/index.js';
import { annotations, finalizer } from '../names.js';
import { withoutNulls } from '../render/blueprint.js';
import { patchMetadata, withFinalizers, type Change } from './changes.js';
import { csvOf } from './health.js';
import { isDeleted, type Installed, type Operator, type Site } from './operator.js';
import { olmLabel } from './records.js';

const olmFinalizer = 'operators.coreos.com/csv-cleanup';
const readByScripts = new Set(['alm-examples', 'containerImage', 'olm.skipRange']);
/** All of an object's annotations together may take 256 KiB. */
const annotationLimit = 64 * 1024;
const notOurs = (name: string): boolean => name !== finalizer && name !== olmFinalizer;

/** Whether a site has moved on from this version to one that is not ready yet. */
export function isBeingReplaced({ metadata }: ClusterServiceVersion, sites: readonly Site[]): boolean {
  return sites.some(({ installed }) => installed?.recipe.replaces === metadata.name && !installed.state.ready);
}

/**
 * The sets say what is installed, and the ClusterServiceVersions follow them: one for each version in use, and one
 * for a version that is being replaced. Without any set they stay, as the only record that is left.
 */
export function csvChanges(operator: Operator, sites: readonly Site[], now: number): Change[] {
  const inUse = new Map(
    sites.flatMap(({ installed }) => (installed ? [[installed.release.name, installed] as const] : [])),
  );
  const leaving = (name: string): boolean =>
    sites.every(({ head, installed }) => installed?.release.name !== name || isDeleted(head!));

  const records = [...inUse].flatMap(([name, installed]): Change[] => {
    const [wanted, present] = [recordOf(operator, installed), csvOf(operator, name)];
    if (!present) return leaving(name) ? [] : [wanted];
    // While it has a Subscription, a deleted one is let go and then made again. The operator never notices.
    if (isDeleted(present))
      return leaving(name) || !operator.subscription || now < restoreAt(present) ? [] : release(present);
    const { annotations: notes = {}, finalizers = [] } = present.metadata;
    const agrees = Object.entries(wanted.metadata.annotations ?? {}).every(([key, value]) => notes[key] === value);
    if (agrees && finalizers.includes(finalizer)) return [];
    return [
      patchMetadata(present, {
        annotations: wanted.metadata.annotations,
        finalizers: [...finalizers.filter(notOurs), finalizer],
      }),
    ];
  });

  const others = operator.csvs.filter(({ metadata }) => !inUse.has(metadata.name));
  const retired = others.flatMap((csv): Change[] => {
    if (isDeleted(csv)) return release(csv);
    return inUse.size === 0 || isBeingReplaced(csv, sites) ? [] : [deletion(csv)];
  });
  return [...records, ...retired];
}

/** A script that uninstalls may delete the ClusterServiceVersion a moment before the Subscription. */
export function restoreAt({ metadata }: ClusterServiceVersion): number {
  return metadata.deletionTimestamp ? Date.parse(metadata.deletionTimestamp) + 3000 : Infinity;
}

function release(csv: ClusterServiceVersion): Change[] {
  return withFinalizers(csv, notOurs);
}

/** OLM makes its ClusterServiceVersion the owner of the Deployments, which the new version has taken over. */
function deletion(csv: ClusterServiceVersion): Change {
  return { action: 'delete', object: csv, keepDependents: csv.metadata.labels?.['olm.managed'] === 'true' };
}

/** It names no Deployment and no permission: it is there to be read, and nothing can be installed from it. */
function recordOf(
  { namespace, key }: Operator,
  { release, recipe }: Pick<Installed, 'release' | 'recipe'>,
): ClusterServiceVersion {
  const { metadata, spec } = recipe.blueprint;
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
        'olm.targetNamespaces': recipe.targets.join(),
        ...(recipe.operatorGroup && { 'olm.operatorGroup': recipe.operatorGroup }),
        ...Object.fromEntries(copied),
      },
      finalizers: [finalizer],
    },
    spec: {
      displayName: displayName || release.package,
      version: release.version,
      replaces: recipe.replaces,
      provider,
      minKubeVersion,
      installModes,
      customresourcedefinitions,
      install: { strategy: 'deployment' },
    },
  });
}
