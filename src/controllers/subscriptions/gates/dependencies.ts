import { hold, Subject, type Context, type Handled } from '../../../index.js';
import { listOf } from '../../../olm/refusal.js';
import type { Hop } from './hop.js';

export class WaitForDependencies extends Subject<Hop> {
  constructor() {
    super('wait for dependencies');
  }

  protected handle(hop: Hop, context: Context): Handled {
    if (!hop.awaitedPackages?.length) return this.emit(hop, context);
    return hold(
      'Installing',
      `${hop.to.name} waits for ${listOf(hop.awaitedPackages)} to be installed by its own Subscription.`,
    );
  }
}
