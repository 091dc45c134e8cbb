import { CustomResourceDefinition, Gather, Namespace, stale, type Client, type Context } from '../../index.js';
import { ClusterProfile } from '../../types/cluster-profile.js';
import { crdNameOf } from './optional-informer.js';
import { isDeleted } from './rules/operator.js';
import { inventoryId, selectorOf } from './rules/placement.js';
import type { OperatorRun } from './rules/run.js';

/**
 * Deleting the CRD or the namespace of the ClusterProfiles deletes each of them, and their watch may be the first to tell.
 * So the server is asked about those two before a missing profile uninstalls anything.
 */
export class ConfirmInventory extends Gather<OperatorRun> {
  constructor(private readonly client: Pick<Client, 'get'>) {
    super('confirm inventory');
  }

  protected async read(run: OperatorRun, { signal }: Context): Promise<OperatorRun | typeof stale> {
    const { subscription, inventory } = run.operator;
    if (selectorOf(subscription) === undefined || !inventory?.profiles) return run;
    const { profiles, namespace, id } = inventory;
    if (!run.leaving.some(({ name, head }) => name && !profiles.has(name) && !isDeleted(head!))) return run;

    const [crd, home] = await Promise.all([
      this.client.get(CustomResourceDefinition, { name: crdNameOf(ClusterProfile) }, { signal }),
      this.client.get(Namespace, { name: namespace }, { signal }),
    ]);
    return crd && home && !isDeleted(crd) && !isDeleted(home) && inventoryId(crd, home) === id ? run : stale;
  }
}
