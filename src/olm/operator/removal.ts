import { annotations, finalizer } from '../names.js';
import { servingDeployments } from '../render/webhooks.js';
import { secretName } from './certificates.js';
import type { Change } from './changes.js';
import { isDeleted, type Operator, type Site } from './operator.js';
import { uninstallsOnDelete } from './subscriptions.js';
import type { Progress } from './site.js';
import { Refusal } from '../refusal.js';

/**
 * An operator is removed when it has no Subscription and its ClusterServiceVersion is deleted, or with a
 * Subscription that asks for that. `dropped` are the sites that its Subscription no longer names.
 */
export function uninstalls(operator: Operator, sites: readonly Site[], dropped: readonly Site[]): Change[] {
  const { namespace, subscription, subscriptions, csvs } = operator;
  const asking = subscriptions.filter(
    (each) => uninstallsOnDelete(each) && each.metadata.finalizers?.includes(finalizer),
  );
  const deletedCsvs = csvs.filter((csv) => isDeleted(csv) && csv.metadata.finalizers?.includes(finalizer));
  const isAt = ({ installed }: Site, { metadata }: (typeof csvs)[number]): boolean =>
    installed?.release.name === metadata.name;

  const requestedBy = subscription
    ? []
    : [...asking, ...deletedCsvs.filter((csv) => sites.some((site) => isAt(site, csv)))];
  const going = subscription
    ? dropped
    : sites.filter((site) => asking.length > 0 || deletedCsvs.some((csv) => isAt(site, csv)));
  // Every record goes before the last set does, or one that was being replaced would be left to pass for installed.
  const records = requestedBy.length > 0 && going.length === sites.length ? csvs : [];
  const objects = [...records, ...going.map(({ head }) => head!)].filter((object) => !isDeleted(object));
  return objects.length > 0
    ? [{ action: 'uninstall', namespace, package: operator.package, subscriptions, requestedBy, objects }]
    : [];
}

/** Clears away what a webhook leaves behind: its certificate, and any CRD's call to it, which would make that unreadable. */
export function leftovers(operator: Operator, sites: readonly Progress[]): Change[] {
  const local = sites.find(({ cluster }) => !cluster);
  if (sites.some(({ head, installed, paused }) => head && (!installed || paused))) return [];

  const converted =
    local?.installed?.recipe.blueprint.spec.webhookdefinitions.flatMap(({ conversionCRDs }) => conversionCRDs) ?? [];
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
  return [
    ...crds.map((object): Change => ({ action: 'patch', object, patch: conversionOff })),
    ...secrets.map((object): Change => ({ action: 'delete', object })),
  ];
}
