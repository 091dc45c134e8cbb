import type { Hold } from '../../../../index.js';
import { clusterOf } from '../../../../slices/set.js';
import { podFaultIn } from '../../../../slices/pod-fault.js';
import { readState } from '../../../../slices/state.js';
import type { Subscription } from '../../../../types/olm/index.js';
import type { CatalogView } from '../../../../olm/catalog/catalogs.js';
import { pausedMessage } from '../../gates/pause.js';
import { isApplied } from '../health.js';
import { isDeleted, type Operator } from '../operator.js';
import { whyConversionStaysOn } from '../removal.js';
import type { ClusterState, OperatorRun } from '../run.js';
import { listOf } from '../../../../olm/refusal.js';
import { findSource, type SubscribedPackage } from '../../../../olm/resolve/offers.js';
import { onCluster, truncate, type UndatedCondition } from './report.js';

/** The condition, if it is true. One that is not is left out of the status. */
export function raised(type: string, note: Partial<Hold> | false | undefined): UndatedCondition[] {
  return note ? [{ type, status: 'True', reason: note.reason, message: note.message && truncate(note.message) }] : [];
}

/** Only a Subscription's own catalog counts, so that a broken one elsewhere degrades nothing that does not use it. */
export function catalogCondition(subscription: Subscription, catalogs: readonly CatalogView[]): UndatedCondition {
  const condition = (status: 'True' | 'False', reason: string, message: string): UndatedCondition => ({
    type: 'CatalogSourcesUnhealthy',
    status,
    reason,
    message: truncate(message),
  });
  const source = findSource(subscription, catalogs);
  const name = `${subscription.spec.sourceNamespace}/${subscription.spec.source}`;
  if (!source) {
    const reason = catalogs.length > 0 ? 'UnhealthyCatalogSourceFound' : 'NoCatalogSourcesFound';
    const visible = listOf(catalogs.map(({ namespace, name }) => `${namespace}/${name}`));
    return condition(
      'True',
      reason,
      `Catalog ${name} is missing; create it, or name one that is visible here: ${visible}.`,
    );
  }
  if (source.error) return condition('True', 'UnhealthyCatalogSourceFound', `Fix catalog ${name}: ${source.error}`);
  return catalogs.some(({ error }) => error)
    ? condition('False', 'TargetCatalogSourceHealthy', `catalogsource ${name} is healthy, though another is not`)
    : condition('False', 'AllCatalogSourcesHealthy', 'all available catalogsources are healthy');
}

/** `refusedWrite` is why the run's writes could not all be made. */
export function progressConditions(
  { operator, clusters, unresolved }: OperatorRun,
  refusedWrite: Error | undefined,
): UndatedCondition[] {
  const across = (noteOf: NoteOf): Hold | undefined => noteAcross(clusters, noteOf);
  const unpacking = across(({ error }) => error && { reason: 'BundleUnpackFailed', message: error.message });
  const write = refusedWrite && {
    reason: 'InstallComponentFailed',
    message: `${refusedWrite.message.replace(/\.$/, '')}; fix that, and Weir carries on.`,
  };
  const pending = across((cluster) => pendingOf(operator, cluster));
  const pause = across(({ paused }) => paused && { reason: 'Paused', message: pausedMessage });
  // A later version that cannot be reached is a failure. Any other reason for having no upgrade is only noted.
  const noPath = across(({ noUpgrade }) => noUpgrade?.reason === 'NoUpgradePath' && noUpgrade);
  const held = across(({ noUpgrade }) => noUpgrade?.reason !== 'NoUpgradePath' && noUpgrade);

  return [
    ...raised('ResolutionFailed', unresolved ?? across((cluster) => cluster.unresolved) ?? noPath),
    ...raised('BundleUnpackFailed', unpacking),
    ...raised('InstallPlanPending', pending),
    // Argo CD does not look at BundleUnpackFailed, so that failure is repeated here.
    ...raised('InstallPlanFailed', across(failureOf) ?? write ?? unpacking),
    ...raised('PodFailed', across(podFailureOf)),
    ...raised('ClustersBehind', behind(clusters)),
    ...raised('UpgradeHeld', held),
    ...raised('Paused', pause),
  ];
}

type NoteOf = (cluster: ClusterState) => Hold | false | undefined;

/** One reason and message for all the clusters that have one. Those with the same message share a sentence. */
function noteAcross(clusters: readonly ClusterState[], noteOf: NoteOf): Hold | undefined {
  const byMessage = new Map<string, Hold & { names: (string | undefined)[] }>();
  for (const cluster of clusters) {
    const note = noteOf(cluster);
    if (!note) continue;
    const { reason, message } = note;
    if (!byMessage.has(message)) byMessage.set(message, { reason, message, names: [] });
    byMessage.get(message)!.names.push(cluster.name);
  }
  const groups = [...byMessage.values()];
  const sentences = groups.slice(0, 5).map(({ names, message }) => onClusters(names, message));
  const rest = groups.slice(5).flatMap(({ names }) => names);
  if (rest.length > 0) sentences.push(`Messages for ${rest.length} more of the clusters are left out.`);
  return groups[0] && { reason: groups[0].reason, message: sentences.join(' ') };
}

function onClusters(names: readonly (string | undefined)[], message: string): string {
  if (names.length === 1) return onCluster(names[0], message);
  const labels = names.map((name) => name ?? 'the hub');
  return `On clusters ${listOf(labels, 5)}: ${message}`;
}

function failureOf({ hop, update, health }: ClusterState): Hold | undefined {
  return hop?.refusal ?? (hop?.approved ? hop.failedDependency : undefined) ?? update?.refusal ?? health?.failure;
}

/** It is said at once. The version fails only when its time is up, since a pod may yet recover. */
function podFailureOf({ installed }: ClusterState): Hold | undefined {
  const fault = installed && podFaultIn(installed.state.message);
  return fault && { reason: fault.reason, message: `${installed.release.name} cannot run. ${fault.message}` };
}

const usualReasons = new Set(['Pending', 'Progressing', 'MissingParts', 'Paused']);

function pendingOf(operator: Operator, state: ClusterState): Hold | undefined {
  const { hop, update, heldFix, queued, installed, head, paused, name: cluster } = state;
  const installing = (message: string): Hold => ({ reason: 'Installing', message });
  if (paused) return undefined;
  if (state.awaitedPlan) {
    const message = `The ${head ? 'uninstall' : 'install'} waits for approval of InstallPlan ${state.awaitedPlan}.`;
    return { reason: 'RequiresApproval', message };
  }
  // Beside a failure, only a hold is worth saying, since the hop that it holds may be the fix.
  if (failureOf(state)) return hop?.failedDependency ? undefined : (hop?.hold ?? heldFix);
  if (hop) return hop.hold ?? installing(`Installing ${hop.offer.record.name}.`);
  if (update?.hold ?? heldFix) return update?.hold ?? heldFix;
  if (head?.metadata.deletionTimestamp)
    return installing(`Waiting for ResourceSlice ${head.metadata.name} to be deleted, to install again.`);
  if (cluster && installed && installed.state.observedGeneration === undefined) {
    return installing(
      `${installed.release.name} waits for the fleet controller, which runs only with --cloudevents-config.`,
    );
  }
  if (installed && !isApplied(operator, state)) {
    // Any other reason is that of a gate on sets.
    const { reason, message } = installed.state;
    return usualReasons.has(reason) ? installing(`Installing ${installed.release.name}.`) : { reason, message };
  }
  return queued && installing(`${queued.record.name} follows once ${installed?.release.name} has succeeded.`);
}

function behind(clusters: readonly ClusterState[]): Hold | undefined {
  const lagging = clusters
    .filter(({ name, installed, hop, queued }) => name && (!installed?.state.ready || hop || queued))
    .map(
      ({ name, installed }) =>
        `${name} (${installed ? `${installed.release.name}, ${installed.state.reason}` : 'not installed'})`,
    );
  if (lagging.length === 0) return undefined;
  return {
    reason: 'ClustersBehind',
    message: `${lagging.length} of ${clusters.length} clusters are behind: ${listOf(lagging, 20)}.`,
  };
}

/** What keeps an operator from being removed, from one cluster or from all. */
export function uninstallConditions({ operator, leaving }: OperatorRun, refusedWrite?: Error): UndatedCondition[] {
  const { package: pkg, heads } = operator;
  const waits = leaving.flatMap((cluster) => {
    const why = whyConversionStaysOn(cluster);
    return why === undefined ? [] : onCluster(cluster.name, why);
  });
  const errors = heads
    .filter((head) => isDeleted(head) || leaving.some((cluster) => cluster.head === head))
    .flatMap((head) => {
      const { reason, message, errors } = readState(head);
      if (reason === 'ClusterSilent') return `ResourceSlice ${head.metadata.name}: ${message}`;
      return isDeleted(head) ? errors.map((error) => onCluster(clusterOf(head), error)) : [];
    })
    .concat(waits, refusedWrite?.message ?? []);
  const message = `${pkg} is not fully removed: ${errors.join('; ').replace(/\.$/, '')}; fix that, and Weir carries on.`;
  return raised('UninstallFailed', errors.length > 0 && { reason: 'UninstallFailed', message });
}

export function deprecationConditions(
  subscribed: SubscribedPackage | undefined,
  csv: string | undefined,
): UndatedCondition[] {
  if (!subscribed) return [];
  const messages = {
    PackageDeprecated: subscribed.package.deprecation,
    ChannelDeprecated: subscribed.channels[0]?.deprecation,
    BundleDeprecated: subscribed.package.bundles.get(csv ?? '')?.deprecation,
  };
  const all = Object.values(messages).filter(Boolean).join('; ');
  return Object.entries({ ...messages, Deprecated: all }).flatMap(([type, message]) =>
    raised(type, message ? { message } : undefined),
  );
}
