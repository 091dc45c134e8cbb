export * from './graph/index.js';

export { z } from 'zod';
export * from './types/builtin.js';
export { Condition, findCondition, setCondition } from './types/conditions.js';
export { defineKind, type CustomKind, type CustomObject, type KindDefinition } from './types/custom-kind.js';
export { kind, kindOf, type Kind, type ObjectOf } from './types/kind.js';
export {
  keyOf,
  parseKey,
  type KubeObject,
  type ObjectMeta,
  type ObjectName,
  type Unstructured,
} from './types/object.js';

export type { Cache, Index } from './kube/cache.js';
export { Client, type CallOptions, type ClientOptions, type DeleteOptions, type WriteOptions } from './kube/client.js';
export type { Resource } from './kube/discovery.js';
export { ApiError, ConnectionError, KindNotServedError } from './kube/errors.js';
export type { EventRecorder } from './kube/events.js';
export { addFinalizer, hasFinalizer, removeFinalizer } from './kube/finalizers.js';
export type { Informer, InformerOptions } from './kube/informer.js';
export { NotLeaderError, type LeaderElectionOptions } from './kube/lease.js';
export type { Selection } from './kube/list-watch.js';
export type { Change } from './kube/mirror.js';
export {
  changed,
  generationChanged,
  intentChanged,
  toKey,
  toKeys,
  toOwnerKey,
  type Predicate,
} from './kube/predicates.js';

export type { Controller, ControllerBuilder, ControllerOptions, WatchOptions } from './runtime/builder.js';
export { Manager, type ManagerOptions } from './runtime/manager.js';
export { scraped } from './runtime/metrics.js';
export { runController, type ControllerProgram } from './runtime/run-controller.js';
