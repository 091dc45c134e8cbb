import type { Context } from './context.js';
import type { Outcome } from './outcome.js';
import { Subject } from './subject.js';

export type StepFunction<In, Out> = (event: In, context: Context) => Out | undefined | Promise<Out | undefined>;

class Step<In, Out> extends Subject<In, Out> {
  constructor(
    name: string,
    private readonly transform: StepFunction<In, Out>,
  ) {
    super(name);
  }

  protected async handle(event: In, context: Context): Promise<Outcome | undefined> {
    const result = await this.transform(event, context);
    return result === undefined ? undefined : this.emit(result, context);
  }
}

/** A named, acknowledged map and filter, which may be asynchronous. Returning `undefined` ends the event as done. */
export function step<In, Out>(name: string, transform: StepFunction<In, Out>): Subject<In, Out> {
  return new Step(name, transform);
}
