import { canonicalJson, digest } from '../../../formats/digest.js';
import { annotations, finalizer } from '../../../olm/names.js';
import { withoutNulls, type ParsedCsv } from '../../../olm/render/csv.js';
import { withoutRepeats } from '../../../olm/render/deployments.js';
import { isLabelKey, isLabelValue } from '../../../types/names.js';
import { ClusterServiceVersion } from '../../../types/olm/index.js';
import type { Installed, Operator } from './operator.js';
import { olmLabel } from './operator-keys.js';
import type { RenderRecord } from './records.js';

export const groupAnnotations = ['olm.operatorGroup', 'olm.targetNamespaces'];

/** All of an object's annotations together may take 256 KiB. */
const annotationBudget = 240 * 1024;
/** These say whose a CSV is, which is not for a bundle to say. */
const reservedLabel = /^(olm\.|operators\.coreos\.com\/|weir\.dev\/)/;

/** The least that says what is installed. The server accepts it whatever is wrong with the bundle, so a failure can be shown on it. */
export function bareCsv({ namespace, key }: Operator, { release, rendered }: Installed): ClusterServiceVersion {
  const { displayName, installModes, customresourcedefinitions } = rendered.csv.spec;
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
        'olm.operatorGroup': rendered.operatorGroup!,
      },
      finalizers: [finalizer],
    },
    spec: {
      displayName: displayName || release.package,
      version: release.version,
      replaces: rendered.replaces,
      installModes,
      customresourcedefinitions,
      install: { strategy: 'deployment' },
    },
  });
}

/** What an operator reads of itself, and what OLM resumes from. As in OLM, the install strategy is the bundle's, without the config. */
export function completeCsv(operator: Operator, installed: Installed): ClusterServiceVersion {
  const bare = bareCsv(operator, installed);
  const { metadata, spec } = installed.rendered.csv;
  const labels = Object.entries(metadata.labels ?? {}).filter(
    ([name, value]) => isLabelKey(name) && !reservedLabel.test(name) && isLabelValue(value),
  );
  return {
    ...bare,
    metadata: {
      ...bare.metadata,
      labels: { ...Object.fromEntries(labels), ...bare.metadata.labels },
      annotations: { ...withinBudget(metadata.annotations), ...bare.metadata.annotations },
    },
    spec: {
      ...spec,
      ...bare.spec,
      // OLM's CRD requires this field of a conversion webhook too, which has no use for it.
      webhookdefinitions: spec.webhookdefinitions.map((webhook) => ({ sideEffects: 'None', ...webhook })),
      install: { strategy: 'deployment', spec: strategyOf(spec.install.spec) },
    },
  };
}

interface Stamped {
  /** A digest of the complete CSV, apart from its `groupAnnotations`. */
  readonly stamp: string;
  readonly annotations: Readonly<Record<string, string>>;
}

/** Every run needs the stamp, which is a digest of the whole CSV. `inputs` holds the other values that it depends on. */
const stamps = new WeakMap<RenderRecord, Stamped & { inputs: string }>();

export function stampOf(operator: Operator, installed: Installed): Stamped {
  const { release, rendered } = installed;
  const inputs = JSON.stringify([operator.key, release.package, release.version]);
  const known = stamps.get(rendered);
  if (known?.inputs === inputs) return known;
  const { metadata, spec } = completeCsv(operator, installed);
  const { labels, annotations: notes = {} } = metadata;
  const content = Object.entries(notes).filter(([name]) => !groupAnnotations.includes(name));
  const stamped = {
    inputs,
    annotations: notes,
    stamp: digest(canonicalJson([labels, Object.fromEntries(content), spec])),
  };
  stamps.set(rendered, stamped);
  return stamped;
}

/** OLM's CRD refuses a repeated variable or port, and a quantity such as `0.5` unless it is a string. */
function strategyOf(strategy: ParsedCsv['spec']['install']['spec']): Record<string, unknown> {
  const deployments = strategy.deployments.map(({ spec, ...named }) => ({
    ...named,
    spec: { ...spec, template: { ...spec.template, spec: withoutRepeats(spec.template.spec!) } },
  }));
  const quoteFraction = (_: string, value: unknown): unknown =>
    typeof value === 'number' && !Number.isInteger(value) ? String(value) : value;
  return JSON.parse(JSON.stringify({ ...strategy, deployments }, quoteFraction)) as Record<string, unknown>;
}

/** Leaves out the largest, if they do not all fit. */
function withinBudget(all: Record<string, string>): Record<string, string> {
  const sizeOf = (entry: [string, string]): number => Buffer.byteLength(entry.join(''));
  let used = 0;
  const bySize = Object.entries(all).sort((a, b) => sizeOf(a) - sizeOf(b));
  return Object.fromEntries(bySize.filter((entry) => (used += sizeOf(entry)) <= annotationBudget));
}
