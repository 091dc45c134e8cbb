import { invalidBundle, type ParsedCsv, type Webhook } from '../../../olm/render/csv.js';
import { certificateName } from '../../../olm/render/names.js';
import { crdsAmong } from '../../../olm/render/shipped.js';
import { servingDeployments } from '../../../olm/render/webhooks.js';
import type { Unstructured } from '../../../types/object.js';

type Rules = Webhook['rules'];

/** What Weir has to write in order to remove an operator: its own kinds, its Lease, CRDs and access reviews. */
const reservedGroups = new Set([
  'operators.coreos.com',
  'eno.azure.io',
  'coordination.k8s.io',
  'apiextensions.k8s.io',
  'authentication.k8s.io',
  'authorization.k8s.io',
]);
/** The groups of pods, Deployments and Secrets. Many webhooks exist to see these, so only a few objects are exempt. */
const workloadGroups = new Set(['', 'apps']);
const weirNamespace = 'weir-system';

function matchesAnyGroup(rules: Rules, groups: ReadonlySet<string>): boolean {
  return rules?.some(({ apiGroups }) => apiGroups?.some((group) => groups.has(group))) ?? false;
}

export function needsNarrowing({ spec }: ParsedCsv): boolean {
  return spec.webhookdefinitions.some(
    ({ rules }) => matchesAnyGroup(rules, reservedGroups) || matchesAnyGroup(rules, workloadGroups),
  );
}

/**
 * Keeps a bundle's webhooks from intercepting what it takes to repair, upgrade or remove that bundle. A rule for every
 * API group has been refused before this, so the groups can be compared by name.
 */
export function narrowWebhooks(objects: readonly Unstructured[], csv: ParsedCsv, namespace: string): Unstructured[] {
  const taken = crdsAmong(objects).find(
    ({ spec }) => reservedGroups.has(spec?.group ?? '') && spec?.conversion?.strategy === 'Webhook',
  );
  if (taken)
    throw invalidBundle(csv.metadata.name, `it converts the CRD ${taken.metadata.name}, which Weir depends on`);

  const narrow = (webhook: { rules?: Rules }): object => ({
    ...webhook,
    ...(matchesAnyGroup(webhook.rules, reservedGroups) && { rules: withoutReservedGroups(webhook.rules) }),
    ...(matchesAnyGroup(webhook.rules, workloadGroups) && { matchConditions: exemptions(csv, namespace) }),
  });
  return objects.map((object) =>
    object.kind.endsWith('WebhookConfiguration')
      ? { ...object, webhooks: (object.webhooks as { rules?: Rules }[]).map(narrow) }
      : object,
  );
}

function withoutReservedGroups(rules: Rules): Rules {
  return rules
    ?.map((rule) => ({ ...rule, apiGroups: rule.apiGroups?.filter((group) => !reservedGroups.has(group)) }))
    .filter(({ apiGroups }) => apiGroups?.length !== 0);
}

/** By name and not by label, since anybody could put a label on an object to get it past the webhook. */
function exemptions(csv: ParsedCsv, namespace: string): object[] {
  const inNamespace = (name: string): string => `has(request.namespace) && request.namespace == "${name}"`;
  const exempt = (resource: string, objects: string[]): object => ({
    name: `weir.dev/not-own-${resource}`,
    expression: `!(${inNamespace(namespace)} && request.resource.resource == "${resource}" && has(request.name) && request.name in ${JSON.stringify(objects)})`,
  });
  const deployments = csv.spec.install.spec.deployments.map(({ name }) => name);
  return [
    { name: 'weir.dev/not-weir', expression: `!(${inNamespace(weirNamespace)})` },
    exempt('deployments', deployments),
    exempt('secrets', servingDeployments(csv).map(certificateName)),
  ];
}
