import { CustomResourceDefinition } from '../../types/builtin.js';
import { isObjectName } from '../../types/names.js';
import type { Unstructured } from '../../types/object.js';
import { invalidBundle, type ParsedCsv } from './csv.js';
import { crdsAmong, isCrd, mayBeShipped } from './shipped.js';
import { convertedCrds, webhookName } from './webhooks.js';

const webhookConfigurations = /^(\*|(mutating|validating)webhookconfigurations?)$/i;

/** Refuses a bundle that could not work, or whose webhooks could lock the cluster's administrators out. */
export function assertInstallable(csv: ParsedCsv, objects: readonly Unstructured[]): void {
  const [fault] = [...objectFaults(csv, objects), ...webhookFaults(csv, objects)];
  if (fault) throw invalidBundle(csv.metadata.name, fault);
}

function* objectFaults({ spec }: ParsedCsv, objects: readonly Unstructured[]): Generator<string> {
  const crds = objects.filter(isCrd).map(({ metadata }) => metadata.name);
  yield* nameFaults(
    'Deployment',
    spec.install.spec.deployments.map(({ name }) => name),
  );
  yield* nameFaults('CRD', crds);
  if (spec.apiservicedefinitions.owned.length > 0) yield 'it owns an API service, and Weir installs none';
  for (const { name } of spec.customresourcedefinitions.owned) {
    if (!crds.includes(name)) yield `it owns the CRD ${name} and does not hold it`;
  }
  for (const object of objects) {
    const { apiVersion, kind, metadata } = object;
    if (!mayBeShipped(object)) yield `it holds ${kind} ${metadata.name}, a kind that bundles may not hold`;
    if (isCrd(object) && apiVersion !== CustomResourceDefinition.apiVersion) {
      yield `its CRD ${metadata.name} is ${apiVersion}, which Kubernetes no longer serves`;
    }
  }
}

function* webhookFaults(csv: ParsedCsv, objects: readonly Unstructured[]): Generator<string> {
  const { spec } = csv;
  const ofType = (type: string): typeof spec.webhookdefinitions =>
    spec.webhookdefinitions.filter((webhook) => webhook.type === type);
  yield* nameFaults('validating webhook', ofType('ValidatingAdmissionWebhook').map(webhookName));
  yield* nameFaults('mutating webhook', ofType('MutatingAdmissionWebhook').map(webhookName));

  for (const { generateName, deploymentName, rules = [] } of spec.webhookdefinitions) {
    if (!spec.install.spec.deployments.some(({ name }) => name === deploymentName)) {
      yield `its webhook ${generateName} names the Deployment "${deploymentName}", which it lacks`;
    }
    for (const { apiGroups = [], resources = [] } of rules) {
      const group = apiGroups.find((group) => group === '*' || group === 'olm.operatorframework.io');
      if (group) yield `its webhook ${generateName} intercepts the API group "${group}"`;
      if (
        apiGroups.includes('admissionregistration.k8s.io') &&
        resources.some((name) => webhookConfigurations.test(name))
      ) {
        yield `its webhook ${generateName} intercepts webhook configurations`;
      }
    }
  }

  const converted = convertedCrds(csv);
  yield* nameFaults('converted CRD', converted);
  if (converted.length > 0 && spec.installModes.some(({ type, supported }) => supported && type !== 'AllNamespaces')) {
    yield 'it has a conversion webhook, and supports an install mode besides AllNamespaces';
  }
  for (const name of converted) {
    if (!spec.customresourcedefinitions.owned.some((owned) => owned.name === name))
      yield `it converts the CRD ${name} and does not own it`;
    const crd = crdsAmong(objects).find(({ metadata }) => metadata.name === name);
    if (crd?.spec?.preserveUnknownFields) yield `it converts the CRD ${name}, which sets preserveUnknownFields`;
  }
}

function* nameFaults(what: string, names: string[]): Generator<string> {
  for (const [index, name] of names.entries()) {
    if (!isObjectName(name)) yield `"${name}" is not a valid name for a ${what}`;
    if (names.indexOf(name) < index) yield `it lists the ${what} ${name} twice`;
  }
}
