import { canonicalJson, digest } from '../../slices/digest.js';
import { identityOf } from '../../slices/identity.js';
import { headAnnotations, manifestAnnotations } from '../../slices/names.js';
import { packSet } from '../../slices/pack.js';
import type { SliceSet } from '../../slices/set.js';
import type { Secret } from '../../types/builtin.js';
import type { Unstructured } from '../../types/object.js';
import type { SubscriptionConfig } from '../../types/olm/index.js';
import { annotations } from '../names.js';
import { invalidBundle, withoutNulls, type Blueprint } from '../render/blueprint.js';
import { certificateName } from '../render/names.js';
import { defaultTargets, type Placement } from '../render/placement.js';
import { renderUserRoles } from '../render/rbac.js';
import { mergeTwins, render } from '../render/render.js';
import { isAddOn, isCrd, isSample, renderShipped } from '../render/shipped.js';
import { subdomain } from '../render/validate.js';
import { convertedCrds, servingDeployments } from '../render/webhooks.js';
import type { Release } from '../resolve/requirements.js';
import { fingerprintOf } from './certificates.js';
import type { Scope } from './group.js';
import { headName, type Operator } from './operator.js';
import { encodeRecipe, type Recipe } from './records.js';

/** A bundle's content, from a catalog or recovered from a set. */
export interface Material extends Pick<Recipe, 'blueprint' | 'content' | 'source' | 'replaces'> {
  readonly release: Release;
  readonly shipped: readonly Unstructured[];
}

/** What a set depends on besides its bundle. */
export interface Inputs {
  readonly cluster: string | undefined;
  readonly scope: Scope;
  readonly config: SubscriptionConfig | undefined;
  /** By Deployment. */
  readonly certificates: ReadonlyMap<string, Secret>;
  readonly labels: Readonly<Record<string, string>>;
  readonly retiring?: boolean | undefined;
}

export interface Assembly {
  readonly set: SliceSet;
  readonly recipe: Recipe;
}

/** All of an object's annotations together may take 256 KiB. */
const recipeLimit = 200 * 1024;
const withImmutableFields = new Set(['Deployment', 'Service', 'RoleBinding', 'ClusterRoleBinding', 'PriorityClass']);

export function inputsDigest({ certificates, ...rest }: Inputs): string {
  return digest(canonicalJson({ ...rest, certificates: [...certificates.values()].map(fingerprintOf) }));
}

/** The set that installs a bundle on one cluster: v1's objects, v0's extras, and the records that go on its head. */
export function assemble(operator: Operator, material: Material, inputs: Inputs): Assembly {
  const { release, shipped, ...origin } = material;
  const { cluster, scope, config, certificates, labels, retiring } = inputs;
  const { namespace } = operator;
  const { blueprint } = origin;
  if (!subdomain.test(release.name))
    throw invalidBundle(release.name, 'that is not a valid name for a ClusterServiceVersion');
  const targets = [...(scope.targets ?? defaultTargets(blueprint, namespace))];
  const caBundles = new Map([...certificates].map(([deployment, { data }]) => [deployment, data?.['ca.crt'] ?? '']));
  const podAnnotations = (deployment: string): Record<string, string> => {
    const secret = certificates.get(deployment);
    return {
      ...(scope.operatorGroup && { 'olm.operatorGroup': scope.operatorGroup }),
      ...(secret && { [annotations.certificate]: fingerprintOf(secret) }),
    };
  };
  const placement: Placement = { namespace, targets, config, caBundles, podAnnotations, retiring, uniqueNames: true };

  const converted = convertedCrds(blueprint);
  const own = shipped.filter((object) => !isCertificateOf(blueprint, object) && !isSample(object, shipped));
  const objects = mergeTwins([
    ...renderUserRoles(blueprint),
    ...render(blueprint, own, placement),
    ...(cluster ? broughtToFleet(namespace, certificates) : []),
  ]).map((object) =>
    annotate(
      object,
      handlingOf(object, release, !cluster && converted.includes(object.metadata.name) ? operator.key : undefined),
    ),
  );

  const fromBundle = new Set(own.map((manifest) => identityOf(renderShipped(manifest, blueprint, placement))));
  const listings = objects.map((object) => {
    const { apiVersion, kind, metadata } = object;
    const content = digest(canonicalJson(annotate(object, { [manifestAnnotations.shared]: '' })));
    return {
      apiVersion,
      kind,
      metadata: { name: metadata.name, namespace: metadata.namespace },
      digest: content,
      shipped: fromBundle.has(identityOf(object)),
    };
  });
  const recipe: Recipe = withoutNulls({
    ...origin,
    config,
    operatorGroup: scope.operatorGroup,
    targets,
    objects: listings,
  });
  const records = {
    [annotations.operator]: operator.key,
    [annotations.release]: JSON.stringify(release),
    [annotations.recipe]: encodeRecipe(recipe),
    [annotations.inputs]: inputsDigest(inputs),
    ...(scope.serviceAccount && { [headAnnotations.serviceAccount]: scope.serviceAccount }),
  };
  if (records[annotations.recipe].length > recipeLimit)
    throw invalidBundle(release.name, 'its install strategy is too large to record');
  try {
    return {
      recipe,
      set: packSet(objects, {
        name: headName(operator.package, cluster),
        namespace,
        cluster,
        labels,
        annotations: records,
      }),
    };
  } catch (error) {
    throw invalidBundle(release.name, (error as Error).message);
  }
}

/** A placeholder that a bundle ships under this name would overwrite the real certificate. */
function isCertificateOf(blueprint: Blueprint, { apiVersion, kind, metadata }: Unstructured): boolean {
  return (
    apiVersion === 'v1' &&
    kind === 'Secret' &&
    servingDeployments(blueprint).map(certificateName).includes(metadata.name)
  );
}

/** The hub cannot write to a cluster of the fleet, so what it would make itself has to travel in the set. */
function broughtToFleet(namespace: string, certificates: Inputs['certificates']): Unstructured[] {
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
function handlingOf(object: Unstructured, release: Release, converter: string | undefined): Record<string, string> {
  const { kind, metadata } = object;
  const shared = !metadata.namespace && kind !== 'Namespace';
  return {
    ...(shared && { [manifestAnnotations.shared]: `${release.package}@${release.version}` }),
    ...(isAddOn(object) && { [manifestAnnotations.optional]: 'true' }),
    ...(withImmutableFields.has(kind) && { [manifestAnnotations.recreate]: 'true' }),
    ...(isCrd(object) && converter && { [annotations.convertedBy]: converter }),
  };
}

function annotate(object: Unstructured, added: Record<string, string>): Unstructured {
  if (Object.keys(added).length === 0) return object;
  return { ...object, metadata: { ...object.metadata, annotations: { ...object.metadata.annotations, ...added } } };
}
