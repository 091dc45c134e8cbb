import type { Output, Subject } from '../index.js';

/** Where subjects can be added to one of the controller's graphs. They run in the order in which they were added. */
export interface ExtensionPoints<Gated, Transformed, Result> {
  /** Adds a subject that emits its event to let the change go ahead, or returns `hold(...)` to make it wait. */
  gate(subject: Subject<Gated>): void;
  /** Adds a subject that emits its event with other `objects`. */
  transform(subject: Subject<Transformed>): void;
  /** Emits, on the leader, after a status has changed. */
  readonly results: Output<Result>;
}
