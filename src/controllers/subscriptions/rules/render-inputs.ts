import { canonicalJson, digest } from '../../../formats/digest.js';
import { Refusal } from '../../../olm/refusal.js';
import { isAbridged, type ParsedCsv } from '../../../olm/render/csv.js';
import { findSource } from '../../../olm/resolve/offers.js';
import type { SubscriptionConfig } from '../../../types/olm/index.js';
import { certificatesFor, fingerprintOf } from './certificates.js';
import type { Operator } from './operator.js';
import type { ClusterState, RenderInputs } from './run.js';
import { needsNarrowing } from './webhook-limits.js';

/**
 * Increase this when a release renders the same inputs differently, so that each installed operator is rendered once
 * more.
 */
const edition = 2;

/**
 * Operators take the variable that names their OperatorCondition as a sign that they run under OLM, and many exit if they
 * then cannot write it. So they get none where its CRD is absent, or on a fleet, where the hub cannot tell.
 */
export function getsCondition({ servesConditions = false }: Operator, cluster: string | undefined): boolean {
  return servesConditions && cluster === undefined;
}

function isListed({ subscription, catalogs, package: pkg }: Operator, { metadata }: ParsedCsv): boolean {
  const catalog = subscription && findSource(subscription, catalogs)?.catalog;
  return catalog?.packages.get(pkg)?.bundles.has(metadata.name) ?? false;
}

/** The config that a version gets on a cluster. An operator that its Subscription no longer asks for keeps the one it has. */
export function configFor(
  { subscription }: Operator,
  { installed, unselected, heldConfigs }: ClusterState,
  csv: string,
): SubscriptionConfig | undefined {
  if (!subscription || unselected) return installed?.rendered.config;
  return (heldConfigs?.find(({ only = csv }) => only === csv) ?? subscription.spec).config;
}

/** Throws a `Refusal` if the namespace's OperatorGroups allow no install. */
export function inputsFor(operator: Operator, cluster: ClusterState, csv: ParsedCsv): RenderInputs {
  const { scope, labels } = operator;
  const { name, retiring } = cluster;
  if (scope instanceof Refusal) throw scope;
  const config = configFor(operator, cluster, csv.metadata.name);
  const certificates = certificatesFor(operator, name, csv);
  const fingerprints = [...certificates.usable.values()].map(fingerprintOf);
  // The digest is compared with those that earlier releases stored. So a new input is left out wherever it has no effect.
  const narrowed = needsNarrowing(csv) || undefined;
  const hasCondition = getsCondition(operator, name) || undefined;
  // An abridged CSV is completed when its catalog turns up, and that has to be written though no object changes.
  const abridged = isAbridged(csv) ? { listed: isListed(operator, csv) } : undefined;
  const all = {
    abridged,
    edition,
    hasCondition,
    cluster: name,
    scope,
    config,
    retiring,
    labels,
    narrowed,
    certificates: fingerprints,
  };
  return { scope, config, certificates, digest: digest(canonicalJson(all)) };
}
