import { hasFinalizer, type KubeObject, type Secret, type Write } from '../../../index.js';
import { annotations, finalizer, olmMarks } from '../../../olm/names.js';
import { convertedCrds, servingDeployments } from '../../../olm/render/webhooks.js';
import { headAnnotations } from '../../../slices/names.js';
import { orphansByDefault } from '../../../slices/rules.js';
import { isPaused } from '../../../slices/set.js';
import { clusterOfSecret, secretName } from './certificates.js';
import { isDeleted, isOrphaned, type ClusterInstall, type Operator } from './operator.js';
import type { ClusterState, OperatorRun } from './run.js';
import { uninstallsOnDelete } from './subscriptions.js';
import { anyVersion, deletions, patchMetadata } from './writes.js';

/**
 * An operator leaves the clusters that its Subscription no longer names. With no Subscription left, it goes if the
 * last one asked for that, or when its ClusterServiceVersion is deleted. A delete that orphans asks for nothing.
 */
export function removalOf(
  operator: Operator,
  present: readonly ClusterInstall[],
  named: readonly ClusterInstall[],
): Pick<OperatorRun, 'leaving' | 'removalRequests'> {
  const { subscription, subscriptions, csvs } = operator;
  if (subscription) {
    const leaving = isPaused(subscription) ? [] : present.filter((install) => !named.includes(install));
    return { leaving, removalRequests: [] };
  }
  const asks = (object: KubeObject): boolean =>
    isDeleted(object) &&
    [finalizer, olmMarks.finalizer].some((name) => hasFinalizer(object, name)) &&
    !isOrphaned(operator, object);
  const asking = subscriptions.filter((each) => asks(each) && uninstallsOnDelete(each));
  const deletedCsvs = csvs.filter(asks);
  const deletedFor = ({ installed }: ClusterInstall): KubeObject[] =>
    deletedCsvs.filter(({ metadata }) => metadata.name === installed?.release.name);
  return {
    leaving: present.filter((install) => asking.length > 0 || deletedFor(install).length > 0),
    removalRequests: [...new Set([...asking, ...(present.length > 0 ? present.flatMap(deletedFor) : deletedCsvs)])],
  };
}

/**
 * The hub cannot reach a CRD on another cluster once the set has gone. So there the set itself first turns conversion
 * off, and the resources stay readable. A set that has lost a part cannot be rendered again, and is not waited for.
 */
export function turnsConversionOffFirst({ name, head, installed }: ClusterInstall): boolean {
  if (!name || !installed || isDeleted(head!) || installed.state.reason === 'MissingParts') return false;
  return convertedCrds(installed.rendered.csv).length > 0;
}

/** Why conversion cannot be turned off yet, if the cause may pass. A lasting refusal does not hold an uninstall up. */
export function whyConversionStaysOn({ error, update }: ClusterState): string | undefined {
  const failure = update?.refusal?.reason === 'ExtensionFailed' ? update.refusal : undefined;
  return (error ?? failure ?? update?.hold)?.message;
}

/** Whether a leaving cluster's set may be deleted, given that there is nothing more to write to it. */
export function mayDeleteSet(cluster: ClusterState): boolean {
  if (!cluster.retiring) return true;
  const { applied, reason } = cluster.installed!.state;
  if (whyConversionStaysOn(cluster)) return false;
  return cluster.update ? cluster.update.refusal !== undefined : applied || reason === 'Failed';
}

/** All are deleted before the last set is. One that stayed would make a later Subscription start at its version. */
export function csvsToUninstall({ operator, leaving, removalRequests }: OperatorRun): KubeObject[] {
  const asked = removalRequests.some((object) => leaving.length > 0 || object.kind === 'Subscription');
  return asked && leaving.length === operator.heads.length ? [...operator.csvs] : [];
}

/** Only the UID is a precondition, since these objects' statuses change all the time. */
export function uninstallDeletions(objects: readonly KubeObject[]): Write[] {
  return deletions(objects.map(anyVersion));
}

/** Records on a cluster's certificates that its set is being deleted, or that it is in use again. */
export function markUninstalled(operator: Operator, cluster: string | undefined, wanted: boolean): Write[] {
  return secretsOf(operator, cluster)
    .filter((secret) => isMarked(secret) !== wanted)
    .map((secret) =>
      patchMetadata(secret, { annotations: { [annotations.uninstalled]: wanted ? secret.metadata.uid : null } }),
    );
}

/**
 * Cleans up after a webhook that has gone: turns off each CRD's conversion, which would make its resources unreadable,
 * and then deletes the certificate. That takes an applied set without the webhook, or an uninstall that Weir has seen.
 * A missing set is not enough, since a restore that is under way looks the same.
 */
export function cleanUp({ operator, removalRequests }: OperatorRun, cluster: ClusterState): Write[][] {
  const { name, head, installed, paused, hop } = cluster;
  const secrets = secretsOf(operator, name);
  if (head && isDeleted(head)) return keepsObjects(operator, head) ? [] : [markUninstalled(operator, name, true)];
  if (head) {
    const unmark = markUninstalled(operator, name, false);
    if (unmark.length > 0) return [unmark];
    if (!installed || paused || (!name && !installed.state.applied)) return [];
  } else if (!secrets.some(isMarked) && (removalRequests.length === 0 || operator.heads.length > 0)) return [];

  const converted = installed ? convertedCrds(installed.rendered.csv) : [];
  const crds = name ? [] : operator.convertedCrds.filter(({ metadata }) => !converted.includes(metadata.name));
  const patch = {
    metadata: { annotations: { [annotations.convertedBy]: null } },
    spec: { conversion: { strategy: 'None', webhook: null } },
  };
  const inUse = [installed?.rendered.csv, hop?.refusal ? undefined : hop?.bundle?.csv]
    .flatMap((csv) => (csv ? servingDeployments(csv) : []))
    .map((deployment) => secretName(deployment, name));
  return [
    crds.map((object): Write => ({ verb: 'patch', object, patch })),
    deletions(secrets.filter(({ metadata }) => !inUse.includes(metadata.name))),
  ];
}

/** Whether deleting a head leaves its objects running. */
function keepsObjects(operator: Operator, head: KubeObject): boolean {
  const notes = head.metadata.annotations ?? {};
  return isOrphaned(operator, head) || notes[headAnnotations.orphan] === 'true' || orphansByDefault(notes);
}

function secretsOf({ certificates }: Operator, cluster: string | undefined): Secret[] {
  return certificates.filter((secret) => clusterOfSecret(secret) === cluster);
}

function isMarked({ metadata }: Secret): boolean {
  return metadata.uid !== undefined && metadata.annotations?.[annotations.uninstalled] === metadata.uid;
}
