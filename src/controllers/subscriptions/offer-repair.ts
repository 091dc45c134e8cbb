import { mergeOutcomes, requeueAfter, Subject, type Context, type Outcome } from '../../index.js';
import { isCrd } from '../../olm/render/shipped.js';
import { offerOf } from '../../olm/resolve/offers.js';
import { isProvidedFor } from './rules/provided.js';
import type { Candidate, OperatorRun } from './rules/run.js';

/**
 * The least time between two repairs of one operator, which limits the writes if another controller keeps undoing them.
 */
const shortestInterval = 5000;
/** A change to a CRD starts a run, but the CRD's user roles are not watched, so they are checked this often. */
const longestInterval = 5 * 60_000;

/** Has the installed version fetched again, if Weir may provide some of its objects, since its set cannot vouch for those. */
export class OfferRepair extends Subject<OperatorRun> {
  /** The earliest date of each operator's next repair. */
  readonly #notBefore = new Map<string, number>();

  constructor(private readonly globalNamespace: string) {
    super('offer repair');
  }

  protected async handle(run: OperatorRun, context: Context): Promise<Outcome> {
    const { operator, subscribed, clusters } = run;
    const { installed, paused, health } = clusters.find(({ name }) => !name) ?? {};
    const hasCrds = installed?.rendered.objects.some(isCrd);
    const offer = subscribed && hasCrds && health && !paused && offerOf(subscribed, installed!.release.name);
    if (!offer || !isProvidedFor(operator, offer.source, this.globalNamespace)) return this.emit(run, context);

    const { key, now } = operator;
    for (const [each, time] of this.#notBefore)
      if (time <= now || time > now + shortestInterval) this.#notBefore.delete(each);
    const notBefore = this.#notBefore.get(key);
    if (notBefore) return mergeOutcomes([await this.emit(run, context), requeueAfter(notBefore - now)]);

    this.#notBefore.set(key, now + shortestInterval);
    const repair: Candidate = { cluster: undefined, purpose: 'installed', offer };
    const outcome = await this.emit({ ...run, candidates: [...run.candidates, repair] }, context);
    return mergeOutcomes([outcome, requeueAfter(longestInterval)]);
  }
}
