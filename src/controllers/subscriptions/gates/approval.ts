import { hold, Subject, type Context, type Handled } from '../../../index.js';
import type { Hop } from './hop.js';

export class WaitForApproval extends Subject<Hop> {
  constructor() {
    super('wait for approval');
  }

  protected handle(hop: Hop, context: Context): Handled {
    if (!hop.unapprovedPlan) return this.emit(hop, context);
    return hold('RequiresApproval', `${hop.to.name} waits for approval of InstallPlan ${hop.unapprovedPlan}.`);
  }
}
