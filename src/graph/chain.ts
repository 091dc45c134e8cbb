import type { Context } from './context.js';
import type { Outcome } from './outcome.js';
import { Port } from './port.js';
import { Subject } from './subject.js';
import type { Output, Shutdown } from './vertex.js';
import { inEdgeOrder, reachable } from './topology.js';

class Chain<In, Out> extends Subject<In, Out> {
  override readonly role = 'chain';
  readonly #inside = new Port<In>(this, 'into');
  readonly #members;

  constructor(name: string, build: (input: Output<In>) => Output<Out>) {
    super(name);
    this.forward(build(this.#inside));
    this.#members = [...reachable([this.vertex], 'downstream')].filter((member) => member !== this.vertex);
  }

  protected handle(event: In, context: Context): Promise<Outcome> {
    return this.#inside.emit(event, context);
  }

  /** A graph drains the members itself, since it knows what else feeds them. */
  override async drain(shutdown?: Shutdown): Promise<void> {
    await super.drain(shutdown);
    if (!this.host) for (const member of inEdgeOrder(this.#members)) await member.drain(shutdown);
  }
}

/** Packages several subjects as one. Events enter at the first, and its edges leave from the one that `build` returns. */
export function chain<In, Out>(name: string, build: (input: Output<In>) => Output<Out>): Subject<In, Out> {
  return new Chain(name, build);
}
