import { CustomResourceDefinition, Gather, stale, type Client, type Context } from '../../index.js';
import { ClusterServiceVersion, OperatorGroup } from '../../types/olm/index.js';
import type { GroupWrites } from './rules/group.js';

/**
 * Asks the server itself before anything is taken away. Nothing is, if groups or CSVs vanish because their CRD is
 * deleted.
 */
export class ConfirmWithdrawal extends Gather<GroupWrites> {
  constructor(private readonly client: Pick<Client, 'get' | 'list'>) {
    super('confirm group withdrawal');
  }

  protected async read(writes: GroupWrites, { signal }: Context): Promise<GroupWrites | typeof stale | undefined> {
    const { withdraws, gone } = writes;
    if (!withdraws) return writes;
    for (const kind of [OperatorGroup, ClusterServiceVersion]) {
      const crd = await this.client.get(CustomResourceDefinition, kind.crd().metadata, { signal });
      if (!crd || crd.metadata.deletionTimestamp) return undefined;
    }
    if (!gone) return writes;
    const live = await this.client.list(OperatorGroup, { namespace: gone.namespace, metadataOnly: true, signal });
    return live.some(({ metadata }) => metadata.name === gone.name || metadata.uid === gone.uid) ? stale : writes;
  }
}
