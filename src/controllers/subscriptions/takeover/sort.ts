import { RoleBinding, type KubeObject, type Unstructured } from '../../../index.js';
import { orRefusal, Refusal } from '../../../olm/refusal.js';
import { parseCsv } from '../../../olm/render/csv.js';
import { serviceName } from '../../../olm/render/names.js';
import { servingDeployments } from '../../../olm/render/webhooks.js';
import { isCrd, mayBeShipped } from '../../../olm/render/shipped.js';
import { markOf } from '../../../slices/mark.js';
import { operatorOf } from '../rules/records.js';
import { olmMarks, refersTo, refersToCrd } from './marks.js';
import type { OlmInstall } from './read.js';

/** What OLM made for one operator, by what becomes of it. */
export interface OlmObjects {
  /** From the bundle. They stay in place, and their manifests are read back from them. */
  readonly shipped: readonly Unstructured[];
  /** Generated under a name that Weir uses too. They stay in place. */
  readonly generated: readonly Unstructured[];
  /** Deleted once the set is applied, unless the set has one of the same name. */
  readonly replaced: readonly Unstructured[];
}

const delegatorSuffix = '-system:auth-delegator';

/**
 * Whoever writes a ClusterServiceVersion chooses its name and content. So an object outside its namespace counts only if
 * the object itself names that namespace, which takes the right to write there, or if one that does vouches for the install.
 */
export function sortObjects({ namespace, csvs, plans, objects }: OlmInstall): OlmObjects {
  const names = csvs.map(({ metadata }) => metadata.name);
  const labelOf = ({ metadata }: KubeObject, label: string): string => metadata.labels?.[label] ?? '';
  const namesOwner = (object: KubeObject): boolean => names.includes(labelOf(object, olmMarks.owner));
  const isLabelled = (object: KubeObject): boolean =>
    namesOwner(object) && labelOf(object, olmMarks.ownerNamespace) === namespace;
  const isOwned = (object: KubeObject): boolean =>
    isLabelled(object) || (object.metadata.ownerReferences ?? []).some((owner) => refersTo(owner, csvs));
  const namesOf = (test: (object: KubeObject) => boolean): string[] =>
    objects.filter(test).map(({ metadata }) => metadata.name);

  const crds = namesOf(isCrd);
  const services = namesOf((each) => each.kind === 'Deployment' && isOwned(each)).map((name) => `${name}-service`);
  const webhookServices = csvs.flatMap(servicesOf);
  const delegators = namesOf((each) => each.kind === 'ClusterRoleBinding' && isLabelled(each));
  const isVouchedFor =
    crds.length > 0 || objects.some((each) => !each.metadata.namespace && isLabelled(each) && !markOf(each));
  // OLM leaves no owner on a shipped role or binding, so only its plan tells whose it is.
  const steps = plans.flatMap(({ status }) => status?.plan ?? []).filter(({ resolving }) => names.includes(resolving));
  const isPlanned = (object: KubeObject): boolean =>
    labelOf(object, olmMarks.managed) === 'true' &&
    steps.some(({ resource }) => resource.kind === object.kind && resource.name === object.metadata.name);
  /** A generated name begins with that of the ClusterServiceVersion, cut to make room for a hash. */
  const isGrant = (object: KubeObject): boolean =>
    isRbac(object) && isLabelled(object) && names.some((name) => object.metadata.name.startsWith(name.slice(0, 20)));

  const inOwnNamespace = (object: Unstructured): keyof OlmObjects | undefined => {
    const { kind, metadata } = object;
    if (kind === 'Secret' && services.some((service) => metadata.name === `${service}-cert`)) return 'generated';
    if (operatorOf(object) && kind !== 'Secret') return undefined;
    if (!isOwned(object)) return isPlanned(object) ? 'shipped' : undefined;
    if (isGrant(object) || (isRbac(object) && names.includes(metadata.name))) return 'replaced';
    if (metadata.name.endsWith('-service-cert')) return isRbac(object) ? 'replaced' : 'generated';
    const isGenerated =
      (kind === 'Service' && webhookServices.includes(metadata.name)) ||
      (kind === 'ServiceAccount' && metadata.name === 'default');
    return isGenerated || !mayBeShipped(object) ? 'generated' : 'shipped';
  };
  const inCluster = (object: Unstructured): keyof OlmObjects | undefined => {
    const { kind, metadata } = object;
    if (isCrd(object)) return 'shipped';
    if (kind === 'Operator' || isGrant(object)) return 'replaced';
    if (isLabelled(object))
      return mayBeShipped(object) && !metadata.name.endsWith(delegatorSuffix) ? 'shipped' : 'replaced';
    if (metadata.ownerReferences?.some((owner) => refersToCrd(owner) && crds.includes(owner.name))) return 'generated';
    const isAnothers = labelOf(object, olmMarks.ownerNamespace) !== '';
    return isVouchedFor && !isAnothers && (namesOwner(object) || isPlanned(object)) ? 'shipped' : undefined;
  };
  const isCopy = (object: KubeObject): boolean =>
    labelOf(object, olmMarks.copiedFrom) === namespace &&
    (isRbac(object) ? namesOwner(object) : names.includes(object.metadata.name));
  const isAuthReader = (object: KubeObject): boolean =>
    RoleBinding.matches(object) &&
    object.metadata.namespace === 'kube-system' &&
    delegators.includes(object.metadata.name.replace(/-auth-reader$/, delegatorSuffix)) &&
    (object.subjects ?? []).every((subject) => subject.namespace === namespace);

  const sorted: Record<keyof OlmObjects, Unstructured[]> = { shipped: [], generated: [], replaced: [] };
  for (const object of objects) {
    const place = object.metadata.namespace;
    const sort = !place ? inCluster : place === namespace ? inOwnNamespace : () => undefined;
    const fate = isCopy(object) || isAuthReader(object) ? 'replaced' : sort(object);
    if (fate) sorted[fate].push(object);
  }
  return sorted;
}

export function isRbac({ apiVersion }: KubeObject): boolean {
  return apiVersion === RoleBinding.apiVersion;
}

function servicesOf(csv: KubeObject): string[] {
  const parsed = orRefusal(() => parseCsv(csv));
  return parsed instanceof Refusal ? [] : servingDeployments(parsed).map(serviceName);
}
