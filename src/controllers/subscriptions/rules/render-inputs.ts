import { canonicalJson, digest } from '../../../formats/digest.js';
import { Refusal } from '../../../olm/refusal.js';
import type { ParsedCsv } from '../../../olm/render/csv.js';
import { certificatesFor, fingerprintOf } from './certificates.js';
import type { Operator } from './operator.js';
import type { ClusterState, RenderInputs } from './run.js';
import { needsNarrowing } from './webhook-limits.js';

/** Raised when a release renders the same inputs otherwise, so that each installed operator is rendered once more. */
const edition = 2;

/** Throws a `Refusal` if the namespace's OperatorGroups allow no install. */
export function inputsFor(
  operator: Operator,
  { name, installed, retiring }: ClusterState,
  csv: ParsedCsv,
): RenderInputs {
  const { scope, subscription, labels } = operator;
  if (scope instanceof Refusal) throw scope;
  // An operator that has lost its Subscription keeps the last one's config.
  const config = subscription ? subscription.spec.config : installed?.rendered.config;
  const certificates = certificatesFor(operator, name, csv);
  const fingerprints = [...certificates.usable.values()].map(fingerprintOf);
  // The digest is compared with those that earlier releases stored. So a new input is left out wherever it has no effect.
  const narrowed = needsNarrowing(csv) || undefined;
  const all = { edition, cluster: name, scope, config, retiring, labels, narrowed, certificates: fingerprints };
  return { scope, config, certificates, digest: digest(canonicalJson(all)) };
}
