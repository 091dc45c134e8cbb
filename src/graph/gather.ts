import type { Context } from './context.js';
import { requeueAfter, type Outcome } from './outcome.js';
import { Subject } from './subject.js';
import type { Syncable } from './vertex.js';

/** Something whose cache can run ahead of its watch. An informer is one. */
export interface Watched {
  /** Whether the watch has delivered all that this process has written so far. It may wait a moment for that. */
  caughtUp(): Promise<boolean>;
}

/** What a read returns when the server shows that a cache is behind. */
export const stale: unique symbol = Symbol('stale');

/** The change is on its way through a watch, and usually starts the next run sooner than this. */
export const awaitCache: Outcome = requeueAfter(250);

/**
 * Reads caches, or the server, and emits what it found as plain data, so that the vertices after it only decide.
 * A subclass writes `read`. If that finds a cache behind, nothing is emitted and the key runs again.
 */
export abstract class Gather<In, Out = In> extends Subject<In, Out> {
  override readonly role = 'lookup';

  constructor(
    name: string,
    /** The caches that `read` uses. No run starts before they have synced. */
    override readonly reads: readonly Syncable[] = [],
  ) {
    super(name);
  }

  /** Undefined ends the event as done. */
  protected abstract read(
    event: In,
    context: Context,
  ): Out | typeof stale | undefined | Promise<Out | typeof stale | undefined>;

  /**
   * The informers whose caches have to show the server as it was at one moment, as they must before a delete that rests
   * on several of their objects. `read` is not called while one is behind this process's own writes.
   */
  protected consistent?(event: In): readonly Watched[];

  protected async handle(event: In, context: Context): Promise<Outcome | undefined> {
    for (const informer of this.consistent?.(event) ?? []) if (!(await informer.caughtUp())) return awaitCache;
    const found = await this.read(event, context);
    if (found === stale) return awaitCache;
    return found === undefined ? undefined : this.emit(found, context);
  }
}
