import { Observable, Subject } from 'rxjs';
import { withInputFor, type Operator, type OperatorNames } from './names.js';

export function plainPipe(source: Observable<unknown>, operators: readonly Operator[]): Observable<unknown> {
  return operators.reduce((piped, operator) => operator(piped), source);
}

/**
 * `source.pipe(...operators)`, except for an error that no operator handles. RxJS would end the stream, and drop all
 * that `debounceTime` or `bufferTime` hold. Here the error is reported, the operator that threw starts afresh with its
 * next event, and the others go on as they were.
 */
export function restartingPipe(
  source: Observable<unknown>,
  operators: readonly Operator[],
  report: (error: unknown) => void,
): Observable<unknown> {
  const last = operators.at(-1);
  if (!last) return source;
  const earlier = operators.slice(0, -1);

  return new Observable((subscriber) => {
    const input = new Subject<unknown>();
    // An operator that needs to see how the earlier ones end forms one stream with them.
    let joined: boolean | undefined;
    const output = withInputFor(last, (names) => {
      joined ??= seesEndOfInput(names);
      return joined ? plainPipe(input, earlier) : input;
    });

    let running = false;
    const start = (): void => {
      running = true;
      const subscription = output.subscribe({
        next: (event) => subscriber.next(event),
        complete: () => subscriber.complete(),
        error: (error) => {
          running = false;
          report(error);
        },
      });
      subscriber.add(subscription);
    };

    start();
    joined ??= true;
    return (joined ? source : restartingPipe(source, earlier, report)).subscribe({
      next: (event) => {
        if (!running) start();
        input.next(event);
      },
      complete: () => {
        input.complete();
        if (!running) subscriber.complete();
      },
    });
  });
}

const seeEndOfInput = new Set([
  ...['catchError', 'materialize', 'onErrorResumeNextWith', 'tap'],
  ...['repeat', 'repeatWhen', 'retry', 'retryWhen'],
]);

/** Whether an operator acts on its input's error, or subscribes to its input again. One with no names may do either. */
function seesEndOfInput(names: OperatorNames): boolean {
  return names.length === 0 || names.some((name) => seeEndOfInput.has(name));
}
