import { headAnnotations } from '../../slices/names.js';
import { clusterOf } from '../../slices/set.js';
import { readState } from '../../slices/state.js';
import type { Condition } from '../../types/conditions.js';
import type { Subscription } from '../../types/olm/index.js';
import type { CatalogView } from '../catalog/catalogs.js';
import type { Decision } from '../operator/decide.js';
import { csvOf, hasSucceeded } from '../operator/health.js';
import { isDeleted, type Operator } from '../operator/operator.js';
import { planName } from '../operator/plans.js';
import type { Progress } from '../operator/site.js';
import { listOf, Refusal } from '../refusal.js';
import { findSource, type Feed } from '../resolve/offers.js';
import { brief, on } from './report.js';

export type Finding = Pick<Condition, 'type' | 'status' | 'reason' | 'message'>;

interface Note {
  readonly reason: string;
  readonly message: string;
}

export function raised(type: string, note: Partial<Note> | false | undefined): Finding[] {
  return note ? [{ type, status: 'True', reason: note.reason, message: note.message && brief(note.message) }] : [];
}

/** Only a Subscription's own catalog counts, so that a broken one elsewhere degrades nothing that does not use it. */
export function catalogCondition(subscription: Subscription, catalogs: readonly CatalogView[]): Finding {
  const type = 'CatalogSourcesUnhealthy';
  const source = findSource(subscription, catalogs);
  const name = `${subscription.spec.sourceNamespace}/${subscription.spec.source}`;
  if (!source) {
    const reason = catalogs.length > 0 ? 'UnhealthyCatalogSourceFound' : 'NoCatalogSourcesFound';
    const visible = listOf(catalogs.map(({ namespace, name }) => `${namespace}/${name}`));
    return {
      type,
      status: 'True',
      reason,
      message: `Catalog ${name} is missing; create it, or name one that is visible here: ${visible}.`,
    };
  }
  if (source.error)
    return {
      type,
      status: 'True',
      reason: 'UnhealthyCatalogSourceFound',
      message: brief(`Fix catalog ${name}: ${source.error}`),
    };
  return catalogs.some(({ error }) => error)
    ? {
        type,
        status: 'False',
        reason: 'TargetCatalogSourceHealthy',
        message: `catalogsource ${name} is healthy, though another is not`,
      }
    : {
        type,
        status: 'False',
        reason: 'AllCatalogSourcesHealthy',
        message: 'all available catalogsources are healthy',
      };
}

/** `refusedWrite` is why the decision's changes could not all be made. */
export function progressConditions(
  { operator, sites, unresolved }: Decision,
  refusedWrite: Error | undefined,
): Finding[] {
  const across = (noteOf: (site: Progress) => Note | false | undefined): Note | undefined => {
    const notes = sites.flatMap((site) => {
      const note = noteOf(site);
      return note ? [{ reason: note.reason, message: on(site.cluster, note.message) }] : [];
    });
    const rest = notes.length > 5 ? ` The same goes for ${notes.length - 5} more clusters.` : '';
    return (
      notes[0] && {
        reason: notes[0].reason,
        message:
          notes
            .slice(0, 5)
            .map(({ message }) => message)
            .join(' ') + rest,
      }
    );
  };
  const unpacking = across(({ fault }) => fault && { reason: 'BundleUnpackFailed', message: fault.message });
  const write = refusedWrite && {
    reason: 'InstallComponentFailed',
    message: `${refusedWrite.message.replace(/\.$/, '')}; fix that, and Weir carries on.`,
  };
  const held = ({ heldBy, installed }: Progress): Note | undefined =>
    heldBy && {
      reason: 'RequiredByDependent',
      message: `${heldBy.name} can do with ${installed?.release.name} and with no later version on offer; upgrade that first.`,
    };
  const pause = {
    reason: 'Paused',
    message: `Upgrades and repairs are stopped; remove the annotation ${headAnnotations.paused} to resume them.`,
  };

  return [
    ...raised('ResolutionFailed', unresolved ?? across((site) => site.unresolved)),
    ...raised('BundleUnpackFailed', unpacking),
    ...raised(
      'InstallPlanPending',
      across((site) => !failureOf(site) && pendingOf(operator, site)),
    ),
    // Argo CD does not look at BundleUnpackFailed, so that failure is repeated here.
    ...raised('InstallPlanFailed', across(failureOf) ?? write ?? unpacking),
    ...raised('ClustersBehind', behind(sites)),
    ...raised('UpgradeHeld', across(held)),
    ...raised(
      'Paused',
      across(({ paused }) => paused && pause),
    ),
  ];
}

/** Whether a site has, or has had, every object of its version. A later repair or change of config is no new install. */
export function hasArrived(operator: Operator, { cluster, installed }: Progress): boolean {
  return (
    installed !== undefined &&
    (installed.state.applied || (!cluster && hasSucceeded(csvOf(operator, installed.release.name))))
  );
}

function failureOf({ hop, blocked, stale, health }: Progress): Note | undefined {
  return hop?.outcome instanceof Refusal ? hop.outcome : (blocked ?? stale ?? health?.failure);
}

function pendingOf(operator: Operator, site: Progress): Note | undefined {
  const { hop, queued, installed, head, paused, cluster } = site;
  const installing = (message: string): Note => ({ reason: 'Installing', message });
  if (paused) return undefined;
  if (hop) {
    const { name } = hop.offer.record;
    if (!hop.approved)
      return {
        reason: 'RequiresApproval',
        message: `${name} waits for approval of InstallPlan ${planName(operator, name)}.`,
      };
    const { awaited } = hop.dependencies;
    return installing(
      awaited.length > 0
        ? `${name} waits for ${listOf(awaited)} to be installed by its own Subscription.`
        : `Installing ${name}.`,
    );
  }
  if (head?.metadata.deletionTimestamp)
    return installing(`Waiting for ResourceSlice ${head.metadata.name} to be deleted, to install again.`);
  if (cluster && installed && installed.state.observedGeneration === undefined) {
    return installing(
      `${installed.release.name} waits for the fleet controller, which runs only with --cloudevents-config.`,
    );
  }
  if (installed && !hasArrived(operator, site)) return installing(`Installing ${installed.release.name}.`);
  return queued && installing(`${queued.record.name} follows once ${installed?.release.name} has succeeded.`);
}

function behind(sites: readonly Progress[]): Note | undefined {
  const lagging = sites
    .filter(({ cluster, installed, hop, queued }) => cluster && (!installed?.state.ready || hop || queued))
    .map(
      ({ cluster, installed }) =>
        `${cluster} (${installed ? `${installed.release.name}, ${installed.state.reason}` : 'not installed'})`,
    );
  if (lagging.length === 0) return undefined;
  return {
    reason: 'ClustersBehind',
    message: `${lagging.length} of ${sites.length} clusters are behind: ${listOf(lagging, 20)}.`,
  };
}

/** What keeps a deleted Subscription's operator from being removed. */
export function uninstallConditions({ package: pkg, heads }: Operator): Finding[] {
  const errors = heads
    .filter(isDeleted)
    .flatMap((head) => readState(head).errors.map((error) => on(clusterOf(head), error)));
  return raised(
    'UninstallFailed',
    errors.length > 0 && {
      reason: 'UninstallFailed',
      message: `${pkg} is not fully removed: ${errors.join('; ').replace(/\.$/, '')}; fix that, and Weir carries on.`,
    },
  );
}

export function deprecationConditions(feed: Feed | undefined, csv: string | undefined): Finding[] {
  if (!feed) return [];
  const messages = {
    PackageDeprecated: feed.package.deprecation,
    ChannelDeprecated: feed.channels[0]?.deprecation,
    BundleDeprecated: feed.package.bundles.get(csv ?? '')?.deprecation,
  };
  const all = Object.values(messages).filter(Boolean).join('; ');
  return Object.entries({ ...messages, Deprecated: all }).flatMap(([type, message]) =>
    raised(type, message ? { message } : undefined),
  );
}
