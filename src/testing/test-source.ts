import type { Outcome } from '../graph/outcome.js';
import { Source, type Origin } from '../graph/source.js';

/** A source to push events into. */
export class TestSource<T> extends Source<T> {
  constructor(name = 'test source') {
    super(name);
  }

  /** Resolves with the outcome of everything downstream. */
  push(event: T, origin?: Origin): Promise<Outcome> {
    return this.announce(event, origin);
  }

  protected finish(): Promise<void> {
    return Promise.resolve();
  }
}
