import type { CustomResourceDefinition } from '../builtin.js';
import type { Kind } from '../kind.js';
import { isDnsLabel, isObjectName } from '../names.js';

export type CrdVersion = CustomResourceDefinition['spec']['versions'][number];

/** Where the API server calls a webhook, and whose certificate it expects there. */
export interface WebhookClientConfig {
  url?: string;
  service?: { namespace: string; name: string; path?: string; port?: number };
  /** PEM certificates, in base64. */
  caBundle?: string;
}

interface Names {
  shortNames?: string[] | undefined;
  categories?: string[] | undefined;
}

/** The first of the versions is the one that is stored. */
export function crdOf(
  { group, kind, scope, plural, shortNames, categories }: Kind & Names,
  versions: readonly CrdVersion[],
  clientConfig: WebhookClientConfig | undefined,
): CustomResourceDefinition {
  if (!isObjectName(group) || !group.includes('.'))
    throw new Error(`The group "${group}" has to be a domain, such as example.com.`);
  const misnamed = [kind.toLowerCase(), plural, ...versions.map(({ name }) => name)].find(
    (name) => !isDnsLabel(name) || /^\d/.test(name),
  );
  if (misnamed !== undefined)
    throw new Error(`"${misnamed}" cannot name a kind or a version. Use letters and digits, as in Widget and v1beta1.`);
  const names = { kind, listKind: `${kind}List`, plural, singular: kind.toLowerCase() };
  return structuredClone({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope,
      names: { ...names, ...(shortNames && { shortNames }), ...(categories && { categories }) },
      versions: versions.map((version, index) => ({ ...version, storage: index === 0 })),
      ...(clientConfig && {
        conversion: { strategy: 'Webhook', webhook: { conversionReviewVersions: ['v1'], clientConfig } },
      }),
    },
  });
}
