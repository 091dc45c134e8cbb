import coerce from 'semver/functions/coerce.js';
import compare from 'semver/functions/compare.js';
import { CustomResourceDefinition, Gather, type Client, type Context } from '../../index.js';
import { listOf, Refusal } from '../../olm/refusal.js';
import { crdsAmong } from '../../olm/render/shipped.js';
import type { Release } from '../../olm/resolve/requirements.js';
import type { Operator, OtherOperators } from './rules/operator.js';
import { forEachCandidate, type Candidate, type OperatorRun } from './rules/run.js';

/** Refuses a candidate that the cluster cannot take, before anything of it is applied. */
export class CheckCluster extends Gather<OperatorRun> {
  constructor(
    private readonly others: Omit<OtherOperators, 'neighbourhood'>,
    private readonly client: Pick<Client, 'get' | 'request'>,
  ) {
    super('check');
  }

  protected read(run: OperatorRun, context: Context): Promise<OperatorRun> {
    return forEachCandidate(run, async (candidate) => {
      this.#checkCertificates(run.operator, candidate);
      // The hub cannot read a cluster of the fleet, and the installed version has passed these checks.
      if (candidate.cluster || !candidate.offer) return {};
      await this.#checkKubernetesVersion(candidate, context.signal);
      await this.#checkCrds(run.operator, candidate, context.signal);
      return {};
    });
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

  async #checkCrds(
    operator: Operator,
    { bundle, rendered, transformed }: Candidate,
    signal: AbortSignal,
  ): Promise<void> {
    const { name, version } = bundle!.release;
    const crds = crdsAmong(transformed ?? rendered!.objects).filter(({ metadata }) =>
      this.others.hasCrd(operator, metadata.name),
    );
    const elsewhere = crds.length > 0 ? this.others.installsElsewhere(operator) : [];
    // The highest version owns the CRDs, so a lower one changes none.
    if (elsewhere.some(({ release }) => compare(release.version, version) > 0)) return;
    for (const crd of crds) {
      for (const { namespace, release } of elsewhere) {
        const lost = unservedVersion(crd, release);
        if (!lost) continue;
        throw new Refusal(
          'OwnerConflict',
          `${name} stops serving ${lost} of CRD ${crd.metadata.name}, which ${release.name} in namespace ${namespace} uses; upgrade or remove that first.`,
        );
      }
      const live = await this.client.get(CustomResourceDefinition, crd.metadata, { signal });
      const dropped = live?.status?.storedVersions?.filter(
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
