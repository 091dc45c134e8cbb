import { ApiError } from '../../index.js';
import type { Applied } from '../../slices/drift.js';
import { identityOf } from '../../slices/identity.js';
import { deletionRules } from '../../slices/mark.js';
import { compareShares } from '../../slices/verdict.js';
import { UnnamedAccountError } from './authority.js';
import { Superseded, type SetRun, type Written } from './set-run.js';

/** Lets go of an object. It passes to a set that lists it, and otherwise is deleted or, if `kept`, loses its mark. */
export async function passOn(run: SetRun, object: Applied, kept: boolean): Promise<Written> {
  const { listings, watchLag, key } = run.on;
  const id = identityOf(object);
  await run.confirm();
  // A set that lists the object may then be out of sight.
  if (watchLag.lagging) throw new Superseded();
  const heirs = listings.others(id, key).sort((a, b) => compareShares(b.rules?.shared, a.rules?.shared));
  for (const { set, head, rules } of heirs) {
    try {
      // The heir writes its own mark, so no set can keep an object alive that its account may not write.
      const written = await run.write({ type: 'mark', object, mark: { set, id, ...deletionRules(rules) } }, head);
      // An heir that was deleted meanwhile may have looked for its objects already, and would leave this one behind.
      const accepted = listings.others(id, key).some((listing) => listing.set === set);
      return written?.object && !accepted ? await passOn(run, written.object, kept) : written;
    } catch (error) {
      const denied = error instanceof UnnamedAccountError || (ApiError.is(error, 403) && (await run.user(head)));
      if (!denied) throw error;
    }
  }
  return run.write(kept ? { type: 'mark', object, mark: undefined } : { type: 'delete', object });
}
