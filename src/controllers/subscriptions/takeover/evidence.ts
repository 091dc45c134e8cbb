import { canonicalJson } from '../../../formats/digest.js';
import type { ClusterRole, RoleBinding, Unstructured } from '../../../index.js';
import type { ParsedCsv, Permission, Webhook } from '../../../olm/render/csv.js';
import { serviceName } from '../../../olm/render/names.js';
import { allNamespaces } from '../../../olm/render/placement.js';
import { crdsAmong } from '../../../olm/render/shipped.js';

type Rule = Permission['rules'][number];

/**
 * What a ClusterServiceVersion describes, and OLM's objects do not show. A user or an operator may be able to write a
 * CSV without the right to create a Subscription, so Weir installs from it only what is in force already.
 */
export function* unfoundedClaims(
  { spec }: ParsedCsv,
  objects: readonly Unstructured[],
  { namespace, targets }: { namespace: string; targets: readonly string[] },
): Generator<string> {
  const { deployments, permissions, clusterPermissions } = spec.install.spec;
  for (const { name } of deployments) {
    if (!objects.some(({ kind, metadata }) => kind === 'Deployment' && metadata.name === name))
      yield `the Deployment ${name}`;
  }

  const grants = [
    ...clusterPermissions.map((permission) => ({ ...permission, places: [allNamespaces] })),
    ...permissions.map((permission) => ({ ...permission, places: [namespace, ...targets] })),
  ];
  for (const { serviceAccountName, rules, places } of grants) {
    const name = serviceAccountName || 'default';
    for (const place of places) {
      const granted = rulesOf({ namespace, name }, place, objects);
      if (!rules.every((rule) => granted.some((other) => covers(other, rule))))
        yield `rights for the account ${name} in ${place ? `namespace ${place}` : 'all namespaces'}`;
    }
  }

  for (const webhook of spec.webhookdefinitions) {
    if (!isInForce(webhook, namespace, objects)) yield `the webhook ${webhook.generateName}`;
  }
}

function rulesOf(
  account: { namespace: string; name: string },
  place: string,
  objects: readonly Unstructured[],
): Rule[] {
  const here = objects.filter(({ metadata }) => !metadata.namespace || metadata.namespace === place);
  const roleRefs = (here as Partial<RoleBinding>[]).flatMap(({ subjects, roleRef }) =>
    subjects?.some(({ name, namespace }) => name === account.name && namespace === account.namespace) ? roleRef! : [],
  );
  return here
    .filter(({ kind, metadata }) => roleRefs.some((role) => role.kind === kind && role.name === metadata.name))
    .flatMap((role) => (role as ClusterRole).rules ?? []);
}

/** Whole rules are compared, since anybody may have written the CSV, and a short rule can stand for millions of rights. */
function covers(granted: Rule, wanted: Rule): boolean {
  const has = (field: keyof Rule): boolean => (wanted[field] ?? []).every((each) => granted[field]?.includes(each));
  const isNamed = ({ resourceNames }: Rule): boolean => Boolean(resourceNames?.length);
  const fields = ['verbs', 'apiGroups', 'resources', 'nonResourceURLs'] as const;
  return (
    fields.every((field) => granted[field]?.includes('*') || has(field)) &&
    (!isNamed(granted) || (isNamed(wanted) && has('resourceNames')))
  );
}

function isInForce(webhook: Webhook, namespace: string, objects: readonly Unstructured[]): boolean {
  type Caller = { clientConfig?: { service?: { name: string; namespace: string } } } | undefined;
  const callsIt = (caller: Caller): boolean => {
    const service = caller?.clientConfig?.service;
    return service?.namespace === namespace && service.name === serviceName(webhook.deploymentName);
  };
  if (webhook.type === 'ConversionWebhook') {
    return webhook.conversionCRDs.every((name) =>
      crdsAmong(objects).some(({ metadata, spec }) => metadata.name === name && callsIt(spec?.conversion?.webhook)),
    );
  }
  const reachOf = ({ rules = [], objectSelector = {} }: Partial<Webhook>): string =>
    canonicalJson([rules.map((rule) => ({ scope: '*', ...rule })), objectSelector]);
  return objects
    .filter(({ kind }) => kind === webhook.type.replace('AdmissionWebhook', 'WebhookConfiguration'))
    .flatMap(({ webhooks = [] }) => webhooks as (Partial<Webhook> & Caller)[])
    .some((live) => callsIt(live) && reachOf(live) === reachOf(webhook));
}
