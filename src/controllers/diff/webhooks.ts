import { z } from 'zod';
import { canonicalJson } from '../../formats/digest.js';
import type { Unstructured } from '../../index.js';
import { isCrd } from '../../olm/render/shipped.js';
import { valuesAt } from '../../slices/field-path.js';
import { groupKindOf } from '../../slices/identity.js';
import { listOf, mapOf, Text, Texts } from './lenient.js';

/** A webhook's settings, each as text. */
type Settings = Record<string, string>;

const Webhook = z.record(z.string(), z.unknown()).catch({});
const Rules = listOf(mapOf({ operations: Texts, apiGroups: Texts, apiVersions: Texts, resources: Texts, scope: Text }));
const ClientConfig = mapOf({
  url: Text,
  service: mapOf({ namespace: Text, name: Text, path: Text, port: z.number().catch(443) }),
});

/** A line for each admission or conversion webhook that comes, goes or changes. A new authority is no change. */
export function webhookChanges(before: readonly Unstructured[], after: readonly Unstructured[]): string[] {
  const [old, next] = [new Map(before.flatMap(webhooksOf)), new Map(after.flatMap(webhooksOf))];
  return [...new Set([...next.keys(), ...old.keys()])].flatMap((name) => {
    const [was, is] = [old.get(name), next.get(name)];
    if (!is) return `${name}: removed`;
    if (!was) {
      const reach = is.rules === undefined ? '' : `, for ${is.rules}, with failurePolicy ${is.failurePolicy}`;
      return `${name}: added${reach}, served by ${is.server}`;
    }
    return Object.keys({ ...was, ...is })
      .filter((field) => was[field] !== is[field])
      .map((field) => `${name}: ${field} ${was[field] ?? '(none)'} -> ${is[field] ?? '(none)'}`);
  });
}

/** By the webhook's own name, whatever its configuration is called. */
function webhooksOf(object: Unstructured): [string, Settings][] {
  if (isCrd(object)) {
    const [strategy, webhook] = ['strategy', 'webhook'].map(
      (field) => valuesAt(object, ['spec', 'conversion', field])[0],
    );
    return strategy === 'Webhook'
      ? [[`Conversion of ${object.metadata.name}`, settingsOf(Webhook.parse(webhook))]]
      : [];
  }
  const type = /^(Validating|Mutating)WebhookConfiguration\.admissionregistration\.k8s\.io$/.exec(
    groupKindOf(object),
  )?.[1];
  return (type ? listOf(Webhook).parse(object.webhooks) : []).map(({ name, rules, ...rest }) => [
    `${type} ${Text.parse(name)}`,
    { failurePolicy: 'Fail', ...settingsOf(rest), rules: describeRules(rules) },
  ]);
}

function settingsOf({ clientConfig, ...rest }: Record<string, unknown>): Settings {
  const { url, service } = ClientConfig.parse(clientConfig);
  const texts = Object.entries(rest).map(
    ([field, value]) => [field, typeof value === 'string' ? value : canonicalJson(value)] as const,
  );
  // A URL's path may hold a token.
  const server = url
    ? (URL.parse(url)?.host ?? 'a URL')
    : `${service.namespace}/${service.name}:${service.port}${service.path}`;
  return { ...Object.fromEntries(texts), server };
}

function describeRules(rules: unknown): string {
  const texts = Rules.parse(rules).map(({ operations, apiGroups, apiVersions, resources, scope }) => {
    const where = [apiGroups.map((group) => group || 'core').join(','), apiVersions.join(',')].join('/');
    return `${operations.join(',')} of ${resources.join(',')} (${[where, scope].filter(Boolean).join(', ')})`;
  });
  return texts.sort().join(' and ') || 'nothing';
}
