import type { Deployment } from '../../types/builtin.js';
import type { Unstructured } from '../../types/object.js';
import { defaultCertDir, webhookPort } from '../endpoints.js';

export interface Workload {
  readonly name: string;
  readonly image: string;
  /** Further flags for the program. */
  readonly args: readonly string[];
  readonly servesWebhooks: boolean;
}

export const nameLabel = 'app.kubernetes.io/name';

/** Names the webhooks' Service, and the Secret with their certificate. */
export const webhookServiceOf = (name: string): string => `${name}-webhook`;

/** The kubelet would expand `$(NAME)`, and reads `$$` as `$`. */
const literally = (arg: string): string => arg.replaceAll('$', () => '$$');

/** Two replicas that pass the `restricted` Pod Security level. Under OLM, the certificate and the namespaces come from it. */
export function deploymentSpecOf(
  { name, image, args, servesWebhooks }: Workload,
  { underOlm = false } = {},
): NonNullable<Deployment['spec']> {
  const labels = { [nameLabel]: name };
  const ports = { metrics: 8080, probes: 8081, ...(servesWebhooks && { webhooks: webhookPort }) };
  const mounts = servesWebhooks && !underOlm;
  const targets = { fieldRef: { fieldPath: "metadata.annotations['olm.targetNamespaces']" } };
  const container = {
    name,
    image,
    args: [
      '--leader-elect',
      `--metrics-bind-address=:${ports.metrics}`,
      `--health-probe-bind-address=:${ports.probes}`,
      ...(underOlm ? ['--namespace=$(WATCH_NAMESPACE)'] : []),
      ...args.map(literally),
    ],
    ...(underOlm && { env: [{ name: 'WATCH_NAMESPACE', valueFrom: targets }] }),
    ports: Object.entries(ports).map(([name, containerPort]) => ({ name, containerPort })),
    livenessProbe: { httpGet: { path: '/healthz', port: 'probes' }, initialDelaySeconds: 15 },
    readinessProbe: { httpGet: { path: '/readyz', port: 'probes' } },
    // Requests keep coming for a moment after a pod has left its Service.
    ...(servesWebhooks && { lifecycle: { preStop: { sleep: { seconds: 3 } } } }),
    resources: { requests: { cpu: '50m', memory: '128Mi' }, limits: { memory: '512Mi' } },
    securityContext: { allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: { drop: ['ALL'] } },
    ...(mounts && { volumeMounts: [{ name: 'certificate', mountPath: defaultCertDir, readOnly: true }] }),
  };
  const pod = {
    serviceAccountName: name,
    securityContext: { runAsNonRoot: true, seccompProfile: { type: 'RuntimeDefault' } },
    containers: [container],
    ...(mounts && { volumes: [{ name: 'certificate', secret: { secretName: webhookServiceOf(name) } }] }),
  };
  return { replicas: 2, selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } };
}

export function deploymentObjects(workload: Workload, namespace: string): Unstructured[] {
  const { name } = workload;
  return [
    // A namespace that is shared with others is theirs to make and to label.
    ...(namespace === name ? [restrictedNamespace(name)] : []),
    { apiVersion: 'apps/v1', kind: 'Deployment', metadata: { name, namespace }, spec: deploymentSpecOf(workload) },
  ];
}

function restrictedNamespace(name: string): Unstructured {
  const labels = {
    'pod-security.kubernetes.io/enforce': 'restricted',
    'pod-security.kubernetes.io/warn': 'restricted',
  };
  return { apiVersion: 'v1', kind: 'Namespace', metadata: { name, labels } };
}
