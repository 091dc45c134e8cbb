import lessThan from 'semver/functions/lt.js';
import valid from 'semver/functions/valid.js';
import { digest } from '../../formats/digest.js';
import type { CustomResourceDefinition } from '../../types/builtin.js';
import type { CustomKind } from '../../types/custom-kind.js';
import { isDnsLabel } from '../../types/names.js';
import type { Unstructured } from '../../types/object.js';
import { webhookPort } from '../endpoints.js';
import type { Manager } from '../manager.js';
import { conversionPath, type AdmissionWebhook } from '../webhooks/registry.js';
import { deploymentSpecOf, nameLabel, type Workload } from './deployment.js';
import { leaseRule, type Rule } from './rbac.js';
import { admissionFields, crdsWithConversion, serviceEndpoint } from './webhooks.js';

export interface Release extends Omit<Workload, 'servesWebhooks'> {
  readonly version: string;
  readonly channel: string;
  /** A version. */
  readonly replaces?: string | undefined;
  readonly kinds: readonly CustomKind[];
}

export interface Bundle {
  readonly release: Release;
  readonly csv: Unstructured;
  readonly crds: readonly CustomResourceDefinition[];
  /** The kinds that it provides, in each of their versions. */
  readonly apis: readonly { name: string; group: string; version: string; kind: string }[];
}

export const csvNameOf = (name: string, version: string): string => `${name}.v${version}`;

/** A program as an OLM bundle of the format `registry+v1`. */
export function bundleOf(
  release: Release,
  { permissions, webhooks, watched }: Pick<Manager, 'permissions' | 'webhooks' | 'watched'>,
): Bundle {
  const { name, version, replaces, image, kinds } = release;
  assertRelease(release);
  if (watched.length > 0)
    throw new Error('A bundle cannot have --namespace, since its OperatorGroup says what it watches.');

  // OLM replaces the address of the converter with its own.
  const crds = crdsWithConversion(kinds, { ...serviceEndpoint(name, name, undefined), usesCertManager: false });
  const apis = crds.flatMap(({ metadata, spec: { group, names, versions } }) =>
    versions.map((each) => ({ name: metadata.name, group, version: each.name, kind: names.kind })),
  );
  const converted = crds.filter(({ spec }) => spec.conversion?.webhook).map(({ metadata }) => metadata.name);
  const served = { deploymentName: name, containerPort: 443, targetPort: webhookPort };
  const conversion = {
    type: 'ConversionWebhook',
    generateName: nameInBundle('convert.weir.dev', name),
    webhookPath: conversionPath,
    conversionCRDs: converted,
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
  };
  const definitions = [
    ...webhooks.admission.map((each) => definitionOf(each, name)),
    ...(converted.length > 0 ? [conversion] : []),
  ];
  // A CRD has one converter, and a cluster-scoped object one controller.
  const isSingleton = converted.length > 0 || permissions.reconcilesClusterScoped;
  const granting = (rules: Rule[]): object[] => (rules.length > 0 ? [{ serviceAccountName: name, rules }] : []);
  const install = {
    deployments: [
      {
        name,
        label: { [nameLabel]: name },
        spec: deploymentSpecOf({ ...release, servesWebhooks: !webhooks.isEmpty }, { underOlm: true }),
      },
    ],
    permissions: granting([...permissions.rules('namespaces'), leaseRule]),
    clusterPermissions: granting(permissions.rules('cluster')),
  };
  const csv = {
    apiVersion: 'operators.coreos.com/v1alpha1',
    kind: 'ClusterServiceVersion',
    metadata: { name: csvNameOf(name, version), annotations: { containerImage: image } },
    spec: {
      displayName: name,
      version,
      ...(replaces && { replaces: csvNameOf(name, replaces) }),
      installModes: ['OwnNamespace', 'SingleNamespace', 'MultiNamespace', 'AllNamespaces'].map((type) => ({
        type,
        supported: !isSingleton || type === 'AllNamespaces',
      })),
      customresourcedefinitions: { owned: apis.map(({ group, ...api }) => api) },
      install: { strategy: 'deployment', spec: install },
      ...(definitions.length > 0 && { webhookdefinitions: definitions.map((each) => ({ ...each, ...served })) }),
      relatedImages: [{ name, image }],
    },
  };
  return { release, csv, crds, apis };
}

function assertRelease({ name, version, replaces, channel }: Release): void {
  if (!isDnsLabel(name)) throw new Error(`"${name}" cannot name a package. Use lower-case letters, digits and dashes.`);
  if (!/^[\w.-]+$/.test(channel))
    throw new Error(`"${channel}" cannot name a channel. Use letters, digits, dots and dashes.`);
  const wrong = [version, replaces].find(
    (each) => each !== undefined && (valid(each) !== each || each !== each.toLowerCase()),
  );
  if (wrong !== undefined)
    throw new Error(`"${wrong}" is not a version for a bundle. Write one like 1.2.3 or 1.2.3-rc.1.`);
  if (replaces && !lessThan(replaces, version))
    throw new Error(`${version} cannot replace ${replaces}, which is no earlier.`);
}

/** Two operators of one namespace may hook the same kind. OLM puts the name in a label, which holds 63 characters. */
function nameInBundle(webhook: string, program: string): string {
  const name = `${webhook}.${program}`;
  return name.length <= 63 ? name : `${webhook[0]}${digest(name).slice(0, 12)}.webhooks.weir.dev`;
}

const startsPods = new Set(['Deployment.apps', 'ReplicaSet.apps', 'Pod']);

/** OLM sets the namespace selector itself, so the program's own pods are exempted by their label. */
function definitionOf(webhook: AdmissionWebhook, name: string): object {
  const { kind, type, path, settings } = webhook;
  if (settings.namespaceSelector)
    throw new Error(
      `A bundle cannot have the namespaceSelector of the webhook for ${kind.name}, since OLM sets its own. Use an objectSelector.`,
    );
  const notItsOwn = { key: nameLabel, operator: 'NotIn', values: [name] };
  const { matchLabels, matchExpressions = [] } = settings.objectSelector ?? {};
  return {
    type: `${type}AdmissionWebhook`,
    generateName: nameInBundle(webhook.name, name),
    webhookPath: path,
    ...admissionFields(webhook),
    ...(startsPods.has(kind.name) && {
      objectSelector: { ...(matchLabels && { matchLabels }), matchExpressions: [...matchExpressions, notItsOwn] },
    }),
  };
}
