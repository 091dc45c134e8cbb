// The common mistakes in wiring, each with its fix: for the compiler, and for a program that is run without it.

/** The text that the compiler shows when an output of `Event` cannot lead to a `Target`, or else `Otherwise`. */
export type WiringAdvice<Event, Target, Otherwise> = [Target] extends [never]
  ? Target
  : Target extends (...args: never[]) => unknown
    ? 'An edge ends in a vertex. Wrap the function: .to(observer(name, handler)), or .to(step(name, transform)).'
    : Target extends { notify: (event: infer Taken) => unknown }
      ? [Event, Taken] extends [{ type: string; object: unknown }, string]
        ? 'An informer emits changes, and this takes keys. End the operators with toKey() or toOwnerKey(Kind).'
        : [Event, Taken] extends [{ type: string; object: unknown }, { metadata: unknown }]
          ? 'An informer emits changes, and this takes objects. Put .to(queue, toKey()).to(new CacheLookup(informer.cache)) before it.'
          : [Event, Taken] extends [string, { metadata: unknown }]
            ? 'A queue emits keys, and this takes objects. Put .to(new CacheLookup(informer.cache)) before it.'
            : [Event, Taken] extends [{ metadata: unknown }, string]
              ? 'This takes keys. Add the operator map((object) => keyOf(object.metadata)).'
              : Otherwise
      : 'An edge ends in a subject or an observer. A source, such as an informer, has no input.';

export function assertEdge(from: { id: string; role: string }, target: unknown, operators: readonly unknown[]): void {
  const refuse = (fault: string): never => {
    throw new TypeError(`An edge from "${from.id}" ${fault}`);
  };
  if (typeof target === 'function') refuse('has to end in a vertex. Wrap the function: .to(observer(name, handler)).');
  if (typeof (target as { notify?: unknown } | undefined)?.notify !== 'function')
    refuse('has to end in a subject or an observer. A source, such as an informer, has no input.');
  if (operators.some((operator) => typeof operator !== 'function'))
    refuse('takes one target, and then RxJS operators. For a second target, call .to again.');
  const uncalled = (operators as (() => unknown)[]).find(({ name }) =>
    /^(toKey|generationChanged|intentChanged)$/.test(name),
  );
  if (uncalled) refuse(`was given the function ${uncalled.name}, which makes an operator. Write ${uncalled.name}().`);
}

export function notAKey(vertex: string, event: object | null): string {
  return event && 'object' in event
    ? `"${vertex}" takes keys, and got an informer's change. Write informer.to(queue, toKey()).`
    : `"${vertex}" takes keys, which are strings, and got an object. Use keyOf(object.metadata).`;
}
