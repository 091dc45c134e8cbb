import { hold, Subject, type Context, type Handled } from '../../../index.js';
import { headAnnotations } from '../../../slices/names.js';
import type { Hop } from './hop.js';

export const pausedMessage = `Upgrades and repairs are stopped; remove the annotation ${headAnnotations.paused} to resume them.`;

export class WaitWhilePaused extends Subject<Hop> {
  constructor() {
    super('wait while paused');
  }

  protected handle(hop: Hop, context: Context): Handled {
    return hop.paused ? hold('Paused', pausedMessage) : this.emit(hop, context);
  }
}
