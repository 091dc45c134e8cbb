import { hold, Subject, type Context, type Handled } from '../../../index.js';
import { orRefusal, Refusal } from '../../../olm/refusal.js';
import { longestWait } from '../rules/recheck.js';
import { describeOpening, isOpen, nextOpening, windowOf } from '../rules/window.js';
import type { Hop } from './hop.js';

/** Lets an upgrade start only inside one of the Subscription's windows. */
export class WaitForWindow extends Subject<Hop> {
  /** `date` is the manager's. */
  constructor(private readonly date: () => number) {
    super('wait for window');
  }

  protected handle(hop: Hop, context: Context): Handled {
    const { from, to, downgrade, subscription } = hop;
    if (!from || downgrade) return this.emit(hop, context);
    const window = orRefusal(() => windowOf(subscription.metadata.annotations));
    if (window instanceof Refusal) return hold(window.reason, `${to.name} waits. ${window.message}`);
    // The date of the run's snapshot will not do, since the window may have closed while the bundle was fetched.
    const now = this.date();
    if (!window || isOpen(window, now)) return this.emit(hop, context);
    const opening = nextOpening(window, now);
    const message = `${to.name} waits for the next window, which opens at ${describeOpening(window, opening)}.`;
    return hold('OutsideWindow', message, { after: Math.min(opening - now, longestWait) });
  }
}
