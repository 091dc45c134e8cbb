import { V1ConfigMapVolumeSource } from '@kubernetes/client-node/dist/gen/models/V1ConfigMapVolumeSource.js';
import { V1Container } from '@kubernetes/client-node/dist/gen/models/V1Container.js';
import { V1ContainerPort } from '@kubernetes/client-node/dist/gen/models/V1ContainerPort.js';
import { V1CustomResourceDefinitionSpec } from '@kubernetes/client-node/dist/gen/models/V1CustomResourceDefinitionSpec.js';
import { V1CustomResourceDefinitionVersion } from '@kubernetes/client-node/dist/gen/models/V1CustomResourceDefinitionVersion.js';
import { V1DeploymentSpec } from '@kubernetes/client-node/dist/gen/models/V1DeploymentSpec.js';
import { V1DeploymentStrategy } from '@kubernetes/client-node/dist/gen/models/V1DeploymentStrategy.js';
import { V1EnvVar } from '@kubernetes/client-node/dist/gen/models/V1EnvVar.js';
import { V1HTTPGetAction } from '@kubernetes/client-node/dist/gen/models/V1HTTPGetAction.js';
import { V1PodSecurityContext } from '@kubernetes/client-node/dist/gen/models/V1PodSecurityContext.js';
import { V1PodSpec } from '@kubernetes/client-node/dist/gen/models/V1PodSpec.js';
import { V1PodTemplateSpec } from '@kubernetes/client-node/dist/gen/models/V1PodTemplateSpec.js';
import { V1Probe } from '@kubernetes/client-node/dist/gen/models/V1Probe.js';
import { V1ResourceRequirements } from '@kubernetes/client-node/dist/gen/models/V1ResourceRequirements.js';
import { V1SecretVolumeSource } from '@kubernetes/client-node/dist/gen/models/V1SecretVolumeSource.js';
import { V1SecurityContext } from '@kubernetes/client-node/dist/gen/models/V1SecurityContext.js';
import { V1Volume } from '@kubernetes/client-node/dist/gen/models/V1Volume.js';
import { V1VolumeMount } from '@kubernetes/client-node/dist/gen/models/V1VolumeMount.js';
import { isMap } from '../../types/json.js';

/** The parts of a manifest that authors write by hand, and so get wrong. */
const models = {
  V1ConfigMapVolumeSource,
  V1Container,
  V1ContainerPort,
  V1CustomResourceDefinitionSpec,
  V1CustomResourceDefinitionVersion,
  V1DeploymentSpec,
  V1DeploymentStrategy,
  V1EnvVar,
  V1HTTPGetAction,
  V1PodSecurityContext,
  V1PodSpec,
  V1PodTemplateSpec,
  V1Probe,
  V1ResourceRequirements,
  V1SecretVolumeSource,
  V1SecurityContext,
  V1Volume,
  V1VolumeMount,
};

/**
 * Drops the fields that Kubernetes does not have. OLM drops them by decoding into Go's types, so bundles get published
 * with them, and an apply would be refused.
 */
export function knownFields<T>(model: keyof typeof models, data: T): T {
  if (Array.isArray(data)) return data.map((item: unknown) => knownFields(model, item)) as T;
  if (!isMap(data)) return data;
  const fields = models[model].attributeTypeMap.filter(({ baseName }) => baseName in data);
  return Object.fromEntries(
    fields.map(({ baseName, type }) => {
      const inner = type.replace(/^Array<(.*)>$/, '$1');
      return [baseName, inner in models ? knownFields(inner as typeof model, data[baseName]) : data[baseName]];
    }),
  ) as T;
}
