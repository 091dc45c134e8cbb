import coerce from 'semver/functions/coerce.js';
import compare from 'semver/functions/compare.js';
import { ApiError, Gather, type Client, type Context, type CustomResourceDefinition } from '../../index.js';
import { listOf, Refusal } from '../../olm/refusal.js';
import { crdsAmong } from '../../olm/render/shipped.js';
import { apiName, type Release } from '../../olm/resolve/requirements.js';
import type { GroupVersionKind } from '../../types/kind.js';
import { crdsReplacedBy } from './replaced-crds.js';
import type { Operator, OtherOperators } from './rules/operator.js';
import { nextRecheck } from './rules/recheck.js';
import { bringsBundle, forEachCandidate, isHop, type Candidate, type OperatorRun } from './rules/run.js';

/** Refuses a candidate that the cluster cannot take, before anything of it is applied. */
export class CheckCluster extends Gather<OperatorRun> {
  constructor(
    private readonly others: Omit<OtherOperators, 'neighbourhood'>,
    private readonly client: Pick<Client, 'get' | 'request'>,
  ) {
    super('check');
  }

  protected read(run: OperatorRun, context: Context): Promise<OperatorRun> {
    return forEachCandidate(run, async (candidate, cluster) => {
      this.#checkSetName(run.operator, candidate);
      this.#checkCertificates(run.operator, candidate);
      // The hub cannot read a cluster of the fleet, and the installed version has passed these checks.
      if (candidate.cluster || !bringsBundle(candidate, cluster)) return {};
      await this.#checkKubernetesVersion(candidate, context.signal);
      await this.#checkCrds(run.operator, candidate, context.signal);
      const refusal = await this.#checkNativeApis(candidate, context.signal);
      // No watch tells of an API that an aggregated server or a new Kubernetes brings.
      return refusal ? { refusal, recheckAt: nextRecheck(run.operator) } : {};
    });
  }

  /** A package that was renamed keeps the set that has its former name. */
  #checkSetName(operator: Operator, { bundle, packed }: Candidate): void {
    const { name } = packed!.set.head.metadata;
    const holder = this.others.setHolder?.(operator, name);
    if (!holder) return;
    throw new Refusal(
      'OwnerConflict',
      `${bundle!.release.name} needs the ResourceSlice ${name}, which holds ${holder} since the package was renamed; subscribe to that, or remove it first.`,
    );
  }

  async #checkNativeApis(candidate: Candidate, signal: AbortSignal): Promise<Refusal | undefined> {
    const { bundle, rendered, transformed } = candidate;
    // A dependency may bring the API, and a hop that is refused subscribes to none.
    if (isHop(candidate) && candidate.dependencies.awaited.length > 0) return undefined;
    const own = crdsAmong(transformed ?? rendered!.objects).flatMap(({ spec }) =>
      (spec?.versions ?? []).flatMap(({ name, served }) =>
        served ? apiName({ group: spec.group, version: name, kind: spec.names?.kind }) : [],
      ),
    );
    const missing: string[] = [];
    for (const api of bundle!.csv.spec.nativeAPIs ?? []) {
      if (!own.includes(apiName(api)) && !(await this.#serves(api, signal)))
        missing.push(apiName(api).replace(/^\//, ''));
    }
    if (missing.length === 0) return undefined;
    return new Refusal(
      'RequirementsNotMet',
      `${bundle!.release.name} needs ${listOf(missing)} (its nativeAPIs), which this cluster does not serve; add that, and Weir carries on.`,
    );
  }

  async #serves({ group, version, kind }: GroupVersionKind, signal: AbortSignal): Promise<boolean> {
    if (!/^(\w[\w.-]*)?$/.test(group) || !/^[\w-]+$/.test(version)) return false;
    try {
      const path = group ? `/apis/${group}/${version}` : `/api/${version}`;
      const { resources } = await this.client.request<{ resources: { kind: string }[] | null }>({ path, signal });
      return resources?.some((resource) => resource.kind === kind) ?? false;
    } catch (error) {
      if (ApiError.is(error, 404)) return false;
      throw error;
    }
  }

  /** Two operators with the same Secret would overwrite each other's certificate for ever. */
  #checkCertificates(operator: Operator, { bundle, rendered }: Candidate): void {
    for (const { metadata } of rendered!.certificates.due) {
      const holder = this.others.certificateHolder(operator, metadata.name);
      if (!holder) continue;
      throw new Refusal(
        'OwnerConflict',
        `${bundle!.csv.metadata.name} needs the Secret ${metadata.name}, which holds the webhook certificate of ${holder}; install one of the two in another namespace.`,
      );
    }
  }

  async #checkKubernetesVersion({ bundle }: Candidate, signal: AbortSignal): Promise<void> {
    const least = coerce(bundle!.csv.spec.minKubeVersion);
    if (!least) return;
    const { gitVersion } = await this.client.request<{ gitVersion: string }>({ path: '/version', signal });
    // A provider's suffix, as in v1.30.0-gke.1, would sort as a prerelease. Coercion drops it.
    const running = coerce(gitVersion);
    if (!running || compare(running, least) >= 0) return;
    throw new Refusal(
      'RequirementsNotMet',
      `${bundle!.release.name} needs Kubernetes ${least.version} or later (its minKubeVersion), and this cluster runs ${running.version}; ` +
        'upgrade the cluster or choose an earlier version.',
    );
  }

  async #checkCrds(operator: Operator, candidate: Candidate, signal: AbortSignal): Promise<void> {
    const { name, version } = candidate.bundle!.release;
    for await (const { live, next: crd } of crdsReplacedBy(operator, candidate, this.others, this.client, signal)) {
      for (const { namespace, release } of this.others.installsElsewhere(operator)) {
        // A higher version that uses the CRD is about to take it.
        const lost = compare(release.version, version) <= 0 && unservedVersion(crd, release);
        if (!lost) continue;
        throw new Refusal(
          'OwnerConflict',
          `${name} stops serving ${lost} of CRD ${crd.metadata.name}, which ${release.name} in namespace ${namespace} uses; upgrade or remove that first.`,
        );
      }
      const dropped = live.status?.storedVersions?.filter(
        (stored) => !crd.spec?.versions?.some(({ name }) => name === stored),
      );
      if (!dropped?.length) continue;
      throw new Refusal(
        'StoredVersionDropped',
        `${name} drops ${listOf(dropped)} from CRD ${crd.metadata.name}, and resources may still be stored in that version; ` +
          "migrate them, then remove it from the CRD's status.storedVersions.",
      );
    }
  }
}

/** A version of the CRD that the release provides, and that the CRD does not serve. */
function unservedVersion({ spec }: CustomResourceDefinition, { provides }: Release): string | undefined {
  return provides
    .map((api) => api.split('/'))
    .filter(([group, , kind]) => group === spec?.group && kind === spec?.names?.kind)
    .find(([, version]) => !spec?.versions?.some(({ name, served }) => name === version && served))?.[1];
}
