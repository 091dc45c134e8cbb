import type { Context } from './context.js';
import { Subject, type Handled } from './subject.js';

/** A vertex that only receives: the place for side effects. A subclass writes `handle`. */
export abstract class Observer<In> extends Subject<In, never> {
  override readonly role: string = 'observer';
  declare to: never;

  override looseEnd(): string | undefined {
    return this.inputs.size === 0 ? 'has no input' : undefined;
  }
}

/** Tells one type's values from the rest of a stream. A Kubernetes kind is one. */
export interface Matcher<T> {
  readonly name: string;
  matches(value: unknown): value is T;
}

export type Handler<T> = (event: T, context: Context) => Handled;

class FunctionObserver<T> extends Observer<T> {
  constructor(
    name: string,
    protected readonly handle: Handler<T>,
  ) {
    super(name);
  }
}

/** Takes only its own kind from a stream, and acknowledges the rest as done. */
export class TypedObserver<T> extends Observer<T> {
  constructor(
    private readonly matcher: Matcher<T>,
    private readonly handler: Handler<T>,
    name = `${matcher.name} observer`,
  ) {
    super(name);
  }

  takes(event: unknown): boolean {
    return this.matcher.matches(event);
  }

  protected handle(event: T, context: Context): Handled {
    if (this.takes(event)) return this.handler(event, context);
  }
}

/** Makes an observer of a function. Given a kind in place of a name, it takes only that kind. */
export function observer<T>(kind: Matcher<T>, handler: Handler<T>, name?: string): TypedObserver<T>;
export function observer<T>(name: string, handler: Handler<T>): Observer<T>;
export function observer<T>(what: string | Matcher<T>, handler: Handler<T>, name?: string): Observer<T> {
  return typeof what === 'string' ? new FunctionObserver(what, handler) : new TypedObserver(what, handler, name);
}
