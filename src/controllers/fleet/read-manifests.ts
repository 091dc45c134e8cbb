import { Gather, type Context, type Written } from '../../index.js';
import { afterWrites, type ComparedRemoteSet, type SetBundles, type SetToReport } from './events.js';
import { destinationOf, type RemoteSet } from './rules/deliveries.js';
import { isStatusCurrent } from './rules/holds.js';

/** Reads a set with its manifests from the server, but only if its stored status has to change. */
export class ReadManifests extends Gather<Written<ComparedRemoteSet>, SetToReport & SetBundles> {
  constructor(private readonly server: { read(set: RemoteSet, signal: AbortSignal): Promise<SetBundles | undefined> }) {
    super('read manifests');
  }

  protected async read(
    written: Written<ComparedRemoteSet>,
    { signal }: Context,
  ): Promise<(SetToReport & SetBundles) | undefined> {
    const set = afterWrites(written);
    const { head } = set;
    if (!head || !destinationOf(head) || isStatusCurrent({ ...set, head })) return undefined;
    const live = await this.server.read(set, signal);
    return live && destinationOf(live.head) ? { ...set, ...live } : undefined;
  }
}
