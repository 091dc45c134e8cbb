export * from './graph/index.js';

export { z } from 'zod';
export type { Admission, AdmissionHooks, Faults } from './types/admission.js';
export * from './types/builtin.js';
export { Condition, findCondition, setCondition } from './types/conditions.js';
export {
  defineKind,
  type Column,
  type Conversion,
  type CustomKind,
  type CustomObject,
  type DefinedKind,
  type KindDefinition,
} from './types/custom-kind.js';
export type { WebhookClientConfig } from './types/crd/definition.js';
export { embedded, LabelSelector, PodTemplateSpec, Quantity, ResourceRequirements } from './types/embedded.js';
export type { Health, ObjectHealth } from './types/health.js';
export { kind, kindOf, type GroupVersionKind, type Kind, type KindId, type ObjectOf } from './types/kind.js';
export type { FieldsOf, Fitting, Imprecise, Manifest, Patch, TypeNamed, UnnamedObject } from './types/manifest.js';
export {
  keyOf,
  parseKey,
  type KubeObject,
  type ManagedFields,
  type MetadataOf,
  type Naming,
  type ObjectMeta,
  type ObjectName,
  type OwnerReference,
  type Unstructured,
} from './types/object.js';

export type { Cache, Index } from './kube/cache.js';
export { Client, type CallOptions, type ClientOptions, type DeleteOptions, type WriteOptions } from './kube/client.js';
export type { ConnectionOptions } from './kube/connection.js';
export type { Request } from './kube/exchange.js';
export type { Resource } from './kube/discovery.js';
export { ApiError, ConnectionError, KindNotServedError, type Status } from './kube/errors.js';
export type { EventRecorder } from './kube/events.js';
export { addFinalizer, finalizersWith, hasFinalizer, removeFinalizer } from './kube/finalizers.js';
export type { Informer, InformerOptions } from './kube/informer.js';
export type { KubeconfigOptions } from './kube/kubeconfig.js';
export { NotLeaderError, type LeaderElectionOptions } from './kube/lease.js';
export type { Selection } from './kube/list-watch.js';
export type { Change } from './kube/mirror.js';
export { AlreadyOwnedError, type OwnerOptions } from './kube/owners.js';
export {
  changed,
  generationChanged,
  intentChanged,
  toKey,
  toKeys,
  toOwnerKey,
  type Predicate,
} from './kube/predicates.js';

export type { KubeEvent } from './observers/event.js';
export type { KubeObservers } from './observers/index.js';
export type { StatusUpdate } from './observers/status.js';
export type { Write, WriteResult } from './observers/write.js';
export {
  WriteStages,
  type Attempt,
  type Staged,
  type WriteStagesOptions,
  type Written,
} from './observers/write-stages.js';

export type { Controller, ControllerBuilder, ControllerOptions, KeysOf, WatchOptions } from './runtime/builder.js';
export type { Addresses } from './runtime/endpoints.js';
export { Finalizer, type FinalizerOptions } from './runtime/finalizer.js';
export type { HealthSource } from './runtime/health-source.js';
export type { LogLevel } from './runtime/log.js';
export { Manager, type ManagerOptions } from './runtime/manager.js';
export { scraped, type Sample } from './runtime/metrics.js';
export type { Verb } from './runtime/install/rbac.js';
export type { ControllerProgram } from './runtime/program.js';
export { runController } from './runtime/run-controller.js';
export type { TaskOptions } from './runtime/task.js';
export type { WebhookSettings } from './runtime/webhooks/registry.js';
