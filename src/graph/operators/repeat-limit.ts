import { defer, NEVER, type Observable } from 'rxjs';

export const repeatLimit = 100;

/**
 * For an input that ends as soon as it is subscribed to. With no count, `retry` and `repeat` would subscribe to it for
 * ever, and leave no turn for anything else.
 */
export function withRepeatLimit(input: Observable<unknown>, exceeded: () => void): Observable<unknown> {
  let subscriptions = 0;
  return defer(() => {
    if (++subscriptions <= repeatLimit) return input;
    exceeded();
    return NEVER;
  });
}
