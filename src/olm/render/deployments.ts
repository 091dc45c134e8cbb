import type { Unstructured } from '../../types/object.js';
import { withoutNulls, type ParsedCsv } from './csv.js';
import { configurePod, type PodSpec } from './config.js';
import { certificateName } from './names.js';
import type { Placement } from './placement.js';

/** Where operators look for their serving certificate: controller-runtime's place, and the older one. */
const certificateMounts = [
  { name: 'webhook-cert', mountPath: '/tmp/k8s-webhook-server/serving-certs', file: 'tls' },
  { name: 'apiservice-cert', mountPath: '/apiserver.local.config/certificates', file: 'apiserver' },
];

export function renderDeployments(csv: ParsedCsv, placement: Placement): Unstructured[] {
  const { namespace, targets } = placement;
  const config = withoutNulls(placement.config ?? {});
  return csv.spec.install.spec.deployments.map(({ name, label, spec }) => {
    const shipped = spec.template.spec!;
    const serves = csv.spec.webhookdefinitions.some(({ deploymentName }) => deploymentName === name);
    const pod = configurePod(serves ? mountCertificate(shipped, certificateName(name)) : shipped, config);
    const annotations = {
      ...config.annotations,
      ...csv.metadata.annotations,
      ...spec.template.metadata?.annotations,
      'olm.targetNamespaces': targets.join(),
      'olm.operatorNamespace': namespace,
      ...placement.podAnnotations?.(name),
    };
    return withoutNulls({
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: { name, namespace, labels: label, annotations: config.annotations },
      spec: {
        ...spec,
        revisionHistoryLimit: 1,
        template: { metadata: { ...spec.template.metadata, annotations }, spec: withoutRepeats(pod) },
      },
    });
  });
}

function mountCertificate(pod: PodSpec, secretName: string): PodSpec {
  const atOurPaths = pod.containers
    .flatMap(({ volumeMounts = [] }) => volumeMounts)
    .filter((mount) => certificateMounts.some(({ mountPath }) => mountPath === mount.mountPath));
  const displaced = new Set([...certificateMounts, ...atOurPaths].map(({ name }) => name));
  const others = <T extends { name: string }>(items: T[] = []): T[] => items.filter(({ name }) => !displaced.has(name));
  const volumes = certificateMounts.map(({ name, file }) => ({
    name,
    secret: { secretName, items: ['crt', 'key'].map((part) => ({ key: `tls.${part}`, path: `${file}.${part}` })) },
  }));
  const mounts = certificateMounts.map(({ name, mountPath }) => ({ name, mountPath }));
  return {
    ...pod,
    volumes: [...others(pod.volumes), ...volumes],
    containers: pod.containers.map((container) => ({
      ...container,
      volumeMounts: [...others(container.volumeMounts), ...mounts],
    })),
  };
}

/** A create tolerates a variable or a port that is listed twice, and the last one counts. An apply is refused. */
function withoutRepeats(pod: PodSpec): PodSpec {
  const distinct = <T>(items: T[] | undefined, keyOf: (item: T) => string): T[] | undefined =>
    items && [...new Map(items.map((item) => [keyOf(item), item])).values()];
  const tidy = (container: PodSpec['containers'][number]): typeof container => ({
    ...container,
    env: distinct(container.env, ({ name }) => name),
    ports: distinct(container.ports, ({ containerPort, protocol = 'TCP' }) => `${containerPort}/${protocol}`),
  });
  return { ...pod, containers: pod.containers.map(tidy), initContainers: pod.initContainers?.map(tidy) };
}
