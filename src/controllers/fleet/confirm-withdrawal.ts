import { parseKey, requeueAfter, Subject, type Client, type Context, type Outcome } from '../../index.js';
import { ResourceSlice } from '../../types/resource-slice.js';
import type { ComparedRemoteSet } from './events.js';

/** Lets a run withdraw a bundle only if the server has the same head as the cache. */
export class ConfirmWithdrawal extends Subject<ComparedRemoteSet> {
  override readonly role = 'lookup';

  constructor(private readonly client: Pick<Client, 'get'>) {
    super('confirm withdrawal');
  }

  protected async handle(set: ComparedRemoteSet, context: Context): Promise<Outcome> {
    if (!set.stages.flat().some(({ withdraws }) => withdraws)) return this.emit(set, context);
    const live = await this.client.get(ResourceSlice, parseKey(set.key), { signal: context.signal });
    if (live?.metadata.resourceVersion === set.head?.metadata.resourceVersion) return this.emit(set, context);
    // A head that the selector hides never reaches the cache, and one that is only late starts a run of its own.
    return requeueAfter(set.head ? 250 : 15_000);
  }
}
