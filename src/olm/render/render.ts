import { groupOf, type Unstructured } from '../../types/object.js';
import type { ParsedCsv } from './csv.js';
import { renderDeployments } from './deployments.js';
import { assertModeSupported, type Placement } from './placement.js';
import { renderRbac } from './rbac.js';
import { renderShipped } from './shipped.js';
import { assertInstallable } from './validate.js';
import { renderAdmissionWebhooks, renderServices } from './webhooks.js';

/**
 * The objects that OLM v1 would apply for a bundle, less its certificates. Throws a `Refusal` if it cannot be
 * installed.
 */
export function render(csv: ParsedCsv, shipped: readonly Unstructured[], placement: Placement): Unstructured[] {
  assertInstallable(csv, shipped);
  assertModeSupported(csv, placement);
  return mergeDuplicates([
    ...shipped.map((manifest) => renderShipped(manifest, csv, placement)),
    ...renderRbac(csv, placement),
    ...renderServices(csv, placement),
    ...renderDeployments(csv, placement),
    ...renderAdmissionWebhooks(csv, placement),
  ]);
}

/** Bundles often ship an account or a Service that is also generated. The later one's fields win. */
export function mergeDuplicates(objects: readonly Unstructured[]): Unstructured[] {
  const merged = new Map<string, Unstructured>();
  for (const object of objects) {
    const key = [groupOf(object.apiVersion), object.kind, object.metadata.namespace, object.metadata.name].join('/');
    const earlier = merged.get(key);
    merged.set(key, earlier ? mergeTwo(earlier, object) : object);
  }
  return [...merged.values()];
}

function mergeTwo(first: Unstructured, second: Unstructured): Unstructured {
  const merged = { ...first, ...second, metadata: { ...first.metadata, ...second.metadata } };
  if (second.kind !== 'Service') return merged;
  type Spec = { ports?: { port: number; name?: string }[] } | undefined;
  const [own, generated] = [first.spec as Spec, second.spec as Spec];
  const extra = (own?.ports ?? []).filter(({ port }) => !generated?.ports?.some((other) => other.port === port));
  // Where a Service has several ports, each needs a name.
  const ports = [...(generated?.ports ?? []), ...extra.map((port) => ({ name: String(port.port), ...port }))];
  return { ...merged, spec: { ...own, ...generated, ports } };
}
