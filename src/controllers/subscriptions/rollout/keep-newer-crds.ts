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

/** Gives a version that is returned to the CRDs of the one that it replaces, since data may have been stored under those. */
export class KeepNewerCrds extends Gather<OperatorRun> {
  constructor(private readonly client: Pick<Client, 'get'>) {
    super('keep newer CRDs');
  }

  protected read(run: OperatorRun, { signal }: Context): Promise<OperatorRun> {
    return forEachCandidate(run, async (candidate, cluster) => {
      const older = candidate.bundle!;
      if (!goesBack(candidate, cluster) || !older.shipped.some(isCrd)) return {};
      const newer = await readInstalledBundle(cluster, this.client, signal);
      const choose = (object: Unstructured): Unstructured => {
        const [old] = crdsAmong([object]);
        const present = old && crdsAmong(newer.shipped).find(({ metadata }) => metadata.name === old.metadata.name);
        return present && keepsNewer({ ...older, crd: old }, { ...newer, crd: present }, cluster)
          ? { ...present }
          : object;
      };
      return { bundle: { ...older, shipped: older.shipped.map(choose) } };
    });
  }
}

function goesBack(candidate: Candidate, cluster: ClusterState): boolean {
  if (isHop(candidate)) return candidate.downgrade === true;
  return candidate.purpose === 'rollback' && bringsBundle(candidate, cluster);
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
