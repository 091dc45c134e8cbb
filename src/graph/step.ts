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
export function step<In, Out, IsOutcome = never>(
  name: string,
  // `IsOutcome` is `true` for `() => requeueAfter(5)`, and `never` for data. The last branch is there only so that the
  // compiler infers it. A test of `Out` itself would refuse every generic step too.
  transform: StepFunction<In, Out> &
    (true extends IsOutcome
      ? 'A step sends on what it returns. To requeue or hold, return the outcome from an observer or a Subject.'
      : [IsOutcome] extends [void]
        ? unknown
        : (...args: never[]) => { '~outcome'?: IsOutcome } | Promise<{ '~outcome'?: IsOutcome }>),
): Subject<In, Out> {
  return new Step(name, transform);
}
