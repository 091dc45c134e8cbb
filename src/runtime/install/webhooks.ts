import type { CustomResourceDefinition } from '../../types/builtin.js';
import type { WebhookClientConfig } from '../../types/crd/definition.js';
import type { CustomKind, DefinedKind } from '../../types/custom-kind.js';
import type { Kind } from '../../types/kind.js';
import type { KubeObject, Unstructured } from '../../types/object.js';
import { webhookPort } from '../endpoints.js';
import type { Manager } from '../manager.js';
import { conversionPath, type AdmissionWebhook } from '../webhooks/registry.js';
import { nameLabel, webhookServiceOf } from './deployment.js';

/** Where a program serves its webhooks. */
export interface WebhookEndpoint {
  readonly name: string;
  readonly namespace: string;
  clientConfig(path: string): WebhookClientConfig;
  /** Whether cert-manager is to issue the certificate, and to fill in its authority. */
  readonly usesCertManager: boolean;
}

type Wired = Pick<Manager, 'webhooks' | 'watched'>;

/** With no `authority`, cert-manager provides one. */
export function serviceEndpoint(name: string, namespace: string, authority: string | undefined): WebhookEndpoint {
  const certificates = authority?.match(/-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g);
  if (certificates === null) throw new Error('The file of --ca-bundle holds no PEM certificate.');
  // Only the certificates, since the file may hold the key too.
  const trust = certificates && { caBundle: Buffer.from(`${certificates.join('\n')}\n`).toString('base64') };
  const service = { namespace, name: webhookServiceOf(name) };
  return {
    name,
    namespace,
    usesCertManager: !trust,
    clientConfig: (path) => ({ service: { ...service, path }, ...trust }),
  };
}

function withCaInjection<T extends KubeObject>(object: T, { name, namespace, usesCertManager }: WebhookEndpoint): T {
  const annotations = { 'cert-manager.io/inject-ca-from': `${namespace}/${webhookServiceOf(name)}` };
  return usesCertManager
    ? { ...object, metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...annotations } } }
    : object;
}

export function crdsWithConversion(
  kinds: readonly (CustomKind | DefinedKind)[],
  endpoint: WebhookEndpoint,
): CustomResourceDefinition[] {
  const names = kinds.map(({ name }) => name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice)
    throw new Error(
      `${twice} is among the kinds twice. List only the stored version, and add the others with withVersion.`,
    );
  return kinds
    .map((kind) => kind.crd(endpoint.clientConfig(conversionPath)))
    .map((crd) => (crd.spec.conversion?.webhook ? withCaInjection(crd, endpoint) : crd));
}

/** What an admission webhook is to the API server, less where to find it. OLM takes these fields too. */
export function admissionFields({ kind, operations, settings }: AdmissionWebhook): Record<string, unknown> {
  const { failurePolicy, objectSelector, timeoutSeconds } = settings;
  return {
    admissionReviewVersions: ['v1'],
    sideEffects: 'None',
    failurePolicy,
    // A request for another version of the kind is converted to this one.
    matchPolicy: 'Equivalent',
    rules: [{ apiGroups: [kind.group], apiVersions: [kind.version], resources: [kind.plural], operations }],
    ...(objectSelector && { objectSelector }),
    ...(timeoutSeconds && { timeoutSeconds }),
  };
}

/** `own` are the kinds that the program defines. */
export function webhookConfigurations(
  { webhooks: { admission }, watched }: Wired,
  own: readonly Kind[],
  endpoint: WebhookEndpoint,
): (Unstructured & { webhooks: object[] })[] {
  const { name, namespace } = endpoint;
  const entryOf = (webhook: AdmissionWebhook): object => {
    const { namespaceSelector: given } = webhook.settings;
    const key = 'kubernetes.io/metadata.name';
    const exempts = !given && !own.some((kind) => kind.name === webhook.kind.name);
    const matchExpressions = [
      ...(given?.matchExpressions ?? []),
      // A hook on pods would otherwise keep its own from starting, and with them the cluster's.
      ...(exempts ? [{ key, operator: 'NotIn', values: ['kube-system', namespace] }] : []),
      ...(watched.length > 0 ? [{ key, operator: 'In', values: watched }] : []),
    ];
    const namespaceSelector = matchExpressions.length > 0 ? { ...given, matchExpressions } : given;
    const clientConfig = endpoint.clientConfig(webhook.path);
    return {
      name: webhook.name,
      clientConfig,
      ...admissionFields(webhook),
      ...(namespaceSelector && { namespaceSelector }),
    };
  };
  return (['Mutating', 'Validating'] as const).flatMap((type) => {
    const webhooks = admission.filter((each) => each.type === type).map(entryOf);
    const identity = {
      apiVersion: 'admissionregistration.k8s.io/v1',
      kind: `${type}WebhookConfiguration`,
      metadata: { name },
    };
    return webhooks.length > 0 ? withCaInjection({ ...identity, webhooks }, endpoint) : [];
  });
}

/** All that a program's webhooks need besides its Deployment and its CRDs. */
export function servingObjects(wired: Wired, own: readonly Kind[], endpoint: WebhookEndpoint): Unstructured[] {
  if (wired.webhooks.isEmpty) return [];
  const { name, namespace, usesCertManager } = endpoint;
  const metadata = { name: webhookServiceOf(name), namespace };
  const service = { selector: { [nameLabel]: name }, ports: [{ port: 443, targetPort: webhookPort }] };
  const issuerRef = { kind: 'Issuer', name: metadata.name };
  const certificate = { secretName: metadata.name, dnsNames: [`${metadata.name}.${namespace}.svc`], issuerRef };
  const issuance = [
    { apiVersion: 'cert-manager.io/v1', kind: 'Issuer', metadata, spec: { selfSigned: {} } },
    { apiVersion: 'cert-manager.io/v1', kind: 'Certificate', metadata, spec: certificate },
  ];
  return [
    { apiVersion: 'v1', kind: 'Service', metadata, spec: service },
    ...(usesCertManager ? issuance : []),
    ...webhookConfigurations(wired, own, endpoint),
  ];
}
