import { hold, Subject, type Context, type Handled } from '../../../index.js';
import { listOf } from '../../../olm/refusal.js';
import type { Hop } from './hop.js';

/** The other operator waits for this reason, since it shows that nothing else of Weir's holds this one. */
export const awaitingHandover = 'AwaitingHandover';

/** An API has one operator at a time, so the one that gives it up moves first. */
export class WaitForHandover extends Subject<Hop> {
  constructor() {
    super('wait for handover');
  }

  protected handle(hop: Hop, context: Context): Handled {
    if (!hop.awaitedHandovers?.length) return this.emit(hop, context);
    return hold(
      awaitingHandover,
      `${hop.to.name} takes over an API of ${listOf(hop.awaitedHandovers)}, and waits for the upgrade that gives it up.`,
    );
  }
}
