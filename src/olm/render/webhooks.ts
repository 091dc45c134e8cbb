import type { Unstructured } from '../../types/object.js';
import { withoutNulls, type ParsedCsv, type Webhook } from './csv.js';
import { serviceName } from './names.js';
import { watchesAll, type Placement } from './placement.js';

/** One Service for each Deployment that serves webhooks. */
export function renderServices({ spec }: ParsedCsv, { namespace }: Placement): Unstructured[] {
  return spec.install.spec.deployments.flatMap(({ name, spec: { selector } }) => {
    const served = spec.webhookdefinitions.filter(({ deploymentName }) => deploymentName === name);
    if (served.length === 0) return [];
    // A Service has each port once. A webhook that names its target port knows better than one that leaves it out.
    const ports = [...new Set(served.map(({ containerPort }) => containerPort))]
      .sort((a, b) => a - b)
      .map((port) => ({
        name: String(port),
        port,
        targetPort: served.find((webhook) => webhook.containerPort === port && webhook.targetPort)?.targetPort ?? port,
      }));
    const metadata = { name: serviceName(name), namespace };
    return [{ apiVersion: 'v1', kind: 'Service', metadata, spec: { ports, selector: selector.matchLabels } }];
  });
}

export function renderAdmissionWebhooks({ spec }: ParsedCsv, placement: Placement): Unstructured[] {
  const inTargets = { key: 'kubernetes.io/metadata.name', operator: 'In', values: placement.targets };
  return spec.webhookdefinitions
    .filter(({ type }) => type !== 'ConversionWebhook')
    .map((webhook) => {
      const {
        rules,
        failurePolicy,
        matchPolicy,
        objectSelector,
        sideEffects,
        timeoutSeconds,
        admissionReviewVersions,
      } = webhook;
      const mutating = webhook.type === 'MutatingAdmissionWebhook';
      const name = webhookName(webhook);
      return withoutNulls({
        apiVersion: 'admissionregistration.k8s.io/v1',
        kind: mutating ? 'MutatingWebhookConfiguration' : 'ValidatingWebhookConfiguration',
        metadata: { name: placement.uniqueNames ? `${name}.${placement.namespace}` : name },
        webhooks: [
          {
            name,
            rules,
            failurePolicy,
            matchPolicy,
            objectSelector,
            sideEffects,
            timeoutSeconds,
            admissionReviewVersions,
            clientConfig: clientOf(webhook, placement),
            reinvocationPolicy: mutating ? webhook.reinvocationPolicy : undefined,
            namespaceSelector: watchesAll(placement) ? undefined : { matchExpressions: [inTargets] },
          },
        ],
      });
    });
}

/** A CRD's `spec.conversion`, if one of the bundle's webhooks converts it. */
export function conversionOf(crd: string, { spec }: ParsedCsv, placement: Placement): object | undefined {
  const webhook = spec.webhookdefinitions.find(
    ({ type, conversionCRDs }) => type === 'ConversionWebhook' && conversionCRDs.includes(crd),
  );
  if (!webhook) return undefined;
  if (placement.retiring) return { strategy: 'None' };
  const clientConfig = clientOf({ webhookPath: '/', ...webhook }, placement);
  return { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: webhook.admissionReviewVersions } };
}

export function webhookName({ generateName }: Webhook): string {
  return generateName.replace(/-$/, '');
}

/** The Deployments that need a serving certificate. */
export function servingDeployments({ spec }: ParsedCsv): string[] {
  return [...new Set(spec.webhookdefinitions.map(({ deploymentName }) => deploymentName))];
}

function clientOf(
  { deploymentName, webhookPath, containerPort }: Webhook,
  { namespace, caBundles }: Placement,
): object {
  const service = { name: serviceName(deploymentName), namespace, path: webhookPath, port: containerPort };
  return withoutNulls({ service, caBundle: caBundles?.get(deploymentName) });
}

export function convertedCrds({ spec }: ParsedCsv): string[] {
  return spec.webhookdefinitions.flatMap(({ type, conversionCRDs }) =>
    type === 'ConversionWebhook' ? conversionCRDs : [],
  );
}
