import { differences } from '../../controllers/slices/rules/drift.js';
import { condense } from '../../controllers/slices/rules/managed-fields.js';
import { renderObjects } from '../../controllers/subscriptions/render.js';
import { certificatesFor } from '../../controllers/subscriptions/rules/certificates.js';
import { noHints, type Operator } from '../../controllers/subscriptions/rules/operator.js';
import type { Takeover } from '../../controllers/subscriptions/takeover/decide.js';
import { inheritedFields } from '../../controllers/subscriptions/takeover/fields.js';
import { keptCertificate } from '../../controllers/subscriptions/takeover/writes.js';
import type { KubeObject, Unstructured } from '../../index.js';
import { renderCondition } from '../../olm/render/condition.js';
import { readEntry } from '../../slices/entry.js';
import { identityOf } from '../../slices/identity.js';
import type { SurveyedOperator } from './survey.js';

/** What a takeover does to the objects of one operator. */
export interface Changes {
  readonly kept: readonly KubeObject[];
  /** Weir's own roles, bindings and webhook configurations. */
  readonly made: readonly KubeObject[];
  /** OLM's, once Weir's stand. */
  readonly removed: readonly KubeObject[];
  /** Kept objects that differ from what their ClusterServiceVersion and Subscription say, as after `kubectl edit`. */
  readonly reset: readonly { readonly object: KubeObject; readonly paths: readonly string[] }[];
  /** The Deployments whose pods are replaced. */
  readonly restarted: readonly string[];
}

/** Renders the running version as its first set would be, and compares that with what OLM made. Throws a `Refusal`. */
export function changesOf(surveyed: SurveyedOperator, takeover: Takeover, now: number): Changes {
  const bundle = takeover.bundle!;
  const operator = asOperator(surveyed, now);
  const { due } = certificatesFor(operator, undefined, bundle.csv);
  const certificates = due.flatMap((request) => keptCertificate(takeover, request) ?? []);
  const rendered = renderObjects({ ...operator, certificates }, { name: undefined }, bundle);

  const live = new Map(takeover.install.objects.map((object) => [identityOf(object), object]));
  const { role, binding } = renderCondition(bundle.csv, { name: bundle.release.name, namespace: operator.namespace });
  const objects = [...rendered.objects, role, binding];
  const wanted = new Set(objects.map(identityOf));
  const kept = objects.filter((object) => live.has(identityOf(object)));
  const reset = kept
    .map((object) => ({ object, paths: driftOf(live.get(identityOf(object))!, object) }))
    .filter(({ paths }) => paths.length > 0);
  const restarted = new Set([
    ...reset
      .filter(({ paths }) => paths.some((path) => path.startsWith('.spec.template')))
      .map(({ object }) => object.metadata.name),
    ...bundle.csv.spec.webhookdefinitions
      .map(({ deploymentName }) => deploymentName)
      .filter((name) => !rendered.certificates.usable.has(name)),
  ]);
  const isCondition = ({ kind, metadata }: KubeObject): boolean =>
    kind === 'OperatorCondition' && metadata.name === bundle.release.name;
  return {
    kept: [...kept, ...certificates, ...takeover.replaced.filter(isCondition)],
    made: objects.filter((object) => !kept.includes(object)),
    removed: takeover.replaced.filter((object) => !wanted.has(identityOf(object)) && !isCondition(object)),
    reset,
    restarted: [...restarted],
  };
}

/** Metadata is left out, since every object gains Weir's marks there. */
function driftOf(live: Unstructured, listed: Unstructured): string[] {
  const inherited = condense({ ...live, metadata: { ...live.metadata, managedFields: inheritedFields(live) } });
  return differences(inherited, readEntry(listed).manifest, false)
    .map(({ path }) => path)
    .filter((path) => !path.startsWith('.metadata'));
}

/** The operator as the controller's first run sees it: with nothing of Weir's yet. */
function asOperator({ key, install, subscription, scope }: SurveyedOperator, now: number): Operator {
  return {
    key,
    namespace: install.namespace,
    package: install.package,
    csvs: install.csvs,
    subscription,
    scope,
    now,
    subscriptions: [],
    plans: [],
    heads: [],
    certificates: [],
    convertedCrds: [],
    groups: [],
    catalogs: [],
    labels: {},
    orphaned: [],
    hints: noHints,
    hasAppliedCrds: false,
    hasTransforms: false,
    servesConditions: true,
  };
}
