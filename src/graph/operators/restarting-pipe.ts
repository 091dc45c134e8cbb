import { defer, EMPTY, Observable, Subject } from 'rxjs';
import { withInputFor, type Operator, type OperatorNames } from './names.js';
import { withRepeatLimit } from './repeat-limit.js';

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
    let events = new Subject<unknown>();
    let afterEnd: Observable<unknown> | undefined;
    const input = defer(() => afterEnd ?? events);
    let names: OperatorNames | undefined;
    const output = withInputFor(last, (found) => plainPipe(input, joinsEarlier((names ??= found)) ? earlier : []));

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

    // A tap may watch for errors. It passes them on, and holds nothing that it could lose by starting afresh.
    const reportThroughTap = (error: unknown): void => {
      if (!running) start();
      const failing = events;
      events = new Subject();
      failing.error(error);
    };

    start();
    names ??= [];
    const reportEarlier = names.join() === 'tap' ? reportThroughTap : report;
    return restartingPipe(source, joinsEarlier(names) ? [] : earlier, reportEarlier).subscribe({
      next: (event) => {
        if (!running) start();
        events.next(event);
      },
      complete: () => {
        afterEnd = withRepeatLimit(EMPTY, () => subscriber.complete());
        events.complete();
        if (!running) subscriber.complete();
      },
    });
  });
}

const joining = new Set([
  ...['catchError', 'materialize', 'onErrorResumeNextWith'],
  ...['repeat', 'repeatWhen', 'retry', 'retryWhen'],
]);

/**
 * Whether an operator forms one stream with the earlier ones, because it handles their error or subscribes to them
 * again. One with no names may do either.
 */
function joinsEarlier(names: OperatorNames): boolean {
  return names.length === 0 || names.some((name) => joining.has(name));
}
