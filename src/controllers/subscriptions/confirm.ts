import { isDeepStrictEqual } from 'node:util';
import { CustomResourceDefinition, Gather, stale, type Client, type Context, type KubeObject } from '../../index.js';
import { ClusterServiceVersion, OperatorGroup, Subscription } from '../../types/olm/index.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import type { PlannedRun } from './rules/run.js';
import { setFinalizer } from './rules/writes.js';

/** Asks the server itself before an install or an uninstall, since neither may rest on a cache alone. */
export class ConfirmOperator extends Gather<PlannedRun> {
  constructor(private readonly client: Pick<Client, 'get' | 'list'>) {
    super('confirm operator');
  }

  protected async read(run: PlannedRun, context: Context): Promise<PlannedRun | typeof stale> {
    if (!run.installs && !run.uninstalls) return run;
    return this.#confirm(run, context).catch((error: Error) => ({ ...run, stages: [], error }));
  }

  async #confirm(run: PlannedRun, { signal, log }: Context): Promise<PlannedRun | typeof stale> {
    const { namespace, package: pkg, groups, subscriptions } = run.operator;

    // An OperatorGroup and its Subscription are applied together, and their watches may deliver them in either order.
    // To act without the group would grant rights in every namespace, and ignore its service account.
    if (run.installs) {
      const live = await this.client.list(OperatorGroup, { namespace, signal });
      if (!isDeepStrictEqual(specsOf(live), specsOf(groups))) return stale;
    }
    if (!run.uninstalls) return run;

    // Deleting a CRD deletes its objects, and that asks for no uninstall.
    const crds = await Promise.all(
      [Subscription, ClusterServiceVersion, ResourceSlice].map((kind) =>
        this.client.get(CustomResourceDefinition, kind.crd().metadata, { signal }),
      ),
    );
    if (crds.some((crd) => !crd || crd.metadata.deletionTimestamp)) {
      log.info(`Leaving ${pkg} running, since the kinds that record it are being removed from the cluster`);
      return { ...run, stages: [run.removalRequests.flatMap((object) => setFinalizer(object, false))] };
    }
    const live = await this.client.list(Subscription, { namespace, signal });
    if (versionsOf(live.filter(({ spec }) => spec.name === pkg)) !== versionsOf(subscriptions)) return stale;
    if (run.leaving.length > 0) log.info(`Uninstalling ${pkg}`);
    return run;
  }
}

function specsOf(groups: readonly OperatorGroup[]): unknown {
  return new Map(groups.map(({ metadata, spec }) => [metadata.name, spec]));
}

function versionsOf(objects: readonly KubeObject[]): string {
  return objects
    .map(({ metadata }) => metadata.resourceVersion)
    .sort()
    .join();
}
