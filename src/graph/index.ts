export { CacheLookup, type Store } from './cache-lookup.js';
export { chain } from './chain.js';
export { ConcurrencyLimit, gate, type ConcurrencyLimitOptions } from './concurrency-limit.js';
export { Context, lowPriority, type Cause, type ContextOptions, type Run } from './context.js';
export { DeadlineError } from './deadline.js';
export { ExtensionPoint, type ExtensionPointOptions, type Verdict } from './extension-point.js';
export { Gather, stale, type Watched } from './gather.js';
export { Graph, type GraphDescription } from './graph.js';
export type { Logger, LogMethod } from './logger.js';
export { Observer, observer, type Handler, type Matcher, type TypedObserver } from './observer.js';
export {
  done,
  failed,
  hold,
  holdOf,
  isFailure,
  mergeOutcomes,
  requeueAfter,
  TerminalError,
  type Failure,
  type Hold,
  type Outcome,
} from './outcome.js';
export { Port } from './port.js';
export { RetryQueue, type DeadLetter, type RetryQueueOptions, type RunReport } from './retry-queue.js';
export { Source, source, type Origin } from './source.js';
export { StatusFold, type Forget, type StatusFoldOptions } from './status-fold.js';
export type { Snapshot, StatusChange, StatusError, StatusEvent } from './status.js';
export { step, type StepFunction } from './step.js';
export { Subject, type Handled } from './subject.js';
export type { Tappable } from './tappable.js';
export { delayAt, type Backoff } from './time.js';
export { TokenBucket } from './token-bucket.js';
export type { Counters, Edge, EventOf, Host, Output, Shutdown, Sink, Syncable, TypedSink, Vertex } from './vertex.js';
export type { WiringAdvice } from './wiring-advice.js';
export { WriteBuffer, type Batch, type Update, type WriteBufferOptions } from './write-buffer.js';
