import lessThan from 'semver/functions/lt.js';
import { Gather, type Client, type Context, type CustomResourceDefinition, type Unstructured } from '../../../index.js';
import { listOf, Refusal } from '../../../olm/refusal.js';
import { crdsAmong, isCrd } from '../../../olm/render/shipped.js';
import { convertedCrds } from '../../../olm/render/webhooks.js';
import { removedFrom } from '../../../olm/schema/removed.js';
import { readInstalledBundle } from '../installed-set.js';
import {
  bringsBundle,
  forEachCandidate,
  isHop,
  type BundleContent,
  type Candidate,
  type ClusterState,
  type OperatorRun,
} from '../rules/run.js';

/**
 * Gives a version that is returned to the CRDs of the one that it replaces, since data may have been stored under those.
 * They stay until the operator is back at the version that brought them.
 */
export class KeepNewerCrds extends Gather<OperatorRun> {
  constructor(private readonly client: Pick<Client, 'get'>) {
    super('keep newer CRDs');
  }

  protected read(run: OperatorRun, { signal }: Context): Promise<OperatorRun> {
    return forEachCandidate(run, async (candidate, cluster) => {
      const older = candidate.bundle!;
      const crdsFrom = laterVersionWithCrds(candidate, cluster);
      if (!crdsFrom || !older.shipped.some(isCrd)) return {};
      const newer = await readInstalledBundle(cluster, this.client, signal);
      const choose = (object: Unstructured): Unstructured => {
        const [old] = crdsAmong([object]);
        const present = old && crdsAmong(newer.shipped).find(({ metadata }) => metadata.name === old.metadata.name);
        return present && keepsNewer({ ...older, crd: old }, { ...newer, crd: present }, cluster)
          ? { ...present }
          : object;
      };
      const shipped = older.shipped.map(choose);
      const keepsAny = shipped.some((object, index) => object !== older.shipped[index]);
      return keepsAny ? { bundle: { ...older, shipped, crdsFrom } } : {};
    });
  }
}

/** The version whose CRDs the cluster has, if the candidate would replace those with an earlier version's. */
function laterVersionWithCrds(candidate: Candidate, cluster: ClusterState): string | undefined {
  if (!cluster.installed || !bringsBundle(candidate, cluster)) return undefined;
  const { release, rendered } = cluster.installed;
  const goesBack = isHop(candidate) ? candidate.downgrade : candidate.purpose === 'rollback';
  if (goesBack) return rendered.crdsFrom ?? release.version;
  return rendered.crdsFrom && lessThan(candidate.bundle!.release.version, rendered.crdsFrom)
    ? rendered.crdsFrom
    : undefined;
}

type Shipped = BundleContent & { readonly crd: CustomResourceDefinition };

/** Throws a `Refusal` if neither CRD is known to be safe. On this cluster the checks look at what is stored. */
function keepsNewer(older: Shipped, newer: Shipped, { name: cluster, installed }: ClusterState): boolean {
  const { name } = older.crd.metadata;
  // Nothing was stored under a CRD that the server has refused, and to keep it would fail again.
  if (installed!.state.errors.some((error) => error.includes(`"${name}" is invalid`))) return false;

  const lost = removedFrom(newer.crd, older.crd);
  const lacking = removedFrom(older.crd, newer.crd);
  const losesNothing = lost.versions.length + lost.fields.length === 0;
  const converts = ({ csv }: Shipped): boolean => convertedCrds(csv).includes(name);
  // The older operator's webhook, if it has one, knows only its own versions.
  const lacksWebhook = converts(newer) && (!converts(older) || lost.versions.length > 0);
  const willDo = lacking.versions.length === 0 && !lacksWebhook;
  if (willDo && (lacking.fields.length === 0 || !losesNothing)) return true;
  if (losesNothing || !cluster) return false;

  const dropped = listOf([...lost.versions, ...lost.fields.map(({ version, path }) => `${path} of ${version}`)], 5);
  const why = lacksWebhook
    ? `needs the conversion webhook of ${newer.release.name}`
    : `does not serve ${listOf(lacking.versions)}`;
  throw new Refusal(
    'StoredResourcesAtRisk',
    `${older.release.name} drops ${dropped} from CRD ${name}, and the hub cannot tell whether that holds data. The newer CRD cannot stay, as it ${why}; go forward to a fixed version.`,
  );
}
