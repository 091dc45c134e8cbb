import { ApiError, kindOf, mergeOutcomes, requeueAfter, Subject } from '../../index.js';
import type { Client, Context, Outcome, Unstructured } from '../../index.js';
import { isCrd } from '../../olm/render/shipped.js';
import type { OtherOperators } from './rules/operator.js';
import { asProvided, isRepair, isSame, provisionWrites, wasWritten, type Provision } from './rules/provided.js';
import { forEachCandidate, type OperatorRun } from './rules/run.js';

/** Compares each candidate's provided objects with what is live, and adds the writes that they need. A repair ends here. */
export class CompareProvided extends Subject<OperatorRun> {
  override readonly role = 'lookup';

  constructor(
    private readonly others: Pick<OtherOperators, 'hasCrd'>,
    private readonly client: Pick<Client, 'get' | 'apply'>,
  ) {
    super('compare provided');
  }

  protected async handle(run: OperatorRun, context: Context): Promise<Outcome> {
    const { candidates } = await forEachCandidate(run, async (candidate, { installed }) => {
      const { provided = [], offer, bundle } = candidate;
      if (!offer) return {};
      // The lookup is what makes a change to the CRD start a run.
      for (const { metadata } of provided.filter(isCrd)) this.others.hasCrd(run.operator, metadata.name);
      const provisions = await Promise.all(provided.map((each) => this.#read(asProvided(each, candidate), context)));
      // The catalog's bundle may not be the installed one, which was taken over or has been published again since. What is
      // new in it has not passed the checks that a repair skips.
      const isOther = isRepair(candidate) && bundle!.content !== installed?.rendered.content;
      const due = isOther ? provisions.filter((each) => isSame(each) || wasWritten(each)) : provisions;
      return { provisions: provisionWrites(run.operator, candidate, due) };
    });
    const repair = candidates.find(isRepair);
    const fault = repair?.error ?? repair?.refusal;
    if (fault) context.log.warn(`Cannot look after the CRDs of ${run.operator.package}: ${fault.message}`);
    const repairs = repair?.provisions ?? [];
    const outcome = await this.emit(
      { ...run, repairs, candidates: candidates.filter((each) => each !== repair) },
      context,
    );
    // A run that writes reports nothing, and no watch brings a role's write back.
    return repairs.length > 0 ? mergeOutcomes([outcome, requeueAfter(1000)]) : outcome;
  }

  /** A dry run tells whether the object differs, with the server's own defaults. */
  async #read(object: Unstructured, { signal }: Context): Promise<Provision> {
    const live = await this.client.get<Unstructured>(kindOf(object), object.metadata, { signal });
    if (!live) return { object, live, result: undefined };
    // eslint-disable-next-line weir/no-direct-writes -- a dry run stores nothing
    const result = await this.client.apply(object, { dryRun: true, signal }).catch((error: unknown) => {
      if (ApiError.is(error, 422)) return undefined;
      throw error;
    });
    return { object, live, result };
  }
}
