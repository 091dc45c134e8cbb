import { Gather, Secret, type Client, type Context } from '../../../index.js';
import { Refusal } from '../../../olm/refusal.js';
import { strandedDependent } from '../../../olm/resolve/dependencies.js';
import { offerOf } from '../../../olm/resolve/offers.js';
import type { OtherOperators } from '../rules/operator.js';
import { forEachCandidate, type OperatorRun } from '../rules/run.js';
import { fromSavedBundle, savedBundleName } from './saved-bundle.js';

/** Finds the bundle that a rollback returns to: the copy that was saved when it was replaced, or else the catalog's. */
export class RestoreBundle extends Gather<OperatorRun> {
  constructor(
    private readonly others: Pick<OtherOperators, 'neighbourhood'>,
    private readonly client: Pick<Client, 'get'>,
  ) {
    super('restore bundle');
  }

  protected read(run: OperatorRun, { signal }: Context): Promise<OperatorRun> {
    const { operator, subscribed } = run;
    return forEachCandidate(run, async ({ returnTo }, { name: cluster, installed }) => {
      // Where only the config goes back, the installed set has the bundle.
      if (!returnTo || returnTo.release.name === installed!.release.name) return {};
      const { release, saved } = returnTo;
      const dependent = strandedDependent(installed!.release, release, this.others.neighbourhood(operator, cluster));
      if (dependent)
        throw new Refusal(
          'RequiredByDependent',
          `${dependent.name} cannot do with ${release.name}; take that back first.`,
        );

      const name = saved && { namespace: operator.namespace, name: savedBundleName(saved) };
      const bundle = name && (await fromSavedBundle(await this.client.get(Secret, name, { signal }), saved));
      if (bundle) return { bundle };
      const offer = subscribed && offerOf(subscribed, release.name);
      if (offer) return { offer };
      throw new Refusal(
        'BundleUnavailable',
        `No copy of ${release.name} is saved, and the catalog does not have it; give the Subscription a catalog that does.`,
      );
    });
  }
}
