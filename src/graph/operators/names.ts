import { defer, NEVER, noop, Observable, type OperatorFunction } from 'rxjs';

export type Operator = OperatorFunction<unknown, unknown>;

/**
 * RxJS's own operators that one operator is made of, such as `throttle` for `throttleTime`. It is empty if that cannot
 * be told: for an operator that is written from scratch, and for all of them in a bundle other than Weir's own command.
 */
export type OperatorNames = readonly string[];

/**
 * Applies an operator to an input that is chosen by the operator's names. An RxJS operator is an anonymous closure, so
 * the only trace of what it is are the files on the stack at the moment when it subscribes to its input.
 */
export function withInputFor(
  operator: Operator,
  inputFor: (names: OperatorNames) => Observable<unknown>,
): Observable<unknown> {
  let names: OperatorNames | undefined;
  return new Observable(function subscribeToOperator(subscriber) {
    return operator(defer(() => inputFor((names ??= namesCalledBy(subscribeToOperator))))).subscribe(subscriber);
  });
}

/** Subscribes to the operator for an instant, and sends it nothing. */
export function namesOf(operator: Operator): OperatorNames {
  let found: OperatorNames = [];
  const probe = withInputFor(operator, (names) => {
    found = names;
    return NEVER;
  });
  probe.subscribe({ error: noop }).unsubscribe();
  return found;
}

const operatorFile = /[\\/]rxjs[\\/].*[\\/]internal[\\/]operators[\\/](?<name>[a-z]\w*)\.[jt]s\b/g;

function namesCalledBy(caller: { readonly name: string }): OperatorNames {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = Infinity;
  const { stack = '' } = new Error();
  Error.stackTraceLimit = stackTraceLimit;
  const [calls = ''] = stack.split(caller.name);
  return [...new Set([...calls.matchAll(operatorFile)].map(({ groups }) => groups!['name']!))];
}
