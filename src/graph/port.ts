import type { Context } from './context.js';
import type { Outcome } from './outcome.js';
import { Output, type Vertex } from './vertex.js';

/** A vertex's second output, such as a lookup's misses. It may be left unconnected. */
export class Port<T> extends Output<T> {
  constructor(
    readonly vertex: Vertex,
    name: string,
  ) {
    super(name);
    vertex.whenDrained(() => this.completeOutput());
  }

  override emit(event: T, context: Context): Promise<Outcome> {
    return super.emit(event, context);
  }
}
