import { step, type Secret, type Subject, type Unstructured } from '../../index.js';
import { annotations } from '../../olm/names.js';
import { invalidBundle, type ParsedCsv } from '../../olm/render/csv.js';
import { certificateName } from '../../olm/render/names.js';
import { defaultTargets, type Placement } from '../../olm/render/placement.js';
import { renderUserRoles } from '../../olm/render/rbac.js';
import { mergeDuplicates, render } from '../../olm/render/render.js';
import { isAddOn, isCrd, isSample, renderShipped } from '../../olm/render/shipped.js';
import { convertedCrds, servingDeployments } from '../../olm/render/webhooks.js';
import type { Release } from '../../olm/resolve/requirements.js';
import { identityOf } from '../../slices/identity.js';
import { manifestAnnotations } from '../../slices/names.js';
import { overridesAnnotation } from '../../slices/overrides.js';
import { isObjectName } from '../../types/names.js';
import { podAnnotationsOf } from './rules/certificates.js';
import { componentLabels, managedLabel, ownerLabels, withLabels } from './rules/olm-labels.js';
import type { Operator } from './rules/operator.js';
import { annotate } from './rules/records.js';
import { getsCondition, inputsFor } from './rules/render-inputs.js';
import { forEachCandidate } from './rules/run.js';
import type { BundleContent, ClusterState, OperatorRun, RenderedBundle, RenderInputs } from './rules/run.js';
import { sharing } from './rules/sharing.js';
import { narrowWebhooks } from './rules/webhook-limits.js';

const withImmutableFields = new Set(['Deployment', 'Service', 'RoleBinding', 'ClusterRoleBinding', 'PriorityClass']);
/** Made from the CSV, under a name that no other operator has. */
const ownedKinds = /^(Deployment|(Cluster)?Role(Binding)?|\w+WebhookConfiguration)$/;

/** Turns each candidate's bundle into the objects that install it, with the Subscription's config and the OperatorGroup. */
export function renderBundle(defaultServiceAccount?: string): Subject<OperatorRun> {
  return step('render', (run: OperatorRun) => {
    const share = sharing<RenderedBundle>();
    return forEachCandidate(run, ({ bundle }, cluster) => {
      const inputs = inputsFor(run.operator, cluster, bundle!.csv);
      // A rendering depends on these alone. It needs to know whether its cluster is remote, and not which it is.
      const causes = [bundle, inputs.config, !cluster.name, cluster.retiring, ...inputs.certificates.usable.values()];
      const rendered = share(causes, () =>
        renderObjects(run.operator, cluster, bundle!, defaultServiceAccount, inputs),
      );
      return { rendered: { ...rendered, ...inputs } };
    });
  });
}

/** The objects that install a bundle on one cluster: under OLM v1's names, with the rights, pods and labels of OLM v0. */
export function renderObjects(
  operator: Operator,
  cluster: ClusterState,
  bundle: BundleContent,
  defaultServiceAccount?: string,
  inputs: RenderInputs = inputsFor(operator, cluster, bundle.csv),
): RenderedBundle {
  const { release, csv, shipped } = bundle;
  const { scope, config, certificates } = inputs;
  const { retiring } = cluster;
  const { operatorGroup } = scope;
  const { namespace } = operator;
  if (!isObjectName(release.name))
    throw invalidBundle(release.name, 'that is not a valid name for a ClusterServiceVersion');
  const targets = [...(scope.targets ?? defaultTargets(csv, namespace))];
  const secrets = certificates.usable;
  const caBundles = new Map([...secrets].map(([deployment, { data }]) => [deployment, data?.['ca.crt'] ?? '']));
  const podAnnotations = (deployment: string): Record<string, string> => {
    const secret = secrets.get(deployment);
    return {
      ...(operatorGroup && { 'olm.operatorGroup': operatorGroup }),
      ...(secret && podAnnotationsOf(secret)),
    };
  };
  const conditionName = getsCondition(operator, cluster.name) ? release.name : undefined;
  const placement: Placement = {
    namespace,
    targets,
    config,
    caBundles,
    podAnnotations,
    retiring,
    conditionName,
    // An account that limits the install may lack these rights, and must not fail it over what the bundle never asked for.
    reviewsCallers: !(scope.serviceAccount ?? defaultServiceAccount),
    uniqueNames: true,
    asV0: true,
  };

  const converted = cluster.name ? [] : convertedCrds(csv);
  const own = shipped.filter((object) => !isCertificateOf(csv, object) && !isSample(object, shipped));
  const identities = own.map((manifest) => identityOf(renderShipped(manifest, csv, placement)));
  const install = { namespace, package: release.package, csv };
  const labelled = (object: Unstructured): Unstructured => {
    const isOwned = ownedKinds.test(object.kind) && !identities.includes(identityOf(object));
    if (isOwned) return withLabels(object, ownerLabels(object, install));
    // Another package may list the same object, and to an agent of the first release that one's labels would be a conflict.
    return cluster.name ? object : withLabels(object, componentLabels(install));
  };
  const objects = mergeDuplicates([
    ...renderUserRoles(csv).map((role) => (cluster.name ? role : withLabels(role, managedLabel))),
    ...narrowWebhooks(render(csv, own, placement), csv, namespace).map(labelled),
    ...(cluster.name ? fleetPrerequisites(namespace, secrets) : []),
  ]).map((object) =>
    annotate(
      withoutOverrides(object),
      annotationsFor(object, release, {
        isShipped: identities.includes(identityOf(object)),
        converter: converted.includes(object.metadata.name) ? operator.key : undefined,
      }),
    ),
  );
  return { ...inputs, targets, objects, shipped: identities };
}

/** Overrides would change an object after the checks, transforms and gates have seen it. To OLM they mean nothing. */
function withoutOverrides(object: Unstructured): Unstructured {
  const { [overridesAnnotation]: overrides, ...others } = object.metadata.annotations ?? {};
  return overrides === undefined ? object : { ...object, metadata: { ...object.metadata, annotations: others } };
}

/** A placeholder that a bundle ships under this name would overwrite the real certificate. */
function isCertificateOf(csv: ParsedCsv, { apiVersion, kind, metadata }: Unstructured): boolean {
  return (
    apiVersion === 'v1' && kind === 'Secret' && servingDeployments(csv).map(certificateName).includes(metadata.name)
  );
}

/** The hub cannot write to a cluster of the fleet, so what it would make itself has to travel in the set. */
function fleetPrerequisites(namespace: string, certificates: ReadonlyMap<string, Secret>): Unstructured[] {
  return [
    { apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } },
    ...[...certificates].map(([deployment, { type, data }]) => ({
      apiVersion: 'v1',
      kind: 'Secret',
      metadata: { name: certificateName(deployment), namespace },
      type,
      data,
    })),
  ];
}

/** `converter` is set for a CRD of this cluster that calls the operator's webhook. */
function annotationsFor(
  object: Unstructured,
  release: Release,
  { isShipped, converter }: { isShipped: boolean; converter: string | undefined },
): Record<string, string> {
  const { apiVersion, kind, metadata } = object;
  const isSettings = isShipped && apiVersion === 'v1' && (kind === 'ConfigMap' || kind === 'Secret');
  const shared = !metadata.namespace && kind !== 'Namespace';
  return {
    ...(shared && { [manifestAnnotations.shared]: `${release.package}@${release.version}` }),
    ...(kind === 'Deployment' && {
      [annotations.installedVersion]: release.version,
      [manifestAnnotations.holdRights]: 'true',
    }),
    ...(isSettings && { [manifestAnnotations.editable]: release.name }),
    ...(isAddOn(object) && { [manifestAnnotations.optional]: 'true' }),
    ...(withImmutableFields.has(kind) && { [manifestAnnotations.recreate]: 'true' }),
    ...(isCrd(object) && converter && { [annotations.convertedBy]: converter }),
  };
}
