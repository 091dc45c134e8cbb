import { Subject, type Context, type Handled } from 'kube-weir';
import { hold, type Extension, type Hop } from 'kube-weir/controllers';

/** Holds upgrades from 20 December until 2 January, in UTC. A first install has no `from`, and goes ahead. */
export class ChangeFreeze extends Subject<Hop> {
  constructor(private readonly now: () => number = Date.now) {
    super();
  }

  protected handle(hop: Hop, context: Context): Handled {
    const day = new Date(this.now()).toISOString().slice(5, 10);
    const frozen = day >= '12-20' || day < '01-02';
    if (hop.from && frozen) return hold('ChangeFreeze', 'No upgrades until 2 January.', { after: 60_000 });
    return this.emit(hop, context);
  }
}

export default (({ subscriptions }) => subscriptions.gate(new ChangeFreeze())) satisfies Extension;
