import { digest } from '../../formats/digest.js';
import { Gather, type Client, type Context } from '../../index.js';
import { isBareStandIn, type Bundle } from '../../olm/catalog/bundle.js';
import type { Catalogs } from '../../olm/catalog/catalogs.js';
import { Refusal } from '../../olm/refusal.js';
import { isAbridged, parseCsv } from '../../olm/render/csv.js';
import { propertiesAnnotation, renderProperties } from '../../olm/render/properties.js';
import { offerOf, type Offer } from '../../olm/resolve/offers.js';
import { releaseOf } from '../../olm/resolve/requirements.js';
import { readInstalledBundle } from './installed-set.js';
import { csvOf } from './rules/health.js';
import type { Operator } from './rules/operator.js';
import { clusterFor, forEachCandidate, type BundleContent, type ClusterState, type OperatorRun } from './rules/run.js';
import type { Candidate } from './rules/run.js';
import { sharing } from './rules/sharing.js';

/** Gets each candidate's bundle: from its catalog, or for the installed version from its own set, which needs no catalog. */
export class FetchBundle extends Gather<OperatorRun> {
  constructor(
    private readonly catalogs: Pick<Catalogs, 'loadBundle'>,
    private readonly client: Pick<Client, 'get'>,
  ) {
    super('fetch bundle');
  }

  protected async read(run: OperatorRun, context: Context): Promise<OperatorRun> {
    const { signal } = context;
    const [loads, contents] = [sharing<Promise<Bundle>>(), sharing<BundleContent>()];
    const fetched = await forEachCandidate(run, async ({ offer, purpose, bundle: restored }, cluster) => {
      if (run.operator.scope instanceof Refusal) throw run.operator.scope;
      if (!offer) {
        const stored = restored ?? (await readInstalledBundle(cluster, this.client, signal));
        return { bundle: withProperties(await this.#completed(stored, run, signal), purpose, run.operator) };
      }
      const loaded = await loads([offer.source, offer.record], () => this.#load(offer, signal));
      refuseLoss(loaded, purpose, cluster);
      return {
        bundle: contents([loaded, purpose], () => withProperties(contentOf(offer, loaded), purpose, run.operator)),
      };
    });
    // A bundle that is the same as the installed one is no fix for it, unless its set has lost a part.
    const candidates = fetched.candidates.filter((candidate) => {
      if (candidate.purpose !== 'republished') return true;
      const { rendered, state } = clusterFor(run, candidate).installed!;
      return state.reason === 'MissingParts' || candidate.bundle?.content !== rendered.content;
    });
    return { ...fetched, candidates };
  }

  #load({ source, record }: Offer, signal: AbortSignal): Promise<Bundle> {
    const { name, namespace } = source;
    return this.catalogs.loadBundle(source, record, signal).catch((cause: Error) => {
      const what = cause.message.replace(/\.$/, '');
      // A message with a semicolon has its own advice after it.
      const advice = what.includes('; ')
        ? ''
        : `; check that catalog ${namespace}/${name} can supply it, and Weir tries again`;
      throw new Error(`${what}${advice}.`, { cause });
    });
  }

  /** Adds what an abridged CSV lacks, if its catalog can still supply that. None of it changes what is installed. */
  async #completed(bundle: BundleContent, { subscribed }: OperatorRun, signal: AbortSignal): Promise<BundleContent> {
    const { csv, release } = bundle;
    const offer = isAbridged(csv) && subscribed && offerOf(subscribed, release.name);
    const listed =
      offer &&
      (await this.#load(offer, signal)
        .then((loaded) => contentOf(offer, loaded))
        .catch(() => undefined));
    if (!listed) return bundle;
    const { metadata, spec } = listed.csv;
    return { ...bundle, csv: { metadata: { ...metadata, ...csv.metadata }, spec: { ...spec, ...csv.spec } } };
  }
}

function contentOf({ source: { name, namespace }, record }: Offer, bundle: Bundle): BundleContent {
  const csv = parseCsv(bundle.csv);
  const content = digest(JSON.stringify([csv, bundle.objects]));
  return { release: releaseOf(record), csv, shipped: bundle.objects, content, source: { name, namespace } };
}

/**
 * Adds OLM's annotation of properties, which reaches the pods. Its spelling varies with the catalog's server, so a version
 * that is there already keeps the text that it has, and a takeover restarts nothing.
 */
function withProperties(bundle: BundleContent, purpose: Candidate['purpose'], operator: Operator): BundleContent {
  const { csv, release } = bundle;
  const holders = {
    installed: [csv, csvOf(operator, release.name)],
    hop: [csvOf(operator, release.name)],
    rollback: [csv, csvOf(operator, release.name)],
    republished: [],
  };
  const [text = renderProperties(release, csv)] = holders[purpose].flatMap(
    (holder) => holder?.metadata.annotations?.[propertiesAnnotation] ?? [],
  );
  const annotations = { ...csv.metadata.annotations, [propertiesAnnotation]: text };
  return { ...bundle, csv: { ...csv, metadata: { ...csv.metadata, annotations } } };
}

/**
 * What a catalog inlines may be less than the image holds, and what a bundle lacks is deleted. So a stand-in drops an
 * installed object only as a new version that shows more than its CSV.
 */
function refuseLoss(bundle: Bundle, purpose: Candidate['purpose'], { installed }: ClusterState): void {
  const isOtherVersion = purpose === 'hop' || purpose === 'rollback';
  if (bundle.imageFailure === undefined || (isOtherVersion && !isBareStandIn(bundle))) return;
  const lost = installed?.rendered.objects.find(
    ({ shipped, kind, metadata }) =>
      shipped && !bundle.objects.some((object) => object.kind === kind && object.metadata.name === metadata.name),
  );
  if (!lost) return;
  throw new Error(
    `${bundle.imageFailure}. What the catalog inlines lacks ${lost.kind} ${lost.metadata.name}, which is installed; ` +
      'make the image available, or take it out of the catalog if the bundle is whole without it.',
  );
}
