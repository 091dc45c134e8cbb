import type { Unstructured } from '../../types/object.js';
import { mountCertificate, mountCertificateAsV0 } from './certificate-mounts.js';
import { withoutNulls, type ParsedCsv } from './csv.js';
import { configurePod, type PodSpec } from './config.js';
import { certificateName } from './names.js';
import type { Placement } from './placement.js';

export function renderDeployments(csv: ParsedCsv, placement: Placement): Unstructured[] {
  const { namespace, targets, asV0, conditionName } = placement;
  const config = withoutNulls(placement.config ?? {});
  const env = conditionName ? [{ name: 'OPERATOR_CONDITION_NAME', value: conditionName }] : [];
  const mount = asV0 ? mountCertificateAsV0 : mountCertificate;
  return csv.spec.install.spec.deployments.map(({ name, label, spec }) => {
    const shipped = spec.template.spec!;
    const serves = csv.spec.webhookdefinitions.some(({ deploymentName }) => deploymentName === name);
    const pod = configurePod(configurePod(serves ? mount(shipped, certificateName(name)) : shipped, config), { env });
    const annotations = {
      ...config.annotations,
      ...csv.metadata.annotations,
      ...spec.template.metadata?.annotations,
      ...(asV0 && csv.metadata.annotations),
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

/** A create tolerates a variable or a port that is listed twice, and the last one counts. An apply is refused. */
export function withoutRepeats(pod: PodSpec): PodSpec {
  const distinct = <T>(items: T[] | undefined, keyOf: (item: T) => string): T[] | undefined =>
    items && [...new Map(items.map((item) => [keyOf(item), item])).values()];
  const tidy = (container: PodSpec['containers'][number]): typeof container => ({
    ...container,
    env: distinct(container.env, ({ name }) => name),
    ports: distinct(container.ports, ({ containerPort, protocol = 'TCP' }) => `${containerPort}/${protocol}`),
  });
  return { ...pod, containers: pod.containers.map(tidy), initContainers: pod.initContainers?.map(tidy) };
}
