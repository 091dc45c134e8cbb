import { isPaused } from '../../slices/set.js';
import type { KubeObject } from '../../types/object.js';
import { annotations, finalizer } from '../names.js';
import { Refusal } from '../refusal.js';
import { convertedCrds, servingDeployments } from '../render/webhooks.js';
import { secretName } from './certificates.js';
import { deletions, type Change } from './changes.js';
import { isDeleted, type Operator, type Site } from './operator.js';
import type { Progress } from './site.js';
import { uninstallsOnDelete } from './subscriptions.js';

export interface Removal {
  readonly sites: readonly Site[];
  /** The deleted Subscriptions and ClusterServiceVersions that ask for it. */
  readonly requestedBy: readonly KubeObject[];
  /** Whether no site is left afterwards. */
  readonly whole: boolean;
}

/**
 * An operator leaves the clusters that its Subscription no longer names. With no Subscription left, it goes if the
 * last one asked for that, or when its ClusterServiceVersion is deleted.
 */
export function removalOf(
  { subscription, subscriptions, csvs }: Operator,
  present: readonly Site[],
  named: readonly Site[],
): Removal {
  if (subscription) {
    const sites = isPaused(subscription) ? [] : present.filter((site) => !named.includes(site));
    return { sites, requestedBy: [], whole: false };
  }
  const isHeld = (object: KubeObject): boolean =>
    isDeleted(object) && object.metadata.finalizers?.includes(finalizer) === true;
  const asking = subscriptions.filter((each) => isHeld(each) && uninstallsOnDelete(each));
  const deletedAt = ({ installed }: Site): KubeObject[] =>
    csvs.filter((csv) => isHeld(csv) && csv.metadata.name === installed?.release.name);
  const sites = present.filter((site) => asking.length > 0 || deletedAt(site).length > 0);
  const requestedBy = [...new Set([...asking, ...present.flatMap(deletedAt)])];
  return { sites, requestedBy, whole: requestedBy.length > 0 && sites.length === present.length };
}

export function uninstall(operator: Operator, { requestedBy, whole }: Removal, retired: readonly Site[]): Change[] {
  const { namespace, subscriptions, csvs } = operator;
  // Every record goes before the last set does, or one that was being replaced would be left to pass for installed.
  const objects = [...(whole ? csvs : []), ...retired.map(({ head }) => head!)].filter((object) => !isDeleted(object));
  return objects.length > 0
    ? [{ action: 'uninstall', namespace, package: operator.package, subscriptions, requestedBy, objects }]
    : [];
}

/** Clears away what a webhook leaves behind: its certificate, and any CRD's call to it, which would make that unreadable. */
export function leftovers(operator: Operator, sites: readonly Omit<Progress, 'changes'>[]): Change[] {
  const local = sites.find(({ cluster }) => !cluster);
  if (sites.some(({ head, installed, paused }) => head && (!installed || paused))) return [];

  const converted = local?.installed ? convertedCrds(local.installed.recipe.blueprint) : [];
  const stillCalled = local?.head && !isDeleted(local.head) && !local.installed?.state.applied;
  const crds = stillCalled ? [] : operator.convertedCrds.filter(({ metadata }) => !converted.includes(metadata.name));
  const conversionOff = {
    metadata: { annotations: { [annotations.convertedBy]: null } },
    spec: { conversion: { strategy: 'None', webhook: null } },
  };

  const inUse = sites.flatMap(({ cluster, installed, hop }) =>
    [installed?.recipe, hop?.outcome instanceof Refusal ? undefined : hop?.outcome.recipe]
      .flatMap((recipe) => (recipe ? servingDeployments(recipe.blueprint) : []))
      .map((deployment) => secretName(deployment, cluster)),
  );
  const secrets = stillCalled ? [] : operator.certificates.filter(({ metadata }) => !inUse.includes(metadata.name));
  return [...crds.map((object): Change => ({ action: 'patch', object, patch: conversionOff })), ...deletions(secrets)];
}
