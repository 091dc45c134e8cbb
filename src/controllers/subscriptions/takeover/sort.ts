import { keyOf, RoleBinding, type KubeObject, type Unstructured } from '../../../index.js';
import { olmMarks } from '../../../olm/names.js';
import { orRefusal, Refusal } from '../../../olm/refusal.js';
import { parseCsv } from '../../../olm/render/csv.js';
import { serviceName } from '../../../olm/render/names.js';
import { isCrd, mayBeShipped } from '../../../olm/render/shipped.js';
import { servingDeployments } from '../../../olm/render/webhooks.js';
import { markOf } from '../../../slices/mark.js';
import { headName } from '../rules/operator.js';
import { operatorOf } from '../rules/operator-keys.js';
import { refersTo, refersToCrd } from './marks.js';
import { csvNamesOf, type OlmInstall } from './read.js';

/** What OLM made for one operator, by what becomes of it. */
export interface OlmObjects {
  /** From the bundle. They stay in place, and their manifests are read back from them. */
  readonly shipped: readonly Unstructured[];
  /** Generated under a name that Weir uses too. They stay in place. */
  readonly generated: readonly Unstructured[];
  /** Deleted once the set is applied, unless the set has one of the same name. */
  readonly replaced: readonly Unstructured[];
}

/** Undefined for an object that is not this operator's. */
type Fate = keyof OlmObjects | undefined;

/**
 * For a Service that serves webhooks, OLM makes a Secret and two bindings, each named with the Service's name and a
 * suffix.
 */
export const serviceSuffixes = { certificate: '-cert', delegator: '-system:auth-delegator', reader: '-auth-reader' };

export function sortObjects(install: OlmInstall): OlmObjects {
  const sorter = new Sorter(install);
  const fates = install.objects.map((object) => sorter.fateOf(object));
  const having = (fate: Fate): Unstructured[] => install.objects.filter((_, at) => fates[at] === fate);
  return { shipped: having('shipped'), generated: having('generated'), replaced: having('replaced') };
}

export function isRbac({ apiVersion }: KubeObject): boolean {
  return apiVersion === RoleBinding.apiVersion;
}

/**
 * Whoever writes a ClusterServiceVersion chooses its name and content. So an object outside its namespace counts only if
 * the object itself names that namespace, which takes the right to write there, or if one that does vouches for the install.
 */
class Sorter {
  readonly #csvs: string[];
  readonly #crds: string[];
  /** The names of the certificates' Secrets, which their Roles and bindings have too. */
  readonly #certificates: string[];
  readonly #webhookServices: string[];
  readonly #delegators: string[];
  readonly #isVouchedFor: boolean;

  constructor(private readonly install: OlmInstall) {
    const { objects, csvs } = install;
    const namesOf = (kind: string, test: (object: KubeObject) => boolean = () => true): string[] =>
      objects.filter((each) => each.kind === kind && test(each)).map(({ metadata }) => metadata.name);
    this.#csvs = csvNamesOf(install);
    this.#crds = namesOf('CustomResourceDefinition');
    this.#webhookServices = csvs.flatMap(webhookServicesOf);
    const deployments = namesOf('Deployment', (each) => this.#isOwned(each) || this.#isInSet(each));
    this.#certificates = deployments.map((name) => serviceName(name) + serviceSuffixes.certificate);
    this.#delegators = namesOf('ClusterRoleBinding', (each) => this.#isLabelled(each));
    this.#isVouchedFor =
      this.#crds.length > 0 ||
      objects.some((each) => !each.metadata.namespace && this.#isLabelled(each) && !markOf(each));
  }

  fateOf(object: Unstructured): Fate {
    const { namespace } = object.metadata;
    if (labelOf(object, olmMarks.copiedFrom)) return this.#isOwnCopy(object) ? 'replaced' : undefined;
    if (this.#isAuthReader(object)) return 'replaced';
    if (namespace && namespace !== this.install.namespace) return undefined;
    const fate = namespace ? this.#inOwnNamespace(object) : this.#inCluster(object);
    // The set may have adopted an object that has lost OLM's marks, and still has its field managers.
    return fate ?? (this.#isInSet(object) ? 'generated' : undefined);
  }

  #inOwnNamespace(object: Unstructured): Fate {
    const { kind, metadata } = object;
    const { name } = metadata;
    if (this.#certificates.includes(name) && kind === 'Secret') return 'generated';
    if (operatorOf(object)) return undefined;
    if (this.#certificates.includes(name) && isRbac(object) && isManaged(object)) return 'replaced';
    if (kind === 'OperatorCondition') return this.#csvs.includes(name) ? 'replaced' : undefined;
    if (!this.#isOwned(object)) return isRbac(object) && this.#isPlanned(object) ? 'shipped' : undefined;

    const isForCondition = isRbac(object) && this.#csvs.includes(name);
    if (this.#isGrant(object) || isForCondition) return 'replaced';
    // OLM makes a certificate before the Deployment that serves it.
    if (name.endsWith(`-service${serviceSuffixes.certificate}`)) return isRbac(object) ? 'replaced' : 'generated';
    const isGenerated =
      (kind === 'Service' && this.#webhookServices.includes(name)) || (kind === 'ServiceAccount' && name === 'default');
    return isGenerated || !mayBeShipped(object) ? 'generated' : 'shipped';
  }

  #inCluster(object: Unstructured): Fate {
    const { name, ownerReferences = [] } = object.metadata;
    // Only the operator's own CRDs and Operator have been read.
    if (isCrd(object)) return 'shipped';
    if (object.kind === 'Operator' || this.#isGrant(object)) return 'replaced';
    if (this.#isLabelled(object))
      return mayBeShipped(object) && !name.endsWith(serviceSuffixes.delegator) ? 'shipped' : 'replaced';
    if (ownerReferences.some((owner) => refersToCrd(owner) && this.#crds.includes(owner.name))) return 'generated';
    const isAnothers = labelOf(object, olmMarks.ownerNamespace) !== undefined;
    return this.#isVouchedFor && !isAnothers && (this.#namesOwner(object) || this.#isPlanned(object))
      ? 'shipped'
      : undefined;
  }

  #namesOwner(object: KubeObject): boolean {
    return this.#csvs.includes(labelOf(object, olmMarks.owner) ?? '');
  }

  #isLabelled(object: KubeObject): boolean {
    return this.#namesOwner(object) && labelOf(object, olmMarks.ownerNamespace) === this.install.namespace;
  }

  #isOwned(object: KubeObject): boolean {
    const { ownerReferences = [] } = object.metadata;
    return this.#isLabelled(object) || ownerReferences.some((owner) => refersTo(owner, this.#csvs));
  }

  #isInSet(object: KubeObject): boolean {
    const { namespace, package: pkg } = this.install;
    return markOf(object)?.set === keyOf({ namespace, name: headName(pkg, undefined) });
  }

  /** OLM leaves no owner on a shipped role or binding, so only its plan tells whose it is. */
  #isPlanned(object: KubeObject): boolean {
    if (!isManaged(object)) return false;
    return this.install.plans
      .flatMap(({ status }) => status?.plan ?? [])
      .filter(({ resolving }) => this.#csvs.includes(resolving))
      .some(({ resource }) => resource.kind === object.kind && resource.name === object.metadata.name);
  }

  /** A role or binding for the CSV's permissions. Its name begins with the CSV's, cut to make room for a hash. */
  #isGrant(object: KubeObject): boolean {
    const isNamed = this.#csvs.some((csv) => object.metadata.name.startsWith(csv.slice(0, 20)));
    return isRbac(object) && isNamed && this.#isLabelled(object);
  }

  /** A ClusterServiceVersion, Role or binding in a target namespace. */
  #isOwnCopy(object: KubeObject): boolean {
    if (labelOf(object, olmMarks.copiedFrom) !== this.install.namespace) return false;
    return isRbac(object) ? this.#namesOwner(object) : this.#csvs.includes(object.metadata.name);
  }

  /** This binding has no mark of its operator, so it is matched by name to the auth-delegator binding, which has. */
  #isAuthReader(object: KubeObject): boolean {
    const { name, namespace } = object.metadata;
    return (
      RoleBinding.matches(object) &&
      namespace === 'kube-system' &&
      this.#delegators.some(
        (delegator) => delegator.replace(serviceSuffixes.delegator, serviceSuffixes.reader) === name,
      ) &&
      (object.subjects ?? []).every((subject) => subject.namespace === this.install.namespace)
    );
  }
}

function labelOf({ metadata }: KubeObject, label: string): string | undefined {
  return metadata.labels?.[label];
}

function isManaged(object: KubeObject): boolean {
  return labelOf(object, olmMarks.managed) === 'true';
}

function webhookServicesOf(csv: KubeObject): string[] {
  const parsed = orRefusal(() => parseCsv(csv));
  return parsed instanceof Refusal ? [] : servingDeployments(parsed).map(serviceName);
}
